//! One field that fails a check, and the phrases that sum several up.

use std::fmt::{self, Display};

use podgate_document::{Node, Path, Value};

use crate::Container;
use crate::patch::Fix;
use crate::words::{listed, plural};

/// Whose field it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner<'a> {
    /// The pod itself.
    Pod,
    /// A container, by its name.
    Container(&'a str),
    /// A volume, by its name.
    Volume(&'a str),
    /// An annotation of the pod, which may be about a container.
    Annotation(Option<&'a str>),
}

/// One field that fails a check.
#[derive(Clone, Copy, Debug)]
pub struct Offence<'a> {
    /// Whose field it is.
    pub owner: Owner<'a>,
    /// Where it is, or should be.
    pub path: Path<'a>,
    /// The forbidden value as the message shows it; none where a required one is missing.
    pub value: Option<&'a str>,
    /// How to mend it, for a person.
    pub help: &'static str,
    /// How to mend it, for `--fix`.
    pub fix: Option<Fix<'a>>,
}

impl<'a> From<&Container<'a>> for Owner<'a> {
    fn from(container: &Container<'a>) -> Self {
        Self::Container(container.name)
    }
}

impl<'a> Offence<'a> {
    /// `field` holds something forbidden.
    pub fn set(owner: impl Into<Owner<'a>>, field: Node<'a>, help: &'static str) -> Self {
        Self { owner: owner.into(), path: field.path(), value: Some(field.text()), help, fix: None }
    }

    /// `field` lacks something required, which `fill` supplies where that keeps the pod valid.
    pub fn unset(
        owner: impl Into<Owner<'a>>,
        field: Node<'a>,
        fill: Option<Value<'a>>,
        help: &'static str,
    ) -> Self {
        let fix = fill.map(|value| Fix { path: field.path(), value });
        Self { value: None, fix, ..Self::set(owner, field, help) }
    }

    /// The same offence, with `value` as what a message shows of it.
    pub fn shown_as(self, value: &'a str) -> Self {
        Self { value: Some(value), ..self }
    }

    /// The name of the container at fault, if there is one.
    pub fn container(&self) -> Option<&'a str> {
        match self.owner {
            Owner::Container(name) => Some(name),
            Owner::Annotation(container) => container,
            Owner::Pod | Owner::Volume(_) => None,
        }
    }
}

/// The offences of one check, to be put in words.
#[derive(Clone, Copy)]
pub struct Offences<'s, 'a>(pub &'s [Offence<'a>]);

/// Names or values in a message. It prints them quoted: `"a", "b"`.
pub struct Names<'a>(pub Vec<&'a str>);

impl<'a> Offences<'_, 'a> {
    /// The containers or volumes at fault, in the pod's order.
    pub fn owners(self) -> Names<'a> {
        let name = |offence: &Offence<'a>| match offence.owner {
            Owner::Container(name) | Owner::Volume(name) => Some(name),
            Owner::Pod | Owner::Annotation(_) => None,
        };
        let mut names: Vec<_> = self.0.iter().filter_map(name).collect();
        names.dedup();
        Names(names)
    }

    /// `container "a"`, or `containers "a", "b"`.
    pub fn containers(self) -> impl Display {
        self.owners().counted("container")
    }

    /// `pod`, the containers, or `pod and` the containers.
    pub fn setters(self) -> impl Display {
        let by_pod = self.0.iter().any(|offence| offence.owner == Owner::Pod);
        let by_container =
            self.0.iter().any(|offence| matches!(offence.owner, Owner::Container(_)));
        fmt::from_fn(move |f| match (by_pod, by_container) {
            (true, true) => write!(f, "pod and {}", self.containers()),
            (true, false) => f.write_str("pod"),
            (false, _) => self.containers().fmt(f),
        })
    }

    /// The forbidden values, in the order found.
    pub fn values(self) -> Names<'a> {
        Names(self.0.iter().filter_map(|offence| offence.value).collect())
    }

    /// Whether the fault is a missing value, and not a forbidden one.
    pub fn are_unset(self) -> bool {
        self.0.iter().all(|offence| offence.value.is_none())
    }

    /// Splits the offences in two, for a message with two parts.
    pub fn split(
        self,
        is_first: impl Fn(&Offence<'a>) -> bool,
    ) -> (Vec<Offence<'a>>, Vec<Offence<'a>>) {
        self.0.iter().partition(|offence| is_first(offence))
    }
}

impl Names<'_> {
    pub fn sorted(mut self) -> Self {
        self.0.sort_unstable();
        self.0.dedup();
        self
    }

    pub fn plural(&self) -> &'static str {
        plural(self.0.len())
    }

    /// The verb that these names are the subject of.
    pub fn uses(&self) -> &'static str {
        if self.0.len() == 1 { "uses" } else { "use" }
    }

    pub fn unquoted(&self) -> impl Display {
        listed(&self.0)
    }

    /// `noun "a"`, or `nouns "a", "b"`.
    pub fn counted(self, noun: &str) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{noun}{} {self}", self.plural()))
    }
}

impl Display for Names<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        listed(self.0.iter().map(|name| fmt::from_fn(move |f| write!(f, "\"{name}\"")))).fmt(f)
    }
}
