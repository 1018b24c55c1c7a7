//! Every field of podgate's own files, from the JSON Schemas that `podgate schema` prints.

use podgate_testbed::podgate;
use serde_json::Value;

use super::table;

/// Fields that are written as in Kubernetes, whose own manual describes their parts.
const AS_IN_KUBERNETES: [(&str, &str); 6] = [
    ("namespaceSelector", "label selector"),
    ("podSelector", "label selector"),
    ("tolerations", "list of tolerations"),
    ("env", "list of variables"),
    ("resources", "resource requirements"),
    ("imagePullSecrets", "list of references"),
];

pub fn page() -> String {
    let schema = |format| podgate!().run(&["schema", format]).ok().json();
    let mut page = String::from(
        "# Fields of podgate's files\n\n\
         Each kind has `apiVersion: podgate.dev/v1` and a `metadata.name`. Its fields below are \
         under `spec`, and `[]` marks each item of a list. See [Writing \
         policies](../guides/policies.md) and [Testing policies](../guides/testing-policies.md) \
         for examples.\n\n",
    );
    let (policies, test) = (schema("json-schema"), schema("test"));
    let kinds = policies["allOf"][0]["then"]["allOf"].as_array().unwrap().iter();
    let kinds =
        kinds.map(|it| (it["if"]["properties"]["kind"]["const"].as_str().unwrap(), &it["then"]));
    for (kind, object) in kinds.chain([("PolicyTest", &test)]) {
        let spec = &object["properties"]["spec"];
        page += &format!("## {kind}\n\n{}\n\n", spec["description"].as_str().unwrap());
        page += &table(["Field", "Type", "Meaning"], rows("", spec));
    }
    let config = schema("config");
    page += &format!("## .podgate.yaml\n\n{}\n\n", config["description"].as_str().unwrap());
    page += &table(["Field", "Type", "Meaning"], rows("", &config));
    page
}

fn rows(prefix: &str, object: &Value) -> Vec<[String; 3]> {
    let mut all = Vec::new();
    for (name, field) in object["properties"].as_object().into_iter().flatten() {
        let path = format!("{prefix}{name}");
        let meaning = field["description"].as_str();
        let meaning = meaning.unwrap_or_else(|| panic!("the field {path} needs a doc comment"));
        let borrowed = AS_IN_KUBERNETES.iter().find(|(known, _)| known == name);
        let mut kind = borrowed.map_or_else(|| type_of(field), |(_, kind)| (*kind).into());
        if object["required"].as_array().is_some_and(|names| names.contains(&name.as_str().into()))
        {
            kind += ", required";
        }
        all.push([format!("`{path}`"), kind, meaning.into()]);
        if borrowed.is_none() {
            all.extend(rows(&format!("{path}."), field));
            all.extend(rows(&format!("{path}[]."), &field["items"]));
        }
    }
    all
}

fn type_of(field: &Value) -> String {
    let choices = choices(field);
    let name = field["type"].as_str().or(field["type"][0].as_str());
    match name {
        _ if !choices.is_empty() => choices.join(", "),
        Some("array") => match type_of(&field["items"]) {
            choices if choices.starts_with('`') => format!("list of {choices}"),
            item => format!("list of {item}s"),
        },
        Some("object") if field["properties"].is_null() => "map".into(),
        Some(name) => name.into(),
        None => "any".into(),
    }
}

/// The values of an enum, however the schema spells them.
fn choices(field: &Value) -> Vec<String> {
    let list = |key: &str| field[key].as_array().into_iter().flatten();
    let own = list("enum").chain([&field["const"]]).filter_map(Value::as_str);
    let nested = list("oneOf").chain(list("anyOf")).flat_map(choices);
    own.map(|value| format!("`{value}`")).chain(nested).collect()
}
