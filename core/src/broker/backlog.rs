//! How many bytes the sends under way hold.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::message::{Plan, Step};

/// The callers' count. The I/O thread has its own, which they read only near the bound: one count for both would move
/// between their cores with every send.
#[derive(Default)]
pub(super) struct Backlog {
    begun: AtomicU64,
    known_to_have_ended: AtomicU64,
    pub ended: Ended,
}

/// The bytes of all the sends that have ended.
#[derive(Clone, Default)]
pub(super) struct Ended(Arc<AtomicU64>);

/// One send's bytes, which count as ended when this is dropped.
pub(super) struct Charge {
    bytes: u64,
    ended: Ended,
}

impl Backlog {
    /// Counts `plan`. Gives its bytes, for [`Ended::charge`], and whether the sends now hold more than `most`.
    pub fn add(&self, plan: &Plan, most: usize) -> (u64, bool) {
        /// About what a step costs beside its content, so that tiny messages are bounded too.
        const OVERHEAD: usize = 256;
        let size = |step: &Step| match step {
            Step::Publish(publish) => step.body().len() + publish.message.encoded_properties().len(),
            _ => step.body().len(),
        };
        let bytes = plan.steps.iter().map(|step| (size(step) + OVERHEAD) as u64).sum();
        let begun = self.begun.fetch_add(bytes, Relaxed) + bytes;
        let is_over = || begun.saturating_sub(self.known_to_have_ended.load(Relaxed)) > most as u64;
        if is_over() {
            self.known_to_have_ended.fetch_max(self.ended.0.load(Relaxed), Relaxed);
        }
        (bytes, is_over())
    }
}

impl Ended {
    pub fn charge(&self, bytes: u64) -> Charge {
        Charge { bytes, ended: self.clone() }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.ended.0.fetch_add(self.bytes, Relaxed);
    }
}
