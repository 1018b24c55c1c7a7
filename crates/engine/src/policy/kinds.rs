//! The kinds that turn rules on, so that a mistyped one is refused rather than loaded as data.

use podgate_document::{Invalid, Node, nearest};
use podgate_kubernetes::Kind;

const OWN: &str = "podgate.dev";
const ADMISSION: &str = "admissionregistration.k8s.io";

/// Each kind, and its group.
const KINDS: &[(&str, &str)] = &[
    ("PodPolicy", OWN),
    ("PolicyException", OWN),
    ("PodSecurityPolicy", "policy"),
    ("SecurityContextConstraints", "security.openshift.io"),
    ("ValidatingAdmissionPolicy", ADMISSION),
    ("ValidatingAdmissionPolicyBinding", ADMISSION),
    ("MutatingAdmissionPolicy", ADMISSION),
    ("MutatingAdmissionPolicyBinding", ADMISSION),
    ("ImagePolicyConfig", "image.openshift.io"),
    ("BuildDefaultsConfig", ""),
    ("BuildOverridesConfig", ""),
    ("Namespace", ""),
];

/// The kind that `name` is or nearly is, and its group.
pub(crate) fn meant_by(name: &str) -> Option<(&'static str, &'static str)> {
    KINDS.iter().copied().find(|(known, _)| is_near(name, known))
}

/// Refuses an object that no rule took, if it was meant for one.
pub(super) fn check_untaken(object: Node<'_>) -> Result<(), Invalid<'_>> {
    let kind = Kind::of(object.value());
    let unknown = |known: &str| {
        let problem = format_args!("unknown kind `{}`; the nearest is `{known}`", kind.name);
        Err(object.get("kind").invalid(problem))
    };
    // In anybody else's group, a like name is a kind of their own.
    let is_reserved = !kind.group.contains('.')
        || [".k8s.io", ".openshift.io"].iter().any(|domain| kind.group.ends_with(domain));
    match meant_by(kind.name).filter(|_| is_reserved) {
        _ if kind.group == OWN => {
            unknown(nearest(kind.name, ["PodPolicy", "PolicyException"]).unwrap_or_default())
        }
        Some((name, _)) if name != kind.name => unknown(name),
        Some((name, group)) if group != kind.group => {
            let group = if group.is_empty() { "the core group, `v1`" } else { group };
            Err(object.get("apiVersion").invalid(format_args!("{name} belongs to {group}")))
        }
        _ => Ok(()),
    }
}

/// Whether two names differ only in case, in number, or by two letters in one place.
fn is_near(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.to_lowercase().replace("policies", "policy").into_bytes());
    let head = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    let tails = a[head..].iter().rev().zip(b[head..].iter().rev());
    a.len().max(b.len()) - head - tails.take_while(|(a, b)| a == b).count() <= 2
}
