use crossqueue::Result;
use ext_php_rs::types::Zval;

use crate::classes::TYPED_VALUE;
use crate::engine::Call;
use crate::value::{share, string};

pub struct TypedValue;

impl TypedValue {
    pub fn to_string(call: &Call<'_>) -> Result<Zval> {
        let value = &TYPED_VALUE.slots(call.this())[0];
        if value.is_string() { Ok(share(value)) } else { string("") }
    }

    pub fn json_serialize(call: &Call<'_>) -> Result<Zval> {
        Self::to_string(call)
    }
}
