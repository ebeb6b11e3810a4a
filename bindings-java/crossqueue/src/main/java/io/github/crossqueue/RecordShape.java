package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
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
    private final String[] names;
    private final int[] nameSlots;
    private final Type[] types;
    private final byte[][] keys;
    private final int[] snakeKeys;
    private final boolean isGeneric;

    // Each is looked up on first use, since most records are only sent, or only received.
    private volatile @Nullable MethodHandle reader;
    private volatile @Nullable Constructor<?> canonical;

    private RecordShape(Class<?> type) {
        this.type = type;
        components = type.getRecordComponents();
        isGeneric = type.getTypeParameters().length > 0;
        types = new Type[components.length];
        snakeKeys = new int[components.length];
        names = new String[components.length];
        Arrays.setAll(names, i -> components[i].getName());
        nameSlots = new int[components.length];
        Arrays.fill(nameSlots, Names.NONE);
        List<String> spellings = new ArrayList<>(List.of(names));
        for (int i = 0; i < components.length; i++) {
            types[i] = components[i].getGenericType();
            String snakeName = name(i).replaceAll("(?<=[a-z0-9])(?=[A-Z])", "_").toLowerCase(Locale.ROOT);
            if (!spellings.contains(snakeName)) {
                spellings.add(snakeName);
            }
            snakeKeys[i] = spellings.indexOf(snakeName);
        }
        keys = spellings.stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
    }

    static RecordShape of(Class<?> type) {
        return SHAPES.get(type);
    }

    boolean isOf(Object record) {
        return record.getClass() == type;
    }

    int size() {
        return components.length;
    }

    String name(int index) {
        return names[index];
    }

    /** The {@link Names#slot} of a component's name. Threads may race here, since a slot never changes. */
    int nameSlot(int index) {
        if (nameSlots[index] == Names.NONE) {
            nameSlots[index] = Names.slot(names[index]);
        }
        return nameSlots[index];
    }

    /** The keys that it is read from, in UTF-8. The components' own names come first. */
    byte[][] keys() {
        return keys;
    }

    /** Which key has a component's name as Python would spell it: {@code order_id} for {@code orderId}. */
    int snakeKey(int index) {
        return snakeKeys[index];
    }

    /** The type of a component, where the record is used as {@code owner}. */
    Type type(int index, Type owner) {
        return isGeneric ? Generics.resolve(types[index], owner) : types[index];
    }

    @Nullable
    Object[] values(Object record) {
        try {
            return read(reader(), record);
        } catch (ReflectiveOperationException e) {
            throw new ValueWriter.Unwritable(explain(e), e);
        }
    }

    private static @Nullable Object[] read(MethodHandle reader, Object record) throws InvocationTargetException {
        try {
            return (Object[]) reader.invokeExact(record);
        } catch (Throwable e) {
            throw new InvocationTargetException(e);
        }
    }

    /** One handle that gives an array of all the components, which the JIT compiler makes into one method. */
    private MethodHandle reader() throws IllegalAccessException {
        MethodHandle known = reader;
        if (known == null) {
            MethodHandle[] accessors = new MethodHandle[components.length];
            for (int i = 0; i < accessors.length; i++) {
                Method accessor = components[i].getAccessor();
                accessor.trySetAccessible();
                accessors[i] = MethodHandles.lookup().unreflect(accessor).asType(MethodType.genericMethodType(1));
            }
            MethodHandle toArray = MethodHandles.identity(Object[].class).asCollector(Object[].class, accessors.length);
            known = MethodHandles.permuteArguments(
                    MethodHandles.filterArguments(toArray, 0, accessors),
                    MethodType.methodType(Object[].class, Object.class),
                    new int[accessors.length]);
            reader = known;
        }
        return known;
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
