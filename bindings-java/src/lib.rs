//! The native methods of `io.github.crossqueue.Native`.
//!
//! Each takes one flat request and returns one flat reply. Nothing here calls into Java or attaches a thread: an
//! operation that waits leaves its result for one of Java's own threads to fetch.

mod allocator;
mod arrays;
mod call;
mod celery;
mod completions;
mod envelope;
mod handles;
mod laravel;
mod logs;
mod messaging;
mod names;
mod reply;
mod request;
mod spill;
mod tag;

use std::time::Duration;

use jni::EnvUnowned;
use jni::objects::{JByteArray, JCharArray, JClass};
use jni::sys::{jbyteArray, jint, jlong};

macro_rules! operations {
    ($($method:literal => $operation:path,)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("Java_io_github_crossqueue_Native_", $method))]
            extern "system" fn export<'local>(
                env: EnvUnowned<'local>,
                _: JClass<'local>,
                handle: jlong,
                token: jlong,
                request: JCharArray<'local>,
                length: jint,
                room: JByteArray<'local>,
            ) -> jbyteArray {
                call::run(env, (handle, token), (request, length, room), &mut $operation)
            }
        };
    )*};
}

operations! {
    "reportLater" => completions::report_later,
    "celeryEncoderOpen" => celery::open_encoder,
    "celeryEncode" => celery::encode,
    "celeryOpen" => celery::open,
    "celerySend" => celery::send,
    "celeryPrepare" => celery::prepare,
    "celeryHold" => celery::hold,
    "celeryDeliver" => celery::deliver,
    "celeryPrepareHeld" => celery::prepare_held,
    "celeryCheckHealth" => celery::check_health,
    "celeryParts" => celery::parts,
    "celeryWait" => celery::wait,
    "celeryState" => celery::state,
    "celeryWatch" => celery::watch,
    "celeryRestoreGroup" => celery::restore_group,
    "celeryForget" => celery::forget,
    "celeryRevoke" => celery::revoke,
    "celeryPing" => celery::ping,
    "celeryRegistered" => celery::registered,
    "celeryClose" => celery::close,
    "updatesNext" => celery::next_update,
    "laravelEncoderOpen" => laravel::open_encoder,
    "laravelEncode" => laravel::encode,
    "laravelOpen" => laravel::open,
    "laravelDispatch" => laravel::dispatch,
    "laravelHold" => laravel::hold,
    "laravelDeliver" => laravel::deliver,
    "laravelCheckHealth" => laravel::check_health,
    "laravelClose" => laravel::close,
    "nameRegister" => names::register,
    "logTake" => logs::take,
    "envelopeDecode" => envelope::decode,
    "envelopeValidate" => envelope::validate,
    "publisherOpen" => messaging::open_publisher,
    "publisherPublish" => messaging::publish,
    "publisherRequest" => messaging::request,
    "publisherDeclare" => messaging::declare,
    "publisherClose" => messaging::close_publisher,
    "consumerOpen" => messaging::open_consumer,
    "consumerReceive" => messaging::receive,
    "consumerCount" => messaging::count,
    "consumerPurge" => messaging::purge,
    "consumerClose" => messaging::close_consumer,
    "deliveryAck" => messaging::ack,
    "deliveryReject" => messaging::reject,
    "deliveryRequeue" => messaging::requeue,
    "deliveryReply" => messaging::reply,
}

/// The number goes up, here and in Java, with any change to the exports or to what [`tag`] describes.
#[unsafe(export_name = "Java_io_github_crossqueue_Native_speaksLayout3")]
extern "system" fn speaks_layout(_: EnvUnowned<'_>, _: JClass<'_>) {}

#[unsafe(export_name = "Java_io_github_crossqueue_Native_publisherPublishBody")]
extern "system" fn publish_body<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    handle: jlong,
    token: jlong,
    request: JCharArray<'local>,
    length: jint,
    room: JByteArray<'local>,
    body: JByteArray<'local>,
) -> jbyteArray {
    let jvm = arrays::Jvm(env);
    let mut body = jvm.bytes(&body);
    let mut publish = |call: call::Call<'_>| messaging::publish_body(call, std::mem::take(&mut body));
    call::run(jvm.0, (handle, token), (request, length, room), &mut publish)
}

#[unsafe(export_name = "Java_io_github_crossqueue_Native_requestSpill")]
extern "system" fn request_spill<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    id: jlong,
    position: jint,
    units: JCharArray<'local>,
    length: jint,
    room: JByteArray<'local>,
) -> jbyteArray {
    call::exchange(env, (units, length, room), |units, reply| reply.int(spill::write(id, position as usize, units)?))
}

#[unsafe(export_name = "Java_io_github_crossqueue_Native_awaitBriefly")]
extern "system" fn await_briefly<'local>(env: EnvUnowned<'local>, _: JClass<'local>) -> jbyteArray {
    call::array_from(env, |jvm| completions::await_briefly(|reply| jvm.byte_array(reply)))
}

#[unsafe(export_name = "Java_io_github_crossqueue_Native_poll")]
extern "system" fn poll<'local>(env: EnvUnowned<'local>, _: JClass<'local>, timeout_millis: jint) -> jbyteArray {
    let timeout = Duration::from_millis(timeout_millis.unsigned_abs().into());
    call::array_from(env, |jvm| {
        // Java polls again after an empty batch, and no result has left the queue.
        crossqueue::catch_panic(|| Ok(completions::poll(timeout, |batch| jvm.byte_array(batch)))).unwrap_or_else(
            |error| {
                log::error!("{error}");
                jvm.byte_array(&[])
            },
        )
    })
}

#[unsafe(export_name = "Java_io_github_crossqueue_Native_release")]
extern "system" fn release(_: EnvUnowned<'_>, _: JClass<'_>, handle: jlong) {
    // The caller is a cleaner or a `close`, and could do nothing about a failure.
    let _ = crossqueue::catch_panic(|| {
        let _object = handles::remove(handle);
        crossqueue::client::runtime::tripwire("release");
        Ok(())
    });
}

/// The JVM unloads the library with its class loader, and the I/O thread must not outlive its own code.
#[unsafe(export_name = "JNI_OnUnload")]
extern "system" fn unload(_vm: *mut jni::sys::JavaVM, _reserved: *mut std::ffi::c_void) {
    let _ = crossqueue::catch_panic(|| {
        crossqueue::client::runtime::shutdown();
        Ok(())
    });
}
