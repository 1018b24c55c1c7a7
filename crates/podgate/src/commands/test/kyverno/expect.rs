//! One of a Kyverno test's `results`. Unlike Kyverno's CLI, podgate holds the rule to it strictly.

use podgate_document::{Arena, Invalid, Node, Value};
use podgate_formats::kyverno::Status;
use podgate_formats::kyverno::offline::{Policies, RuleResult};
use podgate_input::Problem;
use podgate_kubernetes::Kind;
use serde::Deserialize;

use super::super::Outcome;
use super::super::expect::objects_differ;
use super::super::runner::Written;
use super::{files, objects};

/// An object, and what each rule made of it.
pub struct Tried<'a> {
    pub object: Value<'a>,
    pub results: Vec<RuleResult<'a>>,
}

pub struct Expectation<'a> {
    node: Node<'a>,
    policy: &'a str,
    rule: &'a str,
    resources: Vec<&'a str>,
    result: Expected,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expected {
    Pass,
    Fail,
    Warn,
    Error,
    Skip,
}

/// The group, kind, namespace and name.
pub fn identity(object: Value<'_>) -> [&str; 4] {
    let (kind, metadata) = (Kind::of(object), object.get("metadata"));
    [kind.group, kind.name, metadata.get("namespace").text(), metadata.get("name").text()]
}

impl<'a> Expectation<'a> {
    pub fn read(node: Node<'a>) -> Result<Self, Invalid<'a>> {
        if let Some(field) = ["generatedResource", "resourceSpecs"]
            .into_iter()
            .find_map(|key| node.get(key).present())
        {
            return Err(field.invalid("podgate does not support this in a Kyverno test"));
        }
        // Flags such as `isValidatingPolicy` say what podgate can see for itself.
        let flags = node.entries().map(|(key, _)| key).filter(|key| key.starts_with("is"));
        let fields = ["policy", "rule", "kind", "resources", "result", "patchedResources"];
        podgate_kyverno::known_fields(node, &Vec::from_iter(fields.into_iter().chain(flags)))?;
        Ok(Self {
            node,
            policy: node.get("policy").decode::<&str>()?.rsplit('/').next().unwrap_or_default(),
            rule: node.get("rule").decode_or_default()?,
            resources: node.get("resources").decode_or_default()?,
            result: node.get("result").decode()?,
        })
    }

    /// One outcome for each object that is named. With no names, every object of the kind is meant.
    pub fn outcomes(
        &self,
        written: Written<'a>,
        policies: &Policies,
        tried: &[Tried<'_>],
    ) -> Result<Vec<Outcome>, Problem> {
        let refuse =
            |field, cause: &str| Err(written.problem(&self.node.get(field).invalid(cause)));
        if !policies.contains(self.policy) {
            return refuse("policy", "the test loads no policy of this name");
        }
        if !policies.has_rule(self.policy, self.rule) {
            return refuse("rule", "the policy has no rule of this name");
        }
        let (arena, files) = (Arena::new(), files(written, self.node.get("patchedResources"))?);
        let patched = (!files.is_empty()).then(|| objects(&arena, &files)).transpose()?;
        let title = [self.policy, self.rule].join("/");
        let outcome = |what: &str, differences| Outcome {
            name: format!("{} on {what}", title.trim_end_matches('/')),
            place: written.place(self.node),
            differences,
        };
        let mut outcomes = Vec::new();
        for name in self
            .resources
            .iter()
            .copied()
            .map(Some)
            .chain(self.resources.is_empty().then_some(None))
        {
            let meant = self.meant(name, tried);
            if meant.is_empty() {
                outcomes.push(outcome(
                    name.unwrap_or("any object"),
                    vec!["the test has no such object".into()],
                ));
            }
            outcomes.extend(meant.into_iter().map(|tried| {
                outcome(
                    &identity(tried.object)[1..].join("/"),
                    self.differences(&arena, tried, patched.as_deref()),
                )
            }));
        }
        Ok(outcomes)
    }

    /// The CLI never reads `kind`, so suites get it wrong. Here it only chooses among namesakes.
    fn meant<'t, 'r>(&self, name: Option<&str>, tried: &'t [Tried<'r>]) -> Vec<&'t Tried<'r>> {
        let is_named = |tried: &&Tried<'_>| {
            let [.., namespace, own] = identity(tried.object);
            name.is_none_or(|name| name == own || name.split_once('/') == Some((namespace, own)))
        };
        let kind = self.node.get("kind").text().rsplit('/').next().unwrap_or_default();
        let (of_kind, others): (Vec<_>, _) =
            tried.iter().filter(is_named).partition(|tried| identity(tried.object)[1] == kind);
        if of_kind.is_empty() { others } else { of_kind }
    }

    fn differences<'r>(
        &self,
        arena: &'r Arena,
        tried: &Tried<'r>,
        patched: Option<&[Value<'r>]>,
    ) -> Vec<String> {
        let is_meant = |result: &&RuleResult<'_>| {
            let is_rule = |name: &str| {
                ["", "autogen-", "autogen-cronjob-"].iter().any(|prefix| {
                    let full = [prefix, self.rule].concat();
                    name == full || !prefix.is_empty() && name.len() == 63 && full.starts_with(name)
                })
            };
            result.policy == self.policy && result.rule.is_none_or(is_rule)
        };
        let word = |result: Expected| format!("{result:?}").to_lowercase();
        let (results, expected): (Vec<_>, _) =
            (tried.results.iter().filter(is_meant).collect(), word(self.result));
        let mut differences = Vec::new();
        if results.is_empty() && self.result != Expected::Skip {
            differences
                .push(format!("expected {expected}, but the rule did not match or judged nothing"));
        }
        for result in &results {
            let actual = match result.status {
                Status::Pass => Expected::Pass,
                Status::Fail if result.is_unscored => Expected::Warn,
                Status::Fail => Expected::Fail,
                Status::Error => Expected::Error,
                Status::Skip => Expected::Skip,
            };
            if actual != self.result {
                differences.push(
                    format!("expected {expected}, but got {}\n  {}", word(actual), result.message)
                        .trim_end()
                        .into(),
                );
            }
        }
        if let Some((patched, result)) = patched.zip(results.first()) {
            differences.extend(
                match patched.iter().find(|&&object| identity(object) == identity(result.object)) {
                    Some(&object) => {
                        objects_differ(arena, tidy(arena, object), tidy(arena, result.object))
                    }
                    None => (self.result != Expected::Skip)
                        .then(|| "`patchedResources` does not hold this object".into()),
                },
            );
        }
        differences
    }
}

/// `value` without nulls, and without the lists and maps that are then empty.
fn tidy<'a>(arena: &'a Arena, value: Value<'a>) -> Value<'a> {
    let tidied = match value {
        Value::List(items) => {
            arena.list(items.iter().map(|&item| tidy(arena, item)).filter(|item| !item.is_null()))
        }
        Value::Map(entries) => arena.map(
            entries
                .iter()
                .map(|&(key, item)| (key, tidy(arena, item)))
                .filter(|entry| !entry.1.is_null()),
        ),
        scalar => scalar,
    };
    if matches!(tidied, Value::List([]) | Value::Map([])) { Value::Null } else { tidied }
}
