//! The engine's functions that ext-php-rs does not bind. Their signatures are the same from PHP 8.2 to 8.5.

use std::ffi::{c_char, c_int, c_void};

use ext_php_rs::ffi::{HashTable, php_stream, zend_class_entry, zend_string, zend_type, zval};

unsafe extern "C" {
    pub fn _php_stream_sock_open_from_socket(socket: c_int, persistent_id: *const c_char) -> *mut php_stream;
    pub fn _zend_handle_numeric_str_ex(key: *const c_char, len: usize, index: *mut u64) -> bool;
    pub fn object_init_ex(object: *mut zval, class: *mut zend_class_entry) -> c_int;
    pub fn php_log_err_with_severity(line: *const c_char, severity: c_int);
    pub fn zend_add_attribute(
        attributes: *mut *mut HashTable,
        name: *mut zend_string,
        arguments: u32,
        flags: u32,
        parameter: u32,
        line: u32,
    ) -> *mut c_void;
    pub fn zend_argument_type_error(argument: u32, format: *const c_char, ...);
    pub fn zend_declare_typed_property(
        class: *mut zend_class_entry,
        name: *mut zend_string,
        default: *mut zval,
        flags: c_int,
        comment: *mut zend_string,
        ty: zend_type,
    ) -> *mut c_void;
    pub fn zend_hash_index_lookup(array: *mut HashTable, index: u64) -> *mut zval;
    pub fn zend_hash_lookup(array: *mut HashTable, key: *mut zend_string) -> *mut zval;
    pub fn zend_hash_real_init_mixed(array: *mut HashTable);
    pub fn zend_hash_real_init_packed(array: *mut HashTable);
    pub fn zend_string_hash_func(string: *mut zend_string) -> u64;
    pub fn zend_timeout() -> !;
    pub fn zend_type_to_string(ty: zend_type) -> *mut zend_string;
    pub fn zend_verify_scalar_type_hint(mask: u32, argument: *mut zval, strict: bool, is_internal: bool) -> bool;
    pub fn zend_zval_type_name(value: *const zval) -> *const c_char;
}
