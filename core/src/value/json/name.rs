//! Map keys that come again and again, and so are checked and quoted once.

use super::{kombu, write_string};

const ROOM: usize = 31;

/// A short key that means nothing special in any dialect, and needs no escape.
#[derive(PartialEq, Eq)]
pub struct Name {
    /// The key in quotes, a colon, and padding.
    json: [u8; ROOM],
    len: u8,
}

impl Name {
    /// The name with this text, if it can be one.
    pub fn new(text: &str) -> Option<Self> {
        let mut json = Vec::new();
        write_string(text, &mut json);
        json.push(b':');
        let len = json.len();
        if len > ROOM || len != text.len() + r#""":"#.len() || kombu::is_tag_key(text) {
            return None;
        }
        json.resize(ROOM, 0);
        Some(Self { json: json.try_into().ok()?, len: len as u8 })
    }

    /// The key's text.
    #[inline]
    pub fn as_str(&self) -> &str {
        // SAFETY: the text stands unchanged between the quotes.
        unsafe { std::str::from_utf8_unchecked(&self.json[1..usize::from(self.len) - 2]) }
    }

    /// A copy of a fixed size needs no call to `memcpy`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn append(&self, out: &mut Vec<u8>) {
        let end = out.len() + usize::from(self.len);
        out.extend_from_slice(&self.json);
        out.truncate(end);
    }
}
