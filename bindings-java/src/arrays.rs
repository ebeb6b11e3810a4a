//! Copies to and from Java's arrays.
//!
//! These go to JNI's function table directly. The `jni` crate asks for a pending exception around each call, which more
//! than doubles its cost, and none of these can raise one but the allocation, which says so itself.

use std::ptr;

use jni::EnvUnowned;
use jni::objects::{JByteArray, JCharArray};
use jni::sys::{JNIEnv, JNINativeInterface__1_1, jbyteArray, jsize};

/// The JVM, for as long as one native call lasts.
pub struct Jvm<'call>(pub EnvUnowned<'call>);

impl<'call> Jvm<'call> {
    fn functions(&self) -> (*mut JNIEnv, &JNINativeInterface__1_1) {
        let env = self.0.as_raw();
        // SAFETY: the JVM gave this call the pointer, and every version of its table starts with these functions.
        (env, unsafe { &(**env).v1_1 })
    }

    /// Fills `units` from the start of `array`, which Java made long enough.
    pub fn read(&self, array: &JCharArray<'call>, units: &mut [u16]) {
        let (env, functions) = self.functions();
        // SAFETY: the JVM checks the array's bounds, and writes no more than `units` holds.
        unsafe { (functions.GetCharArrayRegion)(env, array.as_raw(), 0, length(units.len()), units.as_mut_ptr()) }
    }

    /// A copy of `array`.
    pub fn bytes(&self, array: &JByteArray<'call>) -> Vec<u8> {
        let (env, functions) = self.functions();
        // SAFETY: the JVM fills as many bytes as the array has, which the vector has room for.
        unsafe {
            let len = (functions.GetArrayLength)(env, array.as_raw());
            let mut bytes = Vec::<u8>::with_capacity(len as usize);
            (functions.GetByteArrayRegion)(env, array.as_raw(), 0, len, bytes.as_mut_ptr().cast());
            bytes.set_len(len as usize);
            bytes
        }
    }

    /// Overwrites the start of `array`, which Java made long enough.
    pub fn write(&self, array: &JByteArray<'call>, bytes: &[u8]) {
        let (env, functions) = self.functions();
        // SAFETY: the JVM checks the array's bounds, and reads no more than `bytes` holds.
        unsafe { (functions.SetByteArrayRegion)(env, array.as_raw(), 0, length(bytes.len()), bytes.as_ptr().cast()) }
    }

    /// A new array that holds `bytes`. If the heap has no room, Java throws as soon as the call returns.
    pub fn byte_array(&self, bytes: &[u8]) -> Option<jbyteArray> {
        let (env, functions) = self.functions();
        // SAFETY: the array is used only if it was made, and is as long as `bytes`.
        unsafe {
            let array = ptr::NonNull::new((functions.NewByteArray)(env, length(bytes.len())))?.as_ptr();
            (functions.SetByteArrayRegion)(env, array, 0, length(bytes.len()), bytes.as_ptr().cast());
            Some(array)
        }
    }
}

pub fn length(len: usize) -> jsize {
    len.try_into().expect("a Java array holds under 2 GiB")
}
