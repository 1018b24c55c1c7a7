//! A static pod's UID: the same for the same pod, node and source.
//!
//! A kubelet hashes Go's printout of its internal structs, which nothing else can reproduce. This
//! hashes the pod's JSON with its keys in order, so layout and comments make no difference.

use podgate_document::{Arena, Value};

use super::{Kubelet, Source, without_local};
use crate::Pod;

pub(super) fn of<'a>(pod: &Pod<'a>, kubelet: &Kubelet<'_>) -> &'a str {
    let (arena, annotations) = (pod.node.arena(), pod.annotations());
    let content =
        sorted(arena, pod.node.with(arena, annotations.path(), without_local(annotations)));
    let input = match kubelet.source {
        Source::File(path) => format!("{content}host:{}file:{path}", kubelet.node),
        Source::Url(url) => format!("{content}host:{}url:{url}", kubelet.node),
    };
    arena.format(format_args!("{:032x}", fnv1a(input.as_bytes())))
}

fn sorted<'a>(arena: &'a Arena, value: Value<'a>) -> Value<'a> {
    match value {
        Value::List(items) => arena.list(items.iter().map(|&item| sorted(arena, item))),
        Value::Map(entries) => {
            let mut entries = entries.to_vec();
            entries.sort_unstable_by_key(|entry| entry.0);
            arena.map(entries.into_iter().map(|(key, value)| (key, sorted(arena, value))))
        }
        scalar => scalar,
    }
}

fn fnv1a(bytes: &[u8]) -> u128 {
    const BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
    const PRIME: u128 = (1 << 88) + 0x13b;
    bytes.iter().fold(BASIS, |hash, &byte| (hash ^ u128::from(byte)).wrapping_mul(PRIME))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hash_is_fnv_1a() {
        assert_eq!(super::fnv1a(b"a"), 0xd228_cb69_6f1a_8caf_7891_2b70_4e4a_8964);
    }
}
