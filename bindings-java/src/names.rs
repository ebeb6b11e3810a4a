//! The map keys that Java sends as a slot's number. `Names.java` chooses them, and a slot keeps its key for good.

use std::sync::OnceLock;

use crossqueue::Result;
use crossqueue::value::json::Name;
use crossqueue::value::options;

use crate::call::Call;

static SLOTS: [OnceLock<Name>; 4096] = [const { OnceLock::new() }; _];

/// Answers whether the slot now has the key. It may have another, from a class loader that is gone.
pub fn register(call: Call<'_>) -> Result<()> {
    let [slot, key] = call.request.items();
    let slot = &SLOTS[options::read::<usize>(&slot)?];
    let key = key.text().ok();
    let registered = key.as_deref().and_then(Name::new).map(|name| slot.get_or_init(|| name).as_str());
    call.reply.flag(registered.is_some() && registered == key.as_deref())
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn get(slot: u16) -> &'static Name {
    SLOTS[usize::from(slot)].get().expect("Java names only slots that it has filled")
}
