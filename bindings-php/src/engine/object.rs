//! Objects of our classes: their declared properties, and the Rust value inside a native one.

use std::any::Any;
use std::cell::OnceCell;
use std::marker::PhantomData;
use std::mem::{self, offset_of};
use std::ptr;
use std::sync::LazyLock;

use crossqueue::{Error, ErrorKind, Result, catch_panic};
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendObject, ZendStr, Zval};
use ext_php_rs::zend::ClassEntry;

use super::{Class, guard, sys};
use crate::process::Process;
use crate::value::{clear, store, type_code};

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

/// A PHP object that lives for `'a`. It is not a `&ZendObject`, which would promise the compiler that the object never
/// changes, and would reach neither the state before it nor the properties after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Object<'a>(*mut ZendObject, PhantomData<&'a Zval>);

impl<'a> Object<'a> {
    /// The object that `value` holds, if it holds one.
    #[inline]
    pub fn of(value: &'a Zval) -> Option<Self> {
        // SAFETY: the type code says which field is set, and `value` keeps the object.
        (type_code(value) == ffi::IS_OBJECT).then(|| unsafe { Self::from_raw(value.value.obj) })
    }

    /// # Safety
    /// The object lives for `'a`.
    pub unsafe fn from_raw(object: *mut ZendObject) -> Self {
        Self(object, PhantomData)
    }

    pub fn as_ptr(self) -> *mut ZendObject {
        self.0
    }

    #[inline]
    pub fn class(self) -> *mut ClassEntry {
        // SAFETY: the object is alive.
        unsafe { (*self.0).ce }
    }

    /// PHP's `spl_object_id`.
    pub fn id(self) -> u32 {
        // SAFETY: the object is alive.
        unsafe { (*self.0).handle }
    }

    /// Whether just one variable, element or property holds it.
    pub fn has_one_owner(self) -> bool {
        // SAFETY: the object is alive.
        unsafe { (*self.0).gc.refcount == 1 }
    }

    /// The first of its declared properties, if it has any.
    pub fn first_slot(self) -> *mut Zval {
        // SAFETY: the object is alive.
        unsafe { (&raw mut (*self.0).properties_table).cast() }
    }

    /// The Rust value inside a native object.
    #[inline]
    pub fn state<T: 'static>(self) -> Result<&'a T> {
        let state = self.native().get().and_then(|(_, state)| state.downcast_ref());
        state.ok_or_else(|| Error::new(ErrorKind::Closed, "the object's constructor did not finish"))
    }

    #[inline]
    pub(super) fn set_state<T: 'static>(self, state: T) -> Result<()> {
        self.native().set((Process::current(), Box::new(state))).map_err(|_| constructed_twice())
    }

    #[inline]
    fn native(self) -> &'a OnceCell<(Process, Box<dyn Any>)> {
        // SAFETY: an object with these handlers is the last field of a `Native`.
        unsafe {
            assert!(ptr::eq((*self.0).handlers, &*HANDLERS), "the stub lacks @not-serializable");
            &(*self.0.byte_sub(offset_of!(Native, object)).cast::<Native>()).state
        }
    }
}

pub(super) fn constructed_twice() -> Error {
    Error::input("the object is immutable, and was already constructed; make a new one")
}

impl Class {
    /// A new object, with its first properties set. No constructor runs.
    pub fn create(&self, properties: impl IntoIterator<Item = Zval>) -> Result<Zval> {
        let created = self.instantiate()?;
        self.fill(Object::of(&created).expect("the class is concrete"), properties);
        Ok(created)
    }

    #[inline]
    fn instantiate(&self) -> Result<Zval> {
        let mut created = Zval::new();
        // SAFETY: the class is registered.
        guard(|| Ok(unsafe { sys::object_init_ex(&raw mut created, self.entry()) }))?;
        Ok(created)
    }

    /// A new native object that holds `state`.
    #[inline]
    pub fn wrap<T: 'static>(&self, state: T) -> Result<Zval> {
        let created = self.instantiate()?;
        Object::of(&created).expect("the class is concrete").set_state(state)?;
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
    pub fn fill(&self, object: Object<'_>, values: impl IntoIterator<Item = Zval>) {
        self.fill_from(0, object, values.into_iter());
    }

    /// As [`Self::fill`], from the property at `start` on.
    #[inline]
    pub(super) fn fill_from(&self, start: usize, object: Object<'_>, values: impl Iterator<Item = Zval>) {
        let first = self.first_slot(object);
        for (index, value) in (start..self.properties().len()).zip(values) {
            // SAFETY: the object has this slot, and nothing borrows it while it is being built.
            unsafe {
                let slot = first.add(index);
                clear(slot);
                store(slot, value);
                // The second word of a property holds flags, such as "uninitialized".
                (*slot).u2.extra = 0;
            }
        }
    }

    /// The values of the properties that this class declares. One that was never set is `IS_UNDEF`.
    #[inline]
    pub fn slots<'a>(&self, object: Object<'a>) -> &'a [Zval] {
        // SAFETY: the object has a slot for each.
        unsafe { std::slice::from_raw_parts(self.first_slot(object), self.properties().len()) }
    }

    /// The same, by name.
    pub fn fields<'a>(&self, object: Object<'a>) -> impl Iterator<Item = (&'static str, &'a Zval)> {
        self.properties().iter().map(|property| property.name).zip(self.slots(object))
    }

    #[inline]
    fn first_slot(&self, object: Object<'_>) -> *mut Zval {
        assert!(self.includes(object), "the object is of another class");
        // SAFETY: a class's own properties are the last of its slots, and a subclass keeps them in place.
        unsafe {
            let inherited = (*self.entry()).default_properties_count as usize - self.properties().len();
            object.first_slot().add(inherited)
        }
    }
}
