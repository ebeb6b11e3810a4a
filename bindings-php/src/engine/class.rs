//! The classes of the stubs, as the tables that `generate.php` prints.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use ext_php_rs::ffi;
use ext_php_rs::types::Zval;
use ext_php_rs::zend::ClassEntry;

use super::Object;

/// A class, interface or enum.
pub struct Class {
    pub name: &'static str,
    pub(super) kind: Kind,
    /// Set at each module startup, of which a process can have several.
    pub(super) entry: AtomicPtr<ClassEntry>,
}

pub enum Kind {
    /// One of PHP's own.
    Foreign,
    Interface,
    Enum(&'static [&'static str]),
    Class {
        flags: u32,
        /// Whether its objects hold a Rust value. The stub says `@not-serializable`.
        native: bool,
        parent: Option<&'static Class>,
        interfaces: &'static [&'static Class],
        properties: &'static [Variable],
        methods: &'static [&'static Method],
    },
}

pub struct Method {
    pub class: &'static Class,
    pub name: &'static str,
    pub flags: u32,
    pub parameters: &'static [Variable],
    pub returns: Type,
    pub handler: unsafe extern "C" fn(*mut ffi::zend_execute_data, *mut Zval),
}

/// A parameter or a property.
pub struct Variable {
    pub name: &'static str,
    pub ty: Type,
    pub default: Option<Literal>,
    pub flags: i32,
    /// Whether stack traces and `var_dump` leave it out.
    pub sensitive: bool,
}

/// A default value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Literal {
    Null,
    False,
    #[allow(dead_code, reason = "the stubs decide which are used")]
    True,
    EmptyArray,
}

/// A union of built-in types and classes.
pub struct Type {
    pub mask: u32,
    pub classes: &'static [&'static Class],
}

impl Type {
    pub const NULL: u32 = 1 << ffi::IS_NULL;
    pub const BOOL: u32 = ffi::MAY_BE_BOOL;
    pub const INT: u32 = 1 << ffi::IS_LONG;
    pub const FLOAT: u32 = 1 << ffi::IS_DOUBLE;
    pub const STRING: u32 = 1 << ffi::IS_STRING;
    pub const ARRAY: u32 = 1 << ffi::IS_ARRAY;
    pub const VOID: u32 = 1 << ffi::IS_VOID;
    pub const MIXED: u32 = ffi::MAY_BE_ANY;
}

/// A [`Method`] whose handler runs `$body`.
macro_rules! method {
    ($class:ident, $name:literal, $flags:literal, $parameters:expr, $returns:expr, $body:expr) => {{
        unsafe extern "C" fn handler(
            frame: *mut ext_php_rs::ffi::zend_execute_data,
            answer: *mut ext_php_rs::types::Zval,
        ) {
            // SAFETY: the engine calls this with the method's own frame.
            unsafe { $crate::engine::dispatch(&METHOD, $body, frame, answer) }
        }
        static METHOD: $crate::engine::Method = $crate::engine::Method {
            class: &$class,
            name: $name,
            flags: $flags,
            parameters: $parameters,
            returns: $returns,
            handler,
        };
        &METHOD
    }};
}
pub(crate) use method;

impl Class {
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, entry: AtomicPtr::new(ptr::null_mut()) }
    }

    pub fn entry(&self) -> *mut ClassEntry {
        self.entry.load(Ordering::Relaxed)
    }

    /// Whether `object` is of exactly this class.
    #[inline]
    pub fn is(&self, object: Object<'_>) -> bool {
        object.class() == self.entry()
    }

    /// PHP's `instanceof`.
    pub fn includes(&self, object: Object<'_>) -> bool {
        // SAFETY: both are registered classes.
        self.is(object) || unsafe { ffi::instanceof_function_slow(object.class(), self.entry()) }
    }

    /// The properties that this class declares itself.
    pub(super) fn properties(&self) -> &'static [Variable] {
        if let Kind::Class { properties, .. } = self.kind { properties } else { &[] }
    }
}
