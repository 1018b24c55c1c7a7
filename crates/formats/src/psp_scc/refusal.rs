//! Wording a denial: the original's whole message for a response, and for a person the fields
//! that keep the pod from the policy that it comes closest to.

use foldhash::HashSet;
use podgate_document::{Path, Step};
use podgate_engine::{Answer, Finding, LOOK_UP_FAILED, Phase};
use podgate_kubernetes::words::{listed, plural, quoted};

use super::choice::Selection;
use super::grants::how_to_grant;
use super::model::SecurityPolicy;
use super::system::{Check, System};
use super::trial::{Fault, FaultKind, Fill, MayChange, Outcome};

/// How many of one candidate's errors a message gives, so that it does not grow with the pod.
const MOST_ERRORS: usize = 32;

const NOT_USABLE: &str = "not usable by user or serviceaccount";
const RESTRICTED_WOULD_PASS: &str = "no access to scc/restricted: Forbidden: the pod fails to \
    validate against the `restricted-v2` security context constraint, but would validate \
    successfully against the `restricted` security context constraint";

/// How the candidates of a lost selection fared.
#[derive(Default)]
struct Tally<'a> {
    /// What the original lists.
    errors: Vec<&'a str>,
    /// Of the usable policies that fail, the one that the pod comes closest to.
    closest: Option<&'a SecurityPolicy>,
    unusable: Vec<&'a SecurityPolicy>,
}

impl<'a> Selection<'_, 'a> {
    /// Why no candidate won. Holds at least one finding, and all share one summary.
    pub fn refusal(
        &self,
        phase: Phase,
        may_change: MayChange,
        is_for_files: bool,
    ) -> Answer<Vec<Finding<'a>>> {
        let (case, arena) = (&self.case, self.case.view.arena);
        let order: Vec<_> = match phase {
            Phase::Validate => self.recorded_first().collect(),
            _ => self.candidates.iter().collect(),
        };
        let Tally { mut errors, closest, unusable } = self.tally(&order, may_change)?;
        let has_no_grant = unusable.len() == order.len();
        let would_pass = |policy: &&'a SecurityPolicy| case.passes(policy, may_change);
        let mut within_reach: Vec<_> = unusable.into_iter().filter(would_pass).collect();
        // The least permissive is the one to suggest.
        within_reach.sort_by_key(|policy| policy.rank.map(|rank| rank.points));
        let has = |policies: &[&SecurityPolicy], name| policies.iter().any(|p| p.name == name);
        if case.system == System::Scc
            && has(&order, "restricted-v2")
            && has(&within_reach, "restricted")
        {
            errors.push(RESTRICTED_WOULD_PASS);
        }

        let headline = self.headline(phase);
        let summary = format!("{headline}{}", self.listing(phase, errors));
        let (findings, addition) = match closest {
            Some(closest) => {
                self.objections(headline, closest, may_change, &within_reach, is_for_files)
            }
            None if has_no_grant => {
                self.no_grant(&summary, within_reach.first().copied(), is_for_files)
            }
            // Answers about grants expire one by one, so a new grant can show between two questions.
            None => {
                let message = "a grant changed while the pod was being judged; try again";
                (vec![Finding::new(LOOK_UP_FAILED, Path::ROOT, message)], Some(message))
            }
        };
        let summary = Some(match addition {
            Some(addition) => arena.format(format_args!("{summary}; {addition}")),
            None => arena.str(&summary),
        });
        Ok(findings.into_iter().map(|finding| Finding { summary, ..finding }).collect())
    }

    /// The faults of `policy` that exceptions waive, so that their use is on record.
    pub fn waived(&self, policy: &'a SecurityPolicy) -> Vec<Finding<'a>> {
        let faults = self.case.examine(policy, MayChange::Nothing, usize::MAX).faults;
        faults.iter().map(|fault| self.finding(policy, fault)).collect()
    }

    /// The defaults with which the API server would refuse a pod that is valid without them.
    pub fn conflicts(&self, policy: &'a SecurityPolicy, fills: &[Fill<'a>]) -> Vec<Finding<'a>> {
        let (system, arena) = (self.case.system, self.case.view.arena);
        let is_windows = self.case.subject.pod.is_windows();
        let conflict = |Fill { check, container, edit }: &Fill<'a>| {
            let is_for_linux = || {
                let key = edit.path.split_last().map(|(_, key)| key);
                !matches!(check, Check::RuntimeClass | Check::AppArmor)
                    && key != Some(Step::Key("runAsNonRoot"))
            };
            let on_windows = is_windows && is_for_linux();
            let why = edit.conflict.or(on_windows.then_some("cannot be set for a windows pod"))?;
            let (kind, name, path) = (system.short(), &policy.name, edit.path);
            let message = format_args!("{kind}/{name} would set {path} to {}: {why}", edit.value);
            Some(Finding {
                policy: name,
                container: *container,
                help: Some(
                    "the policy's default would make this pod invalid: grant one without it",
                ),
                ..Finding::new(system.rule(*check), path, arena.format(message))
            })
        };
        fills.iter().filter_map(conflict).collect()
    }

    fn tally(&self, order: &[&'a SecurityPolicy], may_change: MayChange) -> Answer<Tally<'a>> {
        let (case, arena) = (&self.case, self.case.view.arena);
        let (mut tally, mut failing) = (Tally::default(), Vec::new());
        for (&policy, holder) in order.iter().zip(self.grantees.each(order)?) {
            if holder.is_none() {
                if case.system == System::Scc {
                    let name = quoted(&policy.name);
                    let error = format_args!("provider {name}: Forbidden: {NOT_USABLE}");
                    tally.errors.push(arena.format(error));
                }
                tally.unusable.push(policy);
                continue;
            }
            let outcome = case.examine(policy, may_change, MOST_ERRORS);
            let is_error =
                |f: &&Fault| matches!(f.fault_kind, FaultKind::Violation | FaultKind::Echo);
            tally.errors.extend(outcome.faults.iter().filter(is_error).map(|f| f.objection.error));
            if outcome.omitted > 0 {
                tally.errors.push(arena.format(format_args!("and {} more", outcome.omitted)));
            }
            if outcome.failed != 0 {
                failing.push((policy, distance(case.system, &outcome)));
            }
        }
        let closest = failing.into_iter().min_by_key(|&(_, distance)| distance);
        Ok(Tally { closest: closest.map(|(policy, _)| policy), ..tally })
    }

    fn headline(&self, phase: Phase) -> &'static str {
        match (self.case.system, phase) {
            (System::Psp, Phase::Validate) => "PodSecurityPolicy: unable to validate pod: ",
            (System::Psp, _) => "PodSecurityPolicy: unable to admit pod: ",
            (System::Scc, _) => "unable to validate against any security context constraint: ",
        }
    }

    /// The errors as Go prints a list of them, or OpenShift's mutating phase an aggregate.
    fn listing(&self, phase: Phase, mut errors: Vec<&str>) -> String {
        if self.case.system == System::Psp || phase == Phase::Validate {
            return format!("[{}]", errors.join(" "));
        }
        let mut seen = HashSet::default();
        errors.retain(|error| seen.insert(*error));
        match errors.as_slice() {
            [only] => (*only).into(),
            several => format!("[{}]", several.join(", ")),
        }
    }

    /// A finding for each of the closest policy's faults, and what the original's message lacks.
    fn objections(
        &self,
        headline: &str,
        closest: &'a SecurityPolicy,
        may_change: MayChange,
        within_reach: &[&SecurityPolicy],
        is_for_files: bool,
    ) -> (Vec<Finding<'a>>, Option<&'a str>) {
        let arena = self.case.view.arena;
        let mut faults = self.case.examine(closest, may_change, usize::MAX).faults;
        faults
            .retain(|fault| matches!(fault.fault_kind, FaultKind::Violation | FaultKind::Unfilled));
        // A response has only the summary, so there one finding speaks for all of its rule.
        if !is_for_files {
            let mut seen = HashSet::default();
            faults.retain(|fault| {
                seen.insert((fault.check.bit(), fault.fault_kind == FaultKind::Unfilled))
            });
        }
        let others = (!within_reach.is_empty()).then(|| {
            let names = listed(within_reach.iter().take(3).map(|policy| &policy.name));
            format!(". Not granted, but would admit this pod: {names}")
        });
        let findings = faults.iter().enumerate().map(|(index, fault)| Finding {
            message: arena.format(format_args!("{headline}{}", fault.objection.error)),
            help: Some(match &others {
                Some(others) if index == 0 => {
                    arena.format(format_args!("{}{others}", fault.objection.help))
                }
                _ => fault.objection.help,
            }),
            ..self.finding(closest, fault)
        });
        let unfilled = faults.iter().find(|fault| fault.fault_kind == FaultKind::Unfilled);
        let addition = unfilled.map(|Fault { objection, .. }| {
            arena.format(format_args!("{} ({})", objection.error, objection.help))
        });
        (findings.collect(), addition)
    }

    fn no_grant(
        &self,
        summary: &str,
        would_pass: Option<&SecurityPolicy>,
        is_for_files: bool,
    ) -> (Vec<Finding<'a>>, Option<&'a str>) {
        let (system, view, grantees) = (self.case.system, self.case.view, &self.grantees);
        let account = grantees.account_name;
        let requester = match grantees.user.map(|user| user.name) {
            _ if view.owner.is_some() => "the controller that creates the pod".into(),
            None | Some("") => "the requester".into(),
            Some(name) => format!("user {}", quoted(name)),
        };
        let count = self.candidates.len();
        let cause = match self.candidates {
            [only] => format!("{}/{}", system.short(), only.name),
            _ => format!("any of the {count} {}{}", system.short().to_uppercase(), plural(count)),
        };
        let cause = match account {
            "" => format!(
                "the pod names no service account, and {requester} has no grant to use {cause}"
            ),
            _ => format!(
                "neither service account {} nor {requester} has a grant to use {cause}",
                quoted(account)
            ),
        };
        let policy = would_pass.map_or("", |policy| &policy.name);
        let grant = how_to_grant(system, policy, grantees.namespace, account);
        let mut help = match account {
            "" if self.case.is_mirror => {
                "a mirror pod can name none, so bind a role with that grant to group system:nodes"
                    .into()
            }
            "" => format!("set serviceAccountName and, unless that account has a grant, {grant}"),
            _ => grant,
        };
        if is_for_files {
            help += "; then pass both with -p";
        }
        // Each unusable SCC has an error of its own, which here would only bury the cause.
        let headline = system.pick(summary, self.headline(Phase::Mutate).trim_end_matches(": "));
        let finding = Finding {
            help: Some(view.arena.str(&help)),
            ..view.finding(
                system.rule(Check::Grant),
                self.case.subject.pod.spec.get("serviceAccountName").path(),
                format_args!("{headline}; {cause}"),
            )
        };
        (vec![finding], Some(view.arena.format(format_args!("{cause}: {help}"))))
    }

    fn finding(&self, policy: &'a SecurityPolicy, fault: &Fault<'a>) -> Finding<'a> {
        let (rule, objection) = (self.case.system.rule(fault.check), fault.objection);
        Finding {
            policy: &policy.name,
            container: fault.container,
            ..Finding::new(rule, objection.path, objection.error)
        }
    }
}

/// How far a pod is from a policy. A user namespace changes how a pod runs, so it is the last thing
/// to suggest. PodSecurityPolicy prefers the policy that changes least.
fn distance(system: System, outcome: &Outcome<'_>) -> (bool, u32, usize) {
    let needs_user_namespace = outcome.failed & Check::HostUsers.bit() != 0;
    (needs_user_namespace, outcome.failed.count_ones(), system.pick(outcome.fills.len(), 0))
}
