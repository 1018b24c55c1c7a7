//! Turns a Build's variables into plain values, since the builder cannot look anything up.

use foldhash::HashMap;
use podgate_document::{Arena, Value};
use podgate_engine::facts::LoadedObjects;
use podgate_kubernetes::Kind;

use super::build::{BuildPod, MAX_POD_BYTES, named_value};
use crate::common::edits::Plan;

const TOO_LARGE: &str = "the Build's variables, once resolved, would pass 3 MiB";

/// A reference to a Secret, or to a ConfigMap that is not given, stays as it is.
pub(super) fn plan<'a>(
    target: &BuildPod<'a>,
    given: &LoadedObjects,
) -> Result<Plan<'a>, &'static str> {
    let (arena, build) = (target.build.arena(), target.build.value());
    let mut sources =
        Sources { arena, metadata: build.get("metadata"), given, config_maps: HashMap::default() };
    let (mut known, mut resolving) = (HashMap::default(), Plan::default());
    // Without a limit, references to references would double in size with each variable.
    let mut room = MAX_POD_BYTES;
    for variable in target.strategy.iter().flat_map(|strategy| strategy.env().items()) {
        let value = match variable.value().get("valueFrom") {
            Value::Null => {
                let text = expanded(variable.get("value").text(), &known, room).ok_or(TOO_LARGE)?;
                Some(arena.str(&text))
            }
            source => sources.value(source),
        };
        let Some(value) = value else { continue };
        room = room.checked_sub(value.len()).ok_or(TOO_LARGE)?;
        let name = variable.get("name").text();
        known.insert(name, value);
        if value != variable.get("value").text() || !variable.get("valueFrom").is_null() {
            resolving.set(variable, named_value(arena, name, value));
        }
    }
    let mut plan = Plan::default();
    target.write(&mut plan, resolving.applied_to(arena, build), &[]);
    Ok(plan)
}

/// What a `valueFrom` can read.
struct Sources<'a, 'g> {
    arena: &'a Arena,
    /// The Build's.
    metadata: Value<'a>,
    given: &'g LoadedObjects,
    /// The ConfigMaps read so far, by name.
    config_maps: HashMap<&'a str, Value<'a>>,
}

impl<'a> Sources<'a, '_> {
    fn value(&mut self, source: Value<'a>) -> Option<&'a str> {
        let metadata = self.metadata;
        if let Some(path) = source.get("fieldRef").get("fieldPath").as_str() {
            let field = path.strip_prefix("metadata.")?;
            return match field.strip_suffix("']").and_then(|field| field.split_once("['")) {
                Some((map, key)) => Some(metadata.get(map).get(key).text()),
                None => metadata.get(field).as_str(),
            };
        }
        let [name, key] =
            ["name", "key"].map(|field| source.get("configMapKeyRef").get(field).text());
        let stored =
            self.given.get(Kind::core("ConfigMap"), metadata.get("namespace").text(), name)?;
        let map = self.config_maps.entry(name).or_insert_with(|| stored.open(self.arena));
        map.get("data").get(key).as_str()
    }
}

/// `text` with each `$(NAME)` of a known variable replaced, and `$$` as `$`; nothing if that
/// outgrows `room`.
fn expanded(text: &str, known: &HashMap<&str, &str>, room: usize) -> Option<String> {
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        out.push_str(before);
        rest = match after.strip_prefix('(').map(|name| name.split_once(')')) {
            Some(Some((name, after))) => {
                match known.get(name) {
                    Some(value) => out.push_str(value),
                    None => out.extend(["$(", name, ")"]),
                }
                after
            }
            Some(None) => return Some(out + "$" + &after.replace("$$", "$")),
            None => {
                out.push('$');
                after.strip_prefix('$').unwrap_or(after)
            }
        };
        if out.len() > room {
            return None;
        }
    }
    Some(out + rest)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_known_and_unescaped_references_expand() {
        let known = [("A", "1")].into_iter().collect();
        let expanded = super::expanded("$(A)-$$(A)-$(B)-$A-$(A", &known, 100);
        assert_eq!(expanded.as_deref(), Some("1-$(A)-$(B)-$A-$(A"));
    }
}
