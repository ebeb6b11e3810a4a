//! Writes an ordinary job class as PHP would have serialized it, without knowing the class.

use serde::Deserialize;

use super::names;
use super::options::{self, Delay, LinkOptions, whole_seconds};
use crate::value::options::read;
use crate::value::time::Instant;
use crate::value::{Iso, Limits, ObjectKind, Scalar, Sink, Source, Value, View, copy, fields, php};
use crate::{Error, Result};

pub(super) const MODEL_CLASS: &str = r"Illuminate\Contracts\Database\ModelIdentifier";
pub(super) const COLLECTION_CLASS: &str = r"Illuminate\Support\Collection";

/// How the values of one job are written.
#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub date_class: &'a str,
    /// Only encryption can take bytes through a JSON payload.
    pub encrypted: bool,
    /// Whether it is a later job of a chain, which the worker dispatches anew: in clear, unless its class objects.
    pub is_link: bool,
    pub limits: &'a Limits,
}

/// Serializes an object of `class` with `php`. `queueable` holds the public properties of Laravel's own trait.
pub(super) fn serialize<'a>(
    class: &str,
    properties: Option<impl Source<'a>>,
    queueable: &[(&str, Value)],
    style: Style<'_>,
    php: php::Writer,
) -> Result<Vec<u8>> {
    let (property, first_member) = (String::new(), php.mark());
    let mut writer = ObjectWriter {
        php,
        class,
        queueable,
        style,
        property,
        value_start: None,
        first_member,
        members: 0,
        wrapped: 0,
    };
    match properties {
        Some(properties) => copy(&properties, &mut writer, style.limits.max_depth + 1),
        None => writer.begin_map(0).and_then(|()| writer.end_map(0)),
    }
    .map_err(|error| error.within("properties"))?;
    Ok(writer.php.finish())
}

/// The later jobs of a chain, serialized, and their total size.
#[derive(Default)]
pub(super) struct Links {
    pub jobs: Vec<Value>,
    bytes: usize,
}

/// Appends the jobs of a chain, each serialized, to `links`. A link's own chain runs before the next link.
pub(super) fn serialize_chain<'a>(
    chain: &impl Source<'a>,
    style: &mut Style<'_>,
    links: &mut Links,
    depth_left: usize,
) -> Result<()> {
    let View::List(jobs) = chain.view()? else { return Err(Error::input("expected a list of jobs")) };
    let depth_left = depth_left.checked_sub(1).ok_or_else(Limits::too_deep)?;
    jobs.enumerate().try_for_each(|(index, job)| {
        serialize_link(&job, style, links, depth_left).map_err(|error| error.at_index(index))
    })
}

fn serialize_link<'a>(
    job: &impl Source<'a>,
    style: &mut Style<'_>,
    links: &mut Links,
    depth_left: usize,
) -> Result<()> {
    let [class, properties, chain, link_options, ..] = fields(job, super::encoder::JOB_KEYS)?;
    let class = class.ok_or_else(|| Error::input("Laravel chains only ordinary job classes"))?;
    let class = names::text(&class).map_err(|error| error.within("class"))?;
    let class = names::class(&class).map_err(|error| error.within("class"))?;
    let link: LinkOptions = options::read(link_options)?;
    let in_options = |name: &'static str| move |error: Error| error.within(name).within("options");
    if link.encrypted && !style.encrypted {
        let reason = "this job travels inside each earlier job of its chain; encrypt those too";
        return Err(in_options("encrypted")(Error::input(reason)));
    }
    style.encrypted = link.encrypted;
    let mut queueable = Vec::new();
    if let Some(queue) = &link.queue {
        queueable.push(("queue", names::queue(queue).map_err(in_options("queue"))?.into()));
    }
    queueable.extend(link.delay.map(|delay| match delay {
        Delay::For(duration) => ("delay", whole_seconds(duration).into()),
        Delay::Until(instant) => ("delay", instant.into()),
    }));
    let date_class = link.date_class.as_deref().map(names::class).transpose().map_err(in_options("dateClass"))?;
    let own_style = Style { date_class: date_class.unwrap_or(style.date_class), is_link: true, ..*style };
    let php = php::Writer::new(style.limits.max_message_bytes);
    let mut serialized = serialize(class, properties, &queueable, own_style, php)?;
    serialized.shrink_to_fit();
    links.bytes += serialized.len();
    style.limits.check_message(links.bytes)?;
    links.jobs.push(Value::Text(String::from_utf8(serialized).expect("a later job of a chain holds no bytes")));
    chain.map_or(Ok(()), |chain| serialize_chain(&chain, style, links, depth_left).map_err(|e| e.within("chain")))
}

/// Takes the map of a job's properties. `SerializesModels` skips a property whose key does not match its visibility,
/// so each is written under all three keys; PHP assigns the same value three times to a class without that trait.
///
/// A long array is written once, and the three keys refer to it. PHP refuses a reference from a property to itself, so
/// the array first comes wrapped in a list, which the references then overwrite. Only an array can: a typed property
/// of another kind would refuse the list.
struct ObjectWriter<'a> {
    php: php::Writer,
    class: &'a str,
    queueable: &'a [(&'a str, Value)],
    style: Style<'a>,
    property: String,
    /// Where the value of `property` starts.
    value_start: Option<php::Mark>,
    first_member: php::Mark,
    /// The job's members, without those that wrap an array.
    members: usize,
    wrapped: usize,
}

#[derive(Deserialize)]
struct EnumCase {
    class: String,
    case: String,
}

#[derive(Deserialize)]
struct Model {
    class: String,
    id: Value,
    connection: Option<String>,
}

impl ObjectWriter<'_> {
    fn begin_job(&mut self, properties: usize) -> Result<()> {
        self.members = properties * 3 + self.queueable.len();
        self.php.begin_object(self.class, self.members)?;
        self.first_member = self.php.mark();
        Ok(())
    }

    #[inline(never)]
    fn end_job(&mut self) -> Result<()> {
        self.repeat_property()?;
        for (name, value) in self.queueable {
            self.php.key(name)?;
            match value {
                Value::Instant(instant) => self.date(*instant)?,
                value => copy(&value, &mut self.php, 1)?,
            }
        }
        if self.wrapped > 0 {
            self.php.recount(self.first_member, self.members + self.wrapped);
        }
        Ok(())
    }

    fn repeat_property(&mut self) -> Result<()> {
        const LONGEST_COPIED_ARRAY: usize = 128;
        let Some(mut start) = self.value_start.take() else { return Ok(()) };
        if self.php.array_since(start).is_some_and(|bytes| bytes > LONGEST_COPIED_ARRAY) {
            let number = self.php.wrap_since(start);
            self.wrapped += 1;
            self.php.key(&self.property)?;
            start = self.php.mark();
            self.php.reference(number);
        }
        let value = start..self.php.mark();
        for scope in ["*", self.class] {
            self.php.scoped_key(scope, &self.property)?;
            self.php.repeat(value.clone())?;
        }
        Ok(())
    }

    #[inline(never)]
    fn begin_property(&mut self, key: &str) -> Result<()> {
        self.repeat_property()?;
        let name = names::property(key).map_err(|error| error.within(key))?;
        let clash = match name {
            "job" => Some("the worker overwrites this property with its own handle on the job; rename it"),
            "chained" => Some("Laravel keeps the rest of a chain in this property; use chain, or rename it"),
            _ if self.queueable.iter().any(|(taken, _)| *taken == name) => {
                Some("Laravel keeps one of this job's options in this property; set only one of the two")
            }
            _ => None,
        };
        if let Some(clash) = clash {
            return Err(Error::input(clash).within(key));
        }
        self.php.key(name)?;
        name.clone_into(&mut self.property);
        self.value_start = Some(self.php.mark());
        Ok(())
    }

    /// Checks a value that is not an array.
    #[inline]
    fn check_place(&self) -> Result<()> {
        match self.php.depth() {
            0 => Err(Error::input("expected a map from property names to values")),
            1 if self.property == "middleware" => {
                Err(Error::input("the worker reads this property as the job's list of middleware; rename it"))
            }
            _ => Ok(()),
        }
    }

    fn members<const N: usize>(&mut self, class: &str, members: [(&str, Value); N]) -> Result<()> {
        self.php.begin_object(class, N)?;
        for (name, value) in members {
            self.php.key(name)?;
            copy(&&value, &mut self.php, 1)?;
        }
        self.php.end_map(N)
    }

    #[inline(never)]
    fn date(&mut self, instant: Instant) -> Result<()> {
        let local = instant.local();
        let (zone_type, zone) = if instant.offset_seconds() == 0 {
            (3, "UTC".into())
        } else {
            (1, Iso::offset(instant.offset_seconds()).to_string())
        };
        let date = format!("{} {:.6}", local.date(), local.time());
        let members = [("date", date.into()), ("timezone_type", zone_type.into()), ("timezone", zone.into())];
        self.members(self.style.date_class, members)
    }

    fn model(&mut self, Model { class, id, connection }: Model) -> Result<()> {
        if self.php.depth() > 1 {
            return Err(Error::input(
                "Laravel restores a model only as a property of its own; for several, give one model a list of ids",
            ));
        }
        let is_id = |id: &Value| matches!(id, Value::Int(_) | Value::Text(_) | Value::Uuid(_));
        if !(is_id(&id) || matches!(&id, Value::List(ids) if ids.iter().all(is_id))) {
            return Err(Error::input("expected an integer, text or a UUID, or a list of them").within("id"));
        }
        let class = names::class(&class).map_err(|error| error.within("class"))?.into();
        let relations = Value::List(Vec::new());
        self.members(
            MODEL_CLASS,
            [("class", class), ("id", id), ("relations", relations), ("connection", connection.into())],
        )
    }

    fn enum_case(&mut self, EnumCase { class, case }: EnumCase) -> Result<()> {
        if !names::is_identifier(case.trim()) {
            return Err(Error::input("expected the name of the case, such as Paid, not its value").within("case"));
        }
        self.php.enum_case(names::class(&class).map_err(|error| error.within("class"))?, case.trim())
    }

    fn collection<'a>(&mut self, items: &impl Source<'a>, max_depth: usize) -> Result<()> {
        if !matches!(items.view()?, View::List(_) | View::Map(_)) {
            return Err(Error::input("a collection holds a list or a map"));
        }
        self.php.begin_object(COLLECTION_CLASS, 1)?;
        self.php.scoped_key("*", "items")?;
        copy(items, self, max_depth)?;
        self.php.end_map(1)
    }
}

impl Sink for ObjectWriter<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()> {
        self.check_place()?;
        match scalar {
            Scalar::Instant(instant) => self.date(instant),
            Scalar::Bytes(_) if self.style.is_link => {
                Err(Error::input("only the first job of a chain can carry bytes; send base64 text"))
            }
            Scalar::Bytes(_) if !self.style.encrypted => {
                Err(Error::input("a Laravel job cannot carry bytes; send base64 text, or encrypt the job"))
            }
            scalar => self.php.scalar(scalar),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text(&mut self, text: &str) -> Result<()> {
        self.check_place()?;
        self.php.text(text)
    }

    #[inline]
    fn begin_list(&mut self, len: usize) -> Result<()> {
        match (self.php.depth(), len) {
            // PHP's empty array.
            (0, 0) => self.begin_map(0),
            (0, _) => self.check_place(),
            _ => self.php.begin_list(len),
        }
    }

    #[inline]
    fn end_list(&mut self) -> Result<()> {
        self.end_map(0)
    }

    #[inline]
    fn begin_map(&mut self, len: usize) -> Result<()> {
        match self.php.depth() {
            0 => self.begin_job(len),
            _ => self.php.begin_map(len),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&mut self, key: &str) -> Result<()> {
        if self.php.depth() == 1 { self.begin_property(key) } else { self.php.key(key) }
    }

    #[inline]
    fn end_map(&mut self, len: usize) -> Result<()> {
        if self.php.depth() == 1 {
            self.end_job()?;
        }
        self.php.end_map(len)
    }

    fn object<'a>(&mut self, kind: ObjectKind, description: &impl Source<'a>, max_depth: usize) -> Result<()> {
        self.check_place()?;
        match kind {
            ObjectKind::Enum => self.enum_case(read(description)?),
            ObjectKind::Model => self.model(read(description)?),
            ObjectKind::Collection => self.collection(description, max_depth),
        }
    }
}
