//! Objects of our classes: their declared properties, and the Rust value inside a native one.

use std::any::Any;
use std::cell::OnceCell;
use std::mem::{self, offset_of};
use std::ptr;
use std::sync::LazyLock;

use crossqueue::{Error, ErrorKind, Result, catch_panic};
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendObject, ZendStr, Zval};
use ext_php_rs::zend::ClassEntry;

use super::{Class, guard, sys};
use crate::process::Process;

/// The cycle collector cannot see into the state, so it must hold no PHP value that could lead back to the object.
#[repr(C)]
struct Native {
    state: OnceCell<(Process, Box<dyn Any>)>,
    object: ZendObject,
}

static HANDLERS: LazyLock<ffi::zend_object_handlers> = LazyLock::new(|| {
    // SAFETY: the standard handlers never change.
    let mut handlers = unsafe { (&raw const ffi::std_object_handlers).read() };
    handlers.offset = offset_of!(Native, object) as _;
    handlers.free_obj = Some(free_native);
    handlers.clone_obj = None;
    handlers.compare = Some(uncomparable);
    handlers
});

pub(super) unsafe extern "C" fn create_native(class: *mut ClassEntry) -> *mut ZendObject {
    // SAFETY: the allocation has room for the header, the object and its properties.
    unsafe {
        let native = ffi::ext_php_rs_zend_object_alloc(size_of::<Native>(), class).cast::<Native>();
        (&raw mut (*native).state).write(OnceCell::new());
        let object = &raw mut (*native).object;
        ffi::zend_object_std_init(object, class);
        ffi::object_properties_init(object, class);
        (*object).handlers = &raw const *HANDLERS;
        object
    }
}

unsafe extern "C" fn free_native(object: *mut ZendObject) {
    // SAFETY: only native objects have this handler, and the engine calls it once.
    unsafe {
        match (*object.byte_sub(offset_of!(Native, object)).cast::<Native>()).state.take() {
            // Dropping it would act on the parent's connections, or wait for a lock that no thread here will release.
            Some((process, inherited)) if !process.is_current() => mem::forget(inherited),
            state => _ = catch_panic(|| Ok(state.map(drop))),
        }
        ffi::zend_object_std_dtor(object);
    }
}

unsafe extern "C" fn uncomparable(_: *mut Zval, _: *mut Zval) -> i32 {
    1
}

fn native(object: &ZendObject) -> &OnceCell<(Process, Box<dyn Any>)> {
    assert!(ptr::eq(object.handlers, &*HANDLERS), "the stub lacks @not-serializable");
    // SAFETY: an object with these handlers is the last field of a `Native`.
    unsafe { &(*ptr::from_ref(object).byte_sub(offset_of!(Native, object)).cast::<Native>()).state }
}

/// The Rust value inside a native object.
pub fn state<T: 'static>(object: &ZendObject) -> Result<&T> {
    let state = native(object).get().and_then(|(_, state)| state.downcast_ref());
    state.ok_or_else(|| Error::new(ErrorKind::Closed, "the object's constructor did not finish"))
}

pub(super) fn set_state<T: 'static>(object: &ZendObject, state: T) -> Result<()> {
    native(object).set((Process::current(), Box::new(state))).map_err(|_| constructed_twice())
}

pub(super) fn constructed_twice() -> Error {
    Error::input("the object is immutable, and was already constructed; make a new one")
}

impl Class {
    /// A new object, with its first properties set. No constructor runs.
    pub fn create(&self, properties: impl IntoIterator<Item = Zval>) -> Result<Zval> {
        let mut created = Zval::new();
        // SAFETY: the class is registered.
        guard(|| Ok(unsafe { sys::object_init_ex(&raw mut created, self.entry()) }))?;
        self.fill(created.object().expect("the class is concrete"), properties);
        Ok(created)
    }

    /// A new native object that holds `state`.
    pub fn wrap<T: 'static>(&self, state: T) -> Result<Zval> {
        let created = self.create([])?;
        set_state(created.object().expect("the class is concrete"), state)?;
        Ok(created)
    }

    /// One of an enum's cases.
    pub fn case(&self, name: &str) -> Result<Zval> {
        guard(|| {
            let mut case = Zval::new();
            // SAFETY: the callers name cases that the stub declares.
            case.set_object(unsafe {
                &mut *ffi::zend_enum_get_case(self.entry(), &raw mut *ZendStr::new(name, false))
            });
            Ok(case)
        })
    }

    /// Sets the first of the properties that this class declares, to values of their types.
    pub fn fill(&self, object: &ZendObject, values: impl IntoIterator<Item = Zval>) {
        let first = self.first_slot(object);
        for (index, mut value) in (0..self.properties().len()).zip(values) {
            // The second word of a property holds flags, such as "uninitialized".
            value.u2.extra = 0;
            // SAFETY: the object has this slot, and nothing borrows it while it is being built.
            drop(unsafe { first.add(index).replace(value) });
        }
    }

    /// The values of the properties that this class declares. One that was never set is `IS_UNDEF`.
    pub fn slots<'a>(&self, object: &'a ZendObject) -> &'a [Zval] {
        // SAFETY: the object has a slot for each.
        unsafe { std::slice::from_raw_parts(self.first_slot(object), self.properties().len()) }
    }

    /// The same, by name.
    pub fn fields<'a>(&self, object: &'a ZendObject) -> impl Iterator<Item = (&'static str, &'a Zval)> {
        self.properties().iter().map(|property| property.name).zip(self.slots(object))
    }

    fn first_slot(&self, object: &ZendObject) -> *mut Zval {
        assert!(self.includes(object), "the object is of another class");
        // SAFETY: a class's own properties are the last of its slots, and a subclass keeps them in place.
        unsafe {
            let inherited = (*self.entry()).default_properties_count as usize - self.properties().len();
            object.properties_table.as_ptr().cast_mut().add(inherited)
        }
    }
}
