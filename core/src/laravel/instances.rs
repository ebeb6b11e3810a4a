//! The plain values that stand for the objects in a serialized job.

use std::borrow::Cow;
use std::collections::HashSet;

use jiff::tz::TimeZone;

use super::object::{COLLECTION_CLASS, MODEL_CLASS};
use crate::value::php::{Document, Item, Members, Node};
use crate::value::time::{self, DateTime, Instant};
use crate::value::{Limits, Scalar, Sink, Value};
use crate::{Error, ErrorKind, Result};

/// The properties of Laravel's own traits. Laravel may write them even when they are not set.
const FRAMEWORK_PROPERTIES: [&str; 16] = [
    "job",
    "connection",
    "queue",
    "chainConnection",
    "chainQueue",
    "chainCatchCallbacks",
    "delay",
    "afterCommit",
    "middleware",
    "chained",
    "batchId",
    "fakeBatch",
    "messageGroup",
    "deduplicator",
    "debounceOwner",
    "uniqueLockOwner",
];

/// Following an object or a reference takes two levels for each one that is written.
fn deepest(limits: &Limits) -> usize {
    (Document::deepest(limits) * 2).min(Limits::DEEPEST * 2)
}

type Property<'a> = (Cow<'a, str>, Node<'a>);

/// Streams the properties of a serialized job, and gives its class. The jobs in `chained` become `{class, properties}`.
pub(super) fn copy_job(serialized: &[u8], limits: &Limits, sink: &mut impl Sink) -> Result<String> {
    let document = Document::parse(serialized, limits)?;
    let (class, properties) = job(&document)?;
    let mut walk = Walk { sink, limits, references: 0, budget: limits.max_decompressed_bytes };
    walk.sink.begin_map(properties.len())?;
    for (name, value) in &properties {
        walk.sink.key(name)?;
        match value.item() {
            Item::Array(members) if name == "chained" && members.as_list().is_some() => walk.chain(members),
            _ => walk.value(*value, deepest(limits)),
        }
        .map_err(|error| error.within(name))?;
    }
    walk.sink.end_map(properties.len())?;
    Ok(class.into())
}

fn job<'a>(document: &'a Document<'_>) -> Result<(&'a str, Vec<Property<'a>>)> {
    let Item::Object(class, members) = document.root().item() else {
        return Err(Error::malformed("is not a serialized job"));
    };
    let is_unset = |value| match followed(value) {
        Item::Array(members) => members.len() == 0,
        item => matches!(item, Item::Scalar(Scalar::Null | Scalar::Text(""))),
    };
    let mut properties = by_plain_name(members);
    properties.retain(|(name, value)| !(is_unset(*value) && FRAMEWORK_PROPERTIES.contains(&&**name)));
    Ok((class, properties))
}

/// Takes a value that is read only to check it.
pub(super) struct Discard;

impl Sink for Discard {
    fn scalar(&mut self, _scalar: Scalar<'_>) -> Result<()> {
        Ok(())
    }

    fn begin_list(&mut self, _len: usize) -> Result<()> {
        Ok(())
    }

    fn end_list(&mut self) -> Result<()> {
        Ok(())
    }

    fn begin_map(&mut self, _len: usize) -> Result<()> {
        Ok(())
    }

    fn key(&mut self, _key: &str) -> Result<()> {
        Ok(())
    }

    fn end_map(&mut self, _len: usize) -> Result<()> {
        Ok(())
    }
}

struct Walk<'w, K> {
    sink: &'w mut K,
    limits: &'w Limits,
    /// How many references are being followed.
    references: usize,
    /// The memory that references may still expand to.
    budget: usize,
}

impl<K: Sink> Walk<'_, K> {
    fn chain(&mut self, links: Members<'_>) -> Result<()> {
        self.sink.begin_list(links.len())?;
        for (index, (_, link)) in links.enumerate() {
            match link.as_bytes() {
                Some(serialized) => self.link(serialized),
                None => self.value(link, deepest(self.limits)),
            }
            .map_err(|error| error.at_index(index))?;
        }
        self.sink.end_list()
    }

    fn link(&mut self, serialized: &[u8]) -> Result<()> {
        let document = Document::parse(serialized, self.limits)?;
        let (class, properties) = job(&document)?;
        self.with_class(class, "properties", |walk| walk.map(properties.into_iter(), deepest(walk.limits)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, node: Node<'_>, depth_left: usize) -> Result<()> {
        self.charge(size_of::<Value>())?;
        match node.item() {
            Item::Scalar(scalar) => {
                self.charge(node.as_bytes().map_or(0, <[u8]>::len))?;
                self.sink.scalar(scalar)
            }
            _ if depth_left == 0 => Err(Limits::too_deep().with_kind(ErrorKind::InvalidMessage)),
            Item::Array(members) => match members.as_list() {
                Some(items) => self.list(items, depth_left - 1),
                None => self.map(members, depth_left - 1),
            },
            _ => self.stand_in(node, depth_left - 1),
        }
    }

    #[inline]
    fn charge(&mut self, bytes: usize) -> Result<()> {
        if self.references > 0 {
            let over = || Error::malformed("the serialized references expand past maxDecompressedBytes");
            self.budget = self.budget.checked_sub(bytes).ok_or_else(over)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn list<'a>(&mut self, mut items: impl ExactSizeIterator<Item = Node<'a>>, depth_left: usize) -> Result<()> {
        self.sink.begin_list(items.len())?;
        items.try_for_each(|item| self.value(item, depth_left))?;
        self.sink.end_list()
    }

    #[inline(never)]
    fn map<'a>(&mut self, entries: impl ExactSizeIterator<Item = Property<'a>>, depth_left: usize) -> Result<()> {
        let len = entries.len();
        self.sink.begin_map(len)?;
        for (key, value) in entries {
            self.charge(key.len())?;
            self.sink.key(&key)?;
            self.value(value, depth_left)?;
        }
        self.sink.end_map(len)
    }

    #[inline(never)]
    fn stand_in(&mut self, node: Node<'_>, depth_left: usize) -> Result<()> {
        match node.item() {
            Item::Object(class, members) => self.object(class, members, depth_left),
            Item::Enum(class, case) => {
                self.charge(case.len())?;
                self.with_class(class, "case", |walk| walk.sink.scalar(Scalar::Text(case)))
            }
            Item::Opaque(class, data) => self.with_class(class, "data", |walk| walk.value(data, depth_left)),
            Item::Reference(target) => {
                self.references += 1;
                self.value(target, depth_left)?;
                self.references -= 1;
                Ok(())
            }
            _ => {
                self.sink.begin_map(1)?;
                self.sink.key("recursion")?;
                self.sink.scalar(Scalar::Bool(true))?;
                self.sink.end_map(1)
            }
        }
    }

    fn object(&mut self, class: &str, members: Members<'_>, depth_left: usize) -> Result<()> {
        // Even the properties that are left out take time to look at.
        if self.references > 0 {
            self.charge(members.clone().map(|(key, _)| size_of::<Value>() + key.len()).sum())?;
        }
        let mut properties = by_plain_name(members);
        match class {
            "stdClass" => self.map(properties.into_iter(), depth_left),
            MODEL_CLASS => {
                let is_null = |value| matches!(followed(value), Item::Scalar(Scalar::Null));
                properties.retain(|(name, value)| matches!(&**name, "class" | "id" | "connection") && !is_null(*value));
                self.map(properties.into_iter(), depth_left)
            }
            COLLECTION_CLASS => match get(&properties, "items") {
                Some(items) => self.value(items, depth_left),
                None => self.sink.scalar(Scalar::Null),
            },
            _ => match date(&properties) {
                Some(instant) => self.sink.scalar(Scalar::Instant(instant)),
                None => self.with_class(class, "properties", |walk| {
                    walk.map(properties.into_iter(), depth_left.saturating_sub(1))
                }),
            },
        }
    }

    /// Writes the map `{class, KEY}`.
    fn with_class(&mut self, class: &str, key: &str, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.charge(class.len())?;
        self.sink.begin_map(2)?;
        self.sink.key("class")?;
        self.sink.scalar(Scalar::Text(class))?;
        self.sink.key(key)?;
        write(self)?;
        self.sink.end_map(2)
    }
}

fn followed(node: Node<'_>) -> Item<'_> {
    match node.item() {
        Item::Reference(target) => target.item(),
        item => item,
    }
}

/// Of several properties with one plain name, the first is kept, unless its own key comes again at once.
fn by_plain_name(members: Members<'_>) -> Vec<Property<'_>> {
    /// Up to here, looking through the names costs less than hashing them.
    const FEW: usize = 48;
    let (is_long, mut seen) = (members.len() > FEW, HashSet::new());
    let mut properties: Vec<Property<'_>> = Vec::with_capacity(members.len());
    let mut members = members.peekable();
    while let Some((key, mut value)) = members.next() {
        while let Some((_, later)) = members.next_if(|(next, _)| *next == key) {
            value = value.overwritten_by(later);
        }
        let scope = key.strip_prefix('\0').and_then(|scoped| scoped.rfind('\0')).map_or(0, |end| end + 2);
        let name = match key {
            Cow::Borrowed(key) => Cow::from(&key[scope..]),
            Cow::Owned(key) => key[scope..].to_owned().into(),
        };
        if if is_long { seen.insert(name.clone()) } else { get(&properties, &name).is_none() } {
            properties.push((name, value));
        }
    }
    properties
}

fn get<'a>(properties: &[Property<'a>], key: &str) -> Option<Node<'a>> {
    properties.iter().find(|(name, _)| name == key).map(|(_, value)| *value)
}

/// Any `DateTimeInterface` has these three properties, whatever its class.
fn date(properties: &[Property<'_>]) -> Option<Instant> {
    /// Well over any date or zone, so that a reference to this object costs little to follow.
    const LONGEST: usize = 128;
    let item = |key| get(properties, key).map(followed);
    let text = |key| match item(key)? {
        Item::Scalar(Scalar::Text(text)) if text.len() < LONGEST => Some(text),
        _ => None,
    };
    let Item::Scalar(Scalar::Int(zone_type)) = item("timezone_type")? else { return None };
    let (local, zone) = (text("date")?, text("timezone")?);
    if zone_type == 1 {
        let Scalar::Instant(instant) = time::parse_date_time(&[local, zone].concat()).ok()? else { return None };
        return Some(instant);
    }
    let local: DateTime = local.parse().ok().filter(|local: &DateTime| local.year() > 0)?;
    let offset = match zone {
        "UTC" | "Z" => 0,
        named => TimeZone::get(named).ok()?.to_zoned_datetime(local).ok()?.offset().seconds(),
    };
    Instant::from_local(local, offset).ok()
}
