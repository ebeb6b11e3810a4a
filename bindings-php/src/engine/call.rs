//! The way into every method: argument checks, panics, exceptions and fatal errors.

use std::mem::ManuallyDrop;
use std::slice;
use std::time::Duration;

use crossqueue::value::options::{self, Seconds};
use crossqueue::{Result, catch_panic};
use ext_php_rs::ffi;
use ext_php_rs::types::Zval;
use serde::de::DeserializeOwned;

use super::guard::{self, guard};
use super::{Method, Object, Type, sys};
use crate::exception;
use crate::value::{self, Loan};

/// A method call whose arguments have the types that its stub declares.
pub struct Call<'a> {
    pub(super) method: &'static Method,
    pub(super) arguments: &'a [Zval],
    this: Option<Object<'a>>,
    null: ManuallyDrop<Zval>,
}

/// Runs a method's body.
///
/// # Safety
/// `frame` and `answer` are what the engine passed to the handler of `method`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn dispatch(
    method: &'static Method,
    body: fn(&Call<'_>) -> Result<Zval>,
    frame: *mut ffi::zend_execute_data,
    answer: *mut Zval,
) {
    // SAFETY: the caller's promise. The answer is null, so overwriting it drops nothing.
    match catch_panic(|| body(&unsafe { Call::checked(method, frame) }?)) {
        // SAFETY: as above.
        Ok(value) => unsafe { value::store(answer, value) },
        Err(error) => _ = catch_panic(|| exception::throw(&error)),
    }
    guard::resume_bailout();
}

impl<'a> Call<'a> {
    /// PHP leaves it to an extension to check types, and to coerce them for a caller without `strict_types`.
    #[inline]
    unsafe fn checked(method: &'static Method, frame: *mut ffi::zend_execute_data) -> Result<Self> {
        #[cfg(debug_assertions)]
        assert!(std::env::var("CROSSQUEUE_PANIC_IN").as_deref() != Ok(method.name), "forced by a test");
        // SAFETY: the arguments follow the frame, which outlives the call.
        unsafe {
            let count = (*frame).This.u2.num_args as usize;
            let first = frame.cast::<Zval>().add(size_of::<ffi::zend_execute_data>().div_ceil(size_of::<Zval>()));
            let arguments = slice::from_raw_parts_mut(first, count);
            if count < method.required() || count > method.parameters.len() {
                ffi::zend_wrong_parameters_count_error(method.required() as u32, method.parameters.len() as u32);
                return Err(guard::interrupted());
            }
            for (index, (argument, parameter)) in arguments.iter_mut().zip(method.parameters).enumerate() {
                if !parameter.ty.accepts(argument) {
                    guard(|| {
                        coerce(frame, index, parameter.ty.mask, argument);
                        Ok(())
                    })?;
                }
            }
            Ok(Self { method, arguments, this: Object::of(&(*frame).This), null: ManuallyDrop::new(Zval::new()) })
        }
    }

    /// The argument `name`, or null if it was left out.
    #[inline]
    pub fn argument(&self, name: &str) -> &Zval {
        let index = self.method.parameters.iter().position(|parameter| parameter.name == name);
        self.arguments.get(index.expect("the stub declares the parameter")).unwrap_or(&self.null)
    }

    /// The bytes of a string argument.
    #[inline]
    pub fn bytes(&self, name: &str) -> &[u8] {
        value::bytes_of(self.argument(name))
    }

    /// An argument, read as the core reads an option.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        options::read(&Loan::default().lend(self.argument(name))).map_err(|error| error.within(name))
    }

    /// A duration, given in seconds.
    pub fn seconds(&self, name: &str) -> Result<Option<Duration>> {
        Ok(self.read::<Option<Seconds>>(name)?.map(|Seconds(duration)| duration))
    }

    /// The arguments that are not null, from the one at `first` on, as a map by name.
    pub fn options(&self, first: usize) -> Result<Zval> {
        value::map(self.named().skip(first))
    }

    /// As [`Self::options`], but null when none was passed, which spares the core reading them.
    #[inline]
    pub fn options_if_any(&self, first: usize) -> Result<Zval> {
        if self.arguments.len() > first { self.options(first) } else { Ok(Zval::new()) }
    }

    /// The arguments, by name.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, &Zval)> {
        self.method.parameters.iter().map(|parameter| parameter.name).zip(self.arguments)
    }

    /// `$this`.
    pub fn this(&self) -> Object<'a> {
        self.this.expect("the method is not static")
    }

    /// The Rust value inside `$this`.
    #[inline]
    pub fn state<T: 'static>(&self) -> Result<&'a T> {
        self.this().state()
    }

    /// Finishes a native object's constructor.
    pub fn construct<T: 'static>(&self, state: T) -> Result<Zval> {
        self.this().set_state(state).map(|()| Zval::new())
    }
}

impl Type {
    #[inline]
    fn accepts(&self, value: &Zval) -> bool {
        self.mask & (1 << value::type_code(value)) != 0
            || Object::of(value).is_some_and(|object| self.classes.iter().any(|class| class.includes(object)))
    }
}

/// Converts an argument as PHP would for a function of its own, or throws a `TypeError`.
#[cold]
unsafe fn coerce(frame: *mut ffi::zend_execute_data, index: usize, mask: u32, argument: &mut Zval) {
    // SAFETY: the frame is that of a running method with a parameter at `index`.
    unsafe {
        let caller = (*frame).prev_execute_data.as_ref().and_then(|caller| caller.func.as_ref());
        let strict = caller.is_some_and(|caller| caller.common.fn_flags & ffi::ZEND_ACC_STRICT_TYPES != 0);
        if sys::zend_verify_scalar_type_hint(mask, argument, strict, false) || guard::is_interrupted() {
            return;
        }
        let expected = sys::zend_type_to_string((*(*(*frame).func).common.arg_info.add(index)).type_);
        let (format, given) = (c"must be of type %s, %s given".as_ptr(), sys::zend_zval_type_name(argument));
        sys::zend_argument_type_error(index as u32 + 1, format, (*expected).val.as_ptr(), given);
        ffi::ext_php_rs_zend_string_release(expected);
    }
}
