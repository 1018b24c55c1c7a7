//! What a case expects, and how the answer differs from it.

use std::collections::BTreeSet;

use podgate_document::{Arena, Value, to_yaml};
use podgate_engine::{Action, Finding};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use similar::TextDiff;

use super::merge::merged;

/// What must happen. A field that is left out is not checked.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    /// Whether the request is admitted.
    allowed: bool,
    /// Exactly the rules that deny it. An entry is a rule, a policy, or `POLICY:RULE`. `[]` means
    /// none.
    denied: Option<BTreeSet<String>>,
    /// Exactly the rules that warn.
    warned: Option<BTreeSet<String>>,
    /// Exactly the rules that audit.
    audited: Option<BTreeSet<String>>,
    /// Exactly the rules that an exception waives.
    waived: Option<BTreeSet<String>>,
    /// Texts that must each be part of some finding's message.
    #[serde(default)]
    messages: Vec<String>,
    /// Exactly what podgate changes, as a patch. `{}` means nothing.
    #[schemars(with = "Option<serde_json::Value>")]
    changes: Option<IgnoredAny>,
}

pub struct Answer<'a> {
    pub findings: Vec<Finding<'a>>,
    pub submitted: Value<'a>,
    /// `submitted` with podgate's changes.
    pub edited: Value<'a>,
}

impl Expect {
    /// One paragraph for each expectation that `answer` does not meet.
    pub fn differences<'a>(
        &self,
        arena: &'a Arena,
        changes: Value<'a>,
        answer: &Answer<'a>,
    ) -> Vec<String> {
        let findings = answer.findings.as_slice();
        let lists = [
            ("denied", &self.denied),
            ("warned", &self.warned),
            ("audited", &self.audited),
            ("waived", &self.waived),
        ];
        let rules = lists
            .into_iter()
            .filter_map(|(list, expected)| rules_differ(list, expected.as_ref()?, findings));
        let messages = self.messages.iter().filter_map(|text| message_lacks(text, findings));
        let changes = self.changes.and_then(|_| {
            objects_differ(arena, merged(arena, answer.submitted, changes), answer.edited)
        });
        self.verdict_differs(findings)
            .into_iter()
            .chain(rules)
            .chain(messages)
            .chain(changes)
            .collect()
    }

    fn verdict_differs(&self, findings: &[Finding<'_>]) -> Option<String> {
        let denials = || findings.iter().filter(|finding| finding.action == Action::Deny);
        // A slip in the case's own object would otherwise pass for the denial under test.
        let is_slip = self.denied.is_none() && denials().any(|f| f.rule.starts_with("request/"));
        let heading = match (self.allowed, denials().next().is_none()) {
            (true, false) => "expected it to be allowed, but it was denied",
            (false, true) => "expected it to be denied, but it was allowed",
            (false, false) if is_slip => "it was denied, but not by a policy",
            _ => return None,
        };
        Some(match denials().next() {
            Some(_) => paragraph(heading, denials().map(line)),
            None => paragraph(heading, findings.iter().map(line)),
        })
    }
}

/// The list of an expectation that a finding belongs in.
fn list_of(finding: &Finding<'_>) -> &'static str {
    match finding.action {
        _ if finding.exception.is_some() => "waived",
        Action::Deny => "denied",
        Action::Warn => "warned",
        Action::Audit => "audited",
    }
}

fn rules_differ(list: &str, expected: &BTreeSet<String>, all: &[Finding<'_>]) -> Option<String> {
    let found = || all.iter().filter(|finding| list_of(finding) == list);
    let missing = expected.iter().filter(|rule| !found().any(|finding| names(rule, finding)));
    let surplus = found().filter(|finding| !expected.iter().any(|entry| names(entry, finding)));
    let lines: Vec<_> = (missing.map(|rule| format!("- {rule}")))
        .chain(surplus.map(|finding| {
            let Finding { rule, policy, message, .. } = finding;
            let of_policy =
                if policy.is_empty() { String::new() } else { format!(" (policy {policy})") };
            format!("+ {rule}: {message}{of_policy}")
        }))
        .collect();
    (!lines.is_empty()).then(|| paragraph(&format!("{list} rules (- expected, + actual)"), lines))
}

/// An entry is a rule, a policy, or `POLICY:RULE`.
fn names(entry: &str, finding: &Finding<'_>) -> bool {
    let both = entry.rsplit_once(':') == Some((finding.policy, finding.rule));
    both || entry == finding.rule || entry == finding.policy
}

fn message_lacks(text: &str, findings: &[Finding<'_>]) -> Option<String> {
    let holds =
        |f: &Finding| f.message.contains(text) || f.summary.is_some_and(|s| s.contains(text));
    (!findings.iter().any(holds))
        .then(|| paragraph(&format!("no message holds {text:?}"), findings.iter().map(line)))
}

pub fn objects_differ<'a>(
    arena: &'a Arena,
    expected: Value<'a>,
    actual: Value<'a>,
) -> Option<String> {
    (expected != actual).then(|| {
        let [expected, actual] = [expected, actual].map(|object| to_yaml(sorted(arena, object)));
        let diff = TextDiff::from_lines(&expected, &actual).unified_diff().to_string();
        format!("changes (- expected, + actual)\n{}", diff.trim_end())
    })
}

/// Maps compare without their order, so a diff must not show it.
fn sorted<'a>(arena: &'a Arena, value: Value<'a>) -> Value<'a> {
    match value {
        Value::List(items) => arena.list(items.iter().map(|&item| sorted(arena, item))),
        Value::Map(entries) => {
            let mut entries = entries.to_vec();
            entries.sort_by_key(|entry| entry.0);
            arena.map(entries.into_iter().map(|(key, value)| (key, sorted(arena, value))))
        }
        scalar => scalar,
    }
}

fn line(finding: &Finding<'_>) -> String {
    format!("  {} by {}: {}", list_of(finding), finding.rule, finding.message)
}

fn paragraph(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let mut lines: Vec<_> = std::iter::once(heading.into()).chain(lines).collect();
    lines.dedup();
    lines.join("\n")
}
