use std::fmt;

use bytes::Bytes;

use super::{Properties, Property, table};
use crate::Result;
use crate::value::{Sink, Value};

/// A body with its AMQP properties and headers. These stay encoded, so that no received message can fail to be one.
#[derive(Clone, PartialEq, Eq)]
pub struct Message {
    body: Bytes,
    encoded_properties: Bytes,
}

impl Message {
    /// Refuses what would make RabbitMQ close the connection. `headers` is a [`table`], or empty for none.
    pub fn new(body: impl Into<Bytes>, properties: &Properties<'_>, headers: &[u8]) -> Result<Self> {
        /// The class, weight and body size that precede the properties in their frame.
        const CONTENT_HEADER_BYTES: usize = 12;
        let encoded = properties.encode(headers).map_err(|error| error.within("properties"))?;
        if CONTENT_HEADER_BYTES + encoded.len() > table::FRAME_PAYLOAD_BYTES {
            return Err(table::too_large().within("headers"));
        }
        Ok(Self::from_wire(body.into(), encoded.into()))
    }

    /// A body alone, as a Redis list holds it.
    pub fn bare(body: impl Into<Bytes>) -> Self {
        Self::from_wire(body.into(), Bytes::from_static(&[0, 0]))
    }

    /// A message as it arrived: `encoded_properties` are the property flags and list of its content header.
    pub fn from_wire(body: Bytes, encoded_properties: Bytes) -> Self {
        Self { body, encoded_properties }
    }

    /// The arguments of [`Self::from_wire`].
    pub fn into_wire(self) -> (Bytes, Bytes) {
        (self.body, self.encoded_properties)
    }

    /// The body.
    pub fn body(&self) -> &Bytes {
        &self.body
    }

    /// The property flags and list, headers included, as they are on the wire.
    pub fn encoded_properties(&self) -> &Bytes {
        &self.encoded_properties
    }

    /// Whether the property is set, without decoding any.
    pub fn has(&self, property: Property) -> bool {
        self.encoded_properties.first_chunk().is_some_and(|flags| u16::from_be_bytes(*flags) & property.flag() != 0)
    }

    /// Decodes the properties.
    pub fn properties(&self) -> Result<Properties<'_>> {
        Ok(Properties::decode(&self.encoded_properties)?.0)
    }

    /// Decodes the headers, as a map. Fails when they are nested past `max_depth`.
    pub fn headers(&self, max_depth: usize) -> Result<Value> {
        Value::build(|builder| self.copy_headers(builder, max_depth))
    }

    /// Streams what [`Self::headers`] gives.
    pub fn copy_headers(&self, sink: &mut impl Sink, max_depth: usize) -> Result<()> {
        match Properties::decode(&self.encoded_properties)?.1 {
            [] => sink.begin_map(0).and_then(|()| sink.end_map(0)),
            headers => table::copy_to(headers, sink, max_depth).map_err(|error| error.within("headers")),
        }
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Message({} bytes)", self.body.len())
    }
}
