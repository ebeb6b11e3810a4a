use std::collections::HashSet;
use std::str::FromStr;

use crate::value::{Limits, Value};
use crate::{Error, ErrorKind, Result};

/// A serialized object. Nothing is instantiated: the caller of [`read`] says which value stands for it.
pub enum Instance<'a> {
    /// An ordinary object.
    Object {
        /// Its class.
        class: &'a str,
        /// Its properties by their plain names. Of several with one name, the first is kept.
        properties: Vec<(String, Value)>,
    },
    /// The case of an enum.
    Enum {
        /// The enum.
        class: &'a str,
        /// The name of the case.
        case: &'a str,
    },
    /// An object that serialized itself, in a format of its own.
    Opaque {
        /// Its class.
        class: &'a str,
        /// What it wrote.
        data: &'a [u8],
    },
    /// A reference to an object or array from within itself.
    Recursion,
}

/// Reads what PHP's `serialize` wrote. An array with the keys 0, 1, 2… is a list, a string that is not UTF-8 is
/// bytes, and a reference is a copy. A failure is an [`ErrorKind::InvalidMessage`] that never quotes the data.
pub fn read(bytes: &[u8], limits: &Limits, stand_in: &dyn Fn(Instance<'_>) -> Value) -> Result<Value> {
    let (slots, copy_budget) = (Vec::new(), limits.max_decompressed_bytes);
    let mut reader = Reader { bytes, at: 0, slots, copying: Vec::new(), copy_budget, stand_in };
    // A job, a collection and a date each wrap their values in a level that the user did not write.
    reader.value((limits.max_depth * 2 + 2).min(Limits::DEEPEST + 4))
}

/// A value that a later one can refer to by its number.
struct Slot {
    start: usize,
    /// Absent while the value is still being read.
    end: Option<usize>,
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    slots: Vec<Slot>,
    /// The slots that are being read again for a reference.
    copying: Vec<usize>,
    /// References can repeat one another, so the memory that they expand to is bounded.
    copy_budget: usize,
    stand_in: &'a dyn Fn(Instance<'_>) -> Value,
}

impl<'a> Reader<'a> {
    #[cold]
    fn expected(&self, what: &str) -> Error {
        Error::malformed(format!("not a serialized PHP value: expected {what} at byte {}", self.at))
    }

    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let taken = self.rest().get(..len).ok_or_else(|| self.expected("more bytes"))?;
        self.at += len;
        Ok(taken)
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.rest().first() != Some(&byte) {
            return Err(self.expected(&format!("'{}'", char::from(byte))));
        }
        self.at += 1;
        Ok(())
    }

    fn number<T: FromStr>(&mut self, end: u8) -> Result<T> {
        let len = self.rest().iter().position(|byte| *byte == end);
        let parsed = len.and_then(|len| Some((len, std::str::from_utf8(&self.rest()[..len]).ok()?.parse().ok()?)));
        let (len, number) = parsed.ok_or_else(|| self.expected("a number"))?;
        self.at += len + 1;
        Ok(number)
    }

    fn counted(&mut self, open: u8, close: &[u8]) -> Result<&'a [u8]> {
        let len = self.number(b':')?;
        self.expect(open)?;
        let content = self.take(len)?;
        close.iter().try_for_each(|byte| self.expect(*byte))?;
        Ok(content)
    }

    fn name(&mut self, close: &[u8]) -> Result<&'a str> {
        std::str::from_utf8(self.counted(b'"', close)?).map_err(|_| self.expected("a class name in UTF-8"))
    }

    fn value(&mut self, depth_left: usize) -> Result<Value> {
        // PHP numbers every value but an `R` reference; a copy is not a new value.
        let is_numbered = self.copying.is_empty() && self.rest().first() != Some(&b'R');
        let slot = self.slots.len();
        if is_numbered {
            self.slots.push(Slot { start: self.at, end: None });
        } else {
            self.spend(size_of::<Value>())?;
        }
        let value = self.unnumbered_value(depth_left)?;
        if is_numbered {
            self.slots[slot].end = Some(self.at);
        }
        Ok(value)
    }

    fn unnumbered_value(&mut self, depth_left: usize) -> Result<Value> {
        Ok(match self.take(2)? {
            b"N;" => Value::Null,
            b"b:" => Value::Bool(self.number::<u8>(b';')? != 0),
            b"i:" => Value::Int(self.number(b';')?),
            b"d:" => Value::Float(self.number(b';')?),
            b"s:" => Value::text_or_bytes(self.counted(b'"', b"\";")?),
            b"E:" => {
                let (class, case) = self.name(b"\";")?.split_once(':').ok_or_else(|| self.expected("Enum:Case"))?;
                (self.stand_in)(Instance::Enum { class, case })
            }
            b"C:" => (self.stand_in)(Instance::Opaque { class: self.name(b"\":")?, data: self.counted(b'{', b"}")? }),
            _ if depth_left == 0 => return Err(Limits::too_deep().with_kind(ErrorKind::InvalidMessage)),
            b"a:" => array(self.members(depth_left - 1)?),
            b"O:" => {
                let class = self.name(b"\":")?;
                (self.stand_in)(Instance::Object { class, properties: by_plain_name(self.members(depth_left - 1)?) })
            }
            b"r:" | b"R:" => self.reference(depth_left - 1)?,
            _ => return Err(self.expected("a value")),
        })
    }

    fn members(&mut self, depth_left: usize) -> Result<Vec<(String, Value)>> {
        let len: usize = self.number(b':')?;
        self.expect(b'{')?;
        let mut members = Vec::with_capacity(len.min(64));
        for _ in 0..len {
            let key = match self.take(2)? {
                b"i:" => self.number::<i64>(b';')?.to_string(),
                b"s:" => {
                    let key = self.counted(b'"', b"\";")?;
                    std::str::from_utf8(key).map_or_else(|_| key.escape_ascii().to_string(), str::to_owned)
                }
                _ => return Err(self.expected("a key")),
            };
            members.push((key, self.value(depth_left)?));
        }
        self.expect(b'}')?;
        Ok(members)
    }

    fn reference(&mut self, depth_left: usize) -> Result<Value> {
        let index = self.number::<usize>(b';')?.wrapping_sub(1);
        let slot = self.slots.get(index).ok_or_else(|| self.expected("the number of an earlier value"))?;
        let (start, Some(end), false) = (slot.start, slot.end, self.copying.contains(&index)) else {
            return Ok((self.stand_in)(Instance::Recursion));
        };
        self.spend(end - start)?;
        let resume_at = std::mem::replace(&mut self.at, start);
        self.copying.push(index);
        let copy = self.value(depth_left);
        self.copying.pop();
        self.at = resume_at;
        copy
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        let over = || Error::malformed("the serialized references expand past maxDecompressedBytes");
        self.copy_budget = self.copy_budget.checked_sub(bytes).ok_or_else(over)?;
        Ok(())
    }
}

fn array(members: Vec<(String, Value)>) -> Value {
    let mut digits = itoa::Buffer::new();
    if members.iter().enumerate().all(|(index, (key, _))| key == digits.format(index)) {
        return Value::list(members.into_iter().map(|(_, value)| value));
    }
    Value::Map(members)
}

fn by_plain_name(mut properties: Vec<(String, Value)>) -> Vec<(String, Value)> {
    let mut seen = HashSet::new();
    properties.retain_mut(|(name, _)| {
        if let Some((_, plain)) = name.strip_prefix('\0').and_then(|scoped| scoped.rsplit_once('\0')) {
            *name = plain.to_owned();
        }
        seen.insert(name.clone())
    });
    properties
}
