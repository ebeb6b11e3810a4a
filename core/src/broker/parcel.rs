//! A send of one message, packed for its way from the caller to the I/O thread.
//!
//! Each allocation that one core makes and another frees costs several cache misses, and a plan has about eight. So a
//! parcel's bytes share a block with its neighbours', and its route travels only when it differs from the one before.

use std::mem::take;
use std::sync::Arc;

use bytes::{Bytes, BytesMut};

use crate::message::{Declaration, Message, Plan, Publish, Push, Step};

const LARGEST_SHARING: usize = 2 << 10;
/// Small, since each of the few thousand publishes that RabbitMQ may leave unconfirmed can keep a block alive.
const BLOCK_BYTES: usize = 8 << 10;

/// All of a send but its id and its message.
pub(super) struct Route {
    declarations: Arc<[Declaration]>,
    step: Step,
}

pub(super) struct Parcel {
    /// Absent when it is that of the parcel before, so parcels must be opened in the order of packing.
    route: Option<Arc<Route>>,
    pub id: Bytes,
    message: Message,
}

/// A send's id, its declarations and its one other step.
pub(super) type Contents = (Bytes, Arc<[Declaration]>, Step);

/// One for each send queue, so that a queue which is stalled keeps no other's blocks alive.
#[derive(Default)]
pub(super) struct Packer {
    route: Option<Arc<Route>>,
    block: BytesMut,
}

impl Route {
    fn leads_like(&self, step: &Step) -> bool {
        // The default exchange has an empty name, on which `memcmp` is very slow.
        let same = |ours: &str, theirs: &str| ours.len() == theirs.len() && (ours.is_empty() || ours == theirs);
        match (&self.step, step) {
            (Step::Push(Push { key, end, notify, body: _ }), Step::Push(other)) => {
                (key, end, notify) == (&other.key, &other.end, &other.notify)
            }
            (Step::Publish(Publish { exchange, routing_key, mandatory, message: _ }), Step::Publish(other)) => {
                same(exchange, &other.exchange)
                    && same(routing_key, &other.routing_key)
                    && *mandatory == other.mandatory
            }
            _ => false,
        }
    }
}

impl Packer {
    /// Packs a plan that has one push or publish, after any declarations. Any other is left as it is.
    pub fn pack(&mut self, Plan { id, steps }: &mut Plan) -> Option<Parcel> {
        let (step, declarations) = steps.split_last_mut()?;
        let declarations = declarations.iter().map(Step::declaration);
        if declarations.clone().any(|declaration| declaration.is_none()) {
            return None;
        }
        let (body, properties) = match step {
            Step::Push(push) => (take(&mut push.body), Bytes::new()),
            Step::Publish(publish) => std::mem::replace(&mut publish.message, Message::bare(Bytes::new())).into_wire(),
            _ => return None,
        };
        let declarations = declarations.flatten();
        let is_known =
            |route: &Arc<Route>| route.leads_like(step) && route.declarations.iter().eq(declarations.clone());
        let route = (!self.route.as_ref().is_some_and(is_known)).then(|| {
            self.route
                .insert(Arc::new(Route { declarations: declarations.cloned().collect(), step: step.clone() }))
                .clone()
        });
        let (id, properties) = (self.copy(id.as_bytes()), self.share(properties));
        Some(Parcel { route, id, message: Message::from_wire(self.share(body), properties) })
    }

    fn share(&mut self, bytes: Bytes) -> Bytes {
        if bytes.len() > LARGEST_SHARING { bytes } else { self.copy(&bytes) }
    }

    fn copy(&mut self, bytes: &[u8]) -> Bytes {
        if bytes.is_empty() {
            return Bytes::new();
        }
        if self.block.capacity() < bytes.len() {
            self.block = BytesMut::with_capacity(BLOCK_BYTES);
        }
        self.block.extend_from_slice(bytes);
        self.block.split().freeze()
    }
}

impl Parcel {
    /// `route` is that of the parcel before.
    pub fn open(self, route: &mut Option<Arc<Route>>) -> Contents {
        *route = self.route.or(route.take());
        let Route { declarations, step } = route.as_deref().expect("the first parcel has its route");
        let step = match step.clone() {
            Step::Push(push) => Step::Push(Push { body: self.message.into_wire().0, ..push }),
            Step::Publish(publish) => Step::Publish(Publish { message: self.message, ..publish }),
            _ => unreachable!("only a push or a publish is packed"),
        };
        (self.id, declarations.clone(), step)
    }
}
