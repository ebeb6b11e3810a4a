use std::ops::Range;

use crate::value::json::write_string;
use crate::value::{Limits, Scalar, Sink};
use crate::{Error, Result};

/// A [`Sink`] that writes what PHP's `unserialize` reads. Lists and maps become arrays, and typed values become text.
pub struct Writer {
    out: Vec<u8>,
    max_bytes: usize,
    /// Whether the output is the inside of a JSON string.
    is_escaped: bool,
    /// For each open array or object: the next index, if it is a list.
    open: Vec<Option<usize>>,
    /// Room to put a key together.
    spare: String,
    /// How many values PHP will have numbered, for references to name.
    numbered: usize,
}

/// A place in a [`Writer`]'s output.
#[derive(Clone, Copy)]
pub struct Mark {
    byte: usize,
    numbered: usize,
}

impl Writer {
    /// A writer that fails once its output passes `max_bytes`.
    pub fn new(max_bytes: usize) -> Self {
        Self { is_escaped: false, ..Self::inside_json_string(Vec::with_capacity(512), max_bytes) }
    }

    /// A writer that appends to a JSON string that is open at the end of `out`, so that nothing is escaped afterwards.
    /// It takes no bytes.
    pub fn inside_json_string(out: Vec<u8>, max_bytes: usize) -> Self {
        Self { out, max_bytes, is_escaped: true, open: Vec::new(), spare: String::with_capacity(64), numbered: 0 }
    }

    /// How many arrays and objects are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Where the next key or value will start.
    pub fn mark(&self) -> Mark {
        Mark { byte: self.out.len(), numbered: self.numbered }
    }

    /// Starts an object with `len` properties. Each is a key and a value, and [`Sink::end_map`] ends the object.
    pub fn begin_object(&mut self, class: &str, len: usize) -> Result<()> {
        self.begin_value();
        self.quoted(b'O', class, b':')?;
        self.out.extend_from_slice(itoa::Buffer::new().format(len).as_bytes());
        self.out.push(b':');
        self.begin_members(None);
        Ok(())
    }

    /// Writes the key of a protected property when `scope` is `*`, or else of a private property of the class `scope`.
    pub fn scoped_key(&mut self, scope: &str, name: &str) -> Result<()> {
        let mut key = std::mem::take(&mut self.spare);
        key.clear();
        key.extend(["\0", scope, "\0", name]);
        let written = self.key(&key);
        self.spare = key;
        written
    }

    /// Corrects the length of the object whose first property starts at `first`. It spoils every later mark.
    pub fn recount(&mut self, first: Mark, len: usize) {
        let end = first.byte - ":{".len();
        let digits = self.out[..end].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        self.out.splice(end - digits..end, itoa::Buffer::new().format(len).bytes());
    }

    /// The size in bytes of the value that was written since `start`, if it is an array.
    pub fn array_since(&self, start: Mark) -> Option<usize> {
        Some(&self.out[start.byte..]).filter(|value| value.starts_with(b"a:")).map(<[u8]>::len)
    }

    /// Puts the value that was written since `start` in a list of its own, and gives its number there.
    pub fn wrap_since(&mut self, start: Mark) -> usize {
        self.out.splice(start.byte..start.byte, *b"a:1:{i:0;");
        self.out.push(b'}');
        self.numbered += 1;
        start.numbered + 2
    }

    /// Writes a property's value as a reference to the value of that `number`.
    pub fn reference(&mut self, number: usize) {
        self.counted(b'R', number, b';');
    }

    /// Writes once more the value that lies between two marks.
    pub fn repeat(&mut self, Range { start, end }: Range<Mark>) -> Result<()> {
        self.check_room(end.byte - start.byte)?;
        self.out.extend_from_within(start.byte..end.byte);
        self.numbered += end.numbered - start.numbered;
        Ok(())
    }

    /// Writes the case of an enum.
    pub fn enum_case(&mut self, class: &str, case: &str) -> Result<()> {
        self.begin_value();
        self.quoted(b'E', &[class, ":", case].concat(), b';')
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
        self.numbered += 1;
        if let Some(Some(next)) = self.open.last_mut() {
            let index = std::mem::replace(next, *next + 1);
            self.counted(b'i', index, b';');
        }
    }

    #[inline]
    fn begin_members(&mut self, first_index: Option<usize>) {
        self.out.push(b'{');
        self.open.push(first_index);
    }

    #[inline]
    fn begin_array(&mut self, len: usize, first_index: Option<usize>) -> Result<()> {
        self.begin_value();
        self.counted(b'a', len, b':');
        self.begin_members(first_index);
        self.check_room(0)
    }

    #[inline]
    fn word(&mut self, tag: u8, word: &str) {
        self.out.extend_from_slice(&[tag, b':']);
        self.out.extend_from_slice(word.as_bytes());
        self.out.push(b';');
    }

    /// Writes a tag with a count. Most counts have one digit, for which a copy of unknown length costs too much.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn counted(&mut self, tag: u8, count: usize, end: u8) {
        if count < 10 {
            return self.out.extend_from_slice(&[tag, b':', b'0' + count as u8, end]);
        }
        self.out.extend_from_slice(&[tag, b':']);
        self.out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
        self.out.push(end);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn quoted(&mut self, tag: u8, text: &str, end: u8) -> Result<()> {
        if !self.is_escaped {
            return self.verbatim(tag, text.as_bytes(), end);
        }
        self.check_room(text.len())?;
        self.counted(tag, text.len(), b':');
        // The quotes around a JSON string become PHP's own, once each has a backslash before it.
        self.out.push(b'\\');
        write_string(text, &mut self.out);
        self.out.pop();
        self.out.extend_from_slice(&[b'\\', b'"', end]);
        Ok(())
    }

    #[inline]
    fn verbatim(&mut self, tag: u8, bytes: &[u8], end: u8) -> Result<()> {
        self.check_room(bytes.len())?;
        self.counted(tag, bytes.len(), b':');
        self.out.push(b'"');
        self.out.extend_from_slice(bytes);
        self.out.extend_from_slice(&[b'"', end]);
        Ok(())
    }
}

impl Sink for Writer {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()> {
        self.begin_value();
        match scalar {
            Scalar::Null => self.out.extend_from_slice(b"N;"),
            Scalar::Bool(flag) => self.counted(b'b', flag.into(), b';'),
            Scalar::Int(int) => self.word(b'i', itoa::Buffer::new().format(int)),
            Scalar::BigInt(_) => return Err(Error::input("the integer does not fit PHP's 64 bits; send it as text")),
            Scalar::Float(float) if float.is_finite() => self.word(b'd', zmij::Buffer::new().format_finite(float)),
            Scalar::Float(f64::INFINITY) => self.word(b'd', "INF"),
            Scalar::Float(f64::NEG_INFINITY) => self.word(b'd', "-INF"),
            Scalar::Float(_) => self.word(b'd', "NAN"),
            Scalar::Text(text) => return self.quoted(b's', text, b';'),
            Scalar::Bytes(_) if self.is_escaped => return Err(Error::input("JSON cannot carry bytes")),
            Scalar::Bytes(bytes) => return self.verbatim(b's', bytes, b';'),
            typed => return self.quoted(b's', &typed.as_text()?.unwrap_or_default(), b';'),
        }
        self.check_room(0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text(&mut self, text: &str) -> Result<()> {
        self.begin_value();
        self.quoted(b's', text, b';')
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

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&mut self, key: &str) -> Result<()> {
        self.quoted(b's', key, b';')
    }

    #[inline]
    fn end_map(&mut self, _len: usize) -> Result<()> {
        self.end_list()
    }
}
