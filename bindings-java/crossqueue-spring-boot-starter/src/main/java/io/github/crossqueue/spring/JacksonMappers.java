package io.github.crossqueue.spring;

import io.github.crossqueue.ValueMapper;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** Finds the application's Jackson mapper: its only one, or its primary one. */
final class JacksonMappers {
    private JacksonMappers() {}

    static final class Version2 {
        private Version2() {}

        static @Nullable ValueMapper find(BeanFactory beans) {
            var mapper = beans.getBeanProvider(com.fasterxml.jackson.databind.ObjectMapper.class)
                    .getIfAvailable();
            return mapper == null ? null : mapper::convertValue;
        }
    }

    static final class Version3 {
        private Version3() {}

        static @Nullable ValueMapper find(BeanFactory beans) {
            var mapper = beans.getBeanProvider(tools.jackson.databind.ObjectMapper.class)
                    .getIfAvailable();
            return mapper == null ? null : mapper::convertValue;
        }
    }
}
