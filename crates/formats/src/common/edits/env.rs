//! Environment variables that the API server would accept in any container.

use foldhash::HashMap;
use podgate_document::{Arena, Node, Stored, Value};
use podgate_kubernetes::names;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::names::ObjectName;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "EnvVar")]
#[schemars(with = "EnvVar")]
pub(crate) struct Variable {
    name: String,
    value: String,
    value_from: Option<Stored>,
}

/// An environment variable, as in a container.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct EnvVar {
    name: String,
    #[serde(default)]
    value: String,
    value_from: Option<Source>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "EnvVarSource")]
struct Source {
    #[serde(skip_serializing_if = "Option::is_none")]
    field_ref: Option<FieldRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_field_ref: Option<ResourceFieldRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    config_map_key_ref: Option<KeyRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    secret_key_ref: Option<KeyRef>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct FieldRef {
    #[serde(skip_serializing_if = "Option::is_none")]
    api_version: Option<String>,
    field_path: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ResourceFieldRef {
    #[serde(skip_serializing_if = "Option::is_none")]
    container_name: Option<String>,
    resource: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    divisor: Option<super::resources::Amount>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct KeyRef {
    #[schemars(with = "String")]
    name: ObjectName,
    key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    optional: Option<bool>,
}

impl TryFrom<EnvVar> for Variable {
    type Error = String;

    fn try_from(EnvVar { name, value, value_from }: EnvVar) -> Result<Self, String> {
        if name.is_empty() || !name.bytes().all(|b| matches!(b, b' '..=b'~') && b != b'=') {
            return Err("`name` must consist of printable ASCII characters other than `=`".into());
        }
        if value_from.is_some() && !value.is_empty() {
            return Err("`valueFrom` may not be set when `value` is not empty".into());
        }
        Ok(Self { name, value, value_from: value_from.map(Source::stored).transpose()? })
    }
}

impl Source {
    fn stored(self) -> Result<Stored, String> {
        let sources = [
            self.field_ref.as_ref().map(FieldRef::check),
            self.resource_field_ref.as_ref().map(ResourceFieldRef::check),
            self.config_map_key_ref.as_ref().map(KeyRef::check),
            self.secret_key_ref.as_ref().map(KeyRef::check),
        ];
        match sources.into_iter().flatten().collect::<Vec<_>>().as_slice() {
            [only] => only.clone()?,
            _ => return Err("`valueFrom` must have exactly one source".into()),
        }
        Stored::from_json(&serde_json::json!(self).to_string()).map_err(|error| error.to_string())
    }
}

impl FieldRef {
    fn check(&self) -> Result<(), String> {
        const FIELDS: &[&str] = &[
            "metadata.name",
            "metadata.namespace",
            "metadata.uid",
            "spec.nodeName",
            "spec.serviceAccountName",
            "status.hostIP",
            "status.hostIPs",
            "status.podIP",
            "status.podIPs",
        ];
        let path = self.field_path.as_str();
        let is_known = match path.strip_suffix("']").and_then(|path| path.split_once("['")) {
            Some(("metadata.labels", key)) => names::qualified_name(key).is_empty(),
            Some(("metadata.annotations", key)) => {
                names::qualified_name(&key.to_ascii_lowercase()).is_empty()
            }
            _ => FIELDS.contains(&path),
        };
        match self.api_version.as_deref() {
            None | Some("v1") if is_known => Ok(()),
            _ => Err(format!("`{path}` is not a field that a `v1` pod's variable can read")),
        }
    }
}

impl ResourceFieldRef {
    fn check(&self) -> Result<(), String> {
        const BYTES: &[&str] =
            &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];
        let divisors = match self.resource.split_once('.') {
            Some(("limits" | "requests", "cpu")) => &["1m", "1"],
            Some(("limits" | "requests", "memory" | "ephemeral-storage")) => BYTES,
            _ => return Err(format!("`{}` is not a resource of a container", self.resource)),
        };
        match self.divisor.as_ref().map(|divisor| divisor.text.as_str()) {
            Some(divisor) if divisor != "0" && !divisors.contains(&divisor) => {
                Err(format!("`divisor` must be one of {}", divisors.join(", ")))
            }
            _ => Ok(()),
        }
    }
}

impl KeyRef {
    fn check(&self) -> Result<(), String> {
        let key = self.key.as_str();
        let is_plain = key.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b));
        if is_plain && (1..=253).contains(&key.len()) && key != "." && !key.starts_with("..") {
            Ok(())
        } else {
            Err(format!("`{key}` is not a valid key of a ConfigMap or Secret"))
        }
    }
}

impl Variable {
    /// A container's `env` with `more` variables. `$(NAME)` sees only earlier variables, so each
    /// goes before the first that refers to it, or else at the end.
    pub fn added_to<'a>(env: Node<'a>, more: impl Iterator<Item = Value<'a>>) -> Value<'a> {
        let own = env.value().items();
        if own.iter().all(|&variable| references(variable).next().is_none()) {
            return env.arena().list(own.iter().copied().chain(more));
        }
        let more: Vec<_> = more.collect();
        let positions: HashMap<_, _> =
            more.iter().map(|it| it.get("name").text()).zip(0..).collect();
        // For each new variable, the container's own that it goes before.
        let mut places = vec![own.len(); more.len()];
        let pull_forward = |places: &mut [usize], variable, place: usize| {
            for &position in references(variable).filter_map(|name| positions.get(name)) {
                let current: &mut usize = &mut places[position];
                *current = place.min(*current);
            }
        };
        own.iter()
            .enumerate()
            .for_each(|(place, &variable)| pull_forward(&mut places, variable, place));
        for (position, &variable) in more.iter().enumerate().rev() {
            let place = places[position];
            pull_forward(&mut places, variable, place);
        }
        let mut all: Vec<_> =
            places.into_iter().zip(more).chain(own.iter().copied().enumerate()).collect();
        all.sort_by_key(|&(place, _)| place);
        env.arena().list(all.into_iter().map(|(_, variable)| variable))
    }

    pub fn values<'a>(all: &'a [Self], arena: &'a Arena) -> &'a [Value<'a>] {
        arena.collect(all.iter().map(|Self { name, value, value_from }| {
            let content = match value_from {
                Some(source) => ("valueFrom", source.open(arena)),
                None => ("value", value.as_str().into()),
            };
            arena.map([("name", name.as_str().into()), content])
        }))
    }
}

/// The names that a variable's value refers to. `$$` is an escaped `$`.
fn references(variable: Value<'_>) -> impl Iterator<Item = &str> {
    let pieces = variable.get("value").text().split("$$");
    pieces.flat_map(|piece| {
        piece.split("$(").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0))
    })
}

impl AsRef<str> for Variable {
    fn as_ref(&self) -> &str {
        &self.name
    }
}
