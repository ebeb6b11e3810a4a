//! One call from Java: its request in, its reply out, and no panic or exception in between.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;

use crossqueue::client::Completion;
use crossqueue::message::Plan;
use crossqueue::value::Limits;
use crossqueue::value::options::OptionMap;
use crossqueue::{ErrorKind, Outcome, Result, catch_panic};
use jni::EnvUnowned;
use jni::objects::{JByteArray, JCharArray};
use jni::sys::jbyteArray;

use crate::arrays::Jvm;
use crate::reply::Reply;
use crate::request::Node;
use crate::{completions, handles, logs, spill};

pub struct Call<'a> {
    pub handle: i64,
    token: i64,
    pub request: Node<'a>,
    pub reply: &'a mut Reply,
}

impl<'a> Call<'a> {
    /// The object that the call works on.
    pub fn target<T: Any + Send + Sync>(&self) -> Result<Arc<T>> {
        handles::get(self.handle)
    }

    /// The completion of an operation that has no result.
    pub fn done(&self) -> Completion<()> {
        self.done_with(|(), _| Ok(()))
    }

    pub fn done_with<T>(&self, write: impl FnOnce(T, &mut Reply) -> Result<()> + Send + 'static) -> Completion<T> {
        completions::report(self.token, write)
    }

    /// Keeps `object` for Java, and answers with its id.
    pub fn hold(&mut self, object: impl Any + Send + Sync) -> Result<()> {
        self.reply.int(handles::insert(object))
    }

    /// Takes back the plan that the request names, which Java kept until a transaction ended.
    pub fn held_plan(&self) -> Result<Plan> {
        handles::take(self.request.handle().expect("Java names a plan by its id")).map(Arc::unwrap_or_clone)
    }

    /// Makes a client or encoder from the request's options. Java also learns when to give up on a huge value.
    pub fn open<T: Any + Send + Sync>(mut self, new: impl FnOnce(&Node<'a>) -> Result<T>) -> Result<()> {
        /// The most units that a value takes for each byte of its JSON: an integer of one digit.
        const UNITS_A_BYTE: usize = 4;
        logs::install();
        let object = new(&self.request)?;
        let limits: Limits = OptionMap::new(&self.request)?.take()?;
        let units = limits.max_message_bytes.saturating_mul(UNITS_A_BYTE).max(limits.max_decompressed_bytes);
        self.hold(object)?;
        [limits.max_message_bytes, units]
            .iter()
            .try_for_each(|size| self.reply.int((*size).try_into().unwrap_or(i64::MAX)))
    }
}

/// The request, how many of its units are used, and the room for a small reply.
type Arrays<'local> = (JCharArray<'local>, i32, JByteArray<'local>);

thread_local!(static SPARE: Cell<(Vec<u16>, Vec<u8>)> = const { Cell::new((Vec::new(), Vec::new())) });

pub fn run<'local>(
    env: EnvUnowned<'local>,
    (handle, token): (i64, i64),
    arrays: Arrays<'local>,
    operation: &mut dyn FnMut(Call<'_>) -> Result<()>,
) -> jbyteArray {
    exchange(env, arrays, |mut units, reply| {
        let call = || {
            let given = Node::take(&mut units);
            let spilled = given.spill().map(spill::take).transpose()?;
            let request = spilled.as_deref().map_or(given, |mut units| Node::take(&mut units));
            operation(Call { handle, token, request, reply })
        };
        catch_panic(call).map_err(|error| match error.kind() {
            ErrorKind::Internal if token != 0 => error.with_outcome(Outcome::Unknown),
            _ => error,
        })
    })
}

/// Lends `answer` the request, and gives Java what it writes, in the way that `Native.Operation` describes.
pub fn exchange<'local>(
    env: EnvUnowned<'local>,
    (request, length, room): Arrays<'local>,
    answer: impl FnOnce(&[u16], &mut Reply) -> Result<()>,
) -> jbyteArray {
    const LENGTH_BYTES: usize = size_of::<u16>();
    const LARGEST_KEPT: usize = 1 << 20;
    array_from(env, |jvm| {
        // Pinning the array would spare this copy, but stall the garbage collector for the whole call.
        let ((mut units, mut buffer), length) = (SPARE.take(), length as usize);
        units.resize(units.len().max(length), 0);
        jvm.read(&request, &mut units[..length]);
        buffer.clear();
        buffer.extend([0; LENGTH_BYTES]);
        let (mut buffer, apart) = Reply::build(buffer, |reply| answer(&units[..length], reply));
        let array = if buffer.len() <= Reply::ROOM_BYTES {
            let len = (buffer.len() - LENGTH_BYTES) as u16;
            buffer[..LENGTH_BYTES].copy_from_slice(&len.to_le_bytes());
            jvm.write(&room, &buffer);
            apart.and_then(|step| jvm.byte_array(step.body()))
        } else {
            jvm.byte_array(&buffer[LENGTH_BYTES..])
        };
        if buffer.capacity() <= LARGEST_KEPT {
            SPARE.set((units, buffer));
        }
        array
    })
}

/// Gives Java null when there is no array.
pub fn array_from<'local>(env: EnvUnowned<'local>, make: impl FnOnce(Jvm<'local>) -> Option<jbyteArray>) -> jbyteArray {
    catch_panic(|| Ok(make(Jvm(env)))).ok().flatten().unwrap_or_default()
}
