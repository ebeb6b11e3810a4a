package io.github.crossqueue;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Implements an interface of {@link CeleryTask} methods. Every method is checked when the proxy is made. */
final class TaskProxy implements InvocationHandler {
    private final Class<?> type;
    private final Map<Method, InvocationHandler> methods = new HashMap<>();

    private TaskProxy(Celery celery, Class<?> type, Duration resultTimeout) {
        this.type = type;
        for (Method method : type.getMethods()) {
            if (method.isDefault()) {
                methods.put(method, ownBody(method));
            } else if (Modifier.isAbstract(method.getModifiers())) {
                methods.put(method, new TaskMethod(celery, method, resultTimeout));
            }
        }
    }

    static <T> T create(Celery celery, Class<T> type, Duration resultTimeout) {
        if (!type.isInterface()) {
            throw new ConfigurationException(type.getName() + " is not an interface", Outcome.NOT_STORED, null, null);
        }
        var handler = new TaskProxy(celery, type, requireNonNull(resultTimeout, "resultTimeout"));
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private static InvocationHandler ownBody(Method method) {
        Class<?> owner = method.getDeclaringClass();
        Module ours = TaskProxy.class.getModule().addReads(owner.getModule());
        if (Modifier.isPublic(owner.getModifiers()) && owner.getModule().isExported(owner.getPackageName(), ours)) {
            return InvocationHandler::invokeDefault;
        }
        try {
            MethodHandle body = MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
                    .unreflectSpecial(method, owner)
                    .asFixedArity();
            return (proxy, called, arguments) -> body.bindTo(proxy).invokeWithArguments(arguments);
        } catch (IllegalAccessException e) {
            throw TaskMethod.unfit(method, "is out of reach; open its package to io.github.crossqueue");
        }
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        InvocationHandler handler = methods.get(method);
        if (handler != null) {
            return handler.invoke(proxy, method, arguments);
        }
        return switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            default -> "Celery tasks of " + type.getName();
        };
    }
}
