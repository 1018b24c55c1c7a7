//! The kinds that turn rules on, so that a mistyped one is refused rather than loaded as data.

use podgate_document::{Invalid, Node, Value, nearest};
use podgate_kubernetes::Kind;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::{Format, PolicyKind, Role};

/// The API group of podgate's own kinds.
pub const GROUP: &str = "podgate.dev";
/// The `apiVersion` of podgate's own kinds.
pub const API_VERSION: &str = "podgate.dev/v1";

pub(super) const EXCEPTION: PolicyKind =
    PolicyKind::new(GROUP, "PolicyException", Role::Exception).in_any_group();
const NAMESPACE: PolicyKind = PolicyKind::new("", "Namespace", Role::Support);

/// Whether a document among policies is meant as an object. Passing over a mistyped one would
/// turn it off.
pub fn is_intended(formats: &[&dyn Format], document: Value<'_>) -> bool {
    let field = |name| document.entries().iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
    ["apiVersion", "kind", "metadata"].into_iter().filter_map(field).count() > 1
        || field("kind").is_some_and(|(_, kind)| meant_by(formats, kind.text()).is_some())
        || document.get("kind").text() == "List"
}

/// Checks what podgate's own kinds have around their `spec`, and returns the object's name.
pub fn own_name<'a>(object: Node<'a>) -> Result<&'a str, Invalid<'a>> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
    struct Envelope {
        api_version: String,
        kind: IgnoredAny,
        metadata: IgnoredAny,
        spec: IgnoredAny,
        status: IgnoredAny,
    }
    if object.decode::<Envelope>()?.api_version != API_VERSION {
        return Err(object.get("apiVersion").invalid(format_args!("expected `{API_VERSION}`")));
    }
    let name = object.get("metadata").get("name");
    name.as_str().filter(|name| !name.is_empty()).ok_or_else(|| name.invalid("a name is required"))
}

/// Refuses an object that no format took, if it was meant for one.
pub(super) fn check_untaken<'a>(
    formats: &[&dyn Format],
    object: Node<'a>,
) -> Result<(), Invalid<'a>> {
    let kind = Kind::of(object.value());
    let unknown = |known: &str| {
        let problem = format_args!("unknown kind `{}`; the nearest is `{known}`", kind.name);
        Err(object.get("kind").invalid(problem))
    };
    if kind.group == GROUP {
        let own = known(formats).filter(|known| known.group == GROUP).map(|known| known.name);
        return unknown(nearest(kind.name, own).unwrap_or_default());
    }
    // In anybody else's group, a like name is a kind of their own.
    let is_reserved = !kind.group.contains('.')
        || [".k8s.io", ".openshift.io"].iter().any(|domain| kind.group.ends_with(domain));
    if !is_reserved || known(formats).any(|known| known.claims(kind)) {
        return Ok(());
    }
    match meant_by(formats, kind.name) {
        Some(meant) if meant.name != kind.name => unknown(meant.name),
        Some(PolicyKind { name, group, .. }) => {
            let group = if group.is_empty() { "the core group, `v1`" } else { group };
            Err(object.get("apiVersion").invalid(format_args!("{name} belongs to {group}")))
        }
        None => Ok(()),
    }
}

fn known(formats: &[&dyn Format]) -> impl Iterator<Item = &'static PolicyKind> {
    [&EXCEPTION, &NAMESPACE].into_iter().chain(formats.iter().flat_map(|format| format.kinds()))
}

/// The kind that `name` is or nearly is.
fn meant_by(formats: &[&dyn Format], name: &str) -> Option<&'static PolicyKind> {
    // Many groups have a kind with a short name, such as `Build` or `Config`.
    let is_distinctive = |kind: &&PolicyKind| kind.name.len() >= NAMESPACE.name.len();
    known(formats).filter(is_distinctive).find(|kind| is_near(name, kind.name))
}

/// Whether two names differ only in case, in number, or by two letters in one place.
fn is_near(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.to_lowercase().replace("policies", "policy").into_bytes());
    let head = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    let tails = a[head..].iter().rev().zip(b[head..].iter().rev());
    a.len().max(b.len()) - head - tails.take_while(|(a, b)| a == b).count() <= 2
}
