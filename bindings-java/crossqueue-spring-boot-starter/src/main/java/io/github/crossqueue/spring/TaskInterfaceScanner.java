package io.github.crossqueue.spring;

import static java.util.Objects.requireNonNull;

import io.github.crossqueue.CeleryTask;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/** Registers a bean for each interface with {@link CeleryTask} methods in the application's packages. */
final class TaskInterfaceScanner implements ImportBeanDefinitionRegistrar {
    private final ListableBeanFactory beans;
    private final ResourceLoader resources;
    private final ClassPathScanningCandidateComponentProvider scanner;

    TaskInterfaceScanner(BeanFactory beans, Environment environment, ResourceLoader resources) {
        this.beans = (ListableBeanFactory) beans;
        this.resources = resources;
        scanner = new ClassPathScanningCandidateComponentProvider(false, environment) {
            @Override
            protected boolean isCandidateComponent(AnnotatedBeanDefinition definition) {
                return definition.getMetadata().isInterface();
            }
        };
        scanner.setResourceLoader(resources);
        scanner.addIncludeFilter(
                (reader, factory) -> reader.getAnnotationMetadata().hasAnnotatedMethods(CeleryTask.class.getName()));
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
        if (!AutoConfigurationPackages.has(beans)) {
            return;
        }
        List<Class<?>> missing = AutoConfigurationPackages.get(beans).stream()
                .flatMap(name -> scanner.findCandidateComponents(name).stream())
                .<Class<?>>map(found -> ClassUtils.resolveClassName(
                        requireNonNull(found.getBeanClassName()), resources.getClassLoader()))
                .distinct()
                .filter(type -> beans.getBeanNamesForType(type, true, false).length == 0)
                .toList();
        for (Class<?> type : missing) {
            // The bean of an interface that extends this one serves for both.
            if (missing.stream().noneMatch(other -> other != type && type.isAssignableFrom(other))) {
                registry.registerBeanDefinition(type.getName(), definition(type));
            }
        }
    }

    private static RootBeanDefinition definition(Class<?> type) {
        RootBeanDefinition definition = new RootBeanDefinition(TaskInterfaceFactory.class);
        definition.setTargetType(ResolvableType.forClassWithGenerics(TaskInterfaceFactory.class, type));
        // Otherwise Spring builds the factory to learn its type, and with it the client, before metrics are set up.
        definition.setAttribute(FactoryBean.OBJECT_TYPE_ATTRIBUTE, type);
        definition.getConstructorArgumentValues().addIndexedArgumentValue(0, type);
        definition.setAutowireMode(RootBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        return definition;
    }
}
