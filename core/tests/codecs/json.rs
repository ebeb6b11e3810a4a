use crossqueue::ErrorKind;
use crossqueue::value::json::{self, Dialect, Document};
use crossqueue::value::{Limits, Value};

use crate::support::{Random, lab, output, project_path, text, value};

fn read(text: &str, dialect: Dialect) -> crossqueue::Result<Value> {
    Document::parse(text, dialect, 200)?.root().to_value()
}

fn write(value: &Value, dialect: Dialect) -> crossqueue::Result<String> {
    json::to_vec(&value, dialect, &Limits::default()).map(|bytes| String::from_utf8(bytes).unwrap())
}

fn through_python(lines: &[String]) -> Vec<String> {
    let judge = project_path("tests/celery/judge_json.py");
    output(&mut lab(&["python", "5.7", &judge]), &lines.join("\n")).lines().map(str::to_owned).collect()
}

#[test]
fn random_values_survive_a_trip_through_python() {
    let mut random = Random(1);
    let sent: Vec<_> = (0..5000).map(|_| random.value(4)).collect();
    let returned = through_python(&sent.iter().map(text).collect::<Vec<_>>());
    assert_eq!(returned.len(), sent.len());
    for (sent, returned) in sent.iter().zip(returned) {
        assert_eq!(&read(&returned, Dialect::Plain).unwrap(), sent);
    }
}

#[test]
fn decimal_text_reads_as_the_double_that_python_reads() {
    let mut random = Random(2);
    let mut digits = |most: usize| (random.bits() % 10u64.pow(1 + random.below(most) as u32)).to_string();
    let numbers: Vec<_> = (0..20_000).map(|_| format!("{}.{}", digits(12), digits(12))).collect();
    for (number, pythons) in numbers.iter().zip(through_python(&numbers)) {
        assert_eq!(read(number, Dialect::Plain).unwrap(), Value::Float(pythons.parse().unwrap()), "{number}");
    }
}

#[test]
fn reads_what_only_python_writes() {
    let read = read(r#"[NaN, -Infinity, 1e999, 1180591620717411303424, -9223372036854775808, -0.0]"#, Dialect::Kombu);
    let expected = "[NaN,-Infinity,Infinity,1180591620717411303424,-9223372036854775808,-0.0]";
    assert_eq!(text(&read.unwrap()), expected);
    assert!(Document::parse("NaN", Dialect::Php, 1).is_err());
}

#[test]
fn says_where_bad_json_is_without_quoting_it() {
    let cases = [
        ("", "a value at line 1, column 1"),
        ("{\"secret\": 1,\n \"é\" 2}", "':' at line 2, column 6"),
        ("[1,]", "a value at line 1, column 4"),
        ("[01]", "',' or ']' at line 1, column 3"),
        ("1.", "a digit at line 1, column 3"),
        ("\"a\nb\"", "a closing quote at line 1, column 3"),
        (r#""App\Jobs""#, "an escape such as \\n, or a doubled backslash at line 1, column 6"),
        (r#""\ud800""#, "both halves of a surrogate pair at line 1, column 8"),
        ("{} {}", "the end of the text at line 1, column 4"),
    ];
    for (text, expected) in cases {
        let error = read(text, Dialect::Plain).unwrap_err();
        assert_eq!(error.to_string(), format!("not valid JSON: expected {expected}"));
        assert_eq!(error.kind(), ErrorKind::InvalidMessage);
    }
}

#[test]
fn only_a_map_with_exactly_the_two_keys_is_a_typed_value() {
    let typed = read(r#"{"__value__": "1.10", "__type__": "decimal"}"#, Dialect::Kombu).unwrap();
    assert_eq!(typed, Value::Decimal("1.10".into()));

    let three_keys = r#"{"__type__":"decimal","__value__":{"__type__":1},"x":1}"#;
    assert_eq!(write(&read(three_keys, Dialect::Kombu).unwrap(), Dialect::Kombu).unwrap(), three_keys);

    let disguised = value(r#"{"a": [{"__type__": "date", "__value__": {"__type__": 1, "b": 2}}]}"#);
    assert_eq!(write(&disguised, Dialect::Kombu).unwrap_err().path(), Some("a[0]"));
    assert!(write(&disguised, Dialect::Php).is_ok());
}

#[test]
fn a_number_that_lua_would_change_is_refused() {
    for kept in ["99999999999999", "-99999999999999", "0.1", "1.0", "1e+300", "12345678.901234", "0.00012345678901234"]
    {
        assert!(write(&value(kept), Dialect::PhpThroughLua).is_ok(), "{kept}");
    }
    for changed in ["100000000000000", "0.30000000000000004", "51.50735091234567", "1.23456789012345e+30"] {
        assert!(write(&value(changed), Dialect::PhpThroughLua).is_err(), "{changed}");
    }
}

#[test]
fn nesting_and_size_stop_at_the_limits() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(read(&nested(200), Dialect::Plain).is_ok());
    assert!(read(&nested(1_000_000), Dialect::Plain).unwrap_err().message().contains("nested too deeply"));
    assert!(write(&value(&nested(201)), Dialect::Plain).unwrap_err().message().contains("maxDepth"));

    let limits = Limits { max_message_bytes: 10, ..Limits::default() };
    assert!(json::to_vec(&&Value::from("12345678"), Dialect::Plain, &limits).is_ok());
    assert!(json::to_vec(&&Value::from("123456789"), Dialect::Plain, &limits).is_err());
}

#[test]
fn numbers_of_every_length_read_as_the_nearest_double() {
    let mut random = Random(3);
    let halfway = ["9007199254740993.0", "4503599627370496.5", "4503599627370497.5", "4503599627370496.501"];
    let any = (0..50_000).map(|_| {
        let digits = (u128::from(random.bits()) % 10u128.pow(2 + random.below(19) as u32) + 10).to_string();
        let (whole, fraction) = digits.split_at(random.below(digits.len()));
        format!("{}{whole:0>1}.{fraction}", ["", "-"][random.below(2)])
    });
    for number in halfway.map(String::from).into_iter().chain(any) {
        assert_eq!(read(&number, Dialect::Php).unwrap(), Value::Float(number.parse().unwrap()), "{number}");
    }
}

#[test]
fn an_escape_reads_the_same_at_every_place_in_a_string() {
    for (before, after) in (0..70).flat_map(|before| [(before, 0), (before, 70 - before)]) {
        let text = |middle| format!("{}{middle}{}", "a".repeat(before), "é".repeat(after));
        let escaped = text(r#"\"\u00e9\ud83c\uDF89\\!\n"#);
        let plain = text("\"é🎉\\!\n");
        let expected = Value::map([(plain.clone(), Value::list([plain, text("")]))]);
        assert_eq!(read(&format!(r#"{{"{escaped}":["{escaped}","{}"]}}"#, text("")), Dialect::Php).unwrap(), expected);
        for cut in ["", "\\", "\\u00", "\\ud83c\\", "\\n"] {
            assert!(read(&format!("\"{}{cut}", text("")), Dialect::Php).is_err());
        }
    }
    assert!(read("1\0", Dialect::Php).is_err());
}

#[test]
fn a_document_keeps_nothing_of_the_one_whose_memory_it_takes() {
    let earlier = r#"["\tsecret", {"__type__": "date", "__value__": "2030-01-02"}, {"__type__": 1, "__value__": 2}]"#;
    let later = r#"["\n", {"__type__": "decimal", "__value__": "1.5"}]"#;
    assert!(Document::parse(earlier, Dialect::Kombu, 9).unwrap().tag_error().is_some());
    let document = Document::parse(later, Dialect::Kombu, 9).unwrap();
    assert!(document.tag_error().is_none());
    assert_eq!(document.root().to_value().unwrap(), Value::list(["\n".into(), Value::Decimal("1.5".into())]));
}

#[test]
fn what_a_sink_refuses_in_a_document_has_its_path() {
    let document = Document::parse(r#"{"a": {}, "b": [[1], {"c": NaN}]}"#, Dialect::Plain, 9).unwrap();
    let refusal = document.root().copy_to(&mut json::Writer::new(Dialect::Php, 100)).unwrap_err();
    assert_eq!(refusal.path(), Some("b[1].c"));
}

#[test]
fn integers_of_every_length_are_written_as_they_are_displayed() {
    let edges = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10i64.pow(power) + step));
    let ints: Vec<_> = (0..10_000).map(|four_digits| four_digits * 10_001).chain(edges).collect();
    for int in ints.into_iter().flat_map(|int| [int, -int]) {
        assert_eq!(text(&int.into()), int.to_string());
    }
}

#[test]
fn amounts_of_money_and_their_neighbours_are_written_as_serde_json_writes_them() {
    let mut random = Random(4);
    let large = (0..20_000).map(|_| random.bits() % 10u64.pow(1 + random.below(18) as u32));
    for amount in (0..20_000).chain(large).map(|cents| cents as f64 / 100.0) {
        for float in [amount, amount.next_up(), amount.next_down(), -amount] {
            assert_eq!(text(&float.into()), serde_json::to_string(&float).unwrap());
        }
    }
}

#[test]
fn text_with_escapes_at_any_density_is_written_as_serde_json_writes_it() {
    let mut random = Random(11);
    for _ in 0..5000 {
        let plain_share = random.pick(&[1, 3, 30]);
        let mut piece =
            || if random.below(plain_share) == 0 { random.pick(&['"', '\\', '\n', '\u{1}', 'é']) } else { 'a' };
        let text: String = std::iter::repeat_with(&mut piece).take(200).collect();
        let text: String = text.chars().take(random.below(200)).collect();
        assert_eq!(write(&text.as_str().into(), Dialect::Plain).unwrap(), serde_json::to_string(&text).unwrap());
    }
}
