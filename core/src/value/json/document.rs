use super::{Dialect, read};
use crate::value::{Key, Scalar, Source, Value, View, copy};
use crate::{Error, Result};

/// Parsed JSON: the text, and one flat token for each value in it. Its [`Node`]s are a [`Source`].
#[derive(Clone, Default)]
pub struct Document {
    pub(super) text: String,
    /// The strings that had escapes, without them.
    pub(super) unescaped: String,
    pub(super) tokens: Vec<Token>,
    pub(super) typed: Vec<Value>,
    pub(super) tag_error: Option<Error>,
}

/// A list's items follow its token, and a map's keys and values follow in turn; `end` is the token after them.
#[derive(Clone, Copy)]
pub(super) enum Token {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    BigInt { start: u32, end: u32 },
    Text { start: u32, end: u32 },
    Unescaped { start: u32, end: u32 },
    Typed(u32),
    List { len: u32, end: u32 },
    Map { len: u32, end: u32 },
}

impl Document {
    /// Parses `bytes`. A failure is an [`crate::ErrorKind::InvalidMessage`] that gives the position, never the text.
    pub fn parse(bytes: impl Into<Vec<u8>>, dialect: Dialect, max_depth: usize) -> Result<Self> {
        read::parse(bytes.into(), dialect, max_depth)
    }

    /// The whole value.
    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    /// The text that was parsed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Why kombu would refuse this text: the first `__type__` map that is unknown or ill-formed.
    /// Such a map is kept as a plain one, since an app can register types of its own.
    pub fn tag_error(&self) -> Option<&Error> {
        self.tag_error.as_ref()
    }
}

/// A value in a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) document: &'a Document,
    pub(super) index: u32,
}

impl<'a> Node<'a> {
    #[inline]
    fn token(self) -> Token {
        self.document.tokens[self.index as usize]
    }

    #[inline]
    fn children(self, left: u32) -> Items<'a> {
        Items { next: Node { index: self.index + 1, ..self }, left }
    }

    /// The items, if this is a list.
    pub fn items(self) -> Option<Items<'a>> {
        if let Token::List { len, .. } = self.token() { Some(self.children(len)) } else { None }
    }

    /// The entries, if this is a map.
    pub fn entries(self) -> Option<impl ExactSizeIterator<Item = (&'a str, Node<'a>)>> {
        let Token::Map { len, .. } = self.token() else { return None };
        let entries = Entries(self.children(len * 2));
        Some(entries.map(|(key, value)| (if let Key::Text(key) = key { key } else { "" }, value)))
    }

    /// A map's value for `key`, which may be null. As in Python and PHP, the last of two equal keys wins.
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.entries()?.filter(|(name, _)| *name == key).last().map(|(_, value)| value)
    }

    /// A map's value for `key`, unless it is absent or null.
    pub fn present(self, key: &str) -> Option<Node<'a>> {
        self.get(key).filter(|value| !value.is_null())
    }

    /// Whether this is null.
    pub fn is_null(self) -> bool {
        matches!(self.token(), Token::Null)
    }

    /// Whether this is a map.
    pub fn is_map(self) -> bool {
        matches!(self.token(), Token::Map { .. })
    }

    /// The text, if this is text.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn as_str(self) -> Option<&'a str> {
        let (text, start, end) = match self.token() {
            Token::Text { start, end } => (&self.document.text, start, end),
            Token::Unescaped { start, end } => (&self.document.unescaped, start, end),
            _ => return None,
        };
        // SAFETY: the reader starts and ends a string at a quote, or at the length that `unescaped` had.
        Some(unsafe { text.get_unchecked(start as usize..end as usize) })
    }

    /// The integer, if this is one that fits 64 bits.
    pub fn as_int(self) -> Option<i64> {
        if let Token::Int(int) = self.token() { Some(int) } else { None }
    }

    /// The boolean, if this is one.
    pub fn as_bool(self) -> Option<bool> {
        if let Token::Bool(flag) = self.token() { Some(flag) } else { None }
    }

    /// An owned copy.
    pub fn to_value(self) -> Result<Value> {
        Value::build(|builder| copy(&self, builder, usize::MAX))
    }
}

/// The items of a list in a [`Document`].
#[derive(Clone)]
pub struct Items<'a> {
    next: Node<'a>,
    left: u32,
}

impl<'a> Iterator for Items<'a> {
    type Item = Node<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Node<'a>> {
        self.left = self.left.checked_sub(1)?;
        let item = self.next;
        self.next.index = match item.token() {
            Token::List { end, .. } | Token::Map { end, .. } => end,
            _ => item.index + 1,
        };
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Items<'_> {}

/// The entries of a map in a [`Document`].
pub struct Entries<'a>(Items<'a>);

impl<'a> Iterator for Entries<'a> {
    type Item = (Key<'a>, Node<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        Some((Key::Text(self.0.next()?.as_str()?), self.0.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len() / 2, Some(self.0.len() / 2))
    }
}

impl ExactSizeIterator for Entries<'_> {}

impl<'a> Source<'a> for Node<'a> {
    type Items = Items<'a>;
    type Entries = Entries<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn view(&self) -> Result<View<'a, Self>> {
        Ok(View::Scalar(match self.token() {
            Token::List { len, .. } => return Ok(View::List(self.children(len))),
            Token::Map { len, .. } => return Ok(View::Map(Entries(self.children(len * 2)))),
            Token::Null => Scalar::Null,
            Token::Bool(flag) => Scalar::Bool(flag),
            Token::Int(int) => Scalar::Int(int),
            Token::Float(float) => Scalar::Float(float),
            Token::BigInt { start, end } => Scalar::BigInt(self.document.text[start as usize..end as usize].into()),
            Token::Text { .. } | Token::Unescaped { .. } => Scalar::Text(self.as_str().unwrap_or_default()),
            Token::Typed(index) => match (&self.document.typed[index as usize]).view()? {
                View::Scalar(scalar) => scalar,
                _ => unreachable!("kombu's typed values are scalars"),
            },
        }))
    }
}
