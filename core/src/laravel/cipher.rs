//! The format of Laravel's `Encrypter`: base64 of the JSON `{iv, value, mac, tag}`.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use aes::{Aes128, Aes256};
use aes_gcm::aead::{self, AeadInOut};
use aes_gcm::{Aes128Gcm, Aes256Gcm, KeyInit};
use hmac::Mac;
use serde::Deserialize;

use super::key::AppKey;
use crate::value::base64;
use crate::{Error, Result};

const BLOCK_BYTES: usize = 16;
const HEX: &[u8; 16] = b"0123456789abcdef";
const GCM_NONCE_BYTES: usize = 12;
const GCM_TAG_BYTES: usize = 16;

/// The mode of AES. The key's length picks between 128 and 256 bits.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Mode {
    #[default]
    Cbc,
    Gcm,
}

impl Mode {
    /// The mode of the app's `cipher` setting, which must suit `key`.
    pub fn named(cipher: &str, key: Option<&AppKey>) -> Result<Self> {
        let (mode, key_bytes) = match cipher.trim().to_ascii_uppercase().replace('_', "-").as_str() {
            "AES-128-CBC" => (Self::Cbc, 16),
            "AES-256-CBC" => (Self::Cbc, 32),
            "AES-128-GCM" => (Self::Gcm, 16),
            "AES-256-GCM" => (Self::Gcm, 32),
            _ => return Err(Error::configuration("expected AES-256-CBC, AES-256-GCM, AES-128-CBC or AES-128-GCM")),
        };
        if key.is_some_and(|key| key.bytes().len() != key_bytes) {
            return Err(Error::configuration(format!("takes a key of {key_bytes} bytes, and appKey is not one")));
        }
        Ok(mode)
    }
}

/// Encrypts a serialized job, which Laravel serializes once more, as a string. The text is appended to `out`, and
/// needs no escaping in JSON. `random` must never repeat.
pub(super) fn encrypt(mut job: Vec<u8>, key: &AppKey, mode: Mode, random: [u8; 16], out: &mut Vec<u8>) -> Result<()> {
    /// The inner base64 is passed on in pieces that stay in the cache. A multiple of three needs no padding.
    const PIECE_BYTES: usize = 3 << 12;
    const AROUND_VALUE: usize = 160;
    job.splice(..0, [b"s:", itoa::Buffer::new().format(job.len()).as_bytes(), b":\""].concat());
    job.extend_from_slice(b"\";");
    let mut mac = (mode == Mode::Cbc).then(|| key.authenticator());
    let (key, iv) = (key.bytes(), if mode == Mode::Gcm { &random[16 - GCM_NONCE_BYTES..] } else { &random[..] });
    let sealed = match (mode, key.len()) {
        (Mode::Cbc, 16) => cbc_encrypt::<cbc::Encryptor<Aes128>>(key, iv, &mut job),
        (Mode::Cbc, _) => cbc_encrypt::<cbc::Encryptor<Aes256>>(key, iv, &mut job),
        (Mode::Gcm, 16) => gcm::<Aes128Gcm>(key, iv, |cipher, nonce| cipher.encrypt_in_place(nonce, &[], &mut job)),
        (Mode::Gcm, _) => gcm::<Aes256Gcm>(key, iv, |cipher, nonce| cipher.encrypt_in_place(nonce, &[], &mut job)),
    };
    sealed.ok_or_else(|| Error::configuration("must be 16 or 32 bytes to encrypt").within("appKey"))?;
    let (value, tag) = job.split_at(job.len() - if mode == Mode::Gcm { GCM_TAG_BYTES } else { 0 });

    // The rest of the payload must fit too, or all of this would be moved once more.
    out.reserve(base64::encoded_len(base64::encoded_len(value.len()) + AROUND_VALUE) + AROUND_VALUE);
    let mut json = Vec::with_capacity(base64::encoded_len(value.len().min(PIECE_BYTES)) + AROUND_VALUE);
    let mut append_signed = |bytes: &[u8], json: &mut Vec<u8>| {
        let start = json.len();
        base64::append(bytes, json);
        mac.iter_mut().for_each(|mac| mac.update(&json[start..]));
    };
    json.extend_from_slice(br#"{"iv":""#);
    append_signed(iv, &mut json);
    json.extend_from_slice(br#"","value":""#);
    for piece in value.chunks(PIECE_BYTES) {
        if json.len() > PIECE_BYTES {
            base64::append(json.drain(..json.len() / 3 * 3).as_slice(), out);
        }
        append_signed(piece, &mut json);
    }
    json.extend_from_slice(br#"","mac":""#);
    if let Some(digest) = mac.map(|mac| mac.finalize().into_bytes()) {
        json.extend(digest.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| HEX[usize::from(digit)]));
    }
    json.extend_from_slice(br#"","tag":""#);
    base64::append(tag, &mut json);
    json.extend_from_slice(br#""}"#);
    base64::append(&json, out);
    Ok(())
}

/// An encrypted value, taken apart.
#[derive(Deserialize)]
pub(super) struct Sealed {
    iv: String,
    value: String,
    mac: String,
    tag: Option<String>,
}

impl Sealed {
    /// Fails unless `text` has the shape that Laravel's `Encrypter` asks for.
    pub fn parse(text: &str) -> Result<Self> {
        let parts = base64::decode(text).ok().and_then(|json| serde_json::from_slice(&json).ok());
        parts.ok_or_else(|| Error::malformed("is neither a serialized job nor an encrypted one"))
    }

    /// The plain text, unless `key` is not the one that it was encrypted with.
    pub fn open(&self, key: &AppKey) -> Option<Vec<u8>> {
        let (mac, key, iv_text, value_text) = (key.authenticator(), key.bytes(), &self.iv, &self.value);
        let (iv, mut value) = (base64::decode(iv_text).ok()?, base64::decode(value_text).ok()?);
        if let Some(tag) = self.tag.as_ref().filter(|tag| !tag.is_empty()) {
            value.extend(base64::decode(tag).ok()?);
            match key.len() {
                16 => gcm::<Aes128Gcm>(key, &iv, |cipher, nonce| cipher.decrypt_in_place(nonce, &[], &mut value)),
                _ => gcm::<Aes256Gcm>(key, &iv, |cipher, nonce| cipher.decrypt_in_place(nonce, &[], &mut value)),
            }?;
            return Some(value);
        }
        mac.chain_update(iv_text).chain_update(value_text).verify_slice(&unhex(&self.mac)?).ok()?;
        match key.len() {
            16 => cbc_decrypt::<cbc::Decryptor<Aes128>>(key, &iv, value),
            _ => cbc_decrypt::<cbc::Decryptor<Aes256>>(key, &iv, value),
        }
    }
}

fn cbc_encrypt<C: KeyIvInit + BlockModeEncrypt>(key: &[u8], iv: &[u8], text: &mut Vec<u8>) -> Option<()> {
    let len = text.len();
    text.resize((len + 1).next_multiple_of(BLOCK_BYTES), 0);
    C::new_from_slices(key, iv).ok()?.encrypt_padded::<Pkcs7>(text, len).ok().map(drop)
}

fn cbc_decrypt<C: KeyIvInit + BlockModeDecrypt>(key: &[u8], iv: &[u8], mut text: Vec<u8>) -> Option<Vec<u8>> {
    let len = C::new_from_slices(key, iv).ok()?.decrypt_padded::<Pkcs7>(&mut text).ok()?.len();
    text.truncate(len);
    Some(text)
}

fn gcm<C: KeyInit + AeadInOut>(
    key: &[u8],
    iv: &[u8],
    apply: impl FnOnce(C, &aead::Nonce<C>) -> aead::Result<()>,
) -> Option<()> {
    apply(C::new_from_slice(key).ok()?, iv.try_into().ok()?).ok()
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
}
