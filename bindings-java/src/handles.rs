//! The objects that Java holds, by ids that are never reused. A stale id is an error, where a pointer would crash.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use crossqueue::{Error, ErrorKind, Result};

type Object = Arc<dyn Any + Send + Sync>;

static NEXT_ID: AtomicI64 = AtomicI64::new(1);
static OBJECTS: RwLock<BTreeMap<i64, Object>> = RwLock::new(BTreeMap::new());

pub fn insert(object: impl Any + Send + Sync) -> i64 {
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    OBJECTS.write().unwrap_or_else(PoisonError::into_inner).insert(id, Arc::new(object));
    id
}

/// The object lives on while the caller uses it, even if another thread removes it.
pub fn get<T: Any + Send + Sync>(id: i64) -> Result<Arc<T>> {
    typed(OBJECTS.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned())
}

pub fn take<T: Any + Send + Sync>(id: i64) -> Result<Arc<T>> {
    typed(remove(id))
}

/// The caller drops it, outside the lock.
pub fn remove(id: i64) -> Option<Object> {
    OBJECTS.write().unwrap_or_else(PoisonError::into_inner).remove(&id)
}

fn typed<T: Any + Send + Sync>(object: Option<Object>) -> Result<Arc<T>> {
    let object = object.ok_or_else(|| Error::new(ErrorKind::Closed, "it has been closed, and cannot be used again"))?;
    Ok(object.downcast().expect("Java passes each id to operations of its own type"))
}
