//! Declarations: look first, create what is missing, and use what exists as it is.

use std::time::Duration;

use amq_protocol::protocol::{AMQPClass, exchange, queue};
use tokio::time::{Instant, timeout};

use super::frame::{self, Event, Refusal};
use super::{ADMIN, Connection};
use crate::broker::socket;
use crate::message::{Declaration, WhenMissing};
use crate::{Error, ErrorKind, Result};

/// A declaration that waits for the broker's answer.
pub(super) struct Declaring {
    pub declaration: Declaration,
    pub started_at: Instant,
    passive: bool,
}

impl Declaring {
    pub fn start(connection: &mut Connection, declaration: Declaration) -> Self {
        // Only a real declaration is sure to renew a queue that expires.
        let renews =
            matches!(declaration, Declaration::Queue { renew_after: Some(_), when_missing: WhenMissing::Create, .. });
        let passive = !renews && !matches!(declaration, Declaration::Binding { .. });
        let this = Self { declaration, started_at: Instant::now(), passive };
        this.ask(connection);
        this
    }

    fn ask(&self, connection: &mut Connection) {
        let passive = self.passive;
        let (method, arguments) = match &self.declaration {
            &Declaration::Exchange { ref name, kind, durable, auto_delete, ref arguments, .. } => {
                let (exchange, kind) = (name.as_str().into(), kind.name().into());
                let declare = exchange::Declare { exchange, kind, passive, durable, auto_delete, ..Default::default() };
                (AMQPClass::Exchange(exchange::AMQPMethod::Declare(declare)), arguments)
            }
            &Declaration::Queue { ref name, durable, ref arguments, .. } => {
                let declare = queue::Declare { queue: name.as_str().into(), passive, durable, ..Default::default() };
                (AMQPClass::Queue(queue::AMQPMethod::Declare(declare)), arguments)
            }
            Declaration::Binding { queue, exchange, routing_key, arguments } => {
                let [queue, exchange, routing_key] = [queue, exchange, routing_key].map(|name| name.as_str().into());
                let bind = queue::Bind { queue, exchange, routing_key, ..Default::default() };
                (AMQPClass::Queue(queue::AMQPMethod::Bind(bind)), arguments)
            }
        };
        frame::write_method(&mut connection.output.buffer, ADMIN, method, arguments);
    }

    /// Takes an event, and gives the result if that ends the declaration.
    pub fn advance(&mut self, connection: &mut Connection, event: &Event) -> Option<Result<()>> {
        let refusal = match event {
            Event::Method(ADMIN, AMQPClass::Exchange(_) | AMQPClass::Queue(_)) => return Some(Ok(())),
            Event::Closed(ADMIN, refusal) => refusal,
            _ => return None,
        };
        let (what, name, when_missing) = match &self.declaration {
            Declaration::Exchange { name, when_missing, .. } => ("exchange", name, *when_missing),
            Declaration::Queue { name, when_missing, .. } => ("queue", name, *when_missing),
            Declaration::Binding { .. } => return Some(Err(connection.refused(refusal))),
        };
        Some(match refusal.code {
            Refusal::NOT_FOUND if self.passive && when_missing == WhenMissing::Create => {
                self.passive = false;
                self.ask(connection);
                return None;
            }
            Refusal::NOT_FOUND if self.passive => Err(Error::new(
                ErrorKind::Unroutable,
                format!("the {what} {name:?} does not exist; create it, or let the client create it"),
            )),
            // A user who may publish need not be allowed to look. If nothing is there, the publish is returned.
            Refusal::ACCESS_REFUSED if self.passive => Ok(()),
            Refusal::RESOURCE_LOCKED => Ok(()),
            _ if refusal.text.contains("inequivalent arg") => Ok(()),
            _ => Err(connection.refused(refusal)),
        })
    }
}

impl Connection {
    /// Declares in order, within `limit`.
    pub(super) async fn declared(mut self, declarations: &[Declaration], limit: Duration) -> Result<Self> {
        let declared = timeout(limit, self.declare(declarations)).await;
        declared.map_err(|_| socket::silent(&self.peer))??;
        Ok(self)
    }

    async fn declare(&mut self, declarations: &[Declaration]) -> Result<()> {
        for declaration in declarations {
            let mut declaring = Declaring::start(self, declaration.clone());
            loop {
                let event = self.next().await?;
                if let Some(result) = declaring.advance(self, &event) {
                    break result?;
                }
            }
        }
        Ok(())
    }
}
