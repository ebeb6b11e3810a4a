//! The format of Laravel's `Encrypter`: base64 of the JSON `{iv, value, mac, tag}`.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use aes::{Aes128, Aes256};
use aes_gcm::aead::Aead;
use aes_gcm::{Aes128Gcm, Aes256Gcm, KeyInit};
use hmac::Mac;
use serde::Deserialize;

use super::key::{AppKey, hmac};
use crate::value::{Scalar, Sink, base64, php};
use crate::{Error, Result};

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

/// Encrypts a serialized job, which Laravel serializes once more, as a string. `random` must never repeat.
pub(super) fn encrypt(serialized: &[u8], key: &AppKey, mode: Mode, random: [u8; 16]) -> Result<String> {
    let mut writer = php::Writer::new(usize::MAX / 2);
    writer.scalar(Scalar::Bytes(serialized))?;
    let (plain, key) = (writer.finish(), key.bytes());
    let iv = if mode == Mode::Gcm { &random[16 - GCM_NONCE_BYTES..] } else { &random[..] };
    let sealed = match (mode, key.len()) {
        (Mode::Cbc, 16) => cbc_encrypt::<cbc::Encryptor<Aes128>>(key, iv, &plain),
        (Mode::Cbc, _) => cbc_encrypt::<cbc::Encryptor<Aes256>>(key, iv, &plain),
        (Mode::Gcm, 16) => gcm::<Aes128Gcm>(key, iv, |cipher, nonce| cipher.encrypt(nonce, &plain[..]).ok()),
        (Mode::Gcm, _) => gcm::<Aes256Gcm>(key, iv, |cipher, nonce| cipher.encrypt(nonce, &plain[..]).ok()),
    };
    let sealed = sealed.ok_or_else(|| Error::configuration("must be 16 or 32 bytes to encrypt").within("appKey"))?;
    let (value, tag) = sealed.split_at(sealed.len() - if mode == Mode::Gcm { GCM_TAG_BYTES } else { 0 });
    let [iv, value, tag] = [iv, value, tag].map(base64::encode);
    let mac = if mode == Mode::Cbc { mac(key, &iv, &value) } else { String::new() };
    Ok(base64::encode(format!(r#"{{"iv":"{iv}","value":"{value}","mac":"{mac}","tag":"{tag}"}}"#).as_bytes()))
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
        let (key, iv_text, value_text) = (key.bytes(), &self.iv, &self.value);
        let (iv, mut value) = (base64::decode(iv_text).ok()?, base64::decode(value_text).ok()?);
        if let Some(tag) = self.tag.as_ref().filter(|tag| !tag.is_empty()) {
            value.extend(base64::decode(tag).ok()?);
            return match key.len() {
                16 => gcm::<Aes128Gcm>(key, &iv, |cipher, nonce| cipher.decrypt(nonce, &value[..]).ok()),
                _ => gcm::<Aes256Gcm>(key, &iv, |cipher, nonce| cipher.decrypt(nonce, &value[..]).ok()),
            };
        }
        let claimed = unhex(&self.mac)?;
        hmac(key).chain_update(iv_text).chain_update(value_text).verify_slice(&claimed).ok()?;
        match key.len() {
            16 => cbc_decrypt::<cbc::Decryptor<Aes128>>(key, &iv, &value),
            _ => cbc_decrypt::<cbc::Decryptor<Aes256>>(key, &iv, &value),
        }
    }
}

fn cbc_encrypt<C: KeyIvInit + BlockModeEncrypt>(key: &[u8], iv: &[u8], plain: &[u8]) -> Option<Vec<u8>> {
    Some(C::new_from_slices(key, iv).ok()?.encrypt_padded_vec::<Pkcs7>(plain))
}

fn cbc_decrypt<C: KeyIvInit + BlockModeDecrypt>(key: &[u8], iv: &[u8], value: &[u8]) -> Option<Vec<u8>> {
    C::new_from_slices(key, iv).ok()?.decrypt_padded_vec::<Pkcs7>(value).ok()
}

fn gcm<C: KeyInit + Aead>(
    key: &[u8],
    iv: &[u8],
    apply: impl FnOnce(C, &aes_gcm::aead::Nonce<C>) -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    apply(C::new_from_slice(key).ok()?, iv.try_into().ok()?)
}

fn mac(key: &[u8], iv: &str, value: &str) -> String {
    let digest = hmac(key).chain_update(iv).chain_update(value).finalize().into_bytes();
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
}
