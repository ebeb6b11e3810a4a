//! The memory of a [`Document`], which is reused from one message to the next. Allocating it anew is much of the cost
//! of a small message, and glibc gives that of a large one back to the system each time.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::document::{Document, Parsed, Token};
use super::{BLOCK, Dialect, read};
use crate::Result;

const MOST_SPARES: usize = 8;
const MOST_SPARE_BYTES: usize = 8 << 20;

/// Nobody waits for this lock, so a forked child that inherits it locked merely allocates.
static SPARES: Mutex<Spares> = Mutex::new(Spares { oldest_first: VecDeque::new(), bytes: 0 });

struct Spares {
    oldest_first: VecDeque<Box<Parsed>>,
    bytes: usize,
}

impl Spares {
    /// A small message must not take a large buffer, which it may hold for long.
    fn take(&mut self, len: usize) -> Option<Box<Parsed>> {
        let at = self.oldest_first.iter().rposition(|spare| (len..len * 4).contains(&spare.text.capacity()))?;
        self.oldest_first.swap_remove_back(at).inspect(|spare| self.bytes -= spare.bytes())
    }

    fn keep(&mut self, spare: Box<Parsed>) {
        self.bytes += spare.bytes();
        self.oldest_first.push_back(spare);
        while self.oldest_first.len() > MOST_SPARES || self.bytes > MOST_SPARE_BYTES {
            self.bytes -= self.oldest_first.pop_front().map_or(0, |oldest| oldest.bytes());
        }
    }
}

impl Parsed {
    fn bytes(&self) -> usize {
        self.text.capacity() + self.unescaped.capacity() + self.tokens.capacity() * size_of::<Token>()
    }
}

/// Bytes that are to be parsed where they lie.
#[derive(Clone)]
pub(crate) struct Buffer(Option<Box<Parsed>>);

impl Buffer {
    /// An empty buffer with room for `len` bytes.
    pub fn with_capacity(len: usize) -> Self {
        let len = len + BLOCK;
        let spare = SPARES.try_lock().ok().and_then(|mut spares| spares.take(len));
        Self(Some(spare.unwrap_or_else(|| {
            // The room to spare lets it take the next message, if that is a little longer.
            let (text, tokens) = (Vec::with_capacity(len + len / 4), Vec::with_capacity((len / 8).min(1 << 16)));
            Box::new(Parsed { text, tokens, ..Parsed::default() })
        })))
    }

    #[inline]
    pub fn copy_of(bytes: &[u8]) -> Self {
        let mut buffer = Self::with_capacity(bytes.len());
        buffer.bytes().extend_from_slice(bytes);
        buffer
    }

    #[inline]
    pub fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.0.get_or_insert_default().text
    }

    /// See [`Document::parse`].
    #[inline]
    pub fn parse(mut self, dialect: Dialect, max_depth: usize) -> Result<Document> {
        read::parse(self.0.get_or_insert_default(), dialect, max_depth)?;
        Ok(Document(self))
    }

    #[inline]
    pub(super) fn parsed(&self) -> &Parsed {
        self.0.as_ref().expect("only dropping it takes its memory")
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Some(mut spare) = self.0.take().filter(|spare| spare.bytes() <= MOST_SPARE_BYTES) else { return };
        spare.text.clear();
        spare.tokens.clear();
        if !spare.typed.is_empty() || spare.tag_error.is_some() {
            (spare.typed, spare.tag_error) = (Vec::new(), None);
        }
        if let Ok(mut spares) = SPARES.try_lock() {
            spares.keep(spare);
        }
    }
}
