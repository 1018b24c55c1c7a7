//! Execution rules: which images may run.

use podgate_document::Value;
use podgate_kubernetes::image::unaliased;
use podgate_kubernetes::{Kind, Selector};
use serde::Deserialize;

use super::config::GroupResource;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct ExecutionRule {
    pub name: String,
    reject: bool,
    pub on_resources: Vec<GroupResource>,
    invert_match: bool,
    ignore_namespace_override: bool,
    skip_on_resolution_failure: bool,
    match_integrated_registry: bool,
    match_registries: Vec<String>,
    match_docker_image_labels: Vec<ValueCondition>,
    match_image_labels: Vec<Selector>,
    match_image_annotations: Vec<ValueCondition>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ValueCondition {
    key: String,
    set: bool,
    value: String,
}

/// What the rules read of a reference.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    /// Empty for an image stream that was not resolved.
    pub registry: &'a str,
    pub is_integrated: bool,
    /// The Image object.
    pub image: Option<Value<'a>>,
}

/// Why `rules` refuse `subject`, if they do. `ignored` is its namespace's list of rule names.
pub(super) fn objection(
    rules: &[&ExecutionRule],
    subject: Subject<'_>,
    ignored: &str,
) -> Option<String> {
    let matching = rules.iter().filter(|rule| !rule.is_skipped(subject, ignored));
    let mut matching = matching.filter(|rule| rule.holds(subject) != rule.invert_match);
    if let Some(rule) = matching.clone().find(|rule| rule.reject) {
        return Some(format!("execution rule {:?} rejects it", rule.name));
    }
    let needs_match = rules.iter().any(|rule| !rule.reject);
    (needs_match && matching.next().is_none()).then(|| "no execution rule accepts it".into())
}

impl ExecutionRule {
    pub fn is_on(&self, resource: Kind<'_>) -> bool {
        match self.on_resources.as_slice() {
            [] => resource.is("", "pods"),
            named => named.iter().any(|on| on.is(resource)),
        }
    }

    /// The name of a field of this rule that reads the Image object.
    pub fn image_condition(&self) -> Option<&'static str> {
        let lengths = [
            ("matchDockerImageLabels", self.match_docker_image_labels.len()),
            ("matchImageLabels", self.match_image_labels.len()),
            ("matchImageAnnotations", self.match_image_annotations.len()),
        ];
        lengths.into_iter().find(|&(_, length)| length > 0).map(|(field, _)| field)
    }

    fn is_skipped(&self, subject: Subject<'_>, ignored: &str) -> bool {
        let is_ignored = !ignored.is_empty() && ignored.split(',').any(|name| name == self.name);
        is_ignored && !self.ignore_namespace_override
            || subject.image.is_none() && self.skip_on_resolution_failure
    }

    fn holds(&self, subject: Subject<'_>) -> bool {
        let registry = unaliased(subject.registry);
        let is_its = |named: &String| unaliased(named) == registry;
        (subject.is_integrated || !self.match_integrated_registry)
            && (self.match_registries.is_empty() || self.match_registries.iter().any(is_its))
            && subject.image.map_or(self.image_condition().is_none(), |image| self.holds_of(image))
    }

    fn holds_of(&self, image: Value<'_>) -> bool {
        let all = |conditions: &[ValueCondition], values: Value<'_>| {
            conditions.iter().all(|condition| match condition.set {
                true => values.find(&condition.key).is_some(),
                false => values.get(&condition.key).text() == condition.value,
            })
        };
        let metadata = image.get("metadata");
        let docker_labels = image.get("dockerImageMetadata").get("Config").get("Labels");
        let selects = |selector: &Selector| selector.matches(metadata.get("labels"));
        all(&self.match_docker_image_labels, docker_labels)
            && all(&self.match_image_annotations, metadata.get("annotations"))
            && self.match_image_labels.iter().all(selects)
    }
}
