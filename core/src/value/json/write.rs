use super::{Dialect, Name, digits, kombu, short, utf16, write_string};
use crate::value::{Limits, Scalar, Sink, number};
use crate::{Error, Result};

/// A [`Sink`] that writes compact JSON.
pub struct Writer {
    /// Every value is followed by a comma, which closing a list or map takes back.
    out: Vec<u8>,
    dialect: Dialect,
    max_bytes: usize,
    open_maps: usize,
    /// The open maps that have one of kombu's two keys: their depth, and how many of the two they have.
    tag_like: Vec<(usize, usize)>,
}

impl Writer {
    /// A writer that fails once its output passes `max_bytes`.
    pub fn new(dialect: Dialect, max_bytes: usize) -> Self {
        Self::with_buffer(Vec::with_capacity(512), dialect, max_bytes)
    }

    /// A writer that appends to `out`.
    pub fn with_buffer(out: Vec<u8>, dialect: Dialect, max_bytes: usize) -> Self {
        Self { out, dialect, max_bytes, open_maps: 0, tag_like: Vec::new() }
    }

    /// Changes the dialect for the values that follow.
    pub fn set_dialect(&mut self, dialect: Dialect) {
        self.dialect = dialect;
    }

    /// Writes a value whose JSON text `write` appends.
    #[inline]
    pub fn raw(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        write(&mut self.out);
        self.end_value()
    }

    /// Writes fixed JSON text: whole entries with their commas, a key with its colon, or an opening bracket.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn literal(&mut self, json: &str) {
        self.out.extend_from_slice(json.as_bytes());
    }

    /// What has been written so far, with a comma after the latest value.
    pub fn written(&self) -> &[u8] {
        &self.out
    }

    /// The finished text.
    pub fn finish(mut self) -> Vec<u8> {
        self.out.pop_if(|last| *last == b',');
        self.out
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_value(&mut self) -> Result<()> {
        if self.out.len() > self.max_bytes {
            return Err(Limits::too_large(self.max_bytes));
        }
        self.out.push(b',');
        Ok(())
    }

    /// Ends a list or map that a [`Self::literal`] began.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn close(&mut self, bracket: u8) -> Result<()> {
        match self.out.last_mut() {
            Some(comma @ b',') => *comma = bracket,
            _ => self.out.push(bracket),
        }
        self.end_value()
    }

    #[inline]
    fn float(&mut self, float: f64) -> Result<()> {
        if !float.is_finite() {
            return self.non_finite(float);
        }
        let start = self.out.len();
        digits::float(float, &mut self.out);
        if self.dialect == Dialect::PhpThroughLua && is_changed_by_lua(&self.out[start..]) {
            return Err(changed_by_lua());
        }
        Ok(())
    }

    #[cold]
    fn non_finite(&mut self, float: f64) -> Result<()> {
        if self.dialect.is_php() {
            return Err(Error::input("PHP's JSON has no NaN or infinity; send null, or use an ordinary job class"));
        }
        self.literal(match float {
            f64::INFINITY => "Infinity",
            f64::NEG_INFINITY => "-Infinity",
            _ => "NaN",
        });
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn utf16(&mut self, units: &[u16]) -> bool {
        short::write(units, &mut self.out) || utf16::write(units, &mut self.out)
    }

    #[inline(never)]
    fn typed(&mut self, scalar: &Scalar<'_>) -> Result<()> {
        match scalar {
            Scalar::BigInt(_) if self.dialect.is_php() => {
                return Err(Error::input("the integer does not fit PHP's 64 bits; send it as text"));
            }
            Scalar::BigInt(digits)
                if self.dialect.is_kombu() && digits.trim_start_matches('-').len() > number::MOST_DIGITS =>
            {
                let most = number::MOST_DIGITS;
                return Err(Error::input(format!("Python reads no integer of over {most} digits; send it as text")));
            }
            Scalar::BigInt(digits) => self.out.extend_from_slice(digits.as_bytes()),
            Scalar::Bytes(_) if self.dialect.is_php() => {
                return Err(Error::input("a Laravel job cannot carry bytes; send base64 text, or encrypt the job"));
            }
            _ if self.dialect == Dialect::Kombu => kombu::write(scalar, &mut self.out)?,
            _ => write_string(&scalar.as_text()?.unwrap_or_default(), &mut self.out),
        }
        Ok(())
    }

    #[cold]
    fn note_tag_key(&mut self) {
        match self.tag_like.last_mut() {
            Some((depth, keys)) if *depth == self.open_maps => *keys += 1,
            _ => self.tag_like.push((self.open_maps, 1)),
        }
    }

    #[cold]
    fn check_is_no_tag(&mut self, len: usize) -> Result<()> {
        match self.tag_like.pop_if(|(depth, _)| *depth == self.open_maps) {
            Some((_, keys)) if keys == len && len > 1 => Err(Error::input(
                "Celery reads a map with exactly the keys __type__ and __value__ as a typed value; \
                 rename one, or add a third",
            )),
            _ => Ok(()),
        }
    }
}

/// Redis's cjson writes numbers with `%.14g`.
const LUA_DIGITS: usize = 14;

fn is_changed_by_lua(float: &[u8]) -> bool {
    let mantissa = || float.iter().take_while(|byte| **byte != b'e').filter(|byte| byte.is_ascii_digit());
    let significant = || mantissa().skip_while(|digit| **digit == b'0');
    float.len() > LUA_DIGITS && significant().skip(LUA_DIGITS).any(|digit| *digit != b'0')
}

fn changed_by_lua() -> Error {
    Error::input(
        "Laravel's Redis scripts keep 14 digits, so a retry would change this number; \
         an ordinary job class or an alias job keeps it",
    )
}

impl Sink for Writer {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()> {
        match scalar {
            Scalar::Null => self.out.extend_from_slice(b"null"),
            Scalar::Bool(true) => self.out.extend_from_slice(b"true"),
            Scalar::Bool(false) => self.out.extend_from_slice(b"false"),
            Scalar::Int(int)
                if self.dialect == Dialect::PhpThroughLua && int.unsigned_abs() >= 10u64.pow(LUA_DIGITS as u32) =>
            {
                return Err(changed_by_lua());
            }
            Scalar::Int(int) => digits::integer(int, &mut self.out),
            Scalar::Float(float) => self.float(float)?,
            Scalar::Bytes(bytes) if bytes.len() > self.max_bytes => return Err(Limits::too_large(self.max_bytes)),
            Scalar::Text(text) => return self.text(text),
            typed => self.typed(&typed)?,
        }
        self.end_value()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text(&mut self, text: &str) -> Result<()> {
        if text.len() > self.max_bytes {
            return Err(Limits::too_large(self.max_bytes));
        }
        write_string(text, &mut self.out);
        self.end_value()
    }

    #[inline]
    fn begin_list(&mut self, _len: usize) -> Result<()> {
        self.out.push(b'[');
        Ok(())
    }

    #[inline]
    fn end_list(&mut self) -> Result<()> {
        self.close(b']')
    }

    #[inline]
    fn begin_map(&mut self, _len: usize) -> Result<()> {
        self.open_maps += 1;
        self.out.push(b'{');
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&mut self, key: &str) -> Result<()> {
        if kombu::is_tag_key(key) && self.dialect.is_kombu() {
            self.note_tag_key();
        }
        write_string(key, &mut self.out);
        self.out.push(b':');
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn name(&mut self, name: &Name) -> Result<()> {
        name.append(&mut self.out);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn quick_text(&mut self, units: &[u16]) -> bool {
        // Near the limit, the long way measures the text before it is written.
        let written = self.out.len() + 3 * units.len() + 2 <= self.max_bytes && self.utf16(units);
        if written {
            self.out.push(b',');
        }
        written
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn quick_key(&mut self, units: &[u16]) -> bool {
        let may_be_kombus = units.first() == Some(&u16::from(b'_'));
        let written = !may_be_kombus && self.utf16(units);
        if written {
            self.out.push(b':');
        }
        written
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_map(&mut self, len: usize) -> Result<()> {
        if !self.tag_like.is_empty() {
            self.check_is_no_tag(len)?;
        }
        self.open_maps -= 1;
        self.close(b'}')
    }
}
