use std::collections::HashSet;

use crossqueue::message::Context;
use crossqueue::value::number::plain_decimal;
use crossqueue::value::options::{self, Seconds};
use crossqueue::value::time::Instant;
use crossqueue::value::{Key, Scalar, Source, Value, View};
use serde::Deserialize;

use crate::support::value;

#[test]
fn a_decimal_is_written_out_without_its_exponent() {
    let cases = [("1E+3", "1000"), ("1.50E-3", "0.00150"), ("-12.5e1", "-125"), ("0E-2", "0.00"), ("1.10", "1.10")];
    for (given, expected) in cases {
        assert_eq!(plain_decimal(given).unwrap(), expected);
    }
    assert!(plain_decimal("1E+999999999").is_err());
}

#[test]
fn an_instant_is_cut_to_microseconds_and_keeps_its_offset() {
    let cases = [
        (Instant::from_unix(1_893_553_445, 678_999, 0), "2030-01-02T03:04:05.000678+00:00"),
        (Instant::from_unix(-1, 999_999_999, -12_600), "1969-12-31T20:29:59.999999-03:30"),
        (Instant::from_unix(253_402_300_799, 0, 0), "9999-12-31T23:59:59+00:00"),
    ];
    for (instant, expected) in cases {
        assert_eq!(instant.unwrap().to_string(), expected);
    }
    assert!(Instant::from_unix(i64::MAX, 0, 0).is_err());
}

/// A map as Java can have it, with keys of several types and UTF-16 text.
#[derive(Clone, Copy)]
enum Foreign<'a> {
    Map(&'a [(Key<'a>, Foreign<'a>)]),
    Text(&'a [u16]),
    Null,
}

impl<'a> Source<'a> for Foreign<'a> {
    type Items = std::iter::Empty<Self>;
    type Entries = std::iter::Copied<std::slice::Iter<'a, (Key<'a>, Self)>>;

    fn view(&self) -> crossqueue::Result<View<'a, Self>> {
        Ok(match *self {
            Self::Map(entries) => View::Map(entries.iter().copied()),
            Self::Text(units) => View::Utf16(units),
            Self::Null => View::Scalar(Scalar::Null),
        })
    }
}

#[test]
fn half_an_emoji_is_refused_with_its_path() {
    let whole = [(Key::Int(7), Foreign::Text(&[0xd83d, 0xde00]))];
    assert_eq!(Value::collect(&Foreign::Map(&whole), 1).unwrap(), value(r#"{"7": "😀"}"#));
    let half = [(Key::Int(7), Foreign::Text(&[0x61, 0xd83d]))];
    assert_eq!(Value::collect(&Foreign::Map(&half), 1).unwrap_err().path(), Some("7"));
}

#[test]
fn keys_that_become_the_same_text_are_refused() {
    let entries = [(Key::Int(1), Foreign::Null), (Key::Text("1"), Foreign::Null)];
    assert!(Value::collect(&Foreign::Map(&entries), 1).unwrap_err().message().contains("two keys"));
}

#[test]
fn a_wrong_option_is_named_and_its_value_is_not() {
    #[derive(Debug, Deserialize)]
    struct Options {
        timeout: Seconds,
        at: Option<Instant>,
    }
    let read = |text| options::read::<Options>(&&value(text));
    let read_well = read(r#"{"timeout": 1.5, "at": null}"#).unwrap();
    assert_eq!((read_well.timeout.0.as_millis(), read_well.at), (1500, None));
    for (text, expected) in [
        (r#"{"timeout": "hunter2"}"#, "timeout: expected a number"),
        (r#"{"timeot": 1}"#, "timeot: unknown option; expected one of timeout, at"),
        (r#"{"timeout": 1, "at": "2030-01-02 03:04"}"#, "at: the time has no zone; add an offset such as Z or +02:00"),
        ("[]", "timeout: is required"),
    ] {
        assert_eq!(read(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn ids_do_not_repeat() {
    let ids: HashSet<_> = (0..10_000).map(|_| Context::new(None).id()).collect();
    assert_eq!(ids.len(), 10_000);
}
