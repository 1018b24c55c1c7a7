//! Every value of the Helm chart, with its default and the comment above it.

use std::collections::BTreeMap;

use podgate_document::{Arena, Source};
use podgate_testbed::workspace;
use serde_json::Value;

use super::table;

pub fn page() -> String {
    let text = std::fs::read_to_string(workspace().join("deploy/chart/values.yaml")).unwrap();
    let (arena, source) = (Arena::new(), Source::new(text.clone()));
    let defaults = serde_json::to_value(source.documents(&arena).unwrap()[0].value).unwrap();
    format!(
        "# Chart values\n\n\
         The values of [the Helm chart](../guides/install.md). A misspelt one is an error.\n\n{}",
        table(["Value", "Default", "Meaning"], rows("", &defaults, &comments(&text)))
    )
}

/// The comment above each key that has one, by the key's dotted path.
fn comments(text: &str) -> BTreeMap<String, String> {
    let (mut comments, mut path, mut above) = (BTreeMap::new(), Vec::new(), Vec::new());
    for line in text.lines() {
        let content = line.trim_start();
        if let Some(comment) = content.strip_prefix("# ") {
            above.push(comment);
        } else if let Some((key, _)) = content.split_once(':') {
            path.truncate((line.len() - content.len()) / 2);
            path.push(key);
            if !above.is_empty() {
                comments.insert(path.join("."), std::mem::take(&mut above).join(" "));
            }
        }
    }
    comments
}

/// A map gets a row for each key if any key inside it has a comment. Otherwise it is one value.
fn rows(prefix: &str, map: &Value, comments: &BTreeMap<String, String>) -> Vec<[String; 3]> {
    let mut all = Vec::new();
    for (key, value) in map.as_object().unwrap() {
        let (path, inside) = (format!("{prefix}{key}"), format!("{prefix}{key}."));
        let comment = comments.get(&path).cloned();
        if comments.keys().any(|other| other.starts_with(&inside)) {
            all.extend(comment.map(|comment| [format!("`{path}`"), String::new(), comment]));
            all.extend(rows(&inside, value, comments));
        } else {
            let comment = comment.unwrap_or_else(|| panic!("the value {path} needs a comment"));
            all.push([format!("`{path}`"), format!("`{value}`"), comment]);
        }
    }
    all
}
