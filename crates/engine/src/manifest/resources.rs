//! What kubectl learns of a kind through discovery: its resource, and whether it has a namespace.

use podgate_document::Arena;
use podgate_kubernetes::{Kind, api};

use crate::PolicySet;

/// The endings that a plural can have in place of its singular's.
const ENDINGS: &[(&str, &str)] = &[
    ("", ""),
    ("", "s"),
    ("", "es"),
    ("y", "ies"),
    ("z", "zzes"),
    ("f", "ves"),
    ("fe", "ves"),
    ("is", "es"),
    ("ex", "ices"),
    ("ix", "ices"),
];

/// A kind's place in the API.
#[derive(Clone, Copy, Debug)]
pub struct Discovered<'a> {
    /// The group, version and plural name.
    pub resource: Kind<'a>,
    /// Whether its objects have a namespace.
    pub namespaced: bool,
    /// Whether the plural is a guess, while policies name others in the kind's group.
    pub(crate) is_doubtful: bool,
}

impl PolicySet {
    /// From what is built in, or a loaded CustomResourceDefinition. Failing those, the plural is
    /// one that a policy names and that fits the kind, or else the usual one.
    pub fn discover<'a>(&'a self, arena: &'a Arena, kind: Kind<'a>) -> Discovered<'a> {
        if let Some(api::Resource { plural, namespaced }) =
            api::built_in_resource(kind).or_else(|| self.defined(kind))
        {
            return Discovered {
                resource: Kind { name: plural, ..kind },
                namespaced,
                is_doubtful: false,
            };
        }
        let (usual, singular) = (kind.conventional_resource(), kind.name.to_lowercase());
        let named = || self.resources_named_in(kind.group).chain(self.resources_named_in("*"));
        let fitting = (named().find(|plural| *plural == usual))
            .or_else(|| named().find(|plural| is_plural(plural, &singular)))
            .or_else(|| {
                self.resources_named_in(kind.group)
                    .find(|plural| may_be_irregular(plural, &singular))
            });
        Discovered {
            resource: Kind { name: fitting.unwrap_or_else(|| arena.str(&usual)), ..kind },
            namespaced: self.policy_kind(kind).is_none_or(|kind| kind.namespaced),
            is_doubtful: fitting.is_none() && self.resources_named_in(kind.group).next().is_some(),
        }
    }

    /// A cluster refuses a second definition of a kind. So one among the checked files does not
    /// count if it would take the kind away from the plural by which policies know it.
    fn defined(&self, kind: Kind<'_>) -> Option<api::Resource<'_>> {
        let defined = self.loaded().defined(kind)?;
        let (resource, singular) = (defined.definition.resource(), kind.name.to_lowercase());
        let named = || self.resources_named_in(kind.group);
        let counts = defined.is_given
            || named().any(|plural| plural == resource.plural)
            || !named().any(|plural| is_plural(plural, &singular));
        counts.then_some(resource)
    }
}

fn is_plural(plural: &str, singular: &str) -> bool {
    ENDINGS.iter().any(|(one, many)| {
        singular.strip_suffix(one).is_some_and(|stem| plural.strip_suffix(many) == Some(stem))
    })
}

/// As `geese` or `octopi` is. No other kind is likely to own it, so it is taken for this one's.
fn may_be_irregular(plural: &str, singular: &str) -> bool {
    !plural.ends_with('s') && plural.get(..1) == singular.get(..1)
}
