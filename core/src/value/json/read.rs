//! The one JSON reader. Python's JSON has `NaN` and integers of any size, which strict parsers refuse or round.

use super::document::{Document, Node, Token};
use super::{Dialect, kombu, plain_run};
use crate::value::{Limits, number};
use crate::{Error, ErrorKind, Result};

pub(super) fn parse(bytes: Vec<u8>, dialect: Dialect, max_depth: usize) -> Result<Document> {
    if u32::try_from(bytes.len()).is_err() {
        return Err(Error::malformed("the JSON text is over 4 GiB"));
    }
    if let Err(error) = simdutf8::compat::from_utf8(&bytes) {
        return Err(Error::malformed(format!("not valid UTF-8 at byte {}", error.valid_up_to())));
    }
    let tokens = Vec::with_capacity((bytes.len() / 8).min(1 << 16) + 4);
    // SAFETY: checked as UTF-8 above.
    let text = unsafe { String::from_utf8_unchecked(bytes) };
    let mut reader = Reader { document: Document { text, tokens, ..Document::default() }, at: 0, dialect };
    reader.value(max_depth)?;
    match reader.skip_space() {
        None => Ok(reader.document),
        Some(_) => Err(reader.expected("the end of the text")),
    }
}

struct Reader {
    document: Document,
    at: usize,
    dialect: Dialect,
}

impl Reader {
    #[inline]
    fn peek(&self) -> Option<u8> {
        self.document.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn rest(&self) -> &[u8] {
        &self.document.text.as_bytes()[self.at..]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn skip_space(&mut self) -> Option<u8> {
        loop {
            match self.peek() {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                other => return other,
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn eat(&mut self, word: &[u8]) -> bool {
        let found = self.rest().starts_with(word);
        self.at += if found { word.len() } else { 0 };
        found
    }

    #[cold]
    fn expected(&self, what: &str) -> Error {
        let before = &self.document.text.as_bytes()[..self.at];
        let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
        let column =
            before.iter().rev().take_while(|byte| **byte != b'\n').filter(|byte| **byte as i8 >= -0x40).count();
        Error::malformed(format!("not valid JSON: expected {what} at line {line}, column {}", column + 1))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, depth_left: usize) -> Result<()> {
        let token = match self.skip_space() {
            Some(b'"') => self.string()?,
            Some(b'-' | b'0'..=b'9') => self.number()?,
            Some(b'[' | b'{') if depth_left == 0 => return Err(Limits::too_deep().with_kind(ErrorKind::InvalidMessage)),
            Some(b'[') => return self.list(depth_left - 1),
            Some(b'{') => return self.map(depth_left - 1),
            _ if self.eat(b"null") => Token::Null,
            _ if self.eat(b"true") => Token::Bool(true),
            _ if self.eat(b"false") => Token::Bool(false),
            _ if !self.dialect.is_php() && self.eat(b"NaN") => Token::Float(f64::NAN),
            _ if !self.dialect.is_php() && self.eat(b"Infinity") => Token::Float(f64::INFINITY),
            _ => return Err(self.expected("a value")),
        };
        self.document.tokens.push(token);
        Ok(())
    }

    /// Reads the members of a list or map, and returns the index of its own token and how many there were.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn members(&mut self, close: u8, mut member: impl FnMut(&mut Self) -> Result<()>) -> Result<(usize, u32)> {
        let (index, mut len) = (self.document.tokens.len(), 0);
        self.document.tokens.push(Token::Null);
        self.at += 1;
        if self.skip_space() != Some(close) {
            loop {
                member(self)?;
                len += 1;
                match self.skip_space() {
                    Some(b',') => self.at += 1,
                    Some(byte) if byte == close => break,
                    _ => return Err(self.expected(&format!("',' or '{}'", char::from(close)))),
                }
            }
        }
        self.at += 1;
        Ok((index, len))
    }

    #[inline(never)]
    fn list(&mut self, depth_left: usize) -> Result<()> {
        let (index, len) = self.members(b']', |reader| reader.value(depth_left))?;
        self.document.tokens[index] = Token::List { len, end: self.document.tokens.len() as u32 };
        Ok(())
    }

    #[inline(never)]
    fn map(&mut self, depth_left: usize) -> Result<()> {
        let (index, len) = self.members(b'}', |reader| {
            if reader.skip_space() != Some(b'"') {
                return Err(reader.expected("a key in double quotes"));
            }
            let key = reader.string()?;
            reader.document.tokens.push(key);
            if reader.skip_space() != Some(b':') {
                return Err(reader.expected("':'"));
            }
            reader.at += 1;
            reader.value(depth_left)
        })?;
        self.document.tokens[index] = Token::Map { len, end: self.document.tokens.len() as u32 };
        if len == 2 && self.dialect == Dialect::Kombu {
            self.resolve_tag(index);
        }
        Ok(())
    }

    fn resolve_tag(&mut self, index: usize) {
        let map = Node { document: &self.document, index: index as u32 };
        let Some((tag, value)) = map.get(kombu::TYPE_KEY).and_then(|tag| Some((tag, map.get(kombu::VALUE_KEY)?)))
        else {
            return;
        };
        match kombu::read(tag, value) {
            Ok(typed) => {
                self.document.tokens.truncate(index);
                self.document.tokens.push(Token::Typed(self.document.typed.len() as u32));
                self.document.typed.push(typed);
            }
            Err(error) => _ = self.document.tag_error.get_or_insert(error),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string(&mut self) -> Result<Token> {
        self.at += 1;
        let start = self.at;
        self.at += plain_run(self.rest());
        if self.peek() == Some(b'"') {
            self.at += 1;
            return Ok(Token::Text { start: start as u32, end: self.at as u32 - 1 });
        }
        self.escaped_string(start)
    }

    #[inline(never)]
    fn escaped_string(&mut self, mut run_start: usize) -> Result<Token> {
        let start = self.document.unescaped.len() as u32;
        loop {
            self.document.unescaped.push_str(&self.document.text[run_start..self.at]);
            while self.eat(b"\\") {
                let character = self.escape()?;
                self.document.unescaped.push(character);
            }
            match self.peek() {
                Some(b'"') => break,
                None | Some(..0x20) => return Err(self.expected("a closing quote")),
                _ => run_start = self.at,
            }
            self.at += plain_run(self.rest());
        }
        self.at += 1;
        Ok(Token::Unescaped { start, end: self.document.unescaped.len() as u32 })
    }

    #[inline]
    fn escape(&mut self) -> Result<char> {
        let character = match self.peek() {
            Some(b'u') => return self.unicode_escape(),
            Some(byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            _ => return Err(self.expected("an escape such as \\n, or a doubled backslash")),
        };
        self.at += 1;
        Ok(character)
    }

    #[inline]
    fn unicode_escape(&mut self) -> Result<char> {
        let mut code = self.code_unit()?;
        if (0xd800..0xdc00).contains(&code)
            && self.eat(b"\\")
            && let low @ 0xdc00..0xe000 = self.code_unit()?
        {
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
        }
        char::from_u32(code).ok_or_else(|| self.expected("both halves of a surrogate pair"))
    }

    #[inline]
    fn code_unit(&mut self) -> Result<u32> {
        let unit = match self.rest().first_chunk::<5>() {
            Some([b'u', hex @ ..]) => hex.iter().try_fold(0, |unit, b| Some(unit << 4 | char::from(*b).to_digit(16)?)),
            _ => None,
        };
        let unit = unit.ok_or_else(|| self.expected("\\u and four hex digits"))?;
        self.at += 5;
        Ok(unit)
    }

    /// Reads one digit or more onto the end of `value`, which may wrap, and returns how many there were.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn digits(&mut self, value: &mut u64) -> Result<usize> {
        let mut count = 0;
        for digit in self.rest().iter().map(|byte| byte.wrapping_sub(b'0')).take_while(|digit| *digit < 10) {
            *value = value.wrapping_mul(10).wrapping_add(digit.into());
            count += 1;
        }
        self.at += count;
        if count == 0 { Err(self.expected("a digit")) } else { Ok(count) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&mut self) -> Result<Token> {
        const POWERS: [f64; 15] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
        let start = self.at;
        let negative = self.eat(b"-");
        if negative && !self.dialect.is_php() && self.eat(b"Infinity") {
            return Ok(Token::Float(f64::NEG_INFINITY));
        }
        let mut mantissa = 0;
        let whole = if self.eat(b"0") { 1 } else { self.digits(&mut mantissa)? };
        let places = if self.eat(b".") { self.digits(&mut mantissa)? } else { 0 };
        let has_exponent = matches!(self.peek(), Some(b'e' | b'E'));
        if has_exponent {
            self.at += 1;
            _ = self.eat(b"-") || self.eat(b"+");
            self.digits(&mut 0)?;
        } else if places == 0 && whole < 19 {
            return Ok(Token::Int(if negative { -(mantissa as i64) } else { mantissa as i64 }));
        } else if whole + places <= POWERS.len() {
            // Both operands are exact as doubles, so the one division rounds correctly.
            let magnitude = mantissa as f64 / POWERS[places];
            return Ok(Token::Float(if negative { -magnitude } else { magnitude }));
        }
        let text = &self.document.text[start..self.at];
        if has_exponent || places > 0 {
            return text.parse().map(Token::Float).map_err(|_| self.expected("a number"));
        }
        if whole > number::MOST_DIGITS {
            return Err(self.expected(&format!("at most {} digits, which is all Python reads,", number::MOST_DIGITS)));
        }
        Ok(text.parse().map_or(Token::BigInt { start: start as u32, end: self.at as u32 }, Token::Int))
    }
}
