package starter.app;

import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** Has whatever the class path gives it, and the task interface beside it. */
@EnableAutoConfiguration
public class WholeApp {}
