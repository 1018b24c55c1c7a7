//! The IDs and the SELinux level that a namespace's annotations set aside for its pods.

use podgate_document::{Arena, Value};
use podgate_kubernetes::words::{clipped, quoted};

use super::model::Range;

const UIDS: &str = "openshift.io/sa.scc.uid-range";
const GROUPS: &str = "openshift.io/sa.scc.supplemental-groups";
const LEVEL: &str = "openshift.io/sa.scc.mcs";

/// A value, or why there is none. Only a policy that reads it is held up by that.
pub(super) type Allocated<'a, T> = Result<T, &'a str>;

#[derive(Clone, Copy)]
pub(super) struct Allocation<'a> {
    pub uids: Allocated<'a, &'a [Range]>,
    pub groups: Allocated<'a, &'a [Range]>,
    pub fs_group: Allocated<'a, &'a [Range]>,
    pub level: Allocated<'a, &'a str>,
}

impl<'a> Allocation<'a> {
    /// For policies that read none of it.
    pub const UNREAD: Self =
        Self { uids: Err(""), groups: Err(""), fs_group: Err(""), level: Err("") };

    /// From a namespace's `own` annotations or, if it has none of these, from `fallback`.
    pub fn read(arena: &'a Arena, namespace: &str, own: Value<'a>, fallback: Value<'a>) -> Self {
        let has_own = [UIDS, GROUPS, LEVEL].iter().any(|key| own.find(key).is_some());
        let annotations = if has_own { own } else { fallback };
        let problem = |detail: std::fmt::Arguments<'_>| {
            arena.format(format_args!("error fetching namespace {}: {detail}", quoted(namespace)))
        };
        let text = |key| match annotations.get(key).as_str() {
            None => Err(problem(format_args!("unable to find annotation {key}"))),
            Some("") => Err(problem(format_args!("found annotation {key} but it was empty"))),
            Some(text) => Ok(text),
        };
        let blocks = |key, most| {
            let text = text(key)?;
            let blocks = arena.collect(text.splitn(most, ',').map_while(block));
            if blocks.len() == text.splitn(most, ',').count() {
                return Ok(blocks);
            }
            let (text, expected) = (clipped(text, 100), "START/SIZE or START-END");
            Err(problem(format_args!("annotation {key} is `{text}`; expected {expected}")))
        };
        let uids = blocks(UIDS, 1);
        let groups =
            if annotations.find(GROUPS).is_some() { blocks(GROUPS, usize::MAX) } else { uids };
        let first_id = |groups: &[Range]| {
            arena.collect(groups.first().map(|block| Range { min: block.min, max: block.min }))
        };
        Self { uids, groups, fs_group: groups.map(first_id), level: text(LEVEL) }
    }
}

fn block(text: &str) -> Option<Range> {
    let id = |text: &str| text.trim().parse::<u32>().ok().map(i64::from);
    let (min, max) = match text.split_once('/') {
        Some((start, size)) => (id(start)?, id(start)? + id(size)? - 1),
        None => text.split_once('-').and_then(|(start, end)| id(start).zip(id(end)))?,
    };
    (min <= max && max <= u32::MAX.into()).then_some(Range { min, max })
}
