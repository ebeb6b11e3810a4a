use std::ops::Range;

use crate::value::{Limits, Scalar, Sink};
use crate::{Error, Result};

/// A [`Sink`] that writes what PHP's `unserialize` reads. Lists and maps become arrays, and typed values become text.
pub struct Writer {
    out: Vec<u8>,
    max_bytes: usize,
    /// For each open array or object: the next index, if it is a list.
    open: Vec<Option<usize>>,
}

impl Writer {
    /// A writer that fails once its output passes `max_bytes`.
    pub fn new(max_bytes: usize) -> Self {
        Self { out: Vec::with_capacity(512), max_bytes, open: Vec::new() }
    }

    /// How many arrays and objects are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// How many bytes have been written.
    pub fn position(&self) -> usize {
        self.out.len()
    }

    /// Starts an object with `len` properties. Each is a key and a value, and [`Sink::end_map`] ends the object.
    pub fn begin_object(&mut self, class: &str, len: usize) -> Result<()> {
        self.begin_value();
        self.quoted(b'O', &[class.as_bytes()], b':')?;
        self.begin_members(len, None);
        Ok(())
    }

    /// Writes the key of a protected property when `scope` is `*`, or else of a private property of the class `scope`.
    pub fn scoped_key(&mut self, scope: &str, name: &str) -> Result<()> {
        self.quoted(b's', &[b"\0", scope.as_bytes(), b"\0", name.as_bytes()], b';')
    }

    /// Writes once more the value that lies between two [positions](Self::position).
    pub fn repeat(&mut self, value: Range<usize>) -> Result<()> {
        self.check_room(value.len())?;
        self.out.extend_from_within(value);
        Ok(())
    }

    /// Writes the case of an enum.
    pub fn enum_case(&mut self, class: &str, case: &str) -> Result<()> {
        self.begin_value();
        self.quoted(b'E', &[class.as_bytes(), b":", case.as_bytes()], b';')
    }

    /// The finished bytes.
    pub fn finish(self) -> Vec<u8> {
        self.out
    }

    #[inline]
    fn check_room(&self, len: usize) -> Result<()> {
        if self.out.len() + len > self.max_bytes { Err(Limits::too_large(self.max_bytes)) } else { Ok(()) }
    }

    #[inline]
    fn begin_value(&mut self) {
        if let Some(Some(next)) = self.open.last_mut() {
            let index = std::mem::replace(next, *next + 1);
            self.word(b'i', itoa::Buffer::new().format(index));
        }
    }

    #[inline]
    fn begin_members(&mut self, len: usize, first_index: Option<usize>) {
        self.out.extend_from_slice(itoa::Buffer::new().format(len).as_bytes());
        self.out.extend_from_slice(b":{");
        self.open.push(first_index);
    }

    #[inline]
    fn begin_array(&mut self, len: usize, first_index: Option<usize>) -> Result<()> {
        self.begin_value();
        self.out.extend_from_slice(b"a:");
        self.begin_members(len, first_index);
        self.check_room(0)
    }

    #[inline]
    fn word(&mut self, tag: u8, word: &str) {
        self.out.extend_from_slice(&[tag, b':']);
        self.out.extend_from_slice(word.as_bytes());
        self.out.push(b';');
    }

    #[inline]
    fn quoted(&mut self, tag: u8, parts: &[&[u8]], end: u8) -> Result<()> {
        let len = parts.iter().map(|part| part.len()).sum();
        self.check_room(len)?;
        self.out.extend_from_slice(&[tag, b':']);
        self.out.extend_from_slice(itoa::Buffer::new().format(len).as_bytes());
        self.out.extend_from_slice(b":\"");
        for part in parts {
            self.out.extend_from_slice(part);
        }
        self.out.extend_from_slice(&[b'"', end]);
        Ok(())
    }
}

impl Sink for Writer {
    #[inline]
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()> {
        self.begin_value();
        match scalar {
            Scalar::Null => self.out.extend_from_slice(b"N;"),
            Scalar::Bool(flag) => self.word(b'b', if flag { "1" } else { "0" }),
            Scalar::Int(int) => self.word(b'i', itoa::Buffer::new().format(int)),
            Scalar::BigInt(_) => return Err(Error::input("the integer does not fit PHP's 64 bits; send it as text")),
            Scalar::Float(float) if float.is_finite() => self.word(b'd', zmij::Buffer::new().format_finite(float)),
            Scalar::Float(f64::INFINITY) => self.word(b'd', "INF"),
            Scalar::Float(f64::NEG_INFINITY) => self.word(b'd', "-INF"),
            Scalar::Float(_) => self.word(b'd', "NAN"),
            Scalar::Text(text) => return self.quoted(b's', &[text.as_bytes()], b';'),
            Scalar::Bytes(bytes) => return self.quoted(b's', &[bytes], b';'),
            typed => return self.quoted(b's', &[typed.as_text()?.unwrap_or_default().as_bytes()], b';'),
        }
        self.check_room(0)
    }

    #[inline]
    fn begin_list(&mut self, len: usize) -> Result<()> {
        self.begin_array(len, Some(0))
    }

    #[inline]
    fn end_list(&mut self) -> Result<()> {
        self.open.pop();
        self.out.push(b'}');
        Ok(())
    }

    #[inline]
    fn begin_map(&mut self, len: usize) -> Result<()> {
        self.begin_array(len, None)
    }

    #[inline]
    fn key(&mut self, key: &str) -> Result<()> {
        self.quoted(b's', &[key.as_bytes()], b';')
    }

    #[inline]
    fn end_map(&mut self, _len: usize) -> Result<()> {
        self.end_list()
    }
}
