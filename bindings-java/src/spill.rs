//! A request that outgrew Java's buffer, and came in pieces, so that the heap never has to hold it.

use std::sync::{Arc, Mutex};

use crossqueue::client::runtime::lock;
use crossqueue::{Error, Result};

use crate::handles;

type Spill = Mutex<Vec<u16>>;

/// Writes `units` at `position` of the spill `id`, or of a new one if that is zero, and gives the id.
pub fn write(id: i64, position: usize, units: &[u16]) -> Result<i64> {
    let id = if id == 0 { handles::insert(Spill::default()) } else { id };
    let spill = handles::get::<Spill>(id)?;
    let mut spill = lock(&spill);
    if position == spill.len() {
        let no_memory = |_| Error::input("there is no memory for a value this large; send a reference to the data");
        spill.try_reserve_exact(units.len()).map_err(no_memory)?;
        spill.extend_from_slice(units);
    } else {
        spill[position..][..units.len()].copy_from_slice(units);
    }
    Ok(id)
}

pub fn take(id: i64) -> Result<Vec<u16>> {
    handles::take(id).map(|spill: Arc<Spill>| std::mem::take(&mut *lock(&spill)))
}
