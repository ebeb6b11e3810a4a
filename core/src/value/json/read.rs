//! The one JSON reader. Python's JSON has `NaN` and integers of any size, which strict parsers refuse or round.
//!
//! All of it is inlined into one loop, and nothing out of line borrows the reader, so its state stays in registers.

use super::document::{Node, Parsed, Span, Token};
use super::{BLOCK, Dialect, kombu, specials};
use crate::value::{Limits, number};
use crate::{Error, ErrorKind, Result};

pub(super) fn parse(parsed: &mut Parsed, dialect: Dialect, max_depth: usize) -> Result<()> {
    if u32::try_from(parsed.text.len()).is_err() {
        return Err(Error::malformed("the JSON text is over 4 GiB"));
    }
    parsed.text.extend_from_slice(&[0; BLOCK]);
    let Parsed { text, unescaped, tokens, .. } = parsed;
    if simdutf8::basic::from_utf8(text).is_err() {
        let valid = std::str::from_utf8(text).map_or_else(|error| error.valid_up_to(), str::len);
        return Err(Error::malformed(format!("not valid UTF-8 at byte {valid}")));
    }
    let (mut unescaped, mut tagged) = (Unescaped { bytes: unescaped, len: 0 }, Vec::new());
    Reader { cursor: Cursor { text, at: 0 }, tokens, unescaped: &mut unescaped, tagged: &mut tagged, dialect }
        .read(max_depth)?;
    tagged.into_iter().for_each(|index| resolve_tag(parsed, index));
    Ok(())
}

fn resolve_tag(parsed: &mut Parsed, index: u32) {
    let map = Node { parsed, index };
    let Some((tag, value)) = map.get(kombu::TYPE_KEY).zip(map.get(kombu::VALUE_KEY)) else { return };
    let end = map.end();
    match kombu::read(tag, value) {
        Ok(typed) => {
            parsed.tokens[index as usize] = Token::Typed { index: parsed.typed.len() as u32, end };
            parsed.typed.push(typed);
        }
        Err(error) => _ = parsed.tag_error.get_or_insert(error),
    }
}

/// A place in UTF-8 text that ends in a [`BLOCK`] of zeros. It only moves past bytes that it has seen not to be zero.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ahead<const N: usize>(self) -> [u8; N] {
        const { assert!(N <= BLOCK) };
        debug_assert!(self.at + BLOCK <= self.text.len());
        // SAFETY: the cursor never passes the first of the zeros, so a whole block lies ahead.
        unsafe { self.text.as_ptr().add(self.at).cast::<[u8; N]>().read() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn peek(self) -> u8 {
        self.ahead::<1>()[0]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn skip_space(&mut self) -> u8 {
        loop {
            match self.peek() {
                byte if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') => return byte,
                _ => self.at += 1,
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn eat<const N: usize>(&mut self, word: &[u8; N]) -> bool {
        if self.ahead() != *word {
            return false;
        }
        self.at += N;
        true
    }

    /// Takes `mark`, which may come after space.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn eat_mark(&mut self, mark: u8) -> bool {
        let found = self.peek() == mark || self.skip_space() == mark;
        if found {
            self.at += 1;
        }
        found
    }

    #[cold]
    #[inline(never)]
    fn expected(self, what: &str) -> Error {
        let before = &self.text[..self.at];
        let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
        let column =
            before.iter().rev().take_while(|byte| **byte != b'\n').filter(|byte| **byte as i8 >= -0x40).count();
        Error::malformed(format!("not valid JSON: expected {what} at line {line}, column {}", column + 1))
    }

    /// Moves to the next quote, backslash or control character.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn skip_plain<const N: usize>(&mut self) {
        loop {
            match specials::<N>(self.ahead()) {
                0 => self.at += N,
                found => return self.at += found.trailing_zeros() as usize,
            }
        }
    }

    /// Reads what follows a backslash, other than a `u`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn short_escape(&mut self) -> Result<u8> {
        static MEANINGS: [u8; 256] = table(b"\"\\/nrtbf", b"\"\\/\n\r\t\x08\x0c", 0);
        let meaning = MEANINGS[usize::from(self.peek())];
        if meaning == 0 {
            return Err(self.expected("an escape such as \\n, or a doubled backslash"));
        }
        self.at += 1;
        Ok(meaning)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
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

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn code_unit(&mut self) -> Result<u32> {
        const VALUES: [u8; 22] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 10, 11, 12, 13, 14, 15];
        static HEX: [u8; 256] = table(b"0123456789abcdefABCDEF", &VALUES, u8::MAX);
        let [letter, hex @ ..] = self.ahead::<5>();
        let [a, b, c, d] = hex.map(|digit| u32::from(HEX[usize::from(digit)]));
        if letter != b'u' || a | b | c | d > 15 {
            return Err(self.expected("\\u and four hex digits"));
        }
        self.at += 5;
        Ok(a << 12 | b << 8 | c << 4 | d)
    }

    /// Reads one digit or more onto the end of `value`, which may wrap, and returns how many there were.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn digits(&mut self, value: &mut u64) -> Result<usize> {
        let start = self.at;
        while let Some((count, digits)) = number::leading_digits(self.ahead()) {
            *value = value.wrapping_mul(number::POWERS_OF_TEN[count]).wrapping_add(digits);
            self.at += count;
            if count < 8 {
                break;
            }
        }
        if self.at == start { Err(self.expected("a digit")) } else { Ok(self.at - start) }
    }

    /// Converts the number from `start` on, which has an exponent or too many digits for 64 bits.
    #[inline(never)]
    fn long_number(self, start: usize, is_integer: bool) -> Result<Token> {
        let text = std::str::from_utf8(&self.text[start..self.at]).unwrap_or_default();
        if !is_integer {
            return text.parse().map(Token::Float).map_err(|_| self.expected("a number"));
        }
        if text.trim_start_matches('-').len() > number::MOST_DIGITS {
            return Err(self.expected(&format!("at most {} digits, which is all Python reads,", number::MOST_DIGITS)));
        }
        Ok(text.parse().map_or(Token::BigInt(span(start, self.at, false)), Token::Int))
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn span(start: usize, end: usize, had_escapes: bool) -> Span {
    Span { start: start as u32, len: (end - start) as u32, had_escapes }
}

const fn table<const N: usize>(keys: &[u8; N], values: &[u8; N], otherwise: u8) -> [u8; 256] {
    let (mut table, mut at) = ([otherwise; 256], 0);
    while at < N {
        table[keys[at] as usize] = values[at];
        at += 1;
    }
    table
}

/// The strings that had escapes, in the first `len` bytes. The rest is room for writing whole blocks.
struct Unescaped<'a> {
    bytes: &'a mut Vec<u8>,
    len: usize,
}

impl Unescaped<'_> {
    /// Adds the string that starts at the cursor, and gives the place after its closing quote.
    #[inline(never)]
    fn add(&mut self, mut cursor: Cursor<'_>) -> Result<usize> {
        // No escape is shorter than what it stands for.
        if self.bytes.len() < cursor.text.len() {
            *self.bytes = vec![0; cursor.text.len() + cursor.text.len() / 4];
        }
        let (out, mut len) = (self.bytes.as_mut_slice(), self.len);
        loop {
            let (start, found) = (cursor.at, u64::from(specials::<BLOCK>(cursor.ahead())));
            // One look at a block serves for all its escapes.
            while cursor.at < start + BLOCK {
                let run = ((found | 1 << BLOCK) >> (cursor.at - start)).trailing_zeros() as usize;
                out[len..][..BLOCK].copy_from_slice(&cursor.ahead::<BLOCK>());
                (len, cursor.at) = (len + run, cursor.at + run);
                if cursor.at == start + BLOCK {
                    break;
                }
                if !cursor.eat(b"\\") {
                    self.len = len;
                    return if cursor.eat(b"\"") { Ok(cursor.at) } else { Err(cursor.expected("a closing quote")) };
                }
                if cursor.peek() != b'u' {
                    out[len] = cursor.short_escape()?;
                    len += 1;
                    continue;
                }
                // Python and PHP escape all that is not ASCII, so these come in runs.
                loop {
                    len += cursor.unicode_escape()?.encode_utf8(&mut out[len..][..4]).len();
                    if cursor.ahead() != *b"\\u" {
                        break;
                    }
                    cursor.at += 1;
                }
            }
        }
    }
}

struct Reader<'a, 'u> {
    cursor: Cursor<'a>,
    tokens: &'a mut Vec<Token>,
    unescaped: &'a mut Unescaped<'u>,
    /// The maps that may be kombu's typed values, inner ones first.
    tagged: &'a mut Vec<u32>,
    dialect: Dialect,
}

/// The innermost list or map that has not ended. Until it does, its token holds the `index` and `len` of the one
/// around it.
struct Open {
    index: u32,
    len: u32,
    is_map: bool,
}

impl Open {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn closer(&self) -> u8 {
        if self.is_map { b'}' } else { b']' }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn token(&self, len: u32, end: u32) -> Token {
        if self.is_map { Token::Map { len, end } } else { Token::List { len, end } }
    }
}

impl Reader<'_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(mut self, max_depth: usize) -> Result<()> {
        let (mut open, mut depth) = (Open { index: 0, len: 0, is_map: false }, 0);
        loop {
            if self.cursor.eat_mark(b'"') {
                self.string::<BLOCK>(Token::Text)?;
            } else if let opener @ (b'[' | b'{') = self.cursor.peek() {
                if depth == max_depth {
                    return Err(Limits::too_deep().with_kind(ErrorKind::InvalidMessage));
                }
                let inner = Open { index: self.tokens.len() as u32, len: 0, is_map: opener == b'{' };
                self.tokens.push(inner.token(open.len, open.index));
                (open, depth, self.cursor.at) = (inner, depth + 1, self.cursor.at + 1);
                if self.cursor.skip_space() != open.closer() {
                    self.begin_member(&mut open)?;
                    continue;
                }
            } else {
                self.word_or_number()?;
            }
            loop {
                if depth == 0 {
                    return self.finish();
                }
                if self.cursor.eat_mark(b',') {
                    break self.begin_member(&mut open)?;
                }
                (open, depth) = (self.close(open)?, depth - 1);
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn finish(mut self) -> Result<()> {
        self.cursor.skip_space();
        let is_at_end = self.cursor.at + BLOCK == self.cursor.text.len();
        if is_at_end { Ok(()) } else { Err(self.cursor.expected("the end of the text")) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin_member(&mut self, open: &mut Open) -> Result<()> {
        open.len += 1;
        if !open.is_map {
            return Ok(());
        }
        if !self.cursor.eat_mark(b'"') {
            return Err(self.cursor.expected("a key in double quotes"));
        }
        self.string::<16>(Token::Key)?;
        if self.cursor.eat_mark(b':') { Ok(()) } else { Err(self.cursor.expected("':'")) }
    }

    /// Ends a list or map, and gives the one around it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn close(&mut self, open: Open) -> Result<Open> {
        if self.cursor.peek() != open.closer() {
            return Err(self.cursor.expected(if open.is_map { "',' or '}'" } else { "',' or ']'" }));
        }
        self.cursor.at += 1;
        if self.dialect == Dialect::Kombu && open.is_map && open.len == 2 {
            match self.tokens[open.index as usize + 1] {
                Token::Key(Span { start, had_escapes: false, .. }) if self.cursor.text[start as usize] != b'_' => {}
                _ => self.tagged.push(open.index),
            }
        }
        self.tokens.push(if open.is_map { Token::EndMap { len: open.len } } else { Token::EndList });
        let closed = open.token(open.len, self.tokens.len() as u32);
        let (Token::List { len, end: index } | Token::Map { len, end: index }) =
            std::mem::replace(&mut self.tokens[open.index as usize], closed)
        else {
            unreachable!("what is open is a list or a map")
        };
        Ok(Open { index, len, is_map: matches!(self.tokens[index as usize], Token::Map { .. }) })
    }

    /// Reads a string, from after its opening quote, `N` bytes at a time.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string<const N: usize>(&mut self, token: fn(Span) -> Token) -> Result<()> {
        let start = self.cursor;
        self.cursor.skip_plain::<N>();
        if self.cursor.peek() == b'"' {
            self.tokens.push(token(span(start.at, self.cursor.at, false)));
            self.cursor.at += 1;
        } else {
            let first = self.unescaped.len;
            self.cursor.at = self.unescaped.add(start)?;
            self.tokens.push(token(span(first, self.unescaped.len, true)));
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word_or_number(&mut self) -> Result<()> {
        let (cursor, is_python) = (&mut self.cursor, !self.dialect.is_php());
        match cursor.peek() {
            b'0'..=b'9' => return self.number(),
            b'n' if cursor.eat(b"null") => self.tokens.push(Token::Null),
            b't' if cursor.eat(b"true") => self.tokens.push(Token::Bool(true)),
            b'f' if cursor.eat(b"false") => self.tokens.push(Token::Bool(false)),
            b'N' if is_python && cursor.eat(b"NaN") => self.tokens.push(Token::Float(f64::NAN)),
            b'I' if is_python && cursor.eat(b"Infinity") => self.tokens.push(Token::Float(f64::INFINITY)),
            b'-' if is_python && cursor.eat(b"-Infinity") => self.tokens.push(Token::Float(f64::NEG_INFINITY)),
            b'-' => return self.number(),
            _ => return Err(cursor.expected("a value")),
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&mut self) -> Result<()> {
        let (start, cursor, mut mantissa) = (self.cursor.at, &mut self.cursor, 0);
        let negative = cursor.eat(b"-");
        let (whole, mut places) = (if cursor.eat(b"0") { 1 } else { cursor.digits(&mut mantissa)? }, 0);
        if cursor.peek() == b'.' {
            cursor.at += 1;
            places = cursor.digits(&mut mantissa)?;
        }
        if matches!(cursor.peek(), b'e' | b'E') {
            cursor.at += 1;
            _ = cursor.eat(b"-") || cursor.eat(b"+");
            cursor.digits(&mut 0)?;
            self.tokens.push(cursor.long_number(start, false)?);
        } else if places == 0 && whole < 19 {
            self.tokens.push(Token::Int(if negative { -(mantissa as i64) } else { mantissa as i64 }));
        } else if places > 0 && whole + places <= 19 {
            let magnitude = number::nearest_double(mantissa, places);
            self.tokens.push(Token::Float(if negative { -magnitude } else { magnitude }));
        } else {
            self.tokens.push(cursor.long_number(start, places == 0)?);
        }
        Ok(())
    }
}
