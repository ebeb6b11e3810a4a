//! Standard, padded base64 on the fastest engine that the processor has.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{Simd, general_purpose::PAD};

use crate::{Error, Result};

static ENGINE: LazyLock<Simd> = LazyLock::new(|| Simd::standard(PAD));

/// The length of the encoding of `len` bytes.
pub fn encoded_len(len: usize) -> usize {
    len.div_ceil(3) * 4
}

/// Appends the encoding of `bytes` to `out`.
pub fn append(bytes: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + encoded_len(bytes.len()), 0);
    ENGINE.encode_slice(bytes, &mut out[start..]).expect("the buffer was sized for the encoding");
}

/// As [`append`], as a JSON string.
pub fn append_quoted(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    append(bytes, out);
    out.push(b'"');
}

/// The encoding of `bytes`.
pub fn encode(bytes: &[u8]) -> String {
    ENGINE.encode(bytes)
}

/// Decodes `text`, or fails with [`crate::ErrorKind::InvalidMessage`].
pub fn decode(text: impl AsRef<[u8]>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    append_decoded(text.as_ref(), &mut bytes).map(|()| bytes)
}

/// As [`decode`], onto the end of `out`.
pub fn append_decoded(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    ENGINE.decode_vec(text, out).map_err(|_| Error::malformed("not valid base64"))
}
