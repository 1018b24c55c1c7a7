use std::fmt::{self, Write};

use memchr::memchr2;

use crate::Arena;

/// One step down a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step<'a> {
    /// Into a map.
    Key(&'a str),
    /// Into a list.
    Index(usize),
}

impl<'a> From<&'a str> for Step<'a> {
    fn from(key: &'a str) -> Self {
        Self::Key(key)
    }
}

impl From<usize> for Step<'_> {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// A place in a tree, whether or not anything is there.
///
/// It prints as Kubernetes prints field paths: `spec.containers[0].image`,
/// `metadata.annotations[example.com/key]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path<'a>(Option<&'a (Path<'a>, Step<'a>)>);

impl<'a> Path<'a> {
    /// The whole tree.
    pub const ROOT: Self = Self(None);

    /// This path, one step further down.
    #[inline]
    pub fn join(self, arena: &'a Arena, step: impl Into<Step<'a>>) -> Self {
        Self(Some(arena.alloc((self, step.into()))))
    }

    /// This path followed by all of `rest`.
    pub fn concat(self, arena: &'a Arena, rest: Self) -> Self {
        rest.split_last()
            .map_or(self, |(parent, step)| self.concat(arena, parent).join(arena, step))
    }

    /// Whether it has no steps.
    pub fn is_root(self) -> bool {
        self.0.is_none()
    }

    /// The parent's path and the last step.
    pub fn split_last(self) -> Option<(Self, Step<'a>)> {
        self.0.copied()
    }

    /// The steps from the root down.
    pub fn steps(self) -> Vec<Step<'a>> {
        let upwards = std::iter::successors(self.split_last(), |(parent, _)| parent.split_last());
        let mut steps: Vec<_> = upwards.map(|(_, step)| step).collect();
        steps.reverse();
        steps
    }

    /// The path as a JSON Pointer (RFC 6901).
    pub fn pointer(self) -> String {
        let mut pointer = String::with_capacity(96);
        self.write_pointer(&mut pointer);
        pointer
    }

    fn write_pointer(self, out: &mut String) {
        let Some((parent, step)) = self.split_last() else { return };
        parent.write_pointer(out);
        out.push('/');
        match step {
            Step::Index(index) => _ = write!(out, "{index}"),
            Step::Key(mut key) => {
                while let Some(at) = memchr2(b'~', b'/', key.as_bytes()) {
                    out.extend([&key[..at], if key.as_bytes()[at] == b'~' { "~0" } else { "~1" }]);
                    key = &key[at + 1..];
                }
                out.push_str(key);
            }
        }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((parent, step)) = self.split_last() else { return Ok(()) };
        parent.fmt(f)?;
        let is_word = |key: &str| {
            !key.is_empty()
                && key.bytes().all(|b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-'))
        };
        match step {
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Key(key) if !is_word(key) => write!(f, "[{key}]"),
            Step::Key(key) if parent.is_root() => f.write_str(key),
            Step::Key(key) => f.write_char('.').and_then(|()| f.write_str(key)),
        }
    }
}
