//! Small bodies share blocks of memory. The I/O thread frees them, and glibc has it take the caller's lock for each block.

use std::sync::Mutex;

use bytes::{Bytes, BytesMut};

const LARGEST_SHARING: usize = 2 << 10;
const BLOCK_BYTES: usize = 32 << 10;

/// One for each send queue, so that a queue which is stalled keeps no other's bodies alive.
#[derive(Default)]
pub(super) struct Bodies(Mutex<BytesMut>);

impl Bodies {
    /// Nobody waits for the lock, which a forked child may find taken for good.
    pub fn copy(&self, body: &[u8]) -> Bytes {
        let Some(Ok(mut block)) = (body.len() <= LARGEST_SHARING).then(|| self.0.try_lock()) else {
            return Bytes::copy_from_slice(body);
        };
        if block.capacity() < body.len() {
            *block = BytesMut::with_capacity(BLOCK_BYTES);
        }
        block.extend_from_slice(body);
        block.split().freeze()
    }
}
