//! The bodies of the methods that a stub says all about. `generate.php` chooses them.

use crossqueue::Result;
use ext_php_rs::ffi;
use ext_php_rs::types::Zval;

use super::{Call, Literal, object};
use crate::value;

/// A private constructor.
pub fn nothing(_: &Call<'_>) -> Result<Zval> {
    Ok(Zval::new())
}

/// A constructor whose parameters are all promoted to properties.
pub fn promote(call: &Call<'_>) -> Result<Zval> {
    let (class, given) = (call.method.class, call.arguments);
    if class.slots(call.this()).iter().any(|field| value::type_code(field) != ffi::IS_UNDEF) {
        return Err(object::constructed_twice());
    }
    let left_out = &call.method.parameters[given.len()..];
    class.fill_from(0, call.this(), given.iter().map(value::share));
    class.fill_from(
        given.len(),
        call.this(),
        left_out.iter().map(|it| it.default.map_or_else(Zval::new, Literal::value)),
    );
    Ok(Zval::new())
}

/// `name()`, `getName()` or `isName()`, for the property `name`.
pub fn getter<const INDEX: usize>(call: &Call<'_>) -> Result<Zval> {
    Ok(value::share(&call.method.class.slots(call.this())[INDEX]))
}

/// `__debugInfo`: the properties that are set and are not sensitive.
pub fn debug_info(call: &Call<'_>) -> Result<Zval> {
    let class = call.method.class;
    let fields = class.fields(call.this()).zip(class.properties());
    value::map(fields.filter(|(_, property)| !property.sensitive).map(|(field, _)| field))
}
