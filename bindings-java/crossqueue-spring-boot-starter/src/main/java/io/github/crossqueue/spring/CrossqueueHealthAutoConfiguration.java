package io.github.crossqueue.spring;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Import;

/** Gives each client a health indicator, through whichever health API the application's Boot has. */
@AutoConfiguration(after = CrossqueueAutoConfiguration.class)
@Import({Boot3Health.class, Boot4Health.class})
public final class CrossqueueHealthAutoConfiguration {
    CrossqueueHealthAutoConfiguration() {}
}
