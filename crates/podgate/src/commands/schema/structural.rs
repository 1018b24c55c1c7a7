//! From JSON Schema to the subset that a CustomResourceDefinition may hold.

use serde_json::{Map, Value, json};

/// Not `default`: the API server would write it into the object, where it would outlive a change.
const KEPT: [&str; 8] =
    ["description", "required", "pattern", "minimum", "maximum", "minLength", "minItems", "format"];
pub const KEEP_ANYTHING: &str = "x-kubernetes-preserve-unknown-fields";

/// The result accepts all that `schema` does. What it cannot express is left to podgate's loader.
pub fn structural(schema: &Value) -> Value {
    // The API server drops a null as it stores the object, so null needs no place in a schema.
    let union = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array());
    let choices = union.into_iter().flatten().filter(|choice| choice["type"] != "null");
    let choices: Vec<_> = choices.map(structural).collect();
    let mut result = match &choices[..] {
        [] => plain(schema),
        [only] => only.clone(),
        words if words.iter().all(|word| word["type"] == "string" && word["enum"].is_array()) => {
            let words: Vec<_> = words.iter().flat_map(|word| listed(&word["enum"])).collect();
            json!({"type": "string", "enum": words})
        }
        _ => json!({KEEP_ANYTHING: true}),
    };
    for key in KEPT {
        match (key, &schema[key]) {
            (_, Value::Null) => {}
            ("format", format) if format != "int32" && format != "int64" => {}
            // A doc comment is wrapped for its source file, and `kubectl explain` wraps it again.
            ("description", Value::String(text)) => result[key] = text.replace('\n', " ").into(),
            (_, value) => result[key] = value.clone(),
        }
    }
    result
}

fn plain(schema: &Value) -> Value {
    let types: Vec<_> = listed(&schema["type"]).filter(|name| *name != "null").collect();
    let [name] = types[..] else { return json!({KEEP_ANYTHING: true}) };
    let mut result = json!({"type": name});
    let values: Vec<_> = listed(&schema["enum"]).chain(listed(&schema["const"])).collect();
    if !values.is_empty() {
        result["enum"] = json!(values);
    }
    match (name.as_str(), schema["properties"].as_object(), &schema["additionalProperties"]) {
        (Some("array"), ..) => result["items"] = structural(&schema["items"]),
        // An unknown field is kept for podgate to refuse. Pruned, a typo would change the policy.
        (Some("object"), Some(fields), _) => {
            let fields = fields.iter().map(|(name, field)| (name.clone(), structural(field)));
            result["properties"] = fields.collect::<Map<_, _>>().into();
            result[KEEP_ANYTHING] = true.into();
        }
        (Some("object"), None, each @ Value::Object(_)) => {
            result["additionalProperties"] = structural(each);
        }
        (Some("object"), None, _) => result[KEEP_ANYTHING] = true.into(),
        _ => {}
    }
    result
}

/// The items of a list, or the one value, less any null.
fn listed(value: &Value) -> impl Iterator<Item = &Value> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter(|item| !item.is_null())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_optional_enum_becomes_a_list_of_words() {
        let word = |word| json!({"type": "string", "const": word, "description": "A word."});
        let words = json!({"oneOf": [word("a"), word("b")]});
        let schema = json!({"description": "Which\none.", "anyOf": [words, {"type": "null"}]});
        let expected = json!({"type": "string", "enum": ["a", "b"], "description": "Which one."});
        assert_eq!(structural(&schema), expected);
    }

    #[test]
    fn what_a_crd_cannot_describe_is_kept_rather_than_pruned() {
        for schema in [json!(true), json!({"type": ["string", "number"]})] {
            assert_eq!(structural(&schema), json!({KEEP_ANYTHING: true}));
        }
        let open = json!({"type": "object", "additionalProperties": true});
        assert_eq!(structural(&open), json!({"type": "object", KEEP_ANYTHING: true}));
    }
}
