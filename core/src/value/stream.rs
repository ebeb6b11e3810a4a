use std::collections::HashSet;

use super::json::Name;
use super::{Limits, Scalar};
use crate::{Error, Result};

/// A cheap handle on a value that lives somewhere else: a Java buffer, a PHP zval, parsed JSON.
pub trait Source<'a>: Clone {
    /// The items of a list.
    type Items: ExactSizeIterator<Item = Self>;
    /// The entries of a map, in order.
    type Entries: ExactSizeIterator<Item = (Key<'a>, Self)> + Clone;

    /// Looks at the value. Fails for one that has no meaning outside its language; [`copy`] adds the path.
    fn view(&self) -> Result<View<'a, Self>>;

    /// Lets `read` have the value, or one that stands for it. A source that has to make that can then free it at once.
    ///
    /// # Safety
    /// `read` keeps nothing of the value, nor of its views.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn glance(&self, read: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        read(self)
    }
}

/// One level of a [`Source`].
pub enum View<'a, S: Source<'a>> {
    /// A value that holds no other.
    Scalar(Scalar<'a>),
    /// Text that should be UTF-8, and has not been checked.
    Utf8(&'a [u8]),
    /// Text that should be UTF-16, and has not been checked.
    Utf16(&'a [u16]),
    /// A list.
    List(S::Items),
    /// A map.
    Map(S::Entries),
    /// A PHP object for a Laravel job, and the value that describes it. Plain data can never pose as one.
    Object(ObjectKind, S),
}

/// A map key. All of them become text.
// With a tag of one byte, a key is moved in odd pieces, which stall the processor.
#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Key<'a> {
    /// Checked text.
    Text(&'a str),
    /// Text that was checked and quoted before.
    Name(&'a Name),
    /// Text that should be UTF-8.
    Utf8(&'a [u8]),
    /// Text that should be UTF-16.
    Utf16(&'a [u16]),
    /// An integer.
    Int(i64),
    /// A UUID.
    Uuid(uuid::Uuid),
    /// Anything else, by the name of its type. It is refused.
    Unsupported(&'a str),
}

/// The PHP objects that a Laravel job's properties can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    /// An enum case, described by the map `{class, case}`.
    Enum,
    /// An Eloquent model, described by the map `{class, id, connection?}`; a list of ids gives a collection of models.
    Model,
    /// An `Illuminate\Support\Collection`, described by its items: a list or a map.
    Collection,
}

/// Takes a value in order. A map's `key` comes before each of its values.
pub trait Sink {
    /// Takes a value that holds no other.
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()>;
    /// Starts a list of `len` items.
    fn begin_list(&mut self, len: usize) -> Result<()>;
    /// Ends the innermost list.
    fn end_list(&mut self) -> Result<()>;
    /// Starts a map of `len` entries.
    fn begin_map(&mut self, len: usize) -> Result<()>;
    /// Takes the key of the next value.
    fn key(&mut self, key: &str) -> Result<()>;
    /// Ends the innermost map, which had `len` entries.
    fn end_map(&mut self, len: usize) -> Result<()>;

    /// As [`Self::scalar`], for text. A sink that is made for speed takes it here, where it stays in registers.
    #[inline]
    fn text(&mut self, text: &str) -> Result<()> {
        self.scalar(Scalar::Text(text))
    }

    /// As [`Self::key`], for one whose JSON is ready.
    #[inline]
    fn name(&mut self, name: &Name) -> Result<()> {
        self.key(name.as_str())
    }

    /// A shortcut for UTF-16 text that the sink can check and take in one pass. If it returns false, the text is
    /// converted and comes to [`Self::scalar`].
    fn quick_text(&mut self, _units: &[u16]) -> bool {
        false
    }

    /// As [`Self::quick_text`], for a key.
    fn quick_key(&mut self, _units: &[u16]) -> bool {
        false
    }

    /// Takes a PHP object. Only the encoding of an object job can.
    fn object<'a>(&mut self, _kind: ObjectKind, _description: &impl Source<'a>, _max_depth: usize) -> Result<()> {
        Err(Error::input("a PHP enum, model or collection can only be a property of an ordinary Laravel job class"))
    }
}

/// Streams `source` to `sink`, refusing text that is not Unicode and nesting past `max_depth`.
/// An error carries the path of the offending value.
pub fn copy<'a>(source: &impl Source<'a>, sink: &mut impl Sink, max_depth: usize) -> Result<()> {
    Walk { scratch: Scratch::default() }.value(source, sink, max_depth)
}

/// Splits a description, a map with known keys, into its parts without reading them. Null counts as absent.
pub fn fields<'a, S: Source<'a>, const N: usize>(source: &S, names: [&str; N]) -> Result<[Option<S>; N]> {
    let View::Map(entries) = source.view()? else {
        return Err(Error::input(format!("expected a map with the keys {}", names.join(", "))));
    };
    let mut found = std::array::from_fn(|_| None);
    for (key, value) in entries {
        let Some(index) = names.iter().position(|name| key.is(name)) else {
            let unknown = Error::input(format!("unknown key; expected one of {}", names.join(", ")));
            return Err(unknown.within(Scratch::default().key(key)?));
        };
        let is_null = matches!(value.view().map_err(|error| error.within(names[index]))?, View::Scalar(Scalar::Null));
        found[index] = (!is_null).then_some(value);
    }
    Ok(found)
}

/// The checked text of `source`, if it is text.
#[inline]
pub fn text<'a>(source: &impl Source<'a>) -> Result<Option<String>> {
    Ok(Some(match source.view()? {
        View::Scalar(Scalar::Text(text)) => text.to_owned(),
        View::Utf8(bytes) => utf8(bytes)?.to_owned(),
        View::Utf16(units) => ascii(units).map_or_else(|| Scratch::default().utf16(units).map(str::to_owned), Ok)?,
        _ => return Ok(None),
    }))
}

/// The text of `units`, if all of them are ASCII, as names and options nearly always are.
#[inline]
pub fn ascii(units: &[u16]) -> Option<String> {
    let is_ascii = units.iter().fold(0, |bits, unit| bits | unit) < 0x80;
    // SAFETY: ASCII is UTF-8.
    is_ascii.then(|| unsafe { String::from_utf8_unchecked(units.iter().map(|unit| *unit as u8).collect()) })
}

impl Key<'_> {
    /// Whether this is the ASCII key `name`.
    pub fn is(&self, name: &str) -> bool {
        match self {
            Self::Text(text) => *text == name,
            Self::Name(known) => known.as_str() == name,
            Self::Utf8(bytes) => *bytes == name.as_bytes(),
            Self::Utf16(units) => units.len() == name.len() && units.iter().copied().eq(name.bytes().map(u16::from)),
            _ => false,
        }
    }

    /// A bit for its type in the source. Keys of one type are distinct.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn kind(&self) -> u8 {
        match self {
            Self::Int(_) => 1,
            Self::Uuid(_) => 2,
            _ => 4,
        }
    }
}

/// The sink is an argument, not a field, so that the compiler knows that writing its bytes does not change it.
struct Walk {
    scratch: Scratch,
}

impl Walk {
    // Inlined into the loops, with the common scalars spelled out, a value goes from source to sink in registers.
    // Not in a debug build, whose frames would then overflow a small stack.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value<'a, S: Source<'a>>(&mut self, source: &S, sink: &mut impl Sink, depth_left: usize) -> Result<()> {
        // SAFETY: a sink borrows what it is given only for the call, and an error owns its path.
        unsafe {
            source.glance(
                #[cfg_attr(not(debug_assertions), inline(always))]
                |source| self.view(source, sink, depth_left),
            )
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn view<'a, S: Source<'a>>(&mut self, source: &S, sink: &mut impl Sink, depth_left: usize) -> Result<()> {
        match source.view()? {
            View::Scalar(Scalar::Null) => sink.scalar(Scalar::Null),
            View::Scalar(Scalar::Bool(flag)) => sink.scalar(Scalar::Bool(flag)),
            View::Scalar(Scalar::Int(int)) => sink.scalar(Scalar::Int(int)),
            View::Scalar(Scalar::Float(float)) => sink.scalar(Scalar::Float(float)),
            View::Scalar(Scalar::Text(text)) => sink.text(text),
            View::Scalar(scalar) => Self::typed(scalar, sink),
            View::Utf16(units) if sink.quick_text(units) => Ok(()),
            View::Utf8(bytes) => sink.text(utf8(bytes)?),
            View::Utf16(units) => sink.text(self.scratch.utf16(units)?),
            _ if depth_left == 0 => Err(Limits::too_deep()),
            View::List(items) => self.list(items, sink, depth_left - 1),
            View::Map(entries) => self.map::<S>(entries, sink, depth_left - 1),
            View::Object(kind, description) => sink.object(kind, &description, depth_left - 1),
        }
    }

    #[inline(never)]
    fn typed(scalar: Scalar<'_>, sink: &mut impl Sink) -> Result<()> {
        sink.scalar(scalar.checked()?)
    }

    #[inline(never)]
    fn list<'a, S: Source<'a>>(
        &mut self,
        items: impl ExactSizeIterator<Item = S>,
        sink: &mut impl Sink,
        depth_left: usize,
    ) -> Result<()> {
        sink.begin_list(items.len())?;
        for (index, item) in items.enumerate() {
            self.value(&item, sink, depth_left).map_err(|error| error.at_index(index))?;
        }
        sink.end_list()
    }

    #[inline(never)]
    fn map<'a, S: Source<'a>>(&mut self, entries: S::Entries, sink: &mut impl Sink, depth_left: usize) -> Result<()> {
        let len = entries.len();
        sink.begin_map(len)?;
        let mut kinds = 0;
        for (key, value) in entries.clone() {
            kinds |= key.kind();
            match key {
                Key::Name(name) => sink.name(name)?,
                Key::Utf16(units) if sink.quick_key(units) => {}
                _ => sink.key(self.scratch.key(key)?)?,
            }
            if let Err(error) = self.value(&value, sink, depth_left) {
                return Err(error.within(self.scratch.key(key)?));
            }
        }
        if kinds & kinds.wrapping_sub(1) != 0 {
            self.check_distinct_keys(entries.map(|(key, _)| key))?;
        }
        sink.end_map(len)
    }

    /// The keys `1` and `"1"` are distinct until both become text.
    #[cold]
    fn check_distinct_keys<'a>(&mut self, keys: impl Iterator<Item = Key<'a>>) -> Result<()> {
        let mut seen = HashSet::new();
        for key in keys {
            let key = self.scratch.key(key)?;
            if !seen.insert(key.to_owned()) {
                return Err(Error::input("two keys become this same text, so one value would be lost").within(key));
            }
        }
        Ok(())
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn utf8(bytes: &[u8]) -> Result<&str> {
    // Most keys and many values are short ASCII, for which the call below costs more than its work.
    if is_short_ascii(bytes) {
        // SAFETY: ASCII is UTF-8.
        return Ok(unsafe { std::str::from_utf8_unchecked(bytes) });
    }
    simdutf8::basic::from_utf8(bytes)
        .map_err(|_| Error::input("the text is not valid UTF-8; convert it, or send it as bytes"))
}

/// Pieces that overlap cover each range of lengths, where `is_ascii` would loop over the bytes.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_short_ascii(bytes: &[u8]) -> bool {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ends<const N: usize>(bytes: &[u8]) -> u128 {
        let word = |piece: &[u8]| {
            let mut word = [0; 16];
            word[..N].copy_from_slice(piece);
            u128::from_le_bytes(word)
        };
        word(&bytes[..N]) | word(&bytes[bytes.len() - N..])
    }
    let bits = match bytes.len() {
        0 => 0,
        len @ 1..4 => u128::from(bytes[0] | bytes[len / 2] | bytes[len - 1]),
        4..8 => ends::<4>(bytes),
        8..16 => ends::<8>(bytes),
        16..32 => ends::<16>(bytes),
        len @ 32..64 => ends::<16>(&bytes[..32]) | ends::<16>(&bytes[len - 32..]),
        _ => return false,
    };
    bits & u128::from_le_bytes([0x80; 16]) == 0
}

const ASCII_BLOCK: usize = 32;

/// Converts the whole blocks of ASCII that `units` starts with, and returns their length. These loops compile to vector
/// instructions, which encoding_rs has only on nightly Rust.
#[inline]
fn narrow_ascii(units: &[u16], out: &mut [u8]) -> usize {
    let blocks = units.as_chunks::<ASCII_BLOCK>().0.iter().zip(out.as_chunks_mut::<ASCII_BLOCK>().0);
    let ascii = blocks.take_while(|(from, _)| from.iter().fold(0, |bits, unit| bits | unit) < 0x80);
    ascii.fold(0, |len, (from, to)| {
        let from = *from;
        to.iter_mut().zip(&from).for_each(|(byte, unit)| *byte = *unit as u8);
        len + ASCII_BLOCK
    })
}

fn has_lone_surrogate(units: &[u16]) -> bool {
    let (is_high, is_low) = (|unit: &u16| unit & 0xfc00 == 0xd800, |unit: &u16| unit & 0xfc00 == 0xdc00);
    let unpaired =
        units.iter().zip(units.get(1..).unwrap_or_default()).fold(false, |any, (a, b)| any | (is_high(a) != is_low(b)));
    unpaired || units.first().is_some_and(is_low) || units.last().is_some_and(is_high)
}

/// Room for text that has to be converted, reused from one value to the next.
struct Scratch {
    small: [u8; 128],
    large: Vec<u8>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { small: [0; _], large: Vec::new() }
    }
}

impl Scratch {
    fn room(&mut self, len: usize) -> &mut [u8] {
        if len <= self.small.len() {
            return &mut self.small;
        }
        if self.large.len() < len {
            self.large = vec![0; len.max(self.large.len() * 2)];
        }
        &mut self.large
    }

    #[inline(never)]
    fn utf16(&mut self, units: &[u16]) -> Result<&str> {
        const WORTH_MEASURING: usize = 1 << 18;
        if units.len() < ASCII_BLOCK {
            let bits = units.iter().zip(&mut self.small).fold(0, |bits, (unit, byte)| {
                *byte = *unit as u8;
                bits | unit
            });
            if bits < 0x80 {
                // SAFETY: ASCII is UTF-8.
                return Ok(unsafe { std::str::from_utf8_unchecked(&self.small[..units.len()]) });
            }
        }
        let most_bytes = |unit: &u16| if *unit < 0x80 { 1 } else { 3 };
        let most = if units.len() < WORTH_MEASURING { units.len() * 3 } else { units.iter().map(most_bytes).sum() };
        let room = self.room(most);
        let ascii = narrow_ascii(units, room);
        let (read, written) = encoding_rs::mem::convert_utf16_to_utf8_partial(&units[ascii..], &mut room[ascii..]);
        assert_eq!(ascii + read, units.len(), "room was made for all of it");
        let len = ascii + written;
        // Only ASCII keeps its length, and ASCII has no surrogates.
        if len != units.len() && has_lone_surrogate(units) {
            return Err(Error::input("the text has half of a surrogate pair; it may have been cut inside an emoji"));
        }
        // SAFETY: the two conversions wrote `len` bytes of UTF-8.
        Ok(unsafe { std::str::from_utf8_unchecked(&room[..len]) })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key<'k>(&'k mut self, key: Key<'k>) -> Result<&'k str> {
        match key {
            Key::Text(text) => Ok(text),
            Key::Name(name) => Ok(name.as_str()),
            Key::Utf8(bytes) => utf8(bytes),
            Key::Utf16(units) => self.utf16(units),
            Key::Int(int) => self.keep(itoa::Buffer::new().format(int)),
            Key::Uuid(uuid) => self.keep(&uuid.to_string()),
            Key::Unsupported(name) => {
                Err(Error::input(format!("a map key must be text, an integer, a UUID or an enum, not {name}")))
            }
        }
    }

    fn keep(&mut self, text: &str) -> Result<&str> {
        let room = &mut self.room(text.len())[..text.len()];
        room.copy_from_slice(text.as_bytes());
        utf8(room)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_byte_that_is_not_utf8_is_noticed_anywhere_in_short_text() {
        for len in 0..70 {
            assert!(super::utf8(&vec![0x7f; len]).is_ok());
            for at in 0..len {
                let mut bytes = vec![b'a'; len];
                bytes[at] = 0x80;
                assert!(super::utf8(&bytes).is_err(), "at {at} of {len}");
            }
        }
    }
}
