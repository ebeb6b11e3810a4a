//! The operations of `Publisher`, `Consumer` and `Delivery`.

use crossqueue::Result;
use crossqueue::broker::Depth;
use crossqueue::client::{Consumer, Delivery, Publisher};
use crossqueue::message::Message;

use crate::call::Call;
use crate::handles;
use crate::reply::Reply;

/// Properties or headers that cannot be read must not cost the user the message.
fn write_message(message: &Message, max_depth: usize, reply: &mut Reply) -> Result<()> {
    reply.body(message.body());
    reply.or_error(|reply| message.properties()?.copy_to(reply));
    reply.or_error(|reply| message.copy_headers(reply, max_depth));
    Ok(())
}

pub fn open_publisher(call: Call<'_>) -> Result<()> {
    call.open(Publisher::new)
}

pub fn publish(call: Call<'_>) -> Result<()> {
    call.reply.accepted(&call.target::<Publisher>()?.publish(&call.request, call.done())?)
}

pub fn publish_body(call: Call<'_>, body: Vec<u8>) -> Result<()> {
    call.reply.accepted(&call.target::<Publisher>()?.publish_body(body, &call.request, call.done())?)
}

pub fn request(call: Call<'_>) -> Result<()> {
    let [message, timeout] = call.request.fields(["message", "timeout"])?;
    let publisher = call.target::<Publisher>()?;
    let max_depth = publisher.limits().max_depth;
    let done = call.done_with(move |answer, reply| write_message(&answer, max_depth, reply));
    call.reply.accepted(&publisher.request(&message, timeout.timeout()?, done)?)
}

pub fn declare(call: Call<'_>) -> Result<()> {
    call.target::<Publisher>()?.declare(&call.request, call.done())
}

pub fn close_publisher(call: Call<'_>) -> Result<()> {
    handles::take::<Publisher>(call.handle)?.close(call.done());
    Ok(())
}

pub fn open_consumer(call: Call<'_>) -> Result<()> {
    call.open(Consumer::new)
}

pub fn receive(call: Call<'_>) -> Result<()> {
    let consumer = call.target::<Consumer>()?;
    let max_depth = consumer.limits().max_depth;
    let done = call.done_with(move |delivery: Option<Delivery>, reply| {
        let Some(delivery) = delivery else { return Ok(()) };
        let (route, message) = (delivery.describe(), delivery.message().clone());
        reply.int(handles::insert(delivery))?;
        reply.value(&route)?;
        write_message(&message, max_depth, reply)
    });
    consumer.receive(call.request.timeout()?, done);
    Ok(())
}

pub fn count(call: Call<'_>) -> Result<()> {
    call.target::<Consumer>()?.depth(call.done_with(|depth: Depth, reply| reply.int(depth.ready as i64)));
    Ok(())
}

pub fn purge(call: Call<'_>) -> Result<()> {
    call.target::<Consumer>()?.purge(call.done_with(|purged: u64, reply| reply.int(purged as i64)));
    Ok(())
}

pub fn close_consumer(call: Call<'_>) -> Result<()> {
    handles::take::<Consumer>(call.handle)?.close(call.done());
    Ok(())
}

pub fn ack(call: Call<'_>) -> Result<()> {
    call.target::<Delivery>().map(|delivery| delivery.ack(call.done()))
}

pub fn reject(call: Call<'_>) -> Result<()> {
    call.target::<Delivery>().map(|delivery| delivery.reject(call.done()))
}

pub fn requeue(call: Call<'_>) -> Result<()> {
    call.target::<Delivery>().map(|delivery| delivery.requeue(call.done()))
}

pub fn reply(call: Call<'_>) -> Result<()> {
    call.target::<Delivery>()?.reply(&call.request, call.done())
}
