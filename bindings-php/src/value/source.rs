//! Lends PHP values to the core.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crossqueue::value::time::Instant;
use crossqueue::value::{Key, Limits, ObjectKind, Scalar, Source, Uuid, View};
use crossqueue::{Error, Result};
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};

use super::array::{Elements, bytes};
use super::{map, share, string, type_code};
use crate::classes::{
    BACKED_ENUM, BIG_INTEGER, BYTES, COLLECTION, DATE_TIME_INTERFACE, DECIMAL, ENUM_CASE, JSON_SERIALIZABLE, MODEL_ID,
    STD_CLASS, TYPED_VALUE, UNIT_ENUM, UUID,
};
use crate::engine::{Object, call_function, call_method};

/// Keeps lent values alive and unchanged for one call.
///
/// `jsonSerialize` and signal handlers run users' code in the middle of an encoding. That code can only change what
/// is behind a reference or inside an object, so the loan takes a share of each such value; PHP then copies on write.
#[derive(Default)]
pub struct Loan {
    held: RefCell<Vec<Zval>>,
    /// Where in `held` each object's `jsonSerialize` answer is, since the core may look at a value twice.
    serialized: RefCell<Option<BTreeMap<u32, usize>>>,
}

/// A PHP value as a [`Source`].
#[derive(Clone, Copy)]
pub struct Lent<'a> {
    value: ffi::zend_value,
    type_code: u32,
    loan: &'a Loan,
}

impl Loan {
    /// Lends a value that the caller owns, such as an argument.
    #[inline]
    pub fn lend<'a>(&'a self, value: &'a Zval) -> Lent<'a> {
        Lent { value: value.value, type_code: type_code(value), loan: self }
    }

    /// Lends a value and keeps it.
    pub fn hold(&self, value: Zval) -> Lent<'_> {
        let lent = Lent { value: value.value, type_code: type_code(&value), loan: self };
        self.held.borrow_mut().push(value);
        lent
    }

    fn json_serialize(&self, object: Object<'_>) -> Result<Lent<'_>> {
        let known = self.serialized.borrow().as_ref().and_then(|known| known.get(&object.id()).copied());
        if let Some(index) = known {
            let answer = share(&self.held.borrow()[index]);
            return Ok(self.hold(answer));
        }
        let answer = self.hold(share(&call_method(object, "jsonSerialize")?));
        self.serialized.borrow_mut().get_or_insert_default().insert(object.id(), self.held.borrow().len() - 1);
        Ok(answer)
    }
}

impl<'a> Source<'a> for Lent<'a> {
    type Items = Items<'a>;
    type Entries = Entries<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn view(&self) -> Result<View<'a, Self>> {
        // SAFETY: the type code says which field is set, and the loan keeps what it points to.
        Ok(View::Scalar(unsafe {
            match self.type_code {
                ffi::IS_STRING => return Ok(View::Utf8(bytes(self.value.str_))),
                ffi::IS_ARRAY if Elements::is_list(&*self.value.arr) => {
                    return Ok(View::List(Items(self.entries(&*self.value.arr))));
                }
                ffi::IS_ARRAY => return Ok(View::Map(self.entries(&*self.value.arr))),
                ffi::IS_LONG => Scalar::Int(self.value.lval),
                ffi::IS_DOUBLE => Scalar::Float(self.value.dval),
                ffi::IS_TRUE => Scalar::Bool(true),
                ffi::IS_FALSE => Scalar::Bool(false),
                ffi::IS_NULL | ffi::IS_UNDEF => Scalar::Null,
                _ => return self.view_indirect(),
            }
        }))
    }
}

impl<'a> Lent<'a> {
    #[inline]
    fn entries(&self, array: &'a ZendHashTable) -> Entries<'a> {
        Entries { elements: Elements::of(array), loan: self.loan }
    }

    fn object(&self) -> Option<Object<'a>> {
        // SAFETY: the type code says which field is set, and the loan keeps what it points to.
        (self.type_code == ffi::IS_OBJECT).then(|| unsafe { Object::from_raw(self.value.obj) })
    }

    #[inline(never)]
    fn view_indirect(&self) -> Result<View<'a, Self>> {
        if self.type_code == ffi::IS_REFERENCE {
            // SAFETY: as in `object`.
            return self.loan.hold(share(unsafe { &(*self.value.ref_).val })).view();
        }
        let mut object = self.object().ok_or_else(|| Error::input("a resource cannot be sent; send what it holds"))?;
        for _ in 0..Limits::DEEPEST {
            if let Some(view) = self.view_typed(object)? {
                return Ok(view);
            }
            if !JSON_SERIALIZABLE.includes(object) {
                return self.view_plain(object);
            }
            let answer = self.loan.json_serialize(object)?;
            match answer.object() {
                Some(itself) if itself == object => return self.view_properties(object),
                Some(next) => object = next,
                None => return answer.view(),
            }
        }
        Err(Error::input("jsonSerialize keeps returning objects that serialize to one another"))
    }

    /// Dates and our own classes. They come before `JsonSerializable`, which Carbon also is.
    fn view_typed(&self, object: Object<'a>) -> Result<Option<View<'a, Self>>> {
        let raw = || TYPED_VALUE.slots(object)[0].zend_str().map_or(&[][..], |string| string.as_bytes());
        let text = || String::from_utf8_lossy(raw().trim_ascii());
        let described = |kind, description| Ok(Some(View::Object(kind, self.loan.hold(description))));
        Ok(Some(View::Scalar(match object {
            _ if BYTES.is(object) => Scalar::Bytes(raw()),
            _ if DECIMAL.is(object) => Scalar::Decimal(text()),
            _ if BIG_INTEGER.is(object) => Scalar::BigInt(text()),
            _ if UUID.is(object) => Scalar::Uuid(
                Uuid::try_parse(&text()).map_err(|_| Error::input("not a UUID; write its 32 hexadecimal digits"))?,
            ),
            _ if DATE_TIME_INTERFACE.includes(object) => Scalar::Instant(instant(object)?),
            _ if ENUM_CASE.is(object) => return described(ObjectKind::Enum, map(ENUM_CASE.fields(object))?),
            _ if MODEL_ID.is(object) => return described(ObjectKind::Model, map(MODEL_ID.fields(object))?),
            _ if COLLECTION.is(object) => {
                return described(ObjectKind::Collection, share(&COLLECTION.slots(object)[0]));
            }
            _ => return Ok(None),
        })))
    }

    fn view_plain(&self, object: Object<'a>) -> Result<View<'a, Self>> {
        if STD_CLASS.includes(object) {
            return self.view_properties(object);
        }
        if BACKED_ENUM.includes(object) {
            // SAFETY: a backed case has two readonly properties, its name and its value.
            return self.loan.lend(unsafe { &*object.first_slot().add(1) }).view();
        }
        // SAFETY: the class outlives its object.
        let class = String::from_utf8_lossy(unsafe { bytes((*object.class()).name) });
        // An anonymous class's name goes on, after a NUL, with the path of its file.
        let class = class.split('\0').next().unwrap_or_default();
        Err(Error::input(match UNIT_ENUM.includes(object) {
            true => format!("the enum {class} has no values; back it with some, or send the case's name"),
            false => format!("an object of {class} cannot be sent; implement JsonSerializable, or send an array"),
        }))
    }

    /// An object's public properties, as a map even when there are none.
    fn view_properties(&self, object: Object<'a>) -> Result<View<'a, Self>> {
        let properties = self.loan.hold(call_function("get_object_vars", &[super::object(object)])?);
        // SAFETY: that function returns an array, which the loan now keeps.
        Ok(View::Map(self.entries(unsafe { &*properties.value.arr })))
    }
}

/// Asks the function, since a subclass can override the method.
fn instant(date: Object<'_>) -> Result<Instant> {
    let formatted = call_function("date_format", &[super::object(date), string("U u Z")?])?;
    let mut numbers = formatted.str().unwrap_or_default().split(' ').map(str::parse::<i64>);
    match [numbers.next(), numbers.next(), numbers.next()] {
        [Some(Ok(seconds)), Some(Ok(micros)), Some(Ok(offset))] => {
            Instant::from_unix(seconds, micros as u32 * 1000, offset as i32)
        }
        _ => Err(Error::input("the date has no Unix time")),
    }
}

/// The entries of a lent array.
pub struct Entries<'a> {
    elements: Elements<'a>,
    loan: &'a Loan,
}

impl<'a> Iterator for Entries<'a> {
    type Item = (Key<'a>, Lent<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        self.elements.next().map(|(key, value)| (key, self.loan.lend(value)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.elements.size_hint()
    }
}

impl ExactSizeIterator for Entries<'_> {}

/// The items of a lent list.
pub struct Items<'a>(Entries<'a>);

impl<'a> Iterator for Items<'a> {
    type Item = Lent<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Lent<'a>> {
        self.0.next().map(|(_, item)| item)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Items<'_> {}
