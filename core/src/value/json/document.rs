use super::{BLOCK, Buffer, Dialect};
use crate::value::{Key, Scalar, Sink, Source, Value, View, copy};
use crate::{Error, Result};

/// Parsed JSON: the text, and one flat token for each value in it. Its [`Node`]s are a [`Source`].
#[derive(Clone)]
pub struct Document(pub(super) Buffer);

#[derive(Clone, Default)]
pub(super) struct Parsed {
    /// The text, and then a [`BLOCK`] of zeros.
    pub text: Vec<u8>,
    /// The strings that had escapes, without them.
    pub unescaped: Vec<u8>,
    pub tokens: Vec<Token>,
    pub typed: Vec<Value>,
    pub tag_error: Option<Error>,
}

/// A list's items, or a map's keys and values in turn, lie between its token and an end token. Its `end` is the index
/// after that.
#[derive(Clone, Copy)]
pub(super) enum Token {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    BigInt(Span),
    Text(Span),
    Key(Span),
    Typed { index: u32, end: u32 },
    List { len: u32, end: u32 },
    Map { len: u32, end: u32 },
    EndList,
    EndMap { len: u32 },
}

/// A part of the text, or of the strings that had escapes.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
    pub had_escapes: bool,
}

impl Parsed {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text_at(&self, Span { start, len, had_escapes }: Span) -> &str {
        let all = if had_escapes { &self.unescaped } else { &self.text };
        // SAFETY: the reader checked the text as UTF-8, cut it only at ASCII, and wrote whole characters for escapes.
        unsafe { std::str::from_utf8_unchecked(all.get_unchecked(start as usize..start as usize + len as usize)) }
    }
}

impl Document {
    /// Parses `bytes`. A failure is an [`crate::ErrorKind::InvalidMessage`] that gives the position, never the text.
    pub fn parse(bytes: impl AsRef<[u8]>, dialect: Dialect, max_depth: usize) -> Result<Self> {
        Buffer::copy_of(bytes.as_ref()).parse(dialect, max_depth)
    }

    /// The whole value.
    #[inline]
    pub fn root(&self) -> Node<'_> {
        Node { parsed: self.0.parsed(), index: 0 }
    }

    /// The value that a node of this document marked.
    #[inline]
    pub(crate) fn at(&self, Bookmark(index): Bookmark) -> Node<'_> {
        Node { index, ..self.root() }
    }

    /// The text that was parsed.
    pub fn text(&self) -> &[u8] {
        let padded = &self.0.parsed().text;
        &padded[..padded.len() - BLOCK]
    }

    /// Why kombu would refuse this text: the first `__type__` map that is unknown or ill-formed.
    /// Such a map is kept as a plain one, since an app can register types of its own.
    pub fn tag_error(&self) -> Option<&Error> {
        self.0.parsed().tag_error.as_ref()
    }
}

/// A value in a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) parsed: &'a Parsed,
    pub(super) index: u32,
}

/// Where a [`Node`] is, without a borrow of its document.
#[derive(Clone, Copy)]
pub(crate) struct Bookmark(u32);

impl<'a> Node<'a> {
    #[inline]
    pub(crate) fn bookmark(self) -> Bookmark {
        Bookmark(self.index)
    }

    #[inline]
    fn token(self) -> Token {
        self.parsed.tokens[self.index as usize]
    }

    /// The index of the token after this value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn end(self) -> u32 {
        match self.token() {
            Token::List { end, .. } | Token::Map { end, .. } | Token::Typed { end, .. } => end,
            _ => self.index + 1,
        }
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
    #[inline]
    pub fn entries(self) -> Option<impl ExactSizeIterator<Item = (&'a str, Node<'a>)>> {
        let Token::Map { len, .. } = self.token() else { return None };
        let entries = Entries(self.children(len));
        Some(entries.map(|(key, value)| (if let Key::Text(key) = key { key } else { "" }, value)))
    }

    /// A map's value for `key`, which may be null. As in Python and PHP, the last of two equal keys wins.
    #[inline]
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        let [value] = self.get_each([key]);
        value
    }

    /// As [`Self::get`], for several keys in one pass.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get_each<const N: usize>(self, keys: [&str; N]) -> [Option<Node<'a>>; N] {
        let mut found = [None; N];
        let Some(entries) = self.entries() else { return found };
        for (name, value) in entries {
            if let Some(at) = keys.iter().position(|key| *key == name) {
                found[at] = Some(value);
            }
        }
        found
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
        if let Token::Text(span) = self.token() { Some(self.parsed.text_at(span)) } else { None }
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
        Value::build(|builder| self.copy_to(builder))
    }

    /// As [`copy`] with no limit on depth, and faster, since the tokens are already in the order that a sink takes.
    #[inline(never)]
    pub fn copy_to(self, sink: &mut impl Sink) -> Result<()> {
        let (parsed, end) = (self.parsed, self.end() as usize);
        let mut tokens = parsed.tokens[self.index as usize..end].iter();
        let last = |rest: &std::slice::Iter<'_, Token>| Node { parsed, index: (end - rest.len() - 1) as u32 };
        while let Some(token) = tokens.next() {
            let locate = |error| self.locate(last(&tokens).index, error);
            match *token {
                Token::Key(span) => sink.key(parsed.text_at(span)).map_err(locate)?,
                Token::Text(span) => sink.scalar(Scalar::Text(parsed.text_at(span))).map_err(locate)?,
                Token::Int(int) => sink.scalar(Scalar::Int(int)).map_err(locate)?,
                Token::Float(float) => sink.scalar(Scalar::Float(float)).map_err(locate)?,
                Token::Bool(flag) => sink.scalar(Scalar::Bool(flag)).map_err(locate)?,
                Token::Null => sink.scalar(Scalar::Null).map_err(locate)?,
                Token::List { len, .. } => sink.begin_list(len as usize).map_err(locate)?,
                Token::Map { len, .. } => sink.begin_map(len as usize).map_err(locate)?,
                Token::EndList => sink.end_list().map_err(locate)?,
                Token::EndMap { len } => sink.end_map(len as usize).map_err(locate)?,
                Token::BigInt(_) | Token::Typed { .. } => {
                    let typed = last(&tokens);
                    copy(&typed, sink, 0).map_err(locate)?;
                    tokens = parsed.tokens[typed.end() as usize..end].iter();
                }
            }
        }
        Ok(())
    }

    /// Gives an error the path from this value to the token at `index`.
    #[cold]
    fn locate(self, index: u32, error: Error) -> Error {
        let holds = |node: &Node<'_>| (node.index..node.end()).contains(&index);
        if let Some((at, item)) = self.items().and_then(|items| items.enumerate().find(|(_, item)| holds(item))) {
            return item.locate(index, error).at_index(at);
        }
        match self.entries().and_then(|mut entries| entries.find(|(_, value)| holds(value))) {
            Some((key, value)) => value.locate(index, error).within(key),
            None => error,
        }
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
        self.next.index = item.end();
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Items<'_> {}

/// The entries of a map in a [`Document`].
#[derive(Clone)]
pub struct Entries<'a>(Items<'a>);

impl<'a> Iterator for Entries<'a> {
    type Item = (Key<'a>, Node<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        let key = self.0.next;
        self.0.next.index += 1;
        let value = self.0.next()?;
        let Token::Key(span) = key.token() else { return None };
        Some((Key::Text(key.parsed.text_at(span)), value))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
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
            Token::Map { len, .. } => return Ok(View::Map(Entries(self.children(len)))),
            Token::Null => Scalar::Null,
            Token::Bool(flag) => Scalar::Bool(flag),
            Token::Int(int) => Scalar::Int(int),
            Token::Float(float) => Scalar::Float(float),
            Token::BigInt(span) => Scalar::BigInt(self.parsed.text_at(span).into()),
            Token::Text(span) => Scalar::Text(self.parsed.text_at(span)),
            Token::Key(_) | Token::EndList | Token::EndMap { .. } => unreachable!("a node is a value"),
            Token::Typed { index, .. } => match (&self.parsed.typed[index as usize]).view()? {
                View::Scalar(scalar) => scalar,
                _ => unreachable!("kombu's typed values are scalars"),
            },
        }))
    }
}
