//! What compiling a policy gathers, and checks that all its parts share.

use std::collections::BTreeSet;

use podgate_document::{Invalid, Node, Value, nearest};

/// A part of a policy, or what is wrong with it.
pub type Read<'d, T> = Result<T, Invalid<'d>>;

const BUILT_IN: [&str; 6] = [
    "request",
    "serviceAccountName",
    "serviceAccountNamespace",
    "images",
    "element",
    "elementIndex",
];

/// Goes along while one policy is compiled.
#[derive(Debug, Default)]
pub struct Reader<'d> {
    /// What the policy reads beside the request.
    pub uses: Uses,
    /// Look-ups that podgate does not make. Only a test, which stands in for them, may go on.
    pub unsupported: Vec<Invalid<'d>>,
    pub(crate) defined_variables: BTreeSet<Box<str>>,
    pub(crate) read_variables: BTreeSet<Box<str>>,
}

/// What a policy reads beside the request.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// The cluster's objects.
    pub resources: Vec<UsedResource>,
    /// The requester's roles.
    pub roles: bool,
    /// What users are allowed to do.
    pub authorizer: bool,
}

/// Objects that a policy looks up. In each name, `*` stands for a variable.
#[derive(Clone, Debug)]
pub struct UsedResource {
    /// With its group.
    pub api_version: String,
    /// The plural name.
    pub resource: String,
    /// Empty for a cluster-scoped resource, or for all namespaces.
    pub namespace: String,
    /// Whether they are listed, rather than read by name.
    pub is_list: bool,
}

impl<'d> Reader<'d> {
    /// The variables that are read, but are neither built in nor in any context.
    pub fn undefined_variables(&self) -> impl Iterator<Item = &str> {
        let unknown = self.read_variables.difference(&self.defined_variables).map(|name| &**name);
        unknown
            .filter(|name| !BUILT_IN.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit())))
    }

    /// Notes that `node` asks for something that podgate does not do.
    pub fn refuse(&mut self, node: Node<'d>, what: &str) {
        self.unsupported.push(node.invalid(format_args!("podgate does not support {what}")));
    }
}

/// Refuses what is not a map of these fields, so that a typo turns nothing off.
pub fn known_fields<'d>(node: Node<'d>, known: &[&str]) -> Read<'d, ()> {
    if !matches!(node.value(), Value::Map(_) | Value::Null) {
        return Err(node.invalid(format_args!("expected a map, found {}", node.type_name())));
    }
    node.entries().find(|(key, _)| !known.contains(key)).map_or(Ok(()), |(key, field)| {
        let nearest = nearest(key, known.iter().copied()).unwrap_or_default();
        Err(field
            .invalid(format_args!("unknown field `{key}`; the nearest known field is `{nearest}`")))
    })
}

/// Reads each item of a list, which may be left out.
pub fn list<'d, T>(node: Node<'d>, read: impl FnMut(Node<'d>) -> Read<'d, T>) -> Read<'d, Vec<T>> {
    match node.value() {
        Value::List(_) | Value::Null => node.items().map(read).collect(),
        other => Err(node.invalid(format_args!("expected a list, found {}", other.type_name()))),
    }
}
