//! Lends the core what Java's `RequestBuffer` holds. A buffer that is not well formed can only cause a panic.

use std::time::Duration;

use crossqueue::value::options::{self, Seconds};
use crossqueue::value::time::{self, Instant};
use crossqueue::value::{Key, Limits, ObjectKind, Scalar, Source, Uuid, View, ascii, fields};
use crossqueue::{Error, Result};

use crate::{names, tag};

/// One value of a request.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tag: u8,
    units: &'a [u16],
}

impl<'a> Node<'a> {
    const NULL: Self = Self { tag: tag::NULL, units: &[] };

    /// Takes the first value off `units`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(units: &mut &'a [u16]) -> Self {
        let (header @ &[tag, low, high], rest) = units.split_first_chunk().expect("a value has a header");
        let (own, rest) =
            if tag as u8 == tag::SMALL_INT { (&header[1..], rest) } else { rest.split_at(size(low, high)) };
        *units = rest;
        Self { tag: tag as u8, units: own }
    }

    /// The values of a map with these keys; null for any that is absent.
    pub fn fields<const N: usize>(self, names: [&str; N]) -> Result<[Self; N]> {
        Ok(fields(&self, names)?.map(|field| field.unwrap_or(Self::NULL)))
    }

    /// The items of a list that is known to have this many.
    pub fn items<const N: usize>(self) -> [Self; N] {
        let mut items = self.children();
        std::array::from_fn(|_| items.next().expect("Java and the core agree on the count"))
    }

    pub fn is_true(self) -> bool {
        self.tag == tag::TRUE
    }

    pub fn text(self) -> Result<String> {
        options::read(&self)
    }

    /// How long to wait. A time that is computed may have run out already.
    pub fn timeout(self) -> Result<Duration> {
        Ok(Seconds::new(options::read::<f64>(&self)?.max(0.0))?.0)
    }

    /// The id of an object, if this is one.
    pub fn handle(self) -> Option<i64> {
        (self.tag == tag::INT).then(|| self.long(0))
    }

    /// The id of the memory that has the request, if this only stands for it.
    pub fn spill(self) -> Option<i64> {
        (self.tag == tag::SPILLED).then(|| self.long(0))
    }

    pub fn bytes(self) -> &'a [u8] {
        let packed = &self.units[2..];
        // SAFETY: any 16-bit unit is two valid bytes, which need no alignment.
        let bytes = unsafe { std::slice::from_raw_parts(packed.as_ptr().cast(), size_of_val(packed)) };
        &bytes[..size(self.units[0], self.units[1])]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn long(self, index: usize) -> i64 {
        let units = self.units[index * 4..].first_chunk::<4>().expect("a number has four units");
        units.iter().rev().fold(0, |long, unit| long << 16 | i64::from(*unit))
    }

    fn uuid(self) -> Uuid {
        Uuid::from_u64_pair(self.long(0) as u64, self.long(1) as u64)
    }

    fn string(self) -> String {
        ascii(self.units).unwrap_or_else(|| String::from_utf16_lossy(self.units))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn children(self) -> Items<'a> {
        let (&[low, high], units) = self.units.split_first_chunk().expect("a list or map has a count");
        Items { units, left: size(low, high) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(self) -> Key<'a> {
        match self.tag {
            tag::TEXT | tag::BIG_INT => Key::Utf16(self.units),
            tag::INT => Key::Int(self.long(0)),
            tag::UUID => Key::Uuid(self.uuid()),
            _ => Key::Unsupported(self.class_name()),
        }
    }

    #[cold]
    fn class_name(self) -> &'a str {
        std::str::from_utf8(self.bytes()).unwrap_or_default()
    }

    fn instant(self, offset_seconds: i64) -> Result<Instant> {
        Instant::from_unix(self.long(0), self.long(1) as u32, offset_seconds as i32)
    }
}

#[inline]
fn size(low: u16, high: u16) -> usize {
    usize::from(high) << 16 | usize::from(low)
}

impl<'a> Source<'a> for Node<'a> {
    type Items = Items<'a>;
    type Entries = Entries<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn view(&self) -> Result<View<'a, Self>> {
        let object = |kind| View::Object(kind, Node::take(&mut self.children().units));
        Ok(match self.tag {
            tag::NULL => View::Scalar(Scalar::Null),
            tag::FALSE => View::Scalar(Scalar::Bool(false)),
            tag::TRUE => View::Scalar(Scalar::Bool(true)),
            tag::INT => View::Scalar(Scalar::Int(self.long(0))),
            tag::SMALL_INT => View::Scalar(Scalar::Int((size(self.units[0], self.units[1]) as i32).into())),
            tag::FLOAT => View::Scalar(Scalar::Float(f64::from_bits(self.long(0) as u64))),
            tag::TEXT => View::Utf16(self.units),
            tag::LIST => View::List(self.children()),
            tag::MAP => View::Map(Entries(self.children())),
            tag::BIG_INT => View::Scalar(Scalar::BigInt(self.string().into())),
            tag::DECIMAL => View::Scalar(Scalar::Decimal(self.string().into())),
            tag::INSTANT => View::Scalar(Scalar::Instant(self.instant(self.long(2))?)),
            tag::DATE => View::Scalar(Scalar::Date(time::date_from_epoch_days(self.long(0))?)),
            tag::TIME => View::Scalar(Scalar::Time(time::time_from_nanos(self.long(0))?)),
            tag::DATE_TIME => View::Scalar(Scalar::DateTime(self.instant(0)?.local())),
            tag::UUID => View::Scalar(Scalar::Uuid(self.uuid())),
            tag::BYTES => View::Scalar(Scalar::Bytes(self.bytes())),
            tag::PHP_ENUM | tag::PHP_MODEL | tag::PHP_COLLECTION => object(match self.tag {
                tag::PHP_ENUM => ObjectKind::Enum,
                tag::PHP_MODEL => ObjectKind::Model,
                _ => ObjectKind::Collection,
            }),
            tag::REFUSED => return Err(Error::input(self.string())),
            tag::TOO_DEEP => return Err(Limits::too_deep()),
            tag::TOO_LARGE => return Err(Limits::too_large(self.long(0) as usize)),
            _ => panic!("the request has an unknown tag"),
        })
    }
}

#[derive(Clone)]
pub struct Items<'a> {
    units: &'a [u16],
    left: usize,
}

impl<'a> Iterator for Items<'a> {
    type Item = Node<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Node<'a>> {
        self.left = self.left.checked_sub(1)?;
        Some(Node::take(&mut self.units))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Items<'_> {}

#[derive(Clone)]
pub struct Entries<'a>(Items<'a>);

impl<'a> Iterator for Entries<'a> {
    type Item = (Key<'a>, Node<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        let Items { units, left } = &mut self.0;
        *left = left.checked_sub(1)?;
        let key = match units.split_first() {
            Some((name @ tag::NAME.., rest)) => {
                *units = rest;
                Key::Name(names::get(name - tag::NAME))
            }
            _ => Node::take(units).key(),
        };
        Some((key, Node::take(units)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Entries<'_> {}
