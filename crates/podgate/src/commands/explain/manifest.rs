//! Which policies were tried on a manifest, and how each fared.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use foldhash::HashMap;
use podgate_check::batch::Judge;
use podgate_document::{Arena, Change, Path, Step, diff};
use podgate_engine::facts::Unanswered;
use podgate_engine::{Finding, Pending, Verdict};
use podgate_formats::psp_scc;
use podgate_formats::psp_scc::{Candidate, Explanation};
use podgate_kubernetes::words::listed;

/// Indented lines. Manifests' words are in them, so each stays one line of plain text.
#[derive(Default)]
struct Outline(String);

impl Outline {
    fn line(&mut self, depth: usize, text: impl Display) {
        let text = text.to_string().replace(char::is_control, " ");
        self.0.extend([&"  ".repeat(depth), text.trim_end(), "\n"]);
    }
}

pub fn explain(judge: &Judge, arena: &Arena, place: &str, verdict: &Verdict<'_>) -> String {
    let (request, decision) = (&verdict.request, &verdict.decision);
    let mut out = Outline::default();
    let name = [request.namespace, request.name].join("/");
    let outcome = if decision.allowed() { "admitted" } else { "denied" };
    out.line(
        0,
        format_args!("{} {} ({place}): {outcome}", request.kind.name, name.trim_matches('/')),
    );

    let facts = judge.facts();
    let explanations = facts.settle(|| {
        match psp_scc::explain(arena, &judge.policies, &decision.trace, &facts) {
            Err(Unanswered::Pending) => Err(Pending),
            // A failed look-up is among the decision's own findings.
            answer => Ok(answer.unwrap_or_default()),
        }
    });
    policies(&mut out, verdict, &explanations);
    explanations.iter().for_each(|explanation| candidates(&mut out, explanation));
    changes(&mut out, arena, verdict);
    out.0
}

/// Each policy that was tried, apart from those whose candidates are listed on their own.
fn policies(out: &mut Outline, verdict: &Verdict<'_>, explanations: &[Explanation<'_>]) {
    #[derive(Default)]
    struct Tried<'a> {
        is_covered: bool,
        findings: Vec<&'a Finding<'a>>,
    }

    let mut policies = BTreeMap::<&str, Tried>::new();
    for attempt in &verdict.decision.trace {
        policies.entry(attempt.policy).or_default().is_covered |= attempt.covered;
    }
    // A candidate's errors are shown with it. Its conflicts, if it was chosen, are not among them.
    let candidates = explanations.iter().flat_map(|explanation| &explanation.candidates);
    let is_shown = |finding: &Finding| {
        let is_constraint = finding.rule.starts_with("psp/") || finding.rule.starts_with("scc/");
        let mut own = candidates.clone().filter(|candidate| candidate.name == finding.policy);
        is_constraint && own.any(|candidate| !candidate.is_chosen || finding.exception.is_some())
    };
    for finding in verdict.decision.findings.iter().filter(|finding| !is_shown(finding)) {
        policies.entry(finding.policy).or_default().findings.push(finding);
    }
    for (name, Tried { is_covered, findings }) in policies {
        let has_candidates = explanations.iter().any(|explanation| explanation.kind == name);
        let outcome = match (findings.is_empty(), is_covered) {
            // The rules that are always on are worth a line only when they object.
            (true, _) if has_candidates || ["", "namespace-labels"].contains(&name) => continue,
            (true, false) => "does not cover it",
            (true, true) => "no objection",
            (false, _) => "objects",
        };
        out.line(0, "");
        match name {
            "" => out.line(1, "The API server's own rules: object"),
            name => out.line(1, format_args!("Policy {name}: {outcome}")),
        }
        for finding in findings {
            let Finding { rule, path, message, .. } = finding;
            let action =
                if finding.exception.is_some() { "waived" } else { finding.action.as_str() };
            let at = if path.is_root() { String::new() } else { format!(" at {path}") };
            out.line(2, format_args!("{action} {rule}{at}: {message}"));
            finding.help.iter().for_each(|help| out.line(3, format_args!("help: {help}")));
        }
    }
}

fn candidates(out: &mut Outline, explanation: &Explanation<'_>) {
    out.line(0, "");
    out.line(1, format_args!("{}, in the order tried:", explanation.kind));
    explanation.remark.iter().for_each(|remark| out.line(2, remark));
    let mut is_decided = false;
    for (index, candidate) in explanation.candidates.iter().enumerate() {
        let Candidate { name, rank, grant, passes, is_chosen, .. } = candidate;
        let outcome = match (grant.is_some(), passes) {
            _ if *is_chosen => "chosen",
            (true, true) if is_decided && rank.is_some() => "passes, but comes later",
            (true, true) if is_decided => "passes, but the chosen one is preferred",
            (true, true) => "passes, but a later one changes nothing",
            (true, false) => "fails",
            (false, true) => "not usable, and would pass",
            (false, false) => "not usable, and would fail",
        };
        is_decided |= is_chosen;
        let rank =
            rank.map(|rank| format!(" (priority {}, {} points)", rank.priority, rank.points));
        out.line(2, format_args!("{}. {name}{}: {outcome}", index + 1, rank.unwrap_or_default()));
        grant.iter().for_each(|grant| out.line(4, format_args!("usable by {grant}")));
        candidate.errors.iter().for_each(|error| out.line(4, format_args!("refuses {error}")));
        if candidate.omitted > 0 {
            out.line(4, format_args!("and {} more", candidate.omitted));
        }
        candidate.waived.iter().for_each(|error| out.line(4, format_args!("waived: {error}")));
        // What a policy that can neither be used nor pass would fill in is of no use to anyone.
        if grant.is_some() || *passes {
            let verb = if *is_chosen { "sets" } else { "would set" };
            for default in &candidate.defaults {
                out.line(4, format_args!("{verb} {} to {}", default.path, default.value));
            }
        }
    }
}

/// What `podgate mutate` would change, and the policies behind each change.
fn changes(out: &mut Outline, arena: &Arena, verdict: &Verdict<'_>) {
    let changes = diff(arena, verdict.manifest.written, verdict.edited(arena));
    if changes.is_empty() || !verdict.decision.allowed() {
        return;
    }
    out.line(0, "");
    out.line(1, "Changes to the manifest:");
    let mut authors = HashMap::<_, Vec<_>>::default();
    for change in verdict.changes() {
        change
            .fields(arena)
            .for_each(|field| authors.entry(field).or_default().push(change.policy));
    }
    for change in changes {
        let path = change.path();
        let near = authors
            .iter()
            .filter(|(field, _)| is_within(path, **field) || is_within(**field, path));
        let names: BTreeSet<_> = match authors.get(&path) {
            Some(own) => own.iter().collect(),
            None => near.flat_map(|(_, names)| names).collect(),
        };
        let by = if names.is_empty() { String::new() } else { format!(" (by {})", listed(&names)) };
        // A rule can rewrite one of the pod's own variables or arguments, which may be secret.
        let is_private =
            path.steps().iter().any(|step| matches!(step, Step::Key("env" | "args" | "command")));
        match change {
            Change::Replace(..) if is_private => out.line(2, format_args!("{path}: changed{by}")),
            Change::Add(_, value) | Change::Replace(_, value) => {
                out.line(2, format_args!("{path}: {value}{by}"))
            }
            Change::Remove(_) => out.line(2, format_args!("{path}: removed{by}")),
        }
    }
}

fn is_within(path: Path<'_>, holder: Path<'_>) -> bool {
    path == holder || path.split_last().is_some_and(|(parent, _)| is_within(parent, holder))
}
