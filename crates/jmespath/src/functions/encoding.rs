//! Kyverno's functions that decode, encode and hash.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use podgate_document::{Arena, ReadError, Source, Value, read_json};

use super::{Function, TEXT, decode_x509, function};
use crate::{Constant, weigh};

pub(super) static FUNCTIONS: &[Function] = &[
    function("base64_decode", &[TEXT], |call| {
        let bytes = BASE64_STANDARD.decode(call.text(0).replace(['\r', '\n'], ""));
        call.string(String::from_utf8_lossy(
            &bytes.map_err(|_| call.refuse("illegal base64 data"))?,
        ))
    }),
    function("base64_encode", &[TEXT], |call| call.string(BASE64_STANDARD.encode(call.text(0)))),
    function("md5", &[TEXT], |call| call.string(Hash::Md5.of(call.text(0)))),
    function("parse_json", &[TEXT], |call| {
        read_json(call.arena, call.text(0)).map_err(|cause| call.refuse(cause))
    }),
    function("parse_yaml", &[TEXT], |call| {
        call.search.environment.spend(call.text(0).len())?;
        let value = parse_yaml(call.arena, call.text(0)).map_err(|cause| call.refuse(cause))?;
        weigh(call.search.environment, value)
    }),
    function("sha1", &[TEXT], |call| call.string(Hash::Sha1.of(call.text(0)))),
    function("sha256", &[TEXT], |call| call.string(Hash::Sha256.of(call.text(0)))),
    function("x509_decode", &[TEXT], |call| {
        call.search.environment.spend(call.text(0).len())?;
        decode_x509(call.arena, call.text(0)).map_err(|cause| call.refuse(cause))
    }),
];

/// A hash function that policies can call.
#[derive(Clone, Copy, Debug)]
pub enum Hash {
    /// MD5.
    Md5,
    /// SHA-1.
    Sha1,
    /// SHA-256.
    Sha256,
}

impl Hash {
    /// The hash of `text`, in hexadecimal.
    pub fn of(self, text: &str) -> String {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        match self {
            Self::Md5 => hex(&md5::compute(text).0),
            Self::Sha1 => hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes()).as_ref()),
            Self::Sha256 => hex(digest(&SHA256, text.as_bytes()).as_ref()),
        }
    }
}

/// The first document of `text`, or null.
pub fn parse_yaml<'a>(arena: &'a Arena, text: &str) -> Result<Value<'a>, ReadError> {
    let (scratch, source) = (Arena::new(), Source::new(text));
    let first = source.documents(&scratch)?.first().map(|document| document.value);
    Ok(Constant::new(first.unwrap_or_default()).open(arena))
}
