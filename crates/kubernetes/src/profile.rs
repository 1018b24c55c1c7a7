//! Seccomp and AppArmor profiles, which a pod can name in an annotation or in a field.

use foldhash::HashMap;
use podgate_document::{Arena, Node, Value};

use crate::Pod;

/// The annotation that held a pod's seccomp profile.
pub const SECCOMP_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
/// Followed by a container's name.
pub const SECCOMP_CONTAINER: &str = "container.seccomp.security.alpha.kubernetes.io/";
/// Followed by a container's name.
pub const APPARMOR_CONTAINER: &str = "container.apparmor.security.beta.kubernetes.io/";

/// A seccomp or AppArmor profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile<'a> {
    /// The container runtime's own.
    RuntimeDefault,
    /// None at all.
    Unconfined,
    /// One that is installed on the node, by its name or path.
    Localhost(&'a str),
}

impl<'a> Profile<'a> {
    /// Reads the value of an AppArmor annotation.
    pub fn from_apparmor_annotation(value: &'a str) -> Option<Self> {
        match value {
            "runtime/default" => Some(Self::RuntimeDefault),
            "unconfined" => Some(Self::Unconfined),
            _ => value.strip_prefix("localhost/").map(Self::Localhost),
        }
    }

    /// Reads the value of a seccomp annotation.
    pub fn from_seccomp_annotation(value: &'a str) -> Option<Self> {
        if value == "docker/default" {
            Some(Self::RuntimeDefault)
        } else {
            Self::from_apparmor_annotation(value)
        }
    }

    /// From a `seccompProfile` or an `appArmorProfile`.
    pub fn from_field(field: Value<'a>) -> Option<Self> {
        match field.get("type").text() {
            "RuntimeDefault" => Some(Self::RuntimeDefault),
            "Unconfined" => Some(Self::Unconfined),
            "Localhost" => Some(Self::Localhost(field.get("localhostProfile").text())),
            _ => None,
        }
    }

    /// The profile as a `seccompProfile` or `appArmorProfile` field has it.
    pub fn to_field(self, arena: &'a Arena) -> Value<'a> {
        match self {
            Self::RuntimeDefault => Value::Map(&[("type", Value::Str("RuntimeDefault"))]),
            Self::Unconfined => Value::Map(&[("type", Value::Str("Unconfined"))]),
            Self::Localhost(name) => {
                arena.map([("type", "Localhost".into()), ("localhostProfile", name.into())])
            }
        }
    }

    /// Whether it restricts anything.
    pub fn is_confined(self) -> bool {
        self != Self::Unconfined
    }
}

/// Whether `key` is that of a seccomp or AppArmor annotation.
pub fn is_annotation(key: &str) -> bool {
    is_seccomp_annotation(key) || key.starts_with(APPARMOR_CONTAINER)
}

/// Whether a key is the pod's seccomp annotation, or a container's.
pub fn is_seccomp_annotation(key: &str) -> bool {
    key == SECCOMP_POD || key.starts_with(SECCOMP_CONTAINER)
}

/// The pod's annotations whose keys start with `prefix`, by the container that each names.
pub fn by_container<'a>(pod: &Pod<'a>, prefix: &str) -> HashMap<&'a str, Node<'a>> {
    let named = |(key, node): (&'a str, _)| Some((key.strip_prefix(prefix)?, node));
    pod.annotations().entries().filter_map(named).collect()
}
