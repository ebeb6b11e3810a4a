package bench;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.util.RawValue;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * The peer: a Celery task for Redis, written by hand with one shared mapper, a streamed envelope and the JDK's base64.
 * It does a little less than Crossqueue, since it validates nothing and leaves out the arguments' repr.
 */
final class JacksonEnvelope {
    static final ObjectMapper MAPPER = JsonMapper.builder()
            .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
            .addModule(new KombuTypes())
            .build();

    static final RawValue EMBED = new RawValue("{\"callbacks\":null,\"errbacks\":null,\"chain\":null,\"chord\":null}");

    private JacksonEnvelope() {}

    static byte[] encode(String task, Map<String, Object> kwargs) throws IOException {
        byte[] body = Base64.getEncoder().encode(MAPPER.writeValueAsBytes(List.of(List.of(), kwargs, EMBED)));
        String id = UUID.randomUUID().toString();
        ByteArrayOutputStream out = new ByteArrayOutputStream(body.length + 600);
        try (JsonGenerator json = MAPPER.createGenerator(out)) {
            json.writeStartObject();
            json.writeFieldName("body");
            json.writeRawUTF8String(body, 0, body.length);
            json.writeStringField("content-encoding", "utf-8");
            json.writeStringField("content-type", "application/json");
            json.writeObjectFieldStart("headers");
            json.writeStringField("lang", "py");
            json.writeStringField("task", task);
            json.writeStringField("id", id);
            json.writeStringField("root_id", id);
            json.writeStringField("origin", "gen1234@localhost");
            json.writeNumberField("retries", 0);
            json.writeEndObject();
            json.writeObjectFieldStart("properties");
            json.writeNumberField("delivery_mode", 2);
            json.writeNumberField("priority", 0);
            json.writeStringField("correlation_id", id);
            json.writeObjectFieldStart("delivery_info");
            json.writeStringField("exchange", "");
            json.writeStringField("routing_key", "celery");
            json.writeEndObject();
            json.writeStringField("body_encoding", "base64");
            json.writeStringField("delivery_tag", UUID.randomUUID().toString());
            json.writeEndObject();
            json.writeEndObject();
        }
        return out.toByteArray();
    }
}
