package io.github.crossqueue;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;

/**
 * A row of the value table, and what each side must see.
 *
 * @param python the {@code repr} that a Celery task gets
 * @param back what Java reads when the task returns it
 * @param php what a Laravel job gets, as {@code LaravelTest} prints it; null if every job form refuses it
 */
record ValueRow(String name, Object java, String python, Object back, String php) {
    enum Status {
        PAID
    }

    record Line(String sku, int quantity, Optional<String> note) {}

    private static final String TEXT = "é订单😀\0\"\\/\n";
    private static final String ID = "123e4567-e89b-42d3-a456-426614174000";
    private static final OffsetDateTime TOKYO = OffsetDateTime.parse("2030-01-02T03:04:05.000678+09:00");
    private static final String PYTHON_TOKYO =
            "datetime.datetime(2030, 1, 2, 3, 4, 5, 678, tzinfo=datetime.timezone(datetime.timedelta(seconds=32400)))";

    static Map<Object, Object> ordered(Object... keysAndValues) {
        Map<Object, Object> map = new LinkedHashMap<>();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            map.put(keysAndValues[i], keysAndValues[i + 1]);
        }
        return map;
    }

    private static ValueRow same(String name, Object java, String python, String php) {
        return new ValueRow(name, java, python, java, php);
    }

    static List<ValueRow> all() {
        return List.of(
                same("null", null, "None", "null:null"),
                same("bool", true, "True", "bool:true"),
                same("text", TEXT, "'é订单😀\\x00\"\\\\/\\n'", "string:" + TEXT),
                same("longText", "a".repeat(70) + "é", "'" + "a".repeat(70) + "é'", "string:" + "a".repeat(70) + "é"),
                same("emptyText", "", "''", "string:"),
                same("textLikePhp", "O:8:\"stdClass\":0:{}", "'O:8:\"stdClass\":0:{}'", "string:O:8:\"stdClass\":0:{}"),
                new ValueRow("character", 'x', "'x'", "x", "string:x"),
                same(
                        "list",
                        Arrays.asList("a", null, List.of()),
                        "['a', None, []]",
                        "array(0=string:a,1=null:null,2=array())"),
                same("map", ordered("z", 1L, "a", 2L), "{'z': 1, 'a': 2}", "array(z=int:1,a=int:2)"),
                new ValueRow(
                        "keys",
                        ordered(7, true, UUID.fromString(ID), true, Status.PAID, true),
                        "{'7': True, '" + ID + "': True, 'PAID': True}",
                        ordered("7", true, ID, true, "PAID", true),
                        "array(7=bool:true," + ID + "=bool:true,PAID=bool:true)"),
                new ValueRow("array", new String[] {"a"}, "['a']", List.of("a"), "array(0=string:a)"),
                new ValueRow("primitives", new int[] {1, -2}, "[1, -2]", List.of(1L, -2L), "array(0=int:1,1=int:-2)"),
                new ValueRow("set", Set.of(1), "[1]", List.of(1L), "array(0=int:1)"),
                new ValueRow("enum", Status.PAID, "'PAID'", "PAID", "string:PAID"),
                new ValueRow("optional", Optional.of(1), "1", 1L, "int:1"),
                new ValueRow("emptyOptional", OptionalInt.empty(), "None", null, "null:null"),
                new ValueRow(
                        "record",
                        new Line("a", 2, Optional.empty()),
                        "{'sku': 'a', 'quantity': 2, 'note': None}",
                        ordered("sku", "a", "quantity", 2L, "note", null),
                        "array(sku=string:a,quantity=int:2,note=null:null)"),
                new ValueRow("byte", (byte) -1, "-1", -1L, "int:-1"),
                new ValueRow("int", Integer.MIN_VALUE + 1, "-2147483647", -2147483647L, "int:-2147483647"),
                same("long", Long.MIN_VALUE, "-9223372036854775808", "int:-9223372036854775808"),
                new ValueRow("smallBigInteger", BigInteger.TEN, "10", 10L, "int:10"),
                same("hugeInteger", BigInteger.TWO.pow(70).negate(), "-1180591620717411303424", null),
                same("double", 1.5, "1.5", "float:1.5"),
                same("wholeDouble", 1.0, "1.0", "float:1.0"),
                same("longDouble", 0.1 + 0.2, "0.30000000000000004", "float:0.30000000000000004"),
                new ValueRow("float", 0.1f, "0.10000000149011612", (double) 0.1f, "float:0.10000000149011612"),
                same("negativeZero", -0.0, "-0.0", "float:-0.0"),
                same("nan", Double.NaN, "nan", "float:NAN"),
                same("infinity", Double.NEGATIVE_INFINITY, "-inf", "float:-INF"),
                same("decimal", new BigDecimal("1.10"), "Decimal('1.10')", "string:1.10"),
                same("decimalExponent", new BigDecimal("1E+3"), "Decimal('1E+3')", "string:1000"),
                new ValueRow(
                        "instant",
                        Instant.parse("1969-12-31T23:59:59.123456789Z"),
                        "datetime.datetime(1969, 12, 31, 23, 59, 59, 123456, tzinfo=datetime.timezone.utc)",
                        OffsetDateTime.parse("1969-12-31T23:59:59.123456Z"),
                        "instant:1969-12-31T23:59:59.123456+00:00"),
                same("offsetDateTime", TOKYO, PYTHON_TOKYO, "instant:" + TOKYO),
                new ValueRow(
                        "zonedDateTime",
                        TOKYO.atZoneSameInstant(ZoneId.of("Asia/Tokyo")),
                        PYTHON_TOKYO,
                        TOKYO,
                        "instant:" + TOKYO),
                same("date", LocalDate.of(2030, 1, 2), "datetime.date(2030, 1, 2)", "string:2030-01-02"),
                same("time", LocalTime.of(3, 4), "datetime.time(3, 4)", "string:03:04:00"),
                same(
                        "dateTime",
                        TOKYO.toLocalDateTime(),
                        "datetime.datetime(2030, 1, 2, 3, 4, 5, 678)",
                        "string:2030-01-02T03:04:05.000678"),
                same("uuid", UUID.fromString(ID), "UUID('" + ID + "')", "string:" + ID),
                same("bytes", new byte[] {-1, 0, 65}, "b'\\xff\\x00A'", null));
    }
}
