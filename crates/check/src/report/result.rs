//! What is kept of a verdict once its arena is gone.

use std::cmp::Reverse;

use foldhash::HashSet;
use podgate_document::{Arena, Path, Value, bulk};
use podgate_engine::{Action, Verdict};
use podgate_input::Place;
use podgate_kubernetes::patch::Fix;
use podgate_kubernetes::pod_security::Level;

use super::Text;
use crate::batch::Read;

/// One object, admitted or not.
#[derive(Clone, Debug)]
pub struct Judged {
    /// None for an object from a cluster.
    pub place: Option<Place>,
    pub api_version: Text,
    pub kind: Text,
    pub namespace: Text,
    pub name: Text,
    /// The tightest Pod Security level that its pod meets, if it has one.
    pub level: Option<Level>,
    /// How many pods it has now, in a cluster.
    pub pods: Option<usize>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Text,
    pub policy: Text,
    pub action: Action,
    pub message: Text,
    pub path: Text,
    pub container: Option<Text>,
    pub help: Option<Text>,
    pub exception: Option<Text>,
    /// What `check --fix` would set, as `path: value`.
    pub fix: Option<Text>,
    /// The scalar at `path`, kept where there is no file to show it in.
    pub found: Option<Text>,
    /// The object that `path` is in, where that is one of the workload's pods.
    pub seen_in: Option<Text>,
    pub place: Option<Place>,
}

/// What a finding comes to, from the mildest up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Waived,
    Audited,
    Warned,
    Denied,
}

/// The fix of a finding, unless an exception says that it is meant to stay.
pub fn offered_fix<'a>(finding: &podgate_engine::Finding<'a>) -> Option<Fix<'a>> {
    finding.fix.filter(|_| finding.exception.is_none())
}

impl Judged {
    /// The results of the verdicts that judged something. `read` holds their manifests' text.
    pub fn all(verdicts: &[Verdict<'_>], read: Option<Read<'_>>) -> Vec<Self> {
        verdicts
            .iter()
            .filter(|verdict| verdict.decision.judged)
            .map(|verdict| Self::new(verdict, read))
            .collect()
    }

    pub fn new(verdict: &Verdict<'_>, read: Option<Read<'_>>) -> Self {
        let (object, request) = (verdict.manifest.object, &verdict.request);
        let place = |path: Path<'_>| {
            read.map(|read| {
                let spans = read.document.spans.closest(verdict.manifest.path).closest(path);
                read.file.place(spans.focus())
            })
        };
        let mut at = bulk::path_finder(object);
        let mut found = |path| match read.is_none().then(|| at(path))? {
            Value::Null | Value::List(_) | Value::Map(_) => None,
            scalar => Some(scalar.to_string().into()),
        };
        let findings = verdict.decision.findings.iter().map(|finding| Finding {
            rule: finding.rule.into(),
            policy: finding.policy.into(),
            action: finding.action,
            message: finding.message.into(),
            path: finding.path.to_string().into(),
            container: finding.container.map(Text::from),
            help: finding.help.map(Text::from),
            exception: finding.exception.map(Text::from),
            fix: offered_fix(finding).map(|fix| format!("{}: {}", fix.path, fix.value).into()),
            found: found(finding.path),
            seen_in: None,
            place: place(finding.path),
        });
        let generated = || object.get("metadata").get("generateName").text();
        let own_arena = Arena::new();
        Self {
            place: place(Path::ROOT),
            api_version: object.get("apiVersion").text().into(),
            kind: request.kind.name.into(),
            namespace: request.namespace.into(),
            name: if request.name.is_empty() { generated() } else { request.name }.into(),
            level: verdict.level(read.map_or(&own_arena, |read| read.arena)),
            pods: None,
            findings: findings.collect(),
        }
    }

    pub fn allowed(&self) -> bool {
        self.findings.iter().all(|finding| finding.action != Action::Deny)
    }

    /// That of its sternest finding.
    pub fn outcome(&self) -> Option<Outcome> {
        self.findings.iter().map(Finding::outcome).max()
    }

    /// The findings to show a person, sternest first. Two policies that object to one field for
    /// one reason are shown once, by the sterner.
    pub fn distinct_findings(&self) -> Vec<&Finding> {
        let mut findings: Vec<&Finding> = self.findings.iter().collect();
        findings.sort_by_key(|finding| Reverse(finding.outcome()));
        let mut shown = HashSet::default();
        findings.retain(|f| shown.insert((&f.rule, &f.path, &f.message, &f.seen_in)));
        findings
    }

    pub fn file(&self) -> Option<&str> {
        self.place.as_ref().map(|place| place.file.name.as_str())
    }

    /// `Deployment web` in a file, and `Deployment team/web` in a cluster.
    pub fn title(&self) -> String {
        match self.place {
            Some(_) => format!("{} {}", self.kind, self.name),
            None => self.full_title(),
        }
    }

    pub fn full_title(&self) -> String {
        let Self { kind, namespace, name, .. } = self;
        format!("{kind} {namespace}{}{name}", if namespace.is_empty() { "" } else { "/" })
    }
}

impl Finding {
    pub fn outcome(&self) -> Outcome {
        match self.action {
            Action::Deny => Outcome::Denied,
            Action::Warn => Outcome::Warned,
            Action::Audit if self.exception.is_some() => Outcome::Waived,
            Action::Audit => Outcome::Audited,
        }
    }

    /// `, policy P`, or the exception that waived it; and the pod that it was seen in.
    pub fn provenance(&self) -> String {
        let source = match &self.exception {
            Some(exception) => format!(", exception {exception}"),
            None if self.policy.is_empty() => String::new(),
            None => format!(", policy {}", self.policy),
        };
        self.seen_in.iter().fold(source, |source, pod| format!("{source}, in {pod}"))
    }

    /// The message, then a line that says what it is about, and one that says how to mend it.
    pub fn described(&self, object: &Judged) -> Vec<String> {
        let field = if self.path.is_empty() { String::new() } else { format!(": {}", self.path) };
        let subject = format!("{}{}{field}", object.title(), self.provenance());
        let help = self.help.iter().map(|help| format!("Help: {help}"));
        [self.message.to_string(), subject].into_iter().chain(help).collect()
    }
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Waived => "waived",
            Self::Audited => "audit",
            Self::Warned => "warning",
            Self::Denied => "denied",
        }
    }
}
