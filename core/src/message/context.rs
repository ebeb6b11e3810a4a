use std::cell::{OnceCell, RefCell};

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Block};
use serde::Deserialize;
use uuid::Uuid;

use crate::value::time::Instant;

/// A fixed clock, with ids that count up from one in every encoding. It makes bytes repeatable, for tests.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Fixed {
    /// The time of every encoding.
    pub now: Instant,
}

/// The time and the ids of one encoding: all that a codec takes from the outside world.
pub struct Context {
    /// A task from a stencil needs no time, and reading the clock would be a twentieth of its encoding.
    now: OnceCell<Instant>,
    process_id: u32,
    /// How many ids were drawn, when they are fixed.
    counter: Option<u64>,
}

impl Context {
    /// The system's clock and random ids, unless `fixed` is given.
    pub fn new(fixed: Option<Fixed>) -> Self {
        match fixed {
            Some(Fixed { now }) => Self { now: now.into(), process_id: 0, counter: Some(0) },
            None => Self { now: OnceCell::new(), process_id: crate::process::id(), counter: None },
        }
    }

    /// The time of the encoding, which is when it was first asked for.
    #[inline]
    pub fn now(&self) -> Instant {
        *self.now.get_or_init(Instant::now)
    }

    /// The id of this process, or zero when the context is fixed.
    pub fn process_id(&self) -> u32 {
        self.process_id
    }

    /// Sixteen secure random bytes.
    pub fn random(&mut self) -> [u8; 16] {
        match &mut self.counter {
            Some(counter) => {
                *counter += 1;
                u128::from(*counter).to_be_bytes()
            }
            None => POOL.with_borrow_mut(|pool| pool.draw((self.process_id, rough_unix_seconds()))),
        }
    }

    /// A fresh version 4 UUID, as text.
    pub fn id(&mut self) -> String {
        self.id_in(&mut Uuid::encode_buffer()).to_owned()
    }

    /// As [`Self::id`], written to `buffer`.
    pub fn id_in<'b>(&mut self, buffer: &'b mut [u8]) -> &'b str {
        uuid::Builder::from_random_bytes(self.random()).into_uuid().hyphenated().encode_lower(buffer)
    }
}

fn rough_unix_seconds() -> i64 {
    // SAFETY: with a null pointer it only returns the time.
    unsafe { libc::time(std::ptr::null_mut()) as i64 }
}

thread_local!(static POOL: RefCell<Pool> = RefCell::default());

/// Random bytes made in bulk, since a system call for each id would cost more than the rest of a small encoding.
/// Each batch is AES in counter mode, under a key from the system that is used once.
#[derive(Default)]
struct Pool {
    blocks: Vec<Block>,
    /// The process and the second that they were fetched in. A fork or a restored snapshot must not repeat them.
    fetched_in: (u32, i64),
}

impl Pool {
    fn draw(&mut self, process_and_second: (u32, i64)) -> [u8; 16] {
        if self.blocks.is_empty() || self.fetched_in != process_and_second {
            let mut key = [0; 16];
            getrandom::fill(&mut key).expect("the system has a random generator");
            self.blocks = (0..256u128).map(|counter| counter.to_le_bytes().into()).collect();
            Aes128::new(&key.into()).encrypt_blocks(&mut self.blocks);
            self.fetched_in = process_and_second;
        }
        self.blocks.pop().expect("the pool was just filled").into()
    }
}
