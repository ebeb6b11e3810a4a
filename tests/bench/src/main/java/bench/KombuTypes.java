package bench;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.UUID;

/** Has Jackson write the maps from which a Celery worker makes a UUID, a datetime or a Decimal. */
final class KombuTypes extends SimpleModule {
    private static final long serialVersionUID = 1L;

    KombuTypes() {
        addSerializer(UUID.class, new Tagged("uuid", true));
        addSerializer(Instant.class, new Tagged("datetime", false));
        addSerializer(BigDecimal.class, new Tagged("decimal", false));
    }

    private static final class Tagged extends JsonSerializer<Object> {
        private final String type;
        private final boolean isHex;

        Tagged(String type, boolean isHex) {
            this.type = type;
            this.isHex = isHex;
        }

        @Override
        public void serialize(Object value, JsonGenerator json, SerializerProvider provider) throws IOException {
            json.writeStartObject();
            json.writeStringField("__type__", type);
            if (isHex) {
                json.writeObjectFieldStart("__value__");
                json.writeStringField("hex", value.toString());
                json.writeEndObject();
            } else {
                json.writeStringField("__value__", value.toString());
            }
            json.writeEndObject();
        }
    }
}
