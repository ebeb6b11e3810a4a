//! Celery's wire rules: tasks, workflows, results and control messages.

mod answer;
mod control;
mod decode;
mod encode;
mod handle;
mod result;
mod settings;

pub use answer::{Answer, Exception};
pub use control::{Command, ControlRequest, Revoke};
pub use decode::TaskMessage;
pub use encode::{Encoded, Encoder};
pub use handle::{Handle, HandleKind};
pub use result::{Output, Progress, TaskState};
pub use settings::{Backend, DottedNames, Settings};

const CONTENT_TYPE: &str = "application/json";
/// Celery's name for zlib, although it says gzip.
const ZLIB: &str = "application/x-gzip";
