package io.github.crossqueue;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A record class's components, looked up once. */
final class RecordShape {
    private static final ClassValue<RecordShape> SHAPES = new ClassValue<>() {
        @Override
        protected RecordShape computeValue(Class<?> type) {
            return new RecordShape(type);
        }
    };

    private final Class<?> type;
    private final RecordComponent[] components;
    private final String[] snakeNames;
    private final boolean isGeneric;

    /** Looked up on first use, since a record that is only sent needs none. */
    private volatile @Nullable Constructor<?> canonical;

    private RecordShape(Class<?> type) {
        this.type = type;
        components = type.getRecordComponents();
        isGeneric = type.getTypeParameters().length > 0;
        snakeNames = new String[components.length];
        for (int i = 0; i < components.length; i++) {
            components[i].getAccessor().trySetAccessible();
            snakeNames[i] = name(i).replaceAll("(?<=[a-z0-9])(?=[A-Z])", "_").toLowerCase(Locale.ROOT);
        }
    }

    static RecordShape of(Class<?> type) {
        return SHAPES.get(type);
    }

    int size() {
        return components.length;
    }

    String name(int index) {
        return components[index].getName();
    }

    /** The name as Python would spell it: {@code order_id} for {@code orderId}. */
    String snakeName(int index) {
        return snakeNames[index];
    }

    /** The type of a component, where the record is used as {@code owner}. */
    Type type(int index, Type owner) {
        Type declared = components[index].getGenericType();
        return isGeneric ? Generics.resolve(declared, owner) : declared;
    }

    @Nullable
    Object[] values(Object record) {
        @Nullable Object[] values = new Object[components.length];
        try {
            for (int i = 0; i < values.length; i++) {
                values[i] = components[i].getAccessor().invoke(record);
            }
        } catch (ReflectiveOperationException e) {
            throw new ValueWriter.Unwritable(explain(e), e);
        }
        return values;
    }

    Map<String, @Nullable Object> toMap(Object record) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        for (Object value : values(record)) {
            map.put(name(map.size()), value);
        }
        return map;
    }

    Object create(@Nullable Object[] values) throws ReflectiveOperationException {
        Constructor<?> constructor = canonical;
        if (constructor == null) {
            constructor = type.getDeclaredConstructor(
                    Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
            constructor.trySetAccessible();
            canonical = constructor;
        }
        return constructor.newInstance(values);
    }

    String explain(ReflectiveOperationException failure) {
        return failure instanceof InvocationTargetException
                ? "the record " + type.getName() + " threw an exception; see the cause"
                : "cannot reach the record " + type.getName() + "; open its package to the module io.github.crossqueue";
    }
}
