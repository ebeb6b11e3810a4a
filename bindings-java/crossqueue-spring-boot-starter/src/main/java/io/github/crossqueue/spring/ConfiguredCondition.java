package io.github.crossqueue.spring;

import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches when any property of a client is set, so that a misspelt broker is an error and not an absent bean. */
abstract class ConfiguredCondition extends SpringBootCondition {
    private final ConfigurationPropertyName prefix;

    private ConfiguredCondition(String prefix) {
        this.prefix = ConfigurationPropertyName.of(prefix);
    }

    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(context.getEnvironment())) {
            // A source that cannot list its names, such as JNDI, can still be asked for one.
            if (source.containsDescendantOf(prefix) == ConfigurationPropertyState.PRESENT
                    || source.getConfigurationProperty(prefix.append("broker")) != null) {
                return ConditionOutcome.match(prefix + " is set");
            }
        }
        return ConditionOutcome.noMatch(prefix + ".broker is not set");
    }

    static final class OnCelery extends ConfiguredCondition {
        OnCelery() {
            super(CeleryProperties.PREFIX);
        }
    }

    static final class OnLaravel extends ConfiguredCondition {
        OnLaravel() {
            super(LaravelProperties.PREFIX);
        }
    }
}
