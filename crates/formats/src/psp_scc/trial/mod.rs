//! Trying one policy on one pod: fill in its defaults, then check.
//!
//! Nothing is written and nothing is worded unless the caller asks to keep it. A check hands over a
//! closure that describes what it found, and a trial that only needs a yes or no never calls it.

mod container;
mod identity;
mod pod;
mod profiles;
mod volumes;
mod wording;

use std::ops::ControlFlow::{self, Break, Continue};

use podgate_document::{Arena, Node, Path, Value};
use podgate_engine::{Finding, View};

use super::allocation::Allocation;
use super::model::{Range, SeLinux, SecurityPolicy};
use super::subject::{Member, Subject};
use super::system::{Check, System};

/// A pod before the policies of one system.
pub(super) struct Case<'c, 'a> {
    pub system: System,
    pub view: &'c View<'a>,
    pub subject: Subject<'a>,
    pub allocation: Allocation<'a>,
    /// Whether the pod is being created, rather than updated.
    pub is_new: bool,
    pub is_mirror: bool,
}

/// What a policy may change and still pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MayChange {
    Anything,
    /// Only the ephemeral containers that the request adds.
    AddedContainers,
    /// Nothing that has an effect.
    Nothing,
    /// Nothing that Kubernetes 1.24 would have written, effective or not.
    NothingAtAll,
}

/// What came of a trial.
#[derive(Default)]
pub(super) struct Outcome<'a> {
    /// The checks that failed, as [`Check::bit`]s.
    pub failed: u32,
    /// The first so many of each.
    pub faults: Vec<Fault<'a>>,
    pub fills: Vec<Fill<'a>>,
    /// How many faults were not kept.
    pub omitted: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Fault<'a> {
    pub check: Check,
    pub container: Option<&'a str>,
    pub fault_kind: FaultKind,
    pub objection: Objection<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FaultKind {
    Violation,
    /// A default that the policy would fill in, were it free to.
    Unfilled,
    /// The pod's own violation, which the original repeats for each container.
    Echo,
    Waived,
}

#[derive(Clone, Copy)]
pub(super) struct Objection<'a> {
    /// The field to mend.
    pub path: Path<'a>,
    /// The original's error, with its own idea of the path.
    pub error: &'a str,
    pub help: &'a str,
}

#[derive(Clone, Copy)]
pub(super) struct Fill<'a> {
    pub check: Check,
    pub container: Option<&'a str>,
    pub edit: Edit<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct Edit<'a> {
    pub path: Path<'a>,
    pub value: Value<'a>,
    /// Why the API server would refuse the pod after this edit.
    pub conflict: Option<&'static str>,
}

impl<'a> Edit<'a> {
    fn set(node: Node<'a>, value: impl Into<Value<'a>>) -> Self {
        Self { path: node.path(), value: value.into(), conflict: None }
    }
}

impl<'a> Case<'_, 'a> {
    /// Stops at the first fault, and allocates nothing.
    pub fn passes(&self, policy: &'a SecurityPolicy, may_change: MayChange) -> bool {
        self.run(policy, may_change, None).failed == 0
    }

    /// Goes on to the end, and describes the first `keep` faults and fills.
    pub fn examine(
        &self,
        policy: &'a SecurityPolicy,
        may_change: MayChange,
        keep: usize,
    ) -> Outcome<'a> {
        self.run(policy, may_change, Some(keep))
    }

    fn run(
        &self,
        policy: &'a SecurityPolicy,
        may_change: MayChange,
        keep: Option<usize>,
    ) -> Outcome<'a> {
        let mut trial = Trial {
            case: self,
            subject: &self.subject,
            system: self.system,
            arena: self.view.arena,
            policy,
            may_change,
            keep,
            inherited: Inherited::default(),
            outcome: Outcome::default(),
        };
        let _ = trial.walk();
        trial.outcome
    }

    fn is_waived(
        &self,
        policy: &SecurityPolicy,
        check: Check,
        member: Option<&Member<'a>>,
    ) -> bool {
        let finding = || Finding {
            rule: self.system.rule(check),
            policy: &policy.name,
            container: name(member),
            ..Finding::default()
        };
        self.view.has_exceptions() && self.view.exception_for(&finding()).is_some()
    }
}

/// What the pod's checks settle for those of its containers.
#[derive(Default)]
struct Inherited<'a> {
    /// `None` where the policy has no ranges, or its namespace gives none.
    uids: Option<&'a [Range]>,
    selinux: Option<SeLinux<&'a str>>,
    /// The profile that containers inherit, and whether it is the one that the pod was judged by.
    seccomp: &'a str,
    is_seccomp_judged: bool,
}

struct Trial<'t, 'a> {
    case: &'t Case<'t, 'a>,
    subject: &'t Subject<'a>,
    system: System,
    arena: &'a Arena,
    policy: &'a SecurityPolicy,
    may_change: MayChange,
    keep: Option<usize>,
    inherited: Inherited<'a>,
    outcome: Outcome<'a>,
}

/// A trial breaks off once its answer is known.
type Flow<T = ()> = ControlFlow<(), T>;
/// A container, or `None` for the pod itself.
type Place<'t, 'a> = Option<&'t Member<'a>>;

impl<'t, 'a> Trial<'t, 'a> {
    fn walk(&mut self) -> Flow {
        self.pod()?;
        self.subject.containers.iter().try_for_each(|member| self.container(member))
    }

    /// The pod breaks `check`, unless an exception waives that.
    fn fault(
        &mut self,
        check: Check,
        place: Place<'_, 'a>,
        describe: impl FnOnce(&Self) -> Objection<'a>,
    ) -> Flow {
        let is_waived = self.case.is_waived(self.policy, check, place);
        let fault_kind = if is_waived { FaultKind::Waived } else { FaultKind::Violation };
        self.record(check, place, fault_kind, describe)
    }

    /// Says again, for a container, what the pod's own check has found.
    fn echo(
        &mut self,
        check: Check,
        member: &Member<'a>,
        describe: impl FnOnce(&Self) -> Objection<'a>,
    ) -> Flow {
        if self.outcome.failed & check.bit() == 0 {
            return Continue(());
        }
        self.record(check, Some(member), FaultKind::Echo, describe)
    }

    fn record(
        &mut self,
        check: Check,
        place: Place<'_, 'a>,
        fault_kind: FaultKind,
        describe: impl FnOnce(&Self) -> Objection<'a>,
    ) -> Flow {
        if fault_kind != FaultKind::Waived {
            self.outcome.failed |= check.bit();
        }
        match self.keep {
            None if self.outcome.failed != 0 => return Break(()),
            Some(keep) if self.outcome.faults.len() < keep => {
                let objection = describe(self);
                self.outcome.faults.push(Fault {
                    check,
                    container: name(place),
                    fault_kind,
                    objection,
                });
            }
            _ => self.outcome.omitted += usize::from(fault_kind != FaultKind::Waived),
        }
        Continue(())
    }

    /// The policy has a default for something unset. Returns whether to check as if it were set:
    /// under an exception it stays unset, since the default is often what breaks such a pod.
    fn fill(
        &mut self,
        check: Check,
        place: Place<'_, 'a>,
        describe: impl FnOnce(&Self) -> Edit<'a>,
    ) -> Flow<bool> {
        let is_waived = self.case.is_waived(self.policy, check, place);
        if !is_waived && self.can_change(place) {
            self.also_fill(check, place, describe);
            return Continue(true);
        }
        let fault_kind = if is_waived { FaultKind::Waived } else { FaultKind::Unfilled };
        self.record(check, place, fault_kind, |trial| {
            let Edit { path, value, .. } = describe(trial);
            let (kind, name) = (trial.system.short(), &trial.policy.name);
            let error = format_args!("{kind}/{name} needs {path} set to {value}");
            let help = if trial.case.is_mirror {
"a mirror pod takes no defaults: set it in the static pod's file"
} else if trial.case.is_new {
"set it, or let podgate fill it in after other webhooks (reinvocationPolicy: IfNeeded)"
} else {
"a running pod takes no defaults: replace it, or grant a policy that it meets"
};
Objection { path, error: trial.arena.format(error), help }
        })?;
        Continue(!is_waived)
    }

    /// An edit to make if edits are being made, whose absence is no fault.
    fn also_fill(
        &mut self,
        check: Check,
        place: Place<'_, 'a>,
        describe: impl FnOnce(&Self) -> Edit<'a>,
    ) {
        if self.keep.is_some_and(|keep| self.outcome.fills.len() < keep) && self.can_change(place) {
            let edit = describe(self);
            self.outcome.fills.push(Fill { check, container: name(place), edit });
        }
    }

    fn can_change(&self, place: Place<'_, 'a>) -> bool {
        match self.may_change {
            MayChange::Anything => true,
            MayChange::AddedContainers => place.is_some_and(|member| member.is_added),
            MayChange::Nothing | MayChange::NothingAtAll => false,
        }
    }

    /// The security context that `place` has of its own.
    fn security(&self, place: Place<'_, 'a>) -> Node<'a> {
        place.map_or(self.subject.pod.security, |member| member.container.security)
    }

    /// A field of that security context or, where only the pod sets it, the pod's.
    fn field(&self, place: Place<'_, 'a>, key: &'a str) -> Node<'a> {
        let own = self.security(place).get(key);
        own.present().or_else(|| self.subject.pod.security.get(key).present()).unwrap_or(own)
    }
}

fn name<'a>(place: Place<'_, 'a>) -> Option<&'a str> {
    place.map(|member| member.container.name)
}
