//! Remote control of workers.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::Celery;
use crate::Result;
use crate::broker::Broker;
use crate::broker::wait::{ANSWER_TIME, GRACE, Wait};
use crate::celery::{Command, ControlRequest, Handle};
use crate::client::{Completion, Pending, runtime};
use crate::message::Transport;
use crate::value::{Source, Value, options};

impl Celery {
    /// Tells the workers that are running now not to run any task of `handle`. `options` are those of
    /// [`crate::celery::Revoke`].
    pub fn revoke<'a>(&self, handle: &Handle, options: &impl Source<'a>, done: Completion<()>) {
        match options::read(options).and_then(|how| self.request(Command::Revoke(handle.task_ids(), how))) {
            Ok((broker, request)) => drop(broker.run(request.plan, done)),
            Err(error) => done.complete(Err(error)),
        }
    }

    /// The sorted names of the workers that answer within `timeout`, as a list. Nothing marks the last answer, so
    /// this always takes that long. It fails if the broker has not taken the question by then, or within a second.
    pub fn ping(&self, timeout: Duration, done: Completion<Value>) {
        let client = self.clone();
        runtime::complete(done, async move { Ok(Value::list(client.ask(Command::Ping, timeout).await?.into_keys())) });
    }

    /// A map from each worker that answers within `timeout` to the names of its tasks, less Celery's own.
    pub fn registered(&self, timeout: Duration, done: Completion<Value>) {
        let client = self.clone();
        runtime::complete(done, async move {
            let answers = client.ask(Command::Registered, timeout).await?;
            Ok(Value::map(answers.into_iter().map(|(worker, tasks)| (worker, Value::list(tasks)))))
        });
    }

    /// The queues of each worker that answers within `timeout`.
    pub(crate) async fn active_queues(&self, timeout: Duration) -> Result<BTreeMap<String, Vec<String>>> {
        self.ask(Command::ActiveQueues, timeout).await
    }

    fn request(&self, command: Command) -> Result<(&Broker, ControlRequest)> {
        let request = self.0.encoder.control(command, self.0.broker.as_ref().map_or(0, Broker::database))?;
        Ok((self.broker()?, request))
    }

    async fn ask(&self, command: Command, timeout: Duration) -> Result<BTreeMap<String, Vec<String>>> {
        let (broker, request) = self.request(command)?;
        let replies = match broker.transport() {
            Transport::RabbitMq => ask_on_rabbitmq(broker, request, timeout).await?,
            _ => ask_on_redis(broker, request, timeout).await?,
        };
        replies.iter().map(|reply| self.0.encoder.control_reply(reply)).collect()
    }
}

/// Waits for the broker to take the question, and says until when the workers may answer.
async fn put(broker: &Broker, timeout: Duration, question: impl Future<Output = Result<()>>) -> Result<Instant> {
    /// If a slow broker used up the time, running workers would seem to be gone.
    const SHORTEST_HEARING: Duration = Duration::from_millis(500);
    let wait = Wait::punctual(timeout);
    timeout_at(wait.limit, question).await.map_err(|_| broker.unanswered())??;
    Ok(wait.deadline.max(Instant::now() + timeout.min(SHORTEST_HEARING)))
}

async fn ask_on_rabbitmq(broker: &Broker, mut request: ControlRequest, timeout: Duration) -> Result<Vec<Vec<u8>>> {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let binding = Some((request.reply_exchange, request.plan.id.clone()));
    let queue =
        broker.reply_queue(&request.reply_queue, binding, move |reply| _ = sender.send(reply.body().to_vec()))?;
    request.plan.steps.splice(..0, queue.steps());
    let end = put(broker, timeout, Pending::of(|done| _ = broker.run(request.plan, done))).await?;
    sleep_until(end).await;
    _ = timeout_at(end + GRACE, Pending::of(|done| queue.close(done))).await;
    Ok(std::iter::from_fn(|| receiver.try_recv().ok()).collect())
}

async fn ask_on_redis(broker: &Broker, request: ControlRequest, timeout: Duration) -> Result<Vec<Vec<u8>>> {
    let ControlRequest { plan, reply_queue: list, reply_binding: (set, member), .. } = request;
    let question = async {
        Pending::of(|done| broker.query(vec![redis::Cmd::sadd(&set, &member)], done)).await?;
        Pending::of(|done| _ = broker.run(plan, done)).await
    };
    let replies = async { read_until(put(broker, timeout, question).await?, broker, &list).await }.await;
    // Without the binding, workers drop a late reply rather than leave it in a list that nobody reads.
    broker.query(vec![redis::Cmd::srem(&set, &member), redis::Cmd::del(&list)], Completion::ignored());
    replies
}

/// Takes the replies as they come, so that nothing hangs on one last answer from Redis.
async fn read_until(end: Instant, broker: &Broker, list: &str) -> Result<Vec<Vec<u8>>> {
    const PAUSE: Duration = Duration::from_millis(200);
    let (mut replies, mut has_read) = (Vec::new(), false);
    loop {
        sleep_until(end.min(Instant::now() + PAUSE)).await;
        // Workers push on the left, so the ones that have been read are the last.
        let (asked_at, unread) = (Instant::now(), redis::Cmd::lrange(list, 0, -1 - replies.len() as isize));
        // With no read at all, an empty list would be a guess.
        let limit = (end + GRACE).max(asked_at + if has_read { GRACE } else { ANSWER_TIME });
        match timeout_at(limit, Pending::of(|done| broker.query(vec![unread], done))).await {
            Ok(read) => replies.extend(redis::from_redis_value::<Vec<_>>(read?.swap_remove(0)).unwrap_or_default()),
            Err(_) if asked_at.elapsed() >= ANSWER_TIME => return Err(broker.unanswered()),
            Err(_) => return Ok(replies),
        }
        has_read = true;
        if asked_at >= end {
            return Ok(replies);
        }
    }
}
