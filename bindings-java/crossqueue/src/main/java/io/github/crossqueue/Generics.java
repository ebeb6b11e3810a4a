package io.github.crossqueue;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the generic types that results are converted to. */
final class Generics {
    private Generics() {}

    static Class<?> rawClass(Type type) {
        // A test for an interface is slow when it fails, so the class comes first.
        if (type instanceof Class<?> raw) {
            return raw;
        }
        if (type instanceof ParameterizedType generic) {
            return (Class<?>) generic.getRawType();
        }
        return type instanceof GenericArrayType array
                ? rawClass(array.getGenericComponentType()).arrayType()
                : Object.class;
    }

    static Type argument(Type type, int index) {
        Type argument =
                type instanceof ParameterizedType generic ? generic.getActualTypeArguments()[index] : Object.class;
        return !(argument instanceof Class<?>) && argument instanceof WildcardType wildcard
                ? wildcard.getUpperBounds()[0]
                : argument;
    }

    /** Whether the type says more than its class does. */
    static boolean namesArguments(Type type) {
        return IntStream.range(0, rawClass(type).getTypeParameters().length)
                .anyMatch(index -> !argument(type, index).equals(Object.class));
    }

    /** The type of a member of {@code owner}, with the owner's arguments in place of its variables. */
    static Type resolve(Type member, Type owner) {
        if (member instanceof TypeVariable<?>) {
            int index = List.of(rawClass(owner).getTypeParameters()).indexOf(member);
            return index < 0 ? Object.class : argument(owner, index);
        }
        if (member instanceof WildcardType wildcard) {
            return resolve(wildcard.getUpperBounds()[0], owner);
        }
        if (member instanceof GenericArrayType array) {
            return new ArrayOf(resolve(array.getGenericComponentType(), owner));
        }
        if (member instanceof ParameterizedType generic) {
            return new Applied(
                    generic.getRawType(),
                    Arrays.stream(generic.getActualTypeArguments())
                            .map(each -> resolve(each, owner))
                            .toList());
        }
        return member;
    }

    private record ArrayOf(Type getGenericComponentType) implements GenericArrayType {}

    private record Applied(Type getRawType, List<Type> arguments) implements ParameterizedType {
        @Override
        public Type[] getActualTypeArguments() {
            return arguments.toArray(Type[]::new);
        }

        @Override
        public @Nullable Type getOwnerType() {
            return null;
        }
    }
}
