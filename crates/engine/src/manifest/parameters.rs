//! An OpenShift Template's parameters, filled in as `oc process` would with no arguments.

use foldhash::HashMap;
use podgate_document::{Arena, MAX_ALIAS_BYTES, Value, read_json};

/// The Template's `objects`. A parameter that has no value keeps its placeholder.
pub(super) fn substitute<'a>(arena: &'a Arena, template: Value<'a>) -> Result<Value<'a>, String> {
    let parameters = template.get("parameters").items().iter();
    let values =
        parameters.filter_map(|p| Some((p.get("name").as_str()?, p.get("value").as_str()?)));
    let mut filler = Filler { arena, values: values.collect(), inserted: 0 };
    let objects = filler.fill(template.get("objects"));
    if filler.inserted > MAX_ALIAS_BYTES {
        return Err(format!("parameters expand to more than {} MiB", MAX_ALIAS_BYTES >> 20));
    }
    Ok(objects)
}

struct Filler<'a> {
    arena: &'a Arena,
    values: HashMap<&'a str, &'a str>,
    inserted: usize,
}

impl<'a> Filler<'a> {
    fn fill(&mut self, value: Value<'a>) -> Value<'a> {
        let arena = self.arena;
        match value {
            Value::Str(text) if text.contains("${") => self.fill_string(text),
            Value::List(items) => arena.list(items.iter().map(|&item| self.fill(item))),
            Value::Map(entries) => {
                arena.map(entries.iter().map(|&(key, value)| (key, self.fill(value))))
            }
            other => other,
        }
    }

    /// `${{NAME}}` alone stands for a JSON value, and `${NAME}` anywhere for text.
    fn fill_string(&mut self, text: &'a str) -> Value<'a> {
        let whole = text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}"));
        if let Some(json) = whole.and_then(|name| self.value(name)) {
            return read_json(self.arena, json).unwrap_or(Value::Str(json));
        }
        let mut pieces = text.split("${");
        let mut filled = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let known =
                piece.split_once('}').and_then(|(name, rest)| Some([self.value(name)?, rest]));
            filled.extend(known.unwrap_or(["${", piece]));
        }
        self.arena.str(&filled).into()
    }

    fn value(&mut self, name: &str) -> Option<&'a str> {
        let value = *self.values.get(name)?;
        self.inserted += value.len();
        (self.inserted <= MAX_ALIAS_BYTES).then_some(value)
    }
}
