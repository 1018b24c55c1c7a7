//! What is kept of a verdict once its arena is gone.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashSet;
use podgate_document::{Arena, Path, Splice, Step, Value, bulk};
use podgate_engine::{Action, Verdict};
use podgate_input::{Place, secrets};
use podgate_kubernetes::patch::Fix;
use podgate_kubernetes::pod_security::Level;

use super::Text;
use crate::batch::Read;

/// One object, admitted or not.
#[derive(Clone, Debug)]
pub struct Judged {
    /// None for an object from a cluster.
    pub place: Option<Place>,
    /// Its API group and version.
    pub api_version: Text,
    /// Its kind.
    pub kind: Text,
    /// Empty for a kind that has none.
    pub namespace: Text,
    /// Its name.
    pub name: Text,
    /// Whether its template gives it another name each time.
    pub has_random_name: bool,
    /// The tightest Pod Security level that its pod meets, if it has one.
    pub level: Option<Level>,
    /// How many pods it has now, in a cluster.
    pub pods: Option<usize>,
    /// The charts or overlays that it comes from.
    pub rendered_by: Vec<Text>,
    /// What the policies object to.
    pub findings: Vec<Finding>,
    /// How many more findings a baseline took away.
    pub baselined: usize,
}

/// An object that leads to pods which were not judged.
#[derive(Clone, Debug)]
pub struct Unjudged {
    /// Its file's name.
    pub file: String,
    /// Where it starts.
    pub place: Option<Place>,
    /// Its kind.
    pub kind: Text,
    /// Its namespace.
    pub namespace: Text,
    /// Its name.
    pub name: Text,
    /// Why not.
    pub reason: Text,
}

/// One thing that a policy objects to.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule's id.
    pub rule: Text,
    /// The policy's name.
    pub policy: Text,
    /// What the policy does about it.
    pub action: Action,
    /// What is wrong.
    pub message: Text,
    /// The field at fault.
    pub path: Text,
    /// The container that the field is in.
    pub container: Option<Text>,
    /// How to mend it.
    pub help: Option<Text>,
    /// The exception that waives it.
    pub exception: Option<Text>,
    /// An exception that would waive it, had it not expired.
    pub expired: Option<Text>,
    /// What `check --fix` would set, as `path: value`.
    pub fix: Option<Text>,
    /// The same as an edit of the file, where that was asked for.
    pub edit: Option<Box<Splice>>,
    /// The value at `path` as JSON, if it is short and no secret.
    pub found: Option<Text>,
    /// Whether `path` names a field that is not set.
    pub is_unset: bool,
    /// Whether another chart or overlay has already brought it.
    pub is_repeat: bool,
    /// The charts or overlays that bring it, in words.
    pub renders: Option<Text>,
    /// The object that `path` is in, where that is one of the workload's pods.
    pub seen_in: Option<Text>,
    /// Where the field is written, or its closest ancestor.
    pub place: Option<Place>,
}

/// What a finding comes to, from the mildest up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// An exception allows it.
    Waived,
    /// It is only recorded.
    Audited,
    /// The requester is warned.
    Warned,
    /// The object is refused.
    Denied,
}

/// The fix of a finding, unless an exception says that it is meant to stay.
pub fn offered_fix<'a>(finding: &podgate_engine::Finding<'a>) -> Option<Fix<'a>> {
    finding.fix.filter(|_| finding.exception.is_none())
}

fn shown_value(path: Path<'_>, value: Value<'_>) -> Option<Text> {
    let is_secret = |step: &Step<'_>| matches!(step, Step::Key(key) if secrets::is_secret_key(key));
    let is_flat = |it: &Value<'_>| it.items().is_empty() && it.entries().is_empty();
    let is_short = value.items().len().max(value.entries().len()) <= 16
        && value.items().iter().all(is_flat)
        && value.entries().iter().all(|(key, it)| is_flat(it) && !secrets::is_secret_key(key));
    let text = (!value.is_null() && is_short && !path.steps().iter().any(is_secret))
        .then(|| value.to_string())?;
    // An annotation can hold a whole container.
    (secrets::cut_before(&text) == text).then(|| text.into())
}

impl Unjudged {
    pub(crate) fn new(object: &Judged, reason: Text) -> Self {
        let Judged { place, kind, namespace, name, .. } = object.clone();
        Self {
            file: object.file().unwrap_or_default().into(),
            place,
            kind,
            namespace,
            name,
            reason,
        }
    }

    /// `FILE:LINE:COLUMN`.
    pub fn location(&self) -> String {
        self.place.as_ref().map_or_else(|| format!("{}:1:1", self.file), Place::to_string)
    }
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

    /// What to keep of `verdict`. `read` holds its manifest's text.
    pub fn new(verdict: &Verdict<'_>, read: Option<Read<'_>>) -> Self {
        let (object, request) = (verdict.manifest.object, &verdict.request);
        let place = |path: Path<'_>| {
            read.map(|read| {
                let spans = read.document.spans.closest(verdict.manifest.path).closest(path);
                read.file.place(spans.focus())
            })
        };
        let mut at = bulk::path_finder(object);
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
            expired: finding.expired.map(Text::from),
            edit: None,
            found: shown_value(finding.path, at(finding.path)),
            is_unset: at(finding.path).is_null(),
            is_repeat: false,
            renders: None,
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
            has_random_name: false,
            pods: None,
            rendered_by: Vec::new(),
            findings: findings.collect(),
            baselined: 0,
        }
    }

    /// Whether nothing denies it.
    pub fn allowed(&self) -> bool {
        self.findings.iter().all(|finding| finding.action != Action::Deny)
    }

    /// That of its sternest finding.
    pub fn outcome(&self) -> Option<Outcome> {
        self.findings.iter().map(Finding::outcome).max()
    }

    /// The findings to show a person, sternest first. Two policies that object to one field under
    /// one [heading](Finding::heading) are shown once, by the sterner.
    pub fn distinct_findings(&self) -> Vec<&Finding> {
        let mut findings: Vec<&Finding> = self.findings.iter().collect();
        findings.sort_by_key(|finding| Reverse(finding.outcome()));
        if findings.len() > 1 {
            let mut shown = HashSet::default();
            findings.retain(|&f| shown.insert((f.heading(), &f.path, &f.message, &f.seen_in)));
        }
        findings
    }

    /// The name of its file.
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

    /// `Deployment team/web`.
    pub fn full_title(&self) -> String {
        let Self { kind, namespace, name, .. } = self;
        format!("{kind} {namespace}{}{name}", if namespace.is_empty() { "" } else { "/" })
    }
}

impl Finding {
    /// What it comes to.
    pub fn outcome(&self) -> Outcome {
        match self.action {
            Action::Deny => Outcome::Denied,
            Action::Warn => Outcome::Warned,
            Action::Audit if self.exception.is_some() => Outcome::Waived,
            Action::Audit => Outcome::Audited,
        }
    }

    /// Whether it tells of podgate's failure to look something up, and not of an offence.
    pub fn is_failed_look_up(&self) -> bool {
        self.rule == podgate_engine::LOOK_UP_FAILED
    }

    /// What to count it under: its rule and, where the rule's id says nothing of what was asked,
    /// its policy.
    pub fn heading(&self) -> Cow<'_, str> {
        match self.rule.split('/').next() {
            Some("cel" | "kyverno" | "gatekeeper") => {
                format!("{} ({})", self.rule, self.policy).into()
            }
            _ => (*self.rule).into(),
        }
    }

    /// `, policy P`, or the exception that waived it; and the pod or overlay that has it.
    pub fn provenance(&self) -> String {
        let source = match &self.exception {
            Some(exception) => format!(", exception {exception}"),
            None if self.policy.is_empty() => String::new(),
            None => format!(", policy {}", self.policy),
        };
        let expired = self.expired.iter().map(|name| format!(", exception {name} has expired"));
        let within = self.seen_in.iter().chain(&self.renders).map(|name| format!(", in {name}"));
        source + &String::from_iter(expired.chain(within))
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
    /// The word for it in a report.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Waived => "waived",
            Self::Audited => "audit",
            Self::Warned => "warning",
            Self::Denied => "denied",
        }
    }
}
