use std::borrow::Cow;
use std::str::FromStr;

use crate::value::{Limits, Scalar};
use crate::{Error, ErrorKind, Result};

/// What PHP's `serialize` wrote, as one flat token for each value and key. Nothing is instantiated.
pub struct Document<'a> {
    bytes: &'a [u8],
    /// The same, if all of it is UTF-8, so that no string needs a check of its own.
    text: Option<&'a str>,
    tokens: Vec<Token>,
}

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
}

/// The members of an array or object follow its token, each as a key and a value.
#[derive(Clone, Copy)]
enum Token {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Span),
    Enum(Span),
    /// The class. The data follows, as a string.
    Opaque(Span),
    /// The first `indexed` members have the keys 0, 1, 2…, and no tokens for them. `end` is 0 until it is closed.
    Array {
        len: u32,
        indexed: u32,
        end: u32,
    },
    /// The class. The properties follow, as an array.
    Object(Span),
    Reference(u32),
    Recursion,
}

/// A value in a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    index: u32,
}

/// One level of a [`Node`].
pub enum Item<'a> {
    /// A value that holds no other. A string that is not UTF-8 is bytes.
    Scalar(Scalar<'a>),
    /// An array.
    Array(Members<'a>),
    /// An ordinary object: its class and its properties.
    Object(&'a str, Members<'a>),
    /// The case of an enum: the enum and the name of the case.
    Enum(&'a str, &'a str),
    /// An object that serialized itself, in a format of its own: its class and what it wrote.
    Opaque(&'a str, Node<'a>),
    /// An earlier value, once more. References can repeat one another, so whoever follows them needs a bound.
    Reference(Node<'a>),
    /// A reference to an object or array from within itself.
    Recursion,
}

/// The keys and values of an array or object.
#[derive(Clone)]
pub struct Members<'a> {
    next: Node<'a>,
    position: u32,
    indexed: u32,
    len: u32,
}

impl<'a> Document<'a> {
    /// Reads one value. A failure is an [`ErrorKind::InvalidMessage`] that never quotes the data.
    pub fn parse(bytes: &'a [u8], limits: &Limits) -> Result<Self> {
        u32::try_from(bytes.len()).map_err(|_| Limits::too_large(u32::MAX as usize))?;
        let mut reader = Reader { bytes, at: 0, tokens: Vec::with_capacity(64), numbered: Vec::with_capacity(64) };
        reader.value(Self::deepest(limits))?;
        Ok(Self { bytes, text: simdutf8::basic::from_utf8(bytes).ok(), tokens: reader.tokens })
    }

    /// The most levels that it reads. A job, a collection and a date each add one that the user did not write.
    pub fn deepest(limits: &Limits) -> usize {
        (limits.max_depth * 2 + 2).min(Limits::DEEPEST + 4)
    }

    /// The whole value.
    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    #[inline]
    fn string(&self, Span { start, end }: Span) -> Result<&'a str, &'a [u8]> {
        let range = start as usize..end as usize;
        let bytes = &self.bytes[range.clone()];
        self.text.and_then(|text| text.get(range)).map_or_else(|| str::from_utf8(bytes).map_err(|_| bytes), Ok)
    }
}

impl<'a> Node<'a> {
    #[inline]
    fn token(self) -> Token {
        self.document.tokens[self.index as usize]
    }

    #[inline]
    fn forward(self, tokens: u32) -> Self {
        Self { index: self.index + tokens, ..self }
    }

    #[inline]
    fn after(self) -> Self {
        match self.token() {
            Token::Array { end, .. } => Self { index: end, ..self },
            Token::Object(_) | Token::Opaque(_) => self.forward(1).after(),
            _ => self.forward(1),
        }
    }

    /// Looks at the value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn item(self) -> Item<'a> {
        let name = |span| self.document.string(span).unwrap_or_default();
        Item::Scalar(match self.token() {
            Token::Null => Scalar::Null,
            Token::Bool(flag) => Scalar::Bool(flag),
            Token::Int(int) => Scalar::Int(int),
            Token::Float(float) => Scalar::Float(float),
            Token::String(span) => self.document.string(span).map_or_else(Scalar::Bytes, Scalar::Text),
            Token::Array { .. } => return Item::Array(self.members()),
            Token::Object(class) => return Item::Object(name(class), self.forward(1).members()),
            Token::Enum(span) => {
                let (class, case) = name(span).split_once(':').unwrap_or_default();
                return Item::Enum(class, case);
            }
            Token::Opaque(class) => return Item::Opaque(name(class), self.forward(1)),
            Token::Reference(index) => return Item::Reference(Self { index, ..self }),
            Token::Recursion => return Item::Recursion,
        })
    }

    #[inline]
    fn members(self) -> Members<'a> {
        let Token::Array { len, indexed, .. } = self.token() else { unreachable!("only an array has members") };
        Members { next: self.forward(1), position: 0, indexed, len }
    }

    /// What a key holds that had this value, and was then given `later`. A reference into this value is the only way
    /// left to what it names, so it repeats nothing, and is resolved.
    pub fn overwritten_by(self, later: Self) -> Self {
        match later.token() {
            Token::Reference(index) if (self.index..self.after().index).contains(&index) => Self { index, ..self },
            _ => later,
        }
    }

    /// The bytes, if this is a string.
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        let Token::String(Span { start, end }) = self.token() else { return None };
        Some(&self.document.bytes[start as usize..end as usize])
    }
}

impl<'a> Members<'a> {
    /// The values, if the keys are 0, 1, 2….
    #[inline]
    pub fn as_list(&self) -> Option<impl ExactSizeIterator<Item = Node<'a>> + use<'a>> {
        let mut next = self.next;
        (self.indexed == self.len).then(|| {
            (self.position..self.len).map(move |_| {
                let after = next.after();
                std::mem::replace(&mut next, after)
            })
        })
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (Cow<'a, str>, Node<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        if self.position == self.len {
            return None;
        }
        let has_key = self.position >= self.indexed;
        let key = match self.next.token() {
            Token::String(span) if has_key => {
                self.next.document.string(span).map_or_else(|bytes| bytes.escape_ascii().to_string().into(), Cow::from)
            }
            Token::Int(int) if has_key => int.to_string().into(),
            _ => self.position.to_string().into(),
        };
        let value = self.next.forward(has_key.into());
        (self.next, self.position) = (value.after(), self.position + 1);
        Some((key, value))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = (self.len - self.position) as usize;
        (left, Some(left))
    }
}

impl ExactSizeIterator for Members<'_> {}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    tokens: Vec<Token>,
    /// The token of each value that a later one can refer to by its number.
    numbered: Vec<u32>,
}

impl<'a> Reader<'a> {
    #[cold]
    fn expected(&self, what: &str) -> Error {
        Error::malformed(format!("not a serialized PHP value: expected {what} at byte {}", self.at))
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    fn slice(&self, Span { start, end }: Span) -> &'a [u8] {
        &self.bytes[start as usize..end as usize]
    }

    #[inline]
    fn tag(&mut self) -> Result<&'a [u8; 2]> {
        let tag = self.rest().first_chunk().ok_or_else(|| self.expected("more bytes"))?;
        self.at += 2;
        Ok(tag)
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.bytes.get(self.at) != Some(&byte) {
            return Err(self.expected(&format!("'{}'", char::from(byte))));
        }
        self.at += 1;
        Ok(())
    }

    /// Nearly every whole number is a few plain digits, which need none of the work of [`Self::number`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn whole<T: FromStr + From<u32>>(&mut self, end: u8) -> Result<T> {
        let mut number = 0;
        for (len, &byte) in self.rest().iter().take(9).enumerate() {
            if byte == end && len > 0 {
                self.at += len + 1;
                return Ok(number.into());
            }
            if !byte.is_ascii_digit() {
                break;
            }
            number = number * 10 + u32::from(byte - b'0');
        }
        self.number(end)
    }

    #[inline(never)]
    fn number<T: FromStr>(&mut self, end: u8) -> Result<T> {
        let len = self.rest().iter().position(|byte| *byte == end);
        let parsed = len.and_then(|len| Some((len, str::from_utf8(&self.rest()[..len]).ok()?.parse().ok()?)));
        let (len, number) = parsed.ok_or_else(|| self.expected("a number"))?;
        self.at += len + 1;
        Ok(number)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn counted(&mut self, open: u8, close: &[u8]) -> Result<Span> {
        let len: u32 = self.whole(b':')?;
        self.expect(open)?;
        if len as usize > self.rest().len() {
            return Err(self.expected("more bytes"));
        }
        let start = self.at as u32;
        self.at += len as usize;
        close.iter().try_for_each(|byte| self.expect(*byte))?;
        Ok(Span { start, end: start + len })
    }

    fn name(&mut self, close: &[u8]) -> Result<Span> {
        let name = self.counted(b'"', close)?;
        str::from_utf8(self.slice(name)).map(|_| name).map_err(|_| self.expected("a class name in UTF-8"))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, depth_left: usize) -> Result<()> {
        let tag = self.tag()?;
        // PHP numbers every value but an `R` reference.
        if tag != b"R:" {
            self.numbered.push(self.tokens.len() as u32);
        }
        let token = match tag {
            b"N;" => Token::Null,
            b"b:" => Token::Bool(self.whole::<u32>(b';')? != 0),
            b"i:" => Token::Int(self.whole(b';')?),
            b"d:" => Token::Float(self.number(b';')?),
            b"s:" => Token::String(self.counted(b'"', b"\";")?),
            b"a:" => return self.members(depth_left),
            _ => return self.object_or_reference(tag, depth_left),
        };
        self.tokens.push(token);
        Ok(())
    }

    #[inline(never)]
    fn object_or_reference(&mut self, tag: &[u8; 2], depth_left: usize) -> Result<()> {
        let token = match tag {
            b"O:" => {
                let class = self.name(b"\":")?;
                self.tokens.push(Token::Object(class));
                return self.members(depth_left);
            }
            b"E:" => {
                let name = self.name(b"\";")?;
                self.slice(name)
                    .contains(&b':')
                    .then_some(Token::Enum(name))
                    .ok_or_else(|| self.expected("Enum:Case"))?
            }
            b"C:" => {
                let class = self.name(b"\":")?;
                self.tokens.push(Token::Opaque(class));
                Token::String(self.counted(b'{', b"}")?)
            }
            b"r:" | b"R:" => self.reference()?,
            _ => return Err(self.expected("a value")),
        };
        self.tokens.push(token);
        Ok(())
    }

    #[inline(never)]
    fn members(&mut self, depth_left: usize) -> Result<()> {
        let depth_left = depth_left.checked_sub(1);
        let depth_left = depth_left.ok_or_else(|| Limits::too_deep().with_kind(ErrorKind::InvalidMessage))?;
        let (len, own) = (self.whole(b':')?, self.tokens.len());
        self.expect(b'{')?;
        self.tokens.push(Token::Array { len, indexed: 0, end: 0 });
        let mut indexed = 0;
        for position in 0..len {
            let key = match self.tag()? {
                b"i:" => Token::Int(self.whole(b';')?),
                b"s:" => Token::String(self.counted(b'"', b"\";")?),
                _ => return Err(self.expected("a key")),
            };
            if indexed == position && self.is_index(key, position) {
                indexed += 1;
            } else {
                self.tokens.push(key);
            }
            self.value(depth_left)?;
        }
        self.tokens[own] = Token::Array { len, indexed, end: self.tokens.len() as u32 };
        self.expect(b'}')
    }

    /// PHP takes a key of digits for the integer.
    #[inline]
    fn is_index(&self, key: Token, position: u32) -> bool {
        match key {
            Token::String(text) => self.slice(text) == itoa::Buffer::new().format(position).as_bytes(),
            key => matches!(key, Token::Int(int) if int == i64::from(position)),
        }
    }

    fn reference(&mut self) -> Result<Token> {
        let number = self.whole::<u32>(b';')?.wrapping_sub(1);
        let index =
            *self.numbered.get(number as usize).ok_or_else(|| self.expected("the number of an earlier value"))?;
        Ok(match self.tokens[index as usize..] {
            [] | [Token::Array { end: 0, .. }, ..] | [Token::Object(_), Token::Array { end: 0, .. }, ..] => {
                Token::Recursion
            }
            [Token::Reference(target), ..] => Token::Reference(target),
            _ => Token::Reference(index),
        })
    }
}
