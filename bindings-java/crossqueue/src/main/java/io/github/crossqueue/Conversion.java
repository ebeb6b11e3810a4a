package io.github.crossqueue;

import static io.github.crossqueue.Generics.argument;
import static io.github.crossqueue.Generics.rawClass;

import java.lang.reflect.Array;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Type;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads a received value as the type that the user asked for: exactly, or not at all. */
final class Conversion {
    static final Conversion WITHOUT_MAPPER = new Conversion(null);

    private final boolean hasMapper;
    private final ScalarConversion scalars;

    private Conversion(@Nullable ValueMapper mapper) {
        hasMapper = mapper != null;
        scalars = new ScalarConversion(mapper);
    }

    static Conversion with(@Nullable ValueMapper mapper) {
        return mapper == null ? WITHOUT_MAPPER : new Conversion(mapper);
    }

    /** @throws InvalidMessageException if the value does not fit; its path starts with {@code name} */
    @SuppressWarnings("unchecked") // Class.cast refuses a box for a primitive type.
    <T> @Nullable T to(Class<T> type, Reply value, String name) {
        return (T) to((Type) type, value, name);
    }

    @Nullable
    Object to(Type type, Reply value, String name) {
        try {
            return read(value, type, rawClass(type));
        } catch (Misfit misfit) {
            throw misfit.in(name);
        }
    }

    private @Nullable Object read(Reply in, Type type, Class<?> raw) {
        Object same = in.valueIfJust(raw);
        return same != null ? same : convert(in, type, raw);
    }

    private @Nullable Object convert(Reply in, Type type, Class<?> raw) {
        if (raw == Optional.class) {
            Type inner = argument(type, 0);
            return Optional.ofNullable(in.takes(Tag.NULL) ? null : read(in, inner, rawClass(inner)));
        }
        Object built = null;
        if (raw != Object.class && in.isAt(Tag.MAP)) {
            built = fromMap(in, type, raw);
        } else if (raw != Object.class && in.isAt(Tag.LIST)) {
            built = fromList(in, type, raw);
        }
        return built != null ? built : scalars.convert(in.value(), type, raw);
    }

    /** Gives null, and reads nothing, if {@code target} is no kind of list. */
    private @Nullable Object fromList(Reply in, Type type, Class<?> target) {
        if (target.isArray()) {
            List<@Nullable Object> items = items(
                    in,
                    type instanceof GenericArrayType generic
                            ? generic.getGenericComponentType()
                            : target.getComponentType());
            Object array = Array.newInstance(target.getComponentType(), items.size());
            for (int i = 0; i < items.size(); i++) {
                Array.set(array, i, items.get(i));
            }
            return array;
        }
        if (target == List.class || target.isAssignableFrom(ArrayList.class)) {
            return items(in, argument(type, 0));
        }
        return target.isAssignableFrom(LinkedHashSet.class) ? new LinkedHashSet<>(items(in, argument(type, 0))) : null;
    }

    private List<@Nullable Object> items(Reply in, Type type) {
        Class<?> raw = rawClass(type);
        int count = in.enter();
        List<@Nullable Object> items = new ArrayList<>(count);
        try {
            while (items.size() < count) {
                items.add(read(in, type, raw));
            }
        } catch (Misfit misfit) {
            throw misfit.atIndex(items.size());
        }
        return items;
    }

    /** As {@link #fromList}. */
    private @Nullable Object fromMap(Reply in, Type type, Class<?> target) {
        // Class.isRecord calls into the JVM.
        if (target.getSuperclass() == Record.class && !hasMapper) {
            return record(in, RecordShape.of(target), type);
        }
        if (!target.isAssignableFrom(LinkedHashMap.class)) {
            return null;
        }
        Type keyType = argument(type, 0);
        Type valueType = argument(type, 1);
        Class<?> keyClass = rawClass(keyType);
        Class<?> valueClass = rawClass(valueType);
        boolean hasNumberKeys = ScalarConversion.isWholeNumber(keyClass);
        // Of two equal keys the last wins, so the first must not be read.
        Map<String, Integer> starts = new LinkedHashMap<>();
        for (int left = in.enter(); left > 0; left--) {
            starts.put(in.key(), in.position());
            in.skip();
        }
        Reply at = in.fork();
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        starts.forEach((name, start) -> {
            at.moveTo(start);
            try {
                Object key = scalars.convert(hasNumberKeys ? new BigInteger(name) : name, keyType, keyClass);
                map.put(key, read(at, valueType, valueClass));
            } catch (NumberFormatException e) {
                throw Misfit.of(map, target, null);
            } catch (Misfit misfit) {
                throw misfit.within(name);
            }
        });
        return map;
    }

    /** Finds each component's value before it reads any, since a key with the exact name wins wherever it stands. */
    private Object record(Reply in, RecordShape shape, Type type) {
        int size = shape.size();
        int[] starts = new int[shape.keys().length];
        for (int left = in.enter(), place = -1; left > 0; left--) {
            place = in.keyAmong(shape.keys(), place + 1);
            if (place >= 0) {
                starts[place] = in.position();
            }
            in.skip();
        }
        int end = in.position();
        @Nullable Object[] values = new Object[size];
        for (int i = 0; i < size; i++) {
            Type wanted = shape.type(i, type);
            int start = starts[i] != 0 ? starts[i] : starts[shape.snakeKey(i)];
            in.moveTo(start);
            try {
                values[i] = read(start != 0 ? in : Reply.ofNull(), wanted, rawClass(wanted));
            } catch (Misfit misfit) {
                throw misfit.within(shape.name(i));
            }
        }
        in.moveTo(end);
        try {
            return shape.create(values);
        } catch (ReflectiveOperationException e) {
            throw new Misfit(shape.explain(e), e);
        } catch (IllegalArgumentException e) {
            // A value is outside the bound of a type variable that was given no type.
            throw Misfit.of(Map.of(), rawClass(type), null);
        }
    }
}
