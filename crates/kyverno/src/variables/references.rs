//! `$(./../key)`: text that is copied from elsewhere in the same pattern.

use podgate_document::{Path, Step, Value};
use podgate_jmespath::go::clean_path;

use crate::pattern::Anchor;

/// `text`, which stands at `place` in `document`, with its references filled in.
pub(super) fn resolve(text: &str, document: Value<'_>, place: Path<'_>) -> Result<String, String> {
    let (mut resolved, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("$(") {
        let word = after.split(' ').next().unwrap_or_default();
        rest = after;
        match (before.strip_suffix('\\'), word.rfind(')')) {
            (_, None | Some(0)) => resolved.extend([before, "$("]),
            (Some(unescaped), _) => resolved.extend([unescaped, "$("]),
            (None, Some(end)) => {
                let reference = &word[..end];
                let target = reference.trim_start_matches(['<', '>', '=', '!']);
                let operator = &reference[..reference.len() - target.len()];
                resolved.extend([before, operator]);
                match find(document, place, target) {
                    Some(Value::Str(text)) => resolved.push_str(text),
                    Some(number @ (Value::Int(_) | Value::Float(_))) if !operator.is_empty() => {
                        resolved.push_str(&number.to_string());
                    }
                    _ => {
                        return Err(format!(
                            "`$({reference})` refers to nothing; to keep it as text, write `\\$(`"
                        ));
                    }
                }
                rest = &after[end + 1..];
            }
        }
    }
    Ok(resolved + rest)
}

fn find<'d>(document: Value<'d>, place: Path<'_>, target: &str) -> Option<Value<'d>> {
    let steps = place.steps().into_iter().map(|step| match step {
        Step::Key(key) => format!("/{}", Anchor::split(key).1),
        Step::Index(index) => format!("/{index}"),
    });
    let start = if target.starts_with('/') { String::new() } else { steps.collect() };
    clean_path(&format!("{start}/{target}")).split('/').skip(1).try_fold(document, |value, step| {
        let entry = value.entries().iter().find(|entry| Anchor::split(entry.0).1 == step);
        entry
            .map(|entry| entry.1)
            .or_else(|| value.items().get(step.parse::<usize>().ok()?).copied())
    })
}
