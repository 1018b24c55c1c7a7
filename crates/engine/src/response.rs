//! A decision as an AdmissionReview.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;
use podgate_document::{Arena, Value, diff};
use podgate_kubernetes::Request;
use podgate_kubernetes::words::{clipped, listed};
use serde::Serialize;

use crate::{Action, Decision, Finding, Reason};

/// A message is cut here, far below the 3 MiB that the API server reads.
const MAX_MESSAGE_BYTES: usize = 32 << 10;
/// The API server drops what passes 4,096 characters of warnings, and shortens those before it.
const MAX_WARNING_BYTES: usize = 4000;

/// The `response` of an AdmissionReview.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit_annotations: Option<Value<'a>>,
}

#[derive(Debug, Serialize)]
struct Status {
    status: &'static str,
    message: String,
    reason: Reason,
    code: u16,
}

impl<'a> Response<'a> {
    /// The answer to `request`, with a patch for what the decision changed.
    pub fn new(arena: &'a Arena, request: &Request<'a>, decision: &Decision<'a>) -> Self {
        let findings = in_listed_order(&decision.findings);
        let with = |action| findings.iter().copied().filter(move |f| f.action == action);
        let mut response = match with(Action::Deny).next() {
            Some(first) => Self::refusal(request.uid, first.reason, denial(with(Action::Deny))),
            None => Self::approval(request.uid),
        };
        let changes = diff(arena, request.object, decision.object);
        if response.allowed && !changes.is_empty() {
            let mut patch = Vec::with_capacity(1024);
            write_json(&mut patch, &changes);
            response.patch = Some(BASE64_STANDARD.encode(patch));
            response.patch_type = Some("JSONPatch");
        }
        response.warnings = warnings(sentences(with(Action::Warn)));
        response.audit_annotations = audit_annotations(arena, decision, response.is_patch());
        response
    }

    /// An admission with no change.
    pub fn approval(uid: &'a str) -> Self {
        Self { uid, allowed: true, ..Self::default() }
    }

    /// A denial that no rule made: of a request that cannot be read or decided.
    pub fn refusal(uid: &'a str, reason: Reason, message: String) -> Self {
        let status = Status { status: "Failure", message, reason, code: reason.code() };
        Self { uid, status: Some(status), ..Self::default() }
    }

    /// Whether it changes the object.
    pub fn is_patch(&self) -> bool {
        self.patch.is_some()
    }

    /// Appends the AdmissionReview that answers `review`, in its version, as one line of JSON.
    pub fn write(&self, review: Value<'_>, out: &mut Vec<u8>) {
        let is_beta = review.get("apiVersion").text().ends_with("/v1beta1");
        out.extend_from_slice(br#"{"apiVersion":"admission.k8s.io/v1"#);
        out.extend_from_slice(if is_beta { b"beta1" } else { b"" });
        out.extend_from_slice(br#"","kind":"AdmissionReview","response":"#);
        write_json(out, self);
        out.extend_from_slice(b"}\n");
    }
}

fn in_listed_order<'f, 'a>(findings: &'f [Finding<'a>]) -> Vec<&'f Finding<'a>> {
    let mut listed: Vec<_> = findings.iter().collect();
    let sorts = |finding: &Finding<'_>| finding.heading.is_some_and(|heading| heading.sorts);
    for run in listed.chunk_by_mut(|a, b| sorts(a) && a.heading == b.heading) {
        run.sort_by_key(|finding| finding.message);
    }
    listed
}

fn write_json(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("maps with string keys serialise to memory");
}

/// Each sentence that the findings say, once, with the first finding to say it.
fn sentences<'a: 'f, 'f>(
    findings: impl Iterator<Item = &'f Finding<'a>>,
) -> impl Iterator<Item = (&'f Finding<'a>, &'a str)> {
    let (mut previous, mut said) = ("", HashSet::default());
    let all = findings.map(|finding| (finding, finding.summary.unwrap_or(finding.message)));
    all.filter(move |&(_, sentence)| {
        // A summary is shared by a run of findings, and is too long to hash for each.
        let last: &str = std::mem::replace(&mut previous, sentence);
        !std::ptr::eq(last, sentence) && said.insert(sentence)
    })
}

/// The findings in their own words, and then the policies and rules that they come from.
fn denial<'a: 'f, 'f>(findings: impl Iterator<Item = &'f Finding<'a>> + Clone) -> String {
    const MOST_NAMED: usize = 32;
    let (mut message, mut sources) = (joined(findings.clone()), Vec::new());
    for source in findings.map(|finding| (finding.policy, finding.rule)) {
        if sources.len() < MOST_NAMED && !sources.contains(&source) {
            sources.push(source);
        }
    }
    sources.sort_by_key(|&(policy, _)| policy);
    message.push_str(if message.ends_with('\n') { "[" } else { " [" });
    for (index, rules) in sources.chunk_by(|a, b| a.0 == b.0).enumerate() {
        message.push_str(if index > 0 { "; " } else { "" });
        if let Some((policy, _)) = rules.first().filter(|(policy, _)| !policy.is_empty()) {
            message.extend(["policy ", policy, ", "]);
        }
        message.push_str(if rules.len() > 1 { "rules " } else { "rule " });
        for (index, (_, rule)) in rules.iter().enumerate() {
            message.extend([if index > 0 { ", " } else { "" }, rule]);
        }
    }
    message + "]"
}

fn joined<'a: 'f, 'f>(findings: impl Iterator<Item = &'f Finding<'a>>) -> String {
    let (mut message, mut heading) = (String::new(), None);
    for (finding, sentence) in sentences(findings) {
        match std::mem::replace(&mut heading, finding.heading) {
            Some(same) if heading == Some(same) => message.push_str(same.separator),
            _ => message.extend([
                if message.is_empty() { "" } else { "; " },
                heading.map_or("", |it| it.text),
            ]),
        }
        message.push_str(sentence);
        if message.len() > MAX_MESSAGE_BYTES {
            return clipped(&message, MAX_MESSAGE_BYTES).to_string();
        }
    }
    message
}

/// Warnings travel in HTTP headers, where the API server drops any with a control character.
fn warnings<'a: 'f, 'f>(
    sentences: impl Iterator<Item = (&'f Finding<'a>, &'a str)>,
) -> Vec<String> {
    let mut room = MAX_WARNING_BYTES;
    let fitted = sentences.map_while(|(finding, sentence)| {
        let lead = if finding.would_deny { "would be denied: " } else { "" };
        let warning = (room > 0).then(|| format!("{lead}{}", clipped(sentence, room)))?;
        room = room.saturating_sub(warning.len());
        Some(warning.replace(char::is_control, " "))
    });
    fitted.collect()
}

fn audit_annotations<'a>(
    arena: &'a Arena,
    decision: &Decision<'a>,
    is_patch: bool,
) -> Option<Value<'a>> {
    let mut annotations: Vec<(&str, Value)> = Vec::new();
    let mut add = |key, value: &'a str| {
        if !value.is_empty() && annotations.iter().all(|entry| entry.0 != key) {
            annotations.push((key, value.into()));
        }
    };
    decision.audit_annotations.iter().for_each(|&(key, value)| add(key, value));
    if is_patch {
        add("mutated-by", arena.format(listed(&decision.changed_by())));
    }
    let audited = || decision.findings.iter().filter(|finding| finding.action == Action::Audit);
    add("audit-violations", arena.str(&joined(audited())));
    let mut exceptions: Vec<_> = audited().filter_map(|finding| finding.exception).collect();
    exceptions.sort_unstable();
    exceptions.dedup();
    add("exceptions", arena.str(&exceptions.join(",")));
    (!annotations.is_empty()).then(|| arena.map(annotations))
}
