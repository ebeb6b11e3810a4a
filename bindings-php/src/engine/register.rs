//! Registers classes at module startup. The engine keeps pointers into these tables, so they are leaked.

use std::ffi::{CString, c_char};
use std::mem::{self, ManuallyDrop};
use std::ptr;
use std::sync::atomic::Ordering;

use ext_php_rs::ffi;
use ext_php_rs::flags::DataType;
use ext_php_rs::types::{ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, FunctionEntry, ZendType};

use super::{Class, Kind, Literal, Method, Type, Variable, object, sys};

impl Class {
    /// Drops what an earlier startup in this process registered.
    pub fn forget(&self) {
        self.entry.store(ptr::null_mut(), Ordering::Relaxed);
    }

    /// Registers this class, after those it extends. Only for module startup.
    pub fn register(&self) -> *mut ClassEntry {
        if self.entry().is_null() {
            // SAFETY: this is module startup, and every table that is handed over lives for ever.
            self.entry.store(unsafe { self.new_entry() }, Ordering::Relaxed);
        }
        self.entry()
    }

    unsafe fn new_entry(&self) -> *mut ClassEntry {
        // SAFETY: as in `register`. The engine expects the template's other fields to be zero.
        unsafe {
            let mut template: ClassEntry = mem::zeroed();
            template.name = interned(self.name);
            match self.kind {
                Kind::Foreign => find((*ffi::ext_php_rs_compiler_globals()).class_table, self.name),
                Kind::Interface => ffi::zend_register_internal_interface(&raw mut template),
                Kind::Enum(cases) => {
                    let entry = ffi::zend_register_internal_enum(c_text(self.name), ffi::IS_UNDEF as u8, ptr::null());
                    (*entry).ce_flags |= ffi::ZEND_ACC_FINAL;
                    for case in cases {
                        ffi::zend_enum_add_case(entry, interned(case), ptr::null_mut());
                    }
                    entry
                }
                Kind::Class { flags, native, parent, interfaces, properties, methods } => {
                    let functions = methods.iter().map(|method| method.entry()).chain([FunctionEntry::end()]);
                    template.info.internal.builtin_functions = functions.collect::<Vec<_>>().leak().as_ptr();
                    let parent = parent.map_or(ptr::null_mut(), Class::register);
                    let entry = ffi::zend_register_internal_class_ex(&raw mut template, parent);
                    (*entry).ce_flags |= flags;
                    if flags & ffi::ZEND_ACC_FINAL != 0 && parent.is_null() {
                        (*entry).ce_flags |= ffi::ZEND_ACC_NO_DYNAMIC_PROPERTIES;
                    }
                    if native {
                        (*entry).ce_flags |= ffi::ZEND_ACC_NOT_SERIALIZABLE;
                        (*entry).__bindgen_anon_2.create_object = Some(object::create_native);
                    }
                    for interface in interfaces.iter().map(|interface| interface.register()) {
                        if !ffi::instanceof_function_slow(entry, interface) {
                            ffi::zend_do_implement_interface(entry, interface);
                        }
                    }
                    properties.iter().for_each(|property| property.declare(entry));
                    methods.iter().for_each(|method| method.mark_sensitive(entry));
                    entry
                }
            }
        }
    }
}

impl Method {
    fn entry(&self) -> FunctionEntry {
        // The first row describes the method itself, with the number of required arguments in place of a name.
        let itself = ffi::zend_internal_arg_info {
            name: ptr::without_provenance(self.required()),
            type_: self.returns.for_signature(),
            default_value: ptr::null(),
        };
        let parameters = self.parameters.iter().map(|parameter| ffi::zend_internal_arg_info {
            name: c_text(parameter.name),
            type_: parameter.ty.for_signature(),
            default_value: parameter.default.map_or(ptr::null(), Literal::source),
        });
        let mut entry = FunctionEntry::end();
        entry.fname = c_text(self.name);
        entry.handler = Some(self.handler);
        entry.arg_info = [itself].into_iter().chain(parameters).collect::<Vec<_>>().leak().as_ptr();
        entry.num_args = self.parameters.len() as u32;
        entry.flags = self.flags;
        entry
    }

    #[inline]
    pub(super) fn required(&self) -> usize {
        self.parameters.iter().take_while(|parameter| parameter.default.is_none()).count()
    }

    unsafe fn mark_sensitive(&self, class: *mut ClassEntry) {
        const PERSISTENT: u32 = 1;
        for (position, _) in (1..).zip(self.parameters).filter(|(_, parameter)| parameter.sensitive) {
            // SAFETY: the class was just registered with this method.
            unsafe {
                let function: *mut ffi::zend_function = find(&raw const (*class).function_table, self.name);
                let attributes = &raw mut (*function).common.attributes;
                sys::zend_add_attribute(attributes, interned("SensitiveParameter"), 0, PERSISTENT, position, 0);
            }
        }
    }
}

impl Variable {
    unsafe fn declare(&self, class: *mut ClassEntry) {
        let ty = match self.ty.classes {
            [] => self.ty.for_signature(),
            [only] => ZendType { ptr: interned(only.name).cast(), type_mask: self.ty.mask | ffi::_ZEND_TYPE_NAME_BIT },
            _ => unreachable!("a property's type names one class at most"),
        };
        let mut default = ManuallyDrop::new(self.default.map_or_else(Zval::new, Literal::value));
        if self.default.is_none() {
            default.u1.type_info = ffi::IS_UNDEF;
        }
        let name = interned(self.name);
        // SAFETY: the class was just registered, and the default is not counted.
        unsafe { sys::zend_declare_typed_property(class, name, &raw mut *default, self.flags, ptr::null_mut(), ty) };
    }
}

impl Literal {
    fn source(self) -> *const c_char {
        match self {
            Self::Null => c"null",
            Self::False => c"false",
            Self::True => c"true",
            Self::EmptyArray => c"[]",
        }
        .as_ptr()
    }

    #[inline]
    pub fn value(self) -> Zval {
        let mut value = Zval::new();
        match self {
            Self::Null => {}
            Self::False | Self::True => return crate::value::boolean(self == Self::True),
            Self::EmptyArray => {
                value.value.arr = (&raw const ffi::zend_empty_array).cast_mut();
                value.u1.type_info = ffi::IS_ARRAY;
            }
        }
        value
    }
}

impl Type {
    fn for_signature(&self) -> ZendType {
        let names: Vec<_> = self.classes.iter().map(|class| class.name).collect();
        let mut ty = match names[..] {
            [] => ZendType::empty(false, false),
            _ => ZendType::empty_from_type(DataType::object(names.join("|").leak()), false, false, false)
                .expect("a class name has no NUL"),
        };
        ty.type_mask |= self.mask;
        ty
    }
}

unsafe fn find<T>(table: *const ffi::HashTable, name: &str) -> *mut T {
    // SAFETY: the caller gives a table of classes or functions.
    unsafe { ffi::zend_hash_str_find_ptr_lc(table, name.as_ptr().cast(), name.len()).cast() }
}

fn interned(text: &str) -> *mut ZendStr {
    ZendStr::new_interned(text, true).into_raw()
}

fn c_text(text: &str) -> *const c_char {
    CString::new(text).expect("a name has no NUL").into_raw()
}
