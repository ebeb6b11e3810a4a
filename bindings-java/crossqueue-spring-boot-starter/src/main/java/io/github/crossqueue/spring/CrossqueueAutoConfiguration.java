package io.github.crossqueue.spring;

import io.github.crossqueue.Celery;
import io.github.crossqueue.Laravel;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;

/**
 * Makes a {@link Celery} and a {@link Laravel} bean, each if it has properties, and a bean of each task interface.
 * Neither connects before it is used. Closing the context flushes them.
 */
@AutoConfiguration
@EnableConfigurationProperties({CeleryProperties.class, LaravelProperties.class})
@Import(TaskInterfaceScanner.class)
public final class CrossqueueAutoConfiguration {
    CrossqueueAutoConfiguration() {}

    @Bean
    @Conditional(ConfiguredCondition.OnCelery.class)
    @ConditionalOnMissingBean
    Celery celery(CeleryProperties properties, BeanFactory beans) {
        return new ClientFactory(beans).celery(properties);
    }

    @Bean
    @Conditional(ConfiguredCondition.OnLaravel.class)
    @ConditionalOnMissingBean
    Laravel laravel(LaravelProperties properties, BeanFactory beans) {
        return new ClientFactory(beans).laravel(properties);
    }
}
