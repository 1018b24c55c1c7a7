//! Names that are checked as a policy loads, so that no edit can make a pod invalid.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::ops::Deref;

use podgate_kubernetes::{MIRROR_ANNOTATION, names, profile};
use serde::Deserialize;

use crate::common::legacy;

pub(crate) type Labels = BTreeMap<LabelKey, LabelValue>;
pub(crate) type Annotations = BTreeMap<AnnotationKey, String>;

/// A map's keys and values as text.
pub(crate) fn pairs<K: Deref<Target = str>, V: Deref<Target = str>>(
    map: &BTreeMap<K, V>,
) -> impl Iterator<Item = (&str, &str)> {
    map.iter().map(|(key, value)| (&**key, &**value))
}

/// As much of a name as is a valid label value.
pub(crate) fn as_label_value(name: &str) -> &str {
    name[..name.floor_char_boundary(63)].trim_end_matches(|c: char| !c.is_ascii_alphanumeric())
}

/// A string about which `$complaints` has none.
macro_rules! checked_name {
    ($name:ident, $what:literal, $complaints:expr) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
        #[serde(try_from = "String")]
        pub(crate) struct $name(String);

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                match $complaints(&text).first() {
                    Some(why) => Err(format!("`{text}` is not {}: {why}", $what)),
                    None => Ok(Self(text)),
                }
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }
    };
}

checked_name!(LabelKey, "a valid key", names::qualified_name);
checked_name!(LabelValue, "a valid value", names::label_value);
checked_name!(ObjectName, "a valid name", names::subdomain);
checked_name!(ContainerName, "a container's name", names::dns_label);
checked_name!(AnnotationKey, "an annotation that a policy can set", annotation_complaints);

impl Borrow<str> for ContainerName {
    fn borrow(&self) -> &str {
        self
    }
}

/// The API server holds these annotations to rules that depend on the rest of the pod.
fn annotation_complaints(key: &str) -> Vec<String> {
    let why = match key {
        MIRROR_ANNOTATION => "it marks a kubelet's mirror pods",
        _ if profile::is_annotation(key) => "use `appArmor` or `podSecurity.fix`",
        _ if legacy::is_convertible(key) => "it no longer has any effect",
        _ => return names::qualified_name(&key.to_ascii_lowercase()),
    };
    vec![why.into()]
}

/// Reads annotations, with the one whose value the API server checks.
pub(crate) fn annotations<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Annotations, D::Error> {
    const COST: &str = "controller.kubernetes.io/pod-deletion-cost";
    let annotations = Annotations::deserialize(deserializer)?;
    let is_cost = |text: &str| text.parse::<i32>().is_ok_and(|cost| cost.to_string() == text);
    if pairs(&annotations).any(|(key, value)| key == COST && !is_cost(value)) {
        return Err(serde::de::Error::custom(format_args!("`{COST}` must be a 32bit integer")));
    }
    Ok(annotations)
}

/// Reads a list in which no two items have the same name.
pub(crate) fn distinct<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + AsRef<str>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let items = Vec::<T>::deserialize(deserializer)?;
    let mut seen = foldhash::HashSet::default();
    if let Some(name) = items.iter().map(T::as_ref).find(|&name| !seen.insert(name)) {
        return Err(serde::de::Error::custom(format_args!("`{name}` is listed twice")));
    }
    Ok(items)
}
