use serde::Deserialize;

use crate::{Error, Result};

/// Bounds on what is encoded and decoded.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(default, rename_all = "camelCase")]
pub struct Limits {
    /// The largest encoded message. 16 MiB, which is also the default of RabbitMQ 4.
    pub max_message_bytes: usize,
    /// The largest body after decompression. 64 MiB.
    pub max_decompressed_bytes: usize,
    /// The deepest nesting of lists and maps. 200.
    #[serde(deserialize_with = "depth")]
    pub max_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_message_bytes: 16 << 20, max_decompressed_bytes: 64 << 20, max_depth: 200 }
    }
}

impl Limits {
    /// The most that `max_depth` can be: a little deeper, PHP's `json_decode` gives up.
    pub const DEEPEST: usize = 500;

    /// Refuses an encoded message of `len` bytes when it is too large.
    pub fn check_message(&self, len: usize) -> Result<()> {
        if len > self.max_message_bytes { Err(Self::too_large(self.max_message_bytes)) } else { Ok(()) }
    }

    /// The error for a message of over `limit` bytes.
    pub fn too_large(limit: usize) -> Error {
        Error::input(format!(
            "the message is over {limit} bytes; send a reference to the data, or raise the size limit"
        ))
    }

    /// The refusal of nesting past the limit.
    pub fn too_deep() -> Error {
        Error::input("the value is nested too deeply or contains itself; flatten it, or raise maxDepth")
    }
}

fn depth<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    let depth = usize::deserialize(deserializer)?;
    if (1..=Limits::DEEPEST).contains(&depth) {
        return Ok(depth);
    }
    Err(serde::de::Error::custom(format!("must be from 1 to {}, since workers read no deeper", Limits::DEEPEST)))
}
