//! AMQP field tables, which hold headers and the arguments of declarations.

use std::borrow::Cow;

use crate::value::time::Instant;
use crate::value::{Limits, Scalar, Sink, Value, copy, number, utf8};
use crate::{Error, ErrorKind, Result};

/// RabbitMQ's default frame size, less the frame's own 8 bytes. A message's properties must fit one frame.
pub const FRAME_PAYLOAD_BYTES: usize = 131_064;

/// A [`Sink`] that writes a field table, from its length on. The outermost value must be a map.
#[derive(Default)]
pub struct Writer {
    out: Vec<u8>,
    depth: usize,
    /// Where the length of the innermost open table or array goes. Until that ends, the place holds the one before it.
    open: u32,
    /// Whether the next field is a `CC` or `BCC` header.
    names_routes: bool,
}

/// Encodes `entries` as a table.
pub fn encode(entries: &[(String, Value)], max_depth: usize) -> Result<Vec<u8>> {
    let mut writer = Writer::default();
    writer.begin_map(entries.len())?;
    for (name, value) in entries {
        writer.key(name).and_then(|()| copy(&value, &mut writer, max_depth)).map_err(|error| error.within(name))?;
    }
    writer.end_map(entries.len())?;
    Ok(writer.finish())
}

#[inline]
pub(crate) fn append_long_string(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
    out.extend_from_slice(bytes);
}

/// Corrects the length of a table whose fields were changed.
pub(crate) fn measured(mut table: Vec<u8>) -> Vec<u8> {
    let (len, fields) = table.split_first_chunk_mut().expect("a table starts with its length");
    *len = (fields.len() as u32).to_be_bytes();
    table
}

pub(super) fn too_large() -> Error {
    Error::input(format!(
        "the headers and properties are over RabbitMQ's frame of {FRAME_PAYLOAD_BYTES} bytes; move data to the body"
    ))
}

impl Writer {
    /// A writer that appends to `out`.
    pub fn with_buffer(out: Vec<u8>) -> Self {
        Self { out, ..Self::default() }
    }

    /// The finished table.
    pub fn finish(self) -> Vec<u8> {
        self.out
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field(&mut self, tag: u8, payload: &[u8]) -> Result<()> {
        if self.out.len() + payload.len() > FRAME_PAYLOAD_BYTES {
            return Err(too_large());
        }
        if std::mem::take(&mut self.names_routes) && tag != b'A' {
            return Err(Error::input("RabbitMQ reads this header as more routing keys, so it must be a list of them"));
        }
        self.out.push(tag);
        match tag {
            b'S' | b'x' => append_long_string(payload, &mut self.out),
            _ => self.out.extend_from_slice(payload),
        }
        Ok(())
    }

    fn begin(&mut self, tag: u8) -> Result<()> {
        if self.depth > 0 {
            self.field(tag, &[])?;
        }
        let outer = std::mem::replace(&mut self.open, self.out.len() as u32);
        self.out.extend(outer.to_be_bytes());
        self.depth += 1;
        Ok(())
    }

    fn decimal(&mut self, text: &str) -> Result<()> {
        let field = number::decimal_parts(&number::plain_decimal(text)?).and_then(|parts| {
            let [a, b, c, d] = format!("{}{}", parts.sign, parts.digits.concat()).parse::<i32>().ok()?.to_be_bytes();
            Some([u8::try_from(parts.scale).ok()?, a, b, c, d])
        });
        self.field(b'D', &field.ok_or_else(|| Error::input("an AMQP decimal holds nine digits; send it as text"))?)
    }
}

impl Sink for Writer {
    #[inline]
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()> {
        match scalar {
            Scalar::Null => self.field(b'V', &[]),
            Scalar::Bool(flag) => self.field(b't', &[flag.into()]),
            Scalar::Int(int) => match i32::try_from(int) {
                Ok(small) => self.field(b'I', &small.to_be_bytes()),
                // Python's clients read `l` as unsigned, and most others do not know `L`.
                Err(_) => self.field(if int < 0 { b'L' } else { b'l' }, &int.to_be_bytes()),
            },
            Scalar::BigInt(_) => Err(Error::input("an AMQP integer holds 64 bits; send it as text")),
            Scalar::Float(float) if float.is_finite() => self.field(b'd', &float.to_be_bytes()),
            Scalar::Float(_) => Err(Error::input("RabbitMQ cannot read NaN or infinity in a header; send it as text")),
            Scalar::Text(text) => self.text(text),
            Scalar::Bytes(bytes) => self.field(b'x', bytes),
            Scalar::Decimal(text) => self.decimal(&text),
            Scalar::Instant(instant) => match u64::try_from(instant.unix_seconds()) {
                Ok(seconds) => self.field(b'T', &seconds.to_be_bytes()),
                Err(_) => Err(Error::input("an AMQP timestamp starts at 1970; send it as text")),
            },
            other => self.field(b'S', other.as_text()?.unwrap_or_default().as_bytes()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text(&mut self, text: &str) -> Result<()> {
        self.field(b'S', text.as_bytes())
    }

    fn begin_list(&mut self, _len: usize) -> Result<()> {
        self.begin(b'A')
    }

    fn end_list(&mut self) -> Result<()> {
        let (len, contents) =
            self.out[self.open as usize..].split_first_chunk_mut().expect("every end has a beginning");
        self.open = u32::from_be_bytes(std::mem::replace(len, (contents.len() as u32).to_be_bytes()));
        self.depth -= 1;
        Ok(())
    }

    fn begin_map(&mut self, _len: usize) -> Result<()> {
        self.begin(b'F')
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&mut self, key: &str) -> Result<()> {
        self.names_routes = matches!(key, "CC" | "BCC") && self.depth == 1;
        write_short_string(key.as_bytes(), &mut self.out)
    }

    fn end_map(&mut self, _len: usize) -> Result<()> {
        self.end_list()
    }
}

#[inline]
pub(super) fn write_short_string(bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
    out.push(short_string_len(bytes)?);
    out.extend_from_slice(bytes);
    Ok(())
}

#[inline]
pub(super) fn short_string_len(bytes: &[u8]) -> Result<u8> {
    u8::try_from(bytes.len()).map_err(|_| Error::input("AMQP allows 255 bytes here; use a shorter name or value"))
}

/// Decodes a table, from its length on, as a map. A string that is not UTF-8 becomes bytes; a name that is not UTF-8
/// has its other bytes written as `\xNN`.
pub fn decode(table: &[u8], max_depth: usize) -> Result<Value> {
    Value::build(|builder| copy_to(table, builder, max_depth))
}

/// Streams what [`decode`] gives.
pub fn copy_to(table: &[u8], sink: &mut impl Sink, max_depth: usize) -> Result<()> {
    Cursor(Cursor(table).long_string()?).table(sink, max_depth)
}

/// One level of a field.
enum Field<'a> {
    Scalar(Scalar<'a>),
    LongString(&'a [u8]),
    List(Cursor<'a>),
    Table(Cursor<'a>),
}

impl Field<'_> {
    fn copy_to(self, sink: &mut impl Sink, depth_left: usize) -> Result<()> {
        match self {
            Self::Scalar(scalar) => sink.scalar(scalar),
            Self::LongString(bytes) => sink.scalar(Scalar::text_or_bytes(bytes)),
            _ if depth_left == 0 => Err(Limits::too_deep().with_kind(ErrorKind::InvalidMessage)),
            Self::List(items) => items.list(sink, depth_left - 1),
            Self::Table(entries) => entries.table(sink, depth_left - 1),
        }
    }
}

/// The unread part of an AMQP structure.
#[derive(Clone)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(|| Error::malformed("the AMQP properties are cut short"))
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("N bytes were taken"))
    }

    pub fn short_string(&mut self) -> Result<&'a [u8]> {
        let [len] = self.array()?;
        self.take(len.into())
    }

    pub fn long_string(&mut self) -> Result<&'a [u8]> {
        let len = u32::from_be_bytes(self.array()?);
        self.take(len as usize)
    }

    /// How many parts `take` finds, up to the first that is malformed.
    fn count<T>(mut self, take: impl Fn(&mut Self) -> Result<T>) -> usize {
        std::iter::from_fn(|| if self.0.is_empty() { None } else { take(&mut self).ok() }).count()
    }

    fn table(mut self, sink: &mut impl Sink, depth_left: usize) -> Result<()> {
        let len = self.clone().count(|rest| rest.short_string().and_then(|_| rest.field()));
        sink.begin_map(len)?;
        while !self.0.is_empty() {
            let name = self.short_string()?;
            let name = utf8(name).map_or_else(|_| name.escape_ascii().to_string().into(), Cow::from);
            let copied = self.field().and_then(|field| sink.key(&name).and_then(|()| field.copy_to(sink, depth_left)));
            copied.map_err(|error| error.within(&name))?;
        }
        sink.end_map(len)
    }

    fn list(mut self, sink: &mut impl Sink, depth_left: usize) -> Result<()> {
        sink.begin_list(self.clone().count(Self::field))?;
        let mut index = 0;
        while !self.0.is_empty() {
            self.field().and_then(|field| field.copy_to(sink, depth_left)).map_err(|error| error.at_index(index))?;
            index += 1;
        }
        sink.end_list()
    }

    #[inline]
    fn field(&mut self) -> Result<Field<'a>> {
        let [tag] = self.array()?;
        Ok(Field::Scalar(match tag {
            b'S' => return self.long_string().map(Field::LongString),
            b'A' => return self.long_string().map(Cursor).map(Field::List),
            b'F' => return self.long_string().map(Cursor).map(Field::Table),
            b'V' => Scalar::Null,
            b't' => Scalar::Bool(self.array()? != [0]),
            b'b' => Scalar::Int(i8::from_be_bytes(self.array()?).into()),
            b'B' => Scalar::Int(u8::from_be_bytes(self.array()?).into()),
            b's' | b'U' => Scalar::Int(i16::from_be_bytes(self.array()?).into()),
            b'u' => Scalar::Int(u16::from_be_bytes(self.array()?).into()),
            b'I' => Scalar::Int(i32::from_be_bytes(self.array()?).into()),
            b'i' => Scalar::Int(u32::from_be_bytes(self.array()?).into()),
            b'l' | b'L' => Scalar::Int(i64::from_be_bytes(self.array()?)),
            b'f' => Scalar::Float(f32::from_be_bytes(self.array()?).into()),
            b'd' => Scalar::Float(f64::from_be_bytes(self.array()?)),
            b'D' => {
                let ([scale], unscaled) = (self.array()?, i32::from_be_bytes(self.array()?));
                Scalar::Decimal(number::plain_decimal(&format!("{unscaled}e-{scale}"))?.into_owned().into())
            }
            b'T' => timestamp(u64::from_be_bytes(self.array()?)),
            b'x' => Scalar::Bytes(self.long_string()?),
            _ => return Err(Error::malformed(format!("unknown AMQP field type {}", tag.escape_ascii()))),
        }))
    }
}

/// Some producers write milliseconds, which as seconds lie past the year 9999; those stay a number.
pub(super) fn timestamp(seconds: u64) -> Scalar<'static> {
    match i64::try_from(seconds) {
        Ok(seconds) => Instant::from_unix(seconds, 0, 0).map_or(Scalar::Int(seconds), Scalar::Instant),
        Err(_) => Scalar::BigInt(seconds.to_string().into()),
    }
}
