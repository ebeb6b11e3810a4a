//! Laravel's jobs: encoding them for a stock worker, decoding and validating them, and adopting foreign messages.

mod cipher;
pub(crate) mod destination;
mod encoder;
pub mod inbox;
mod instances;
mod key;
mod names;
mod object;
mod options;
mod payload;
mod signature;
mod validate;

pub use encoder::Encoder;
pub use key::AppKey;
pub use payload::Payload;

/// The handler of an ordinary job class, whose `data.command` is the serialized object.
const OBJECT_HANDLER: &str = r"Illuminate\Queue\CallQueuedHandler@call";
/// The handler of an alias job, in our Laravel package. Its data is `{alias, json}`.
const ALIAS_HANDLER: &str = r"Crossqueue\Laravel\AliasHandler@call";
/// PHP's `json_decode` reads no deeper, with the default that Laravel uses.
const PHP_JSON_DEPTH: usize = 511;
