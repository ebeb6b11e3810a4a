//! How the objects of each class are sent. `instanceof` walks a class's interfaces, so it is asked once for a class.

use std::cell::Cell;

use ext_php_rs::zend::ClassEntry;

use crate::classes::{
    BACKED_ENUM, BIG_INTEGER, BYTES, COLLECTION, DATE_TIME_INTERFACE, DECIMAL, ENUM_CASE, JSON_SERIALIZABLE, MODEL_ID,
    STD_CLASS, UUID,
};
use crate::engine::{Function, Object};

#[derive(Clone, Copy, Default)]
pub enum Form {
    Bytes,
    Decimal,
    BigInteger,
    Uuid,
    Date,
    EnumCase,
    Model,
    Collection,
    /// With its `jsonSerialize`.
    Serializable(Function),
    Properties,
    BackedEnum,
    #[default]
    None,
}

impl Form {
    fn of(object: Object<'_>) -> Self {
        match object {
            _ if BYTES.is(object) => Self::Bytes,
            _ if DECIMAL.is(object) => Self::Decimal,
            _ if BIG_INTEGER.is(object) => Self::BigInteger,
            _ if UUID.is(object) => Self::Uuid,
            _ if ENUM_CASE.is(object) => Self::EnumCase,
            _ if MODEL_ID.is(object) => Self::Model,
            _ if COLLECTION.is(object) => Self::Collection,
            // Before `JsonSerializable`, which Carbon also is.
            _ if DATE_TIME_INTERFACE.includes(object) => Self::Date,
            _ if JSON_SERIALIZABLE.includes(object) => Self::Serializable(Function::method(object, "jsonSerialize")),
            _ if STD_CLASS.includes(object) => Self::Properties,
            _ if BACKED_ENUM.includes(object) => Self::BackedEnum,
            _ => Self::None,
        }
    }
}

/// The forms of the latest classes. It must not outlast the request, whose classes end with it.
#[derive(Default)]
pub struct Forms {
    classes: [Cell<*mut ClassEntry>; 4],
    forms: [Cell<Form>; 4],
    turn: Cell<usize>,
}

impl Forms {
    #[inline]
    pub fn of(&self, object: Object<'_>) -> Form {
        let known = self.classes.iter().position(|class| class.get() == object.class());
        self.forms[known.unwrap_or_else(|| self.learn(object))].get()
    }

    #[inline(never)]
    fn learn(&self, object: Object<'_>) -> usize {
        let place = self.turn.replace(self.turn.get() + 1) % self.classes.len();
        self.classes[place].set(object.class());
        self.forms[place].set(Form::of(object));
        place
    }
}
