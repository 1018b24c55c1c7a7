use std::ops::Range;

use crate::bulk::FEW;
use crate::{Arena, Path, Step};

/// Where each part of a document stands in its [`Source`](crate::Source), in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spans<'a> {
    pub(crate) name: &'a str,
    pub(crate) key: Option<(usize, usize)>,
    pub(crate) value: (usize, usize),
    pub(crate) children: &'a [Spans<'a>],
    /// For a large map, its children in the order of their names.
    pub(crate) sorted: &'a [&'a Spans<'a>],
}

impl<'a> Spans<'a> {
    #[inline]
    pub(crate) fn around(arena: &'a Arena, value: (usize, usize), children: &'a [Self]) -> Self {
        let mut spans = Self { value, children, ..Self::default() };
        if children.len() > FEW && children[0].key.is_some() {
            let mut sorted = Vec::from_iter(children);
            sorted.sort_by_key(|child| child.name);
            spans.sorted = arena.copy(&sorted);
        }
        spans
    }

    /// The spans of what is written at `path`, if anything is.
    pub fn find(&'a self, path: Path<'_>) -> Option<&'a Self> {
        self.descend(path).ok()
    }

    /// The spans of `path` or, where nothing is written there, of its closest ancestor.
    pub fn closest(&'a self, path: Path<'_>) -> &'a Self {
        self.descend(path).unwrap_or_else(|ancestor| ancestor)
    }

    /// The key, for an entry of a map.
    pub fn key(&self) -> Option<Range<usize>> {
        self.key.map(|(start, end)| start..end)
    }

    /// The value, to the end of its last part. For an alias, the alias itself.
    pub fn value(&self) -> Range<usize> {
        self.value.0..self.value.1
    }

    /// The items or entries as written, repeated keys included, and merged ones at their anchor.
    pub fn children(&self) -> &'a [Self] {
        self.children
    }

    /// What to point a reader at: a scalar with its key, or the key or first entry of a collection.
    pub fn focus(&self) -> Range<usize> {
        match (self.key(), self.children.first()) {
            (Some(key), None) => key.start..key.end.max(self.value.1),
            (Some(key), Some(_)) => key,
            (None, Some(first)) => first.focus(),
            (None, None) => self.value(),
        }
    }

    fn descend(&'a self, path: Path<'_>) -> Result<&'a Self, &'a Self> {
        let Some((parent, step)) = path.split_last() else { return Ok(self) };
        let parent = self.descend(parent)?;
        parent.child(step).ok_or(parent)
    }

    /// The last of a repeated key is the one that counts.
    pub(crate) fn child(&self, step: Step<'_>) -> Option<&'a Self> {
        let key = match step {
            Step::Index(index) => return self.children.get(index),
            Step::Key(key) => key,
        };
        if self.sorted.is_empty() {
            return self.children.iter().rfind(|child| child.name == key);
        }
        let end = self.sorted.partition_point(|child| child.name <= key);
        self.sorted[..end].last().copied().filter(|child| child.name == key)
    }
}
