package io.github.crossqueue.spring;

import io.github.crossqueue.Celery;
import io.github.crossqueue.Laravel;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The health indicators, as types of Boot 3. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(ConditionalOnEnabledHealthIndicator.class)
@ConditionalOnEnabledHealthIndicator("crossqueue")
final class Boot3Health {
    @Bean
    @ConditionalOnSingleCandidate(Celery.class)
    @ConditionalOnMissingBean(name = "celeryHealthIndicator")
    HealthIndicator celeryHealthIndicator(Celery celery, CeleryProperties properties) {
        return () -> health(HealthReport.of(celery::checkHealth, properties.connection()));
    }

    @Bean
    @ConditionalOnSingleCandidate(Laravel.class)
    @ConditionalOnMissingBean(name = "laravelHealthIndicator")
    HealthIndicator laravelHealthIndicator(Laravel laravel, LaravelProperties properties) {
        return () -> health(HealthReport.of(laravel::checkHealth, properties.connection()));
    }

    private static Health health(HealthReport report) {
        return Health.status(report.status()).withDetails(report.details()).build();
    }
}
