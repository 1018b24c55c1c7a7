//! The keys of YuniKorn's two ConfigMaps, unpacked and merged.

use std::collections::BTreeMap;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::MultiGzDecoder;
use podgate_document::Value;

/// What the compressed values of one ConfigMap may unpack to: far above any real queue tree.
pub(super) const MAX_UNPACKED_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub(super) struct Merged {
    values: BTreeMap<String, String>,
    /// Whether a compressed value was left out for its size.
    pub is_too_large: bool,
}

impl Merged {
    pub fn of<'a>(maps: impl IntoIterator<Item = Value<'a>>) -> Self {
        let mut merged = Self::default();
        for map in maps {
            let plain = map.get("data").entries().iter();
            merged.values.extend(plain.map(|&(key, value)| (key.into(), value.text().into())));
            let mut room = MAX_UNPACKED_BYTES;
            for &(key, value) in map.get("binaryData").entries() {
                let (key, suffix) = key.rsplit_once('.').unwrap_or((key, ""));
                let text = match suffix.eq_ignore_ascii_case("gz") {
                    true => unpacked(value.text(), &mut room),
                    false => Some(String::new()),
                };
                merged.is_too_large |= room == 0;
                merged.values.extend(text.filter(|_| room > 0).map(|text| (key.into(), text)));
            }
        }
        merged
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    /// The text of the scheduler's own configuration.
    pub fn queues(&self) -> &str {
        let group = self.get("service.policyGroup").unwrap_or("queues");
        self.get(&format!("{group}.yaml")).unwrap_or_default()
    }
}

/// Nothing for a corrupt value. What it unpacks is taken from `room` either way.
fn unpacked(base64: &str, room: &mut u64) -> Option<String> {
    let (packed, mut bytes) = (BASE64_STANDARD.decode(base64).ok()?, Vec::new());
    let read = MultiGzDecoder::new(packed.as_slice()).take(*room).read_to_end(&mut bytes);
    *room -= bytes.len() as u64;
    read.ok().map(|_| String::from_utf8_lossy(&bytes).into_owned())
}
