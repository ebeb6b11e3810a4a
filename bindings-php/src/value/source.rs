//! Lends PHP values to the core.

use std::cell::RefCell;

use crossqueue::value::time::Instant;
use crossqueue::value::{Key, Limits, ObjectKind, Scalar, Source, Uuid, View};
use crossqueue::{Error, Result};
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};
use rustc_hash::FxHashMap;

use super::array::{Elements, bytes};
use super::form::{Form, Forms};
use super::properties::Properties;
use super::{clear, free, map, share, string, type_code};
use crate::classes::{COLLECTION, ENUM_CASE, MODEL_ID, TYPED_VALUE, UNIT_ENUM};
use crate::engine::{Function, Object, call_function};

/// Keeps lent values alive and unchanged for one call.
///
/// `jsonSerialize` and signal handlers run users' code in the middle of an encoding. That code can only change what
/// is behind a reference or inside an object, so the loan takes a share of each such value; PHP then copies on write.
#[derive(Default)]
pub struct Loan {
    /// First, so that they are let go of before their objects.
    tables: RefCell<Vec<Properties>>,
    held: RefCell<Vec<Zval>>,
    /// Where in `held` the `jsonSerialize` answer is of each object that may be looked at again.
    serialized: RefCell<FxHashMap<u32, u32>>,
    forms: Forms,
}

/// In place of a type code: an array that is a map even if it is empty. No value of PHP's has this one.
const PROPERTY_TABLE: u32 = ffi::IS_PTR;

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
        self.lend_kept(value)
    }

    /// Lends a value and keeps it.
    pub fn hold(&self, value: Zval) -> Lent<'_> {
        let lent = self.lend_kept(&value);
        self.held.borrow_mut().push(value);
        lent
    }

    /// Lends a value that this loan keeps.
    fn lend_kept(&self, value: &Zval) -> Lent<'_> {
        Lent { value: value.value, type_code: type_code(value), loan: self }
    }

    fn json_serialize(&self, object: Object<'_>, method: Function) -> Result<Lent<'_>> {
        if let Some(place) = self.serialized.borrow().get(&object.id()) {
            return Ok(self.lend_kept(&self.held.borrow()[*place as usize]));
        }
        Ok(self.remember(object, method.call(Some(object), &[])?))
    }

    /// It keeps the object too, whose id another could otherwise take.
    fn remember(&self, object: Object<'_>, answer: Zval) -> Lent<'_> {
        let answer = if answer.is_reference() { share(&answer) } else { answer };
        self.hold(super::object(object));
        self.serialized.borrow_mut().insert(object.id(), self.held.borrow().len() as u32);
        self.hold(answer)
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
                ffi::IS_ARRAY | PROPERTY_TABLE => return Ok(View::Map(self.entries(&*self.value.arr))),
                ffi::IS_LONG => Scalar::Int(self.value.lval),
                ffi::IS_DOUBLE => Scalar::Float(self.value.dval),
                ffi::IS_TRUE => Scalar::Bool(true),
                ffi::IS_FALSE => Scalar::Bool(false),
                ffi::IS_NULL | ffi::IS_UNDEF => Scalar::Null,
                _ => return self.view_indirect(),
            }
        }))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn glance(&self, read: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        if self.type_code <= ffi::IS_ARRAY { read(self) } else { self.glance_indirect(read) }
    }
}

impl<'a> Lent<'a> {
    /// Keeping every object's answer or table until the call ends would cost more than writing it.
    /// Each `read` is compiled for its one type code, which keeps the view in registers.
    #[inline(never)]
    fn glance_indirect(self, read: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        match self.object().map(|object| (object, self.loan.forms.of(object))) {
            Some((object, Form::Properties)) => {
                let properties = Properties::of(object)?;
                let value = ffi::zend_value { arr: properties.table() };
                return read(&Self { value, type_code: PROPERTY_TABLE, ..self }).and(properties.release());
            }
            // An object that has other owners may come again, and is not to be asked twice.
            Some((object, Form::Serializable(method))) if object.has_one_owner() => {
                return method.call_then(&mut Zval::new(), Some(object), &[], |answer| {
                    if type_code(answer) != ffi::IS_ARRAY {
                        self.loan.remember(object, std::mem::take(answer));
                        return read(&self);
                    }
                    match read(&Self { value: answer.value, type_code: ffi::IS_ARRAY, ..self }) {
                        // SAFETY: nothing borrows it any more.
                        Ok(()) => unsafe { clear(answer) },
                        // A guard of its own, since a fatal error must not jump over this error.
                        failure => return failure.and(free(answer)),
                    }
                    Ok(())
                });
            }
            _ => {}
        }
        read(&self)
    }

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
            let method = match self.loan.forms.of(object) {
                Form::Serializable(method) => method,
                form => return self.view_as(form, object),
            };
            let answer = self.loan.json_serialize(object, method)?;
            match answer.object() {
                Some(itself) if itself == object => return self.view_properties(object),
                Some(next) => object = next,
                None => return answer.view(),
            }
        }
        Err(Error::input("jsonSerialize keeps returning objects that serialize to one another"))
    }

    #[inline]
    fn view_as(&self, form: Form, object: Object<'a>) -> Result<View<'a, Self>> {
        let raw = || TYPED_VALUE.slots(object)[0].zend_str().map_or(&[][..], |string| string.as_bytes());
        let text = || String::from_utf8_lossy(raw().trim_ascii());
        let described = |kind, description| Ok(View::Object(kind, self.loan.hold(description)));
        Ok(View::Scalar(match form {
            Form::Bytes => Scalar::Bytes(raw()),
            Form::Decimal => Scalar::Decimal(text()),
            Form::BigInteger => Scalar::BigInt(text()),
            Form::Uuid => Scalar::Uuid(
                Uuid::try_parse(&text()).map_err(|_| Error::input("not a UUID; write its 32 hexadecimal digits"))?,
            ),
            Form::Date => Scalar::Instant(instant(object)?),
            Form::EnumCase => return described(ObjectKind::Enum, map(ENUM_CASE.fields(object))?),
            Form::Model => return described(ObjectKind::Model, map(MODEL_ID.fields(object))?),
            Form::Collection => return described(ObjectKind::Collection, share(&COLLECTION.slots(object)[0])),
            Form::Properties | Form::Serializable(_) => return self.view_properties(object),
            // SAFETY: a backed case has two readonly properties, its name and its value.
            Form::BackedEnum => return self.loan.lend(unsafe { &*object.first_slot().add(1) }).view(),
            Form::None => return Err(formless(object)),
        }))
    }

    /// An object's public properties, as a map even when there are none.
    fn view_properties(&self, object: Object<'a>) -> Result<View<'a, Self>> {
        let properties = Properties::of(object)?;
        // SAFETY: the loan keeps the table.
        let entries = self.entries(unsafe { &*properties.table() });
        self.loan.tables.borrow_mut().push(properties);
        Ok(View::Map(entries))
    }
}

#[cold]
fn formless(object: Object<'_>) -> Error {
    // SAFETY: the class outlives its object.
    let class = String::from_utf8_lossy(unsafe { bytes((*object.class()).name) });
    // An anonymous class's name goes on, after a NUL, with the path of its file.
    let class = class.split('\0').next().unwrap_or_default();
    Error::input(match UNIT_ENUM.includes(object) {
        true => format!("the enum {class} has no values; back it with some, or send the case's name"),
        false => format!("an object of {class} cannot be sent; implement JsonSerializable, or send an array"),
    })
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
#[derive(Clone)]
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
