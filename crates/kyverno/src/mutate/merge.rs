//! A strategic merge as Kustomize does it: in a keyed list, the patch's items come first.

use podgate_document::Value;
use podgate_kubernetes::Kind;

use crate::{Result, Scope};

const DIRECTIVE: &str = "$patch";

/// The fields that tell the items of a built-in kind's list apart. The first that an item has counts.
fn merge_keys(list: &str) -> Option<&'static [&'static str]> {
    Some(match list {
        "containers"
        | "initContainers"
        | "ephemeralContainers"
        | "env"
        | "volumes"
        | "imagePullSecrets"
        | "secrets"
        | "webhooks" => &["name"],
        "volumeMounts" => &["mountPath"],
        "volumeDevices" => &["devicePath"],
        "ports" => &["containerPort", "port"],
        "hostAliases" => &["ip"],
        "topologySpreadConstraints" => &["topologyKey"],
        "ownerReferences" => &["uid"],
        "conditions" => &["type"],
        "finalizers" => &[],
        _ => return None,
    })
}

/// Two items with the same key still differ if both set one of these, to different values.
const SECOND_KEYS: [&str; 2] = ["protocol", "whenUnsatisfiable"];

struct Merger<'s, 'a> {
    scope: Scope<'s, 'a>,
    kind: Kind<'a>,
}

pub(super) fn apply<'a>(scope: Scope<'_, 'a>, object: Value<'a>, patch: Value<'a>) -> Result<'a> {
    if patch.entries().is_empty() {
        return Ok(object);
    }
    Ok(Merger { scope, kind: Kind::of(object) }.merge("", object, patch)?.unwrap_or(object))
}

impl<'a> Merger<'_, 'a> {
    /// None where the patch deletes the value.
    fn merge(
        &self,
        field: &str,
        current: Value<'a>,
        patch: Value<'a>,
    ) -> Result<'a, Option<Value<'a>>> {
        let size = |value: Value<'a>| 1 + value.items().len() + value.entries().len();
        self.scope.spend(size(current) * size(patch) / 4)?;
        Ok(Some(match (patch, patch.get(DIRECTIVE).text()) {
            (Value::Null, _) | (_, "delete") => return Ok(None),
            (Value::Map(_), "replace") => self.map(Value::Null, patch)?,
            (Value::Map(_), _) => self.map(current, patch)?,
            (Value::List(items), _) => {
                let is_directive = |item: &Value<'a>| matches!(item.entries(), [(DIRECTIVE, _)]);
                let directive = items
                    .iter()
                    .find(|item| is_directive(item))
                    .map(|item| item.get(DIRECTIVE).text());
                let items: Vec<_> =
                    items.iter().copied().filter(|item| !is_directive(item)).collect();
                match (directive, self.keys(field)) {
                    (Some("delete"), _) => return Ok(None),
                    (Some("replace"), _) | (_, None) => self.scope.arena().list(items),
                    (_, Some(keys)) => self.list(keys, current.items(), &items)?,
                }
            }
            _ => patch,
        }))
    }

    /// Kustomize knows only the built-in kinds, and replaces any other list.
    fn keys(&self, field: &str) -> Option<&'static [&'static str]> {
        let Kind { group, name, .. } = self.kind;
        let is_built_in =
            !group.contains('.') || group.ends_with(".k8s.io") && group.matches('.').count() == 2;
        let has_plain_ports = matches!(name, "NetworkPolicy" | "Endpoints" | "EndpointSlice");
        let is_keyed = is_built_in || group == "rbac.authorization.k8s.io";
        merge_keys(field).filter(|_| is_keyed && !(field == "ports" && has_plain_ports))
    }

    fn map(&self, current: Value<'a>, patch: Value<'a>) -> Result<'a> {
        let mut entries = current.entries().to_vec();
        for &(key, change) in patch.entries().iter().filter(|entry| entry.0 != DIRECTIVE) {
            let place = entries.iter().position(|entry| entry.0 == key);
            match (place, self.merge(key, current.get(key), change)?) {
                (Some(place), Some(value)) => entries[place].1 = value,
                (Some(place), None) => _ = entries.remove(place),
                (None, value) => entries.extend(value.map(|value| (key, value))),
            }
        }
        Ok(self.scope.arena().map(entries))
    }

    fn list(&self, keys: &[&str], current: &[Value<'a>], patch: &[Value<'a>]) -> Result<'a> {
        let identity = |item: Value<'a>| keys.iter().find_map(|key| item.find(key)).unwrap_or(item);
        let are_same = |a: Value<'a>, b: Value<'a>| {
            let agree = |key: &&str| a.find(key).zip(b.find(key)).is_none_or(|(a, b)| a == b);
            identity(a) == identity(b) && SECOND_KEYS.iter().all(agree)
        };
        self.scope.spend(patch.len() * patch.len() / 4)?;
        let mut items = Vec::new();
        for (index, &change) in patch.iter().enumerate() {
            // Of the patch's items with one key, only the first counts.
            if !patch[..index].iter().any(|&earlier| are_same(earlier, change)) {
                let old = current.iter().copied().find(|&item| are_same(item, change));
                items.extend(self.merge("", old.unwrap_or_default(), change)?);
            }
        }
        items.extend(
            current.iter().filter(|&&item| !patch.iter().any(|&change| are_same(item, change))),
        );
        Ok(self.scope.arena().list(items))
    }
}
