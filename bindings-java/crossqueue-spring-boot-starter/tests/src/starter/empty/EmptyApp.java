package starter.empty;

import io.github.crossqueue.spring.CrossqueueAutoConfiguration;
import io.github.crossqueue.spring.CrossqueueHealthAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/** Only our auto-configuration, which starts in a fraction of the time. */
@AutoConfigurationPackage
@ImportAutoConfiguration({CrossqueueAutoConfiguration.class, CrossqueueHealthAutoConfiguration.class})
public class EmptyApp {}
