//! The format of an encrypted file, which is one line of JSON:
//!
//! ```text
//! {"version":1000,"kubecred_encrypted":{"key":ID,"file":NAME,"outline":JSON},"sealed":BASE64,"sha256":HEX}
//! ```
//!
//! `sealed` is a random nonce, then the whole clear file under ChaCha20-Poly1305, which also
//! authenticates the header before it. The outline is the file without its secrets, for those who
//! need no secret. They have no key, so `sha256` is what tells them of damage.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::aead::{Aad, NONCE_LEN, Nonce};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::key::Key;
use crate::{Error, Result, random, sha256_hex};

/// Far above the version of any clear file, so that an older kubecred asks to be upgraded.
const VERSION: u32 = 1000;
const START: &str = r#"{"version":1000,"#;
const HEADER_FIELD: &str = r#""kubecred_encrypted""#;
/// The first line of a backup. No YAML starts with `@`. Without it, an older kubecred would take
/// the JSON for a kubeconfig with nothing to restore, and delete the backup.
const BANNER: &str = "@ Encrypted by kubecred. `kubecred keychain show-backup FILE` prints it.";
/// How much of a file [`is_encrypted`] looks at.
pub(super) const HEAD: usize = 256;

#[derive(Serialize, Deserialize)]
struct Layout<'a> {
    version: u32,
    #[serde(rename = "kubecred_encrypted", borrow)]
    header: &'a RawValue,
    #[serde(rename = "sealed")]
    data: &'a str,
    sha256: &'a str,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Header<'a> {
    pub(super) key: String,
    /// Its place in the data directory, so that one file cannot stand in for another.
    pub(super) file: String,
    /// `None` for a backup.
    #[serde(borrow)]
    pub(super) outline: Option<&'a RawValue>,
}

pub(super) struct Envelope<'a> {
    pub(super) header: Header<'a>,
    layout: Layout<'a>,
}

/// Either of two signs will do, so that a damaged or reformatted file does not pass for a clear one.
pub(super) fn is_encrypted(bytes: &[u8]) -> bool {
    let (head, ..) = encoding_rs::UTF_8.decode(bytes.get(..HEAD).unwrap_or(bytes));
    head.starts_with(START) || head.starts_with(BANNER) || head.contains(HEADER_FIELD)
}

pub(super) fn seal(
    key: &Key,
    file: &str,
    clear: &[u8],
    outline: Option<&RawValue>,
) -> Result<String> {
    let cannot = |_| Error::internal("cannot write an encrypted file's JSON");
    let header = Header {
        key: key.id.clone(),
        file: file.to_owned(),
        outline,
    };
    let header = serde_json::value::to_raw_value(&header).map_err(cannot)?;
    let (nonce, mut sealed) = (random::bytes::<NONCE_LEN>()?, clear.to_vec());
    let (unique, aad) = (Nonce::assume_unique_for_key(nonce), Aad::from(header.get()));
    (key.cipher
        .seal_in_place_append_tag(unique, aad, &mut sealed))
    .map_err(|_| Error::internal("cannot encrypt a file"))?;
    let data = BASE64_STANDARD.encode([&nonce[..], &sealed].concat());
    let json = serde_json::to_string(&Layout {
        version: VERSION,
        header: &header,
        data: &data,
        sha256: &checksum(&header, &data),
    });
    let json = json.map_err(cannot)?;
    Ok(match outline {
        Some(_) => json,
        None => format!("{BANNER}\n{json}"),
    })
}

fn checksum(header: &RawValue, data: &str) -> String {
    sha256_hex([header.get(), data].concat().as_bytes())
}

impl<'a> Envelope<'a> {
    /// `None` if it is damaged.
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let after_banner = text.strip_prefix(BANNER);
        let json = after_banner.map_or(Some(text), |it| it.strip_prefix('\n'))?;
        let layout: Layout = serde_json::from_str(json).ok()?;
        if layout.version != VERSION || layout.sha256 != checksum(layout.header, layout.data) {
            return None;
        }
        let header = serde_json::from_str(layout.header.get()).ok()?;
        Some(Self { header, layout })
    }

    /// `None` if it was changed.
    pub(super) fn open(&self, key: &Key) -> Option<Vec<u8>> {
        let mut data = BASE64_STANDARD.decode(self.layout.data).ok()?;
        let (nonce, sealed) = data.split_first_chunk_mut::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        let aad = Aad::from(self.layout.header.get());
        Some(key.cipher.open_in_place(nonce, aad, sealed).ok()?.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sealed(key: &Key, outline: Option<&str>) -> String {
        let outline = outline.map(|it| serde_json::from_str(it).unwrap());
        seal(key, "a.json", b"hunter2", outline).unwrap()
    }

    #[test]
    fn every_changed_bit_is_detected_without_the_key() {
        let (key, _) = Key::generate().unwrap();
        for text in [sealed(&key, Some(r#"{"user":"ada"}"#)), sealed(&key, None)] {
            assert_eq!(
                Envelope::parse(&text).unwrap().open(&key).unwrap(),
                b"hunter2"
            );
            for (index, bit) in (0..text.len()).flat_map(|it| (0..8).map(move |bit| (it, bit))) {
                let mut bytes = text.clone().into_bytes();
                bytes[index] ^= 1 << bit;
                assert!(is_encrypted(&bytes), "{index}");
                let changed = String::from_utf8_lossy(&bytes);
                assert!(Envelope::parse(&changed).is_none(), "{changed}");
            }
        }
    }

    #[test]
    fn a_changed_header_with_a_fitting_checksum_does_not_open() {
        let (key, _) = Key::generate().unwrap();
        let text = sealed(&key, Some(r#"{"user":"ada"}"#)).replace(r#""ada""#, r#""eve""#);
        let layout: Layout = serde_json::from_str(&text).unwrap();
        let text = text.replace(layout.sha256, &checksum(layout.header, layout.data));
        assert_eq!(Envelope::parse(&text).unwrap().open(&key), None);
    }

    #[test]
    fn no_nonce_is_repeated_and_no_other_key_fits() {
        let [key, other] = [(); 2].map(|()| Key::generate().unwrap().0);
        let text = sealed(&key, None);
        assert_ne!(text, sealed(&key, None));
        assert_eq!(Envelope::parse(&text).unwrap().open(&other), None);
    }
}
