package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * The peer: a Laravel job class, serialized by hand and encrypted with the JDK's ciphers. It does less than Crossqueue,
 * since it knows that the properties are public, and signs nothing.
 */
final class JobByHand {
    static final String CLASS = "App\\Jobs\\Ship";
    static final String HANDLER = CLASS + "@handle";
    private static final Base64.Encoder BASE64 = Base64.getEncoder();

    private final SecureRandom random = new SecureRandom();
    private final SecretKeySpec key;
    private final Cipher cipher = Cipher.getInstance("AES/CBC/PKCS5Padding");
    private final Mac mac = Mac.getInstance("HmacSHA256");

    JobByHand(byte[] appKey) throws GeneralSecurityException {
        key = new SecretKeySpec(appKey, "AES");
        mac.init(new SecretKeySpec(appKey, "HmacSHA256"));
    }

    byte[] encode(Map<String, Object> properties, boolean encrypted) throws GeneralSecurityException, IOException {
        StringBuilder php = new StringBuilder("O:" + CLASS.length() + ":\"" + CLASS + "\":");
        String command = entries(properties, php).toString();
        return payload(
                "Illuminate\\Queue\\CallQueuedHandler@call",
                Map.of("commandName", CLASS, "command", encrypted ? encrypt(command) : command));
    }

    static byte[] handlerJob(Map<String, Object> data) throws IOException {
        return payload(HANDLER, data);
    }

    private static byte[] payload(String handler, Map<String, Object> data) throws IOException {
        String id = UUID.randomUUID().toString();
        Map<String, Object> job = new LinkedHashMap<>();
        job.put("uuid", id);
        job.put("id", id);
        job.put("displayName", CLASS);
        job.put("job", handler);
        job.put("data", data);
        job.put("attempts", 0);
        return JacksonEnvelope.MAPPER.writeValueAsBytes(job);
    }

    private String encrypt(String command) throws GeneralSecurityException {
        byte[] iv = new byte[16];
        random.nextBytes(iv);
        cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(iv));
        String ivText = BASE64.encodeToString(iv);
        String value = BASE64.encodeToString(cipher.doFinal(
                serialize(command, new StringBuilder()).toString().getBytes(UTF_8)));
        String digest = HexFormat.of().formatHex(mac.doFinal((ivText + value).getBytes(UTF_8)));
        String json = "{\"iv\":\"" + ivText + "\",\"value\":\"" + value + "\",\"mac\":\"" + digest + "\",\"tag\":\"\"}";
        return BASE64.encodeToString(json.getBytes(UTF_8));
    }

    private static StringBuilder serialize(Object value, StringBuilder out) {
        if (value instanceof String text) {
            out.append("s:").append(text.getBytes(UTF_8).length);
            return out.append(":\"").append(text).append("\";");
        } else if (value instanceof Integer || value instanceof Long) {
            return out.append("i:").append(((Number) value).longValue()).append(';');
        } else if (value instanceof Double number) {
            return out.append("d:").append(number.doubleValue()).append(';');
        } else if (value instanceof Boolean flag) {
            return out.append(flag ? "b:1;" : "b:0;");
        } else if (value instanceof Map<?, ?> map) {
            return entries(map, out.append("a:"));
        } else if (value instanceof List<?> list) {
            out.append("a:").append(list.size()).append(":{");
            for (int i = 0; i < list.size(); i++) {
                serialize(list.get(i), out.append("i:").append(i).append(';'));
            }
            return out.append('}');
        }
        return out.append("N;");
    }

    private static StringBuilder entries(Map<?, ?> map, StringBuilder out) {
        out.append(map.size()).append(":{");
        map.forEach((name, value) -> serialize(value, serialize(name, out)));
        return out.append('}');
    }
}
