//! PodSecurityPolicy and SecurityContextConstraints: two readers of one constraint model.
//!
//! | Step | Module |
//! | --- | --- |
//! | Read policies into the `model` | `read` |
//! | Read the pod's settings, and its namespace's, once | `subject`, `allocation` |
//! | Try one policy | `trial` |
//! | Pick the winner among those that somebody may use | `choice`, `grants` |
//! | Say why there is none | `refusal` |
//!
//! `admission` takes these steps for a pod, `connection` for an exec, `reviews` for OpenShift's
//! review APIs, and `explain` for a person.

mod admission;
mod allocation;
mod choice;
mod connection;
mod explain;
mod grants;
mod model;
mod read;
mod refusal;
mod reviews;
mod subject;
mod system;
mod trial;
mod updates;

use std::cmp::Reverse;

pub use explain::{Candidate, Explanation, explain};
pub use model::Rank;
use podgate_document::Stored;
pub use reviews::{answer_review, is_review};

use self::grants::{how_to_grant, use_of};
use self::model::Constraint;
use self::read::psp::Skipped;
use self::system::System;
use super::{Entry, Stage};
use crate::policy::{Input, Policy};

/// A stock OpenShift cluster's SCCs and roles, and the IDs of a fresh project.
pub const OPENSHIFT: &str = include_str!("openshift.yaml");

/// A given Namespace of this name lends its SCC annotations to every namespace that has none.
const ANY_NAMESPACE: &str = "*";

/// The policies of one system.
struct Constraints {
    system: System,
    /// In the order that they are tried.
    policies: Vec<Constraint>,
    reads_namespace: bool,
    fallback_annotations: Option<Stored>,
}

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    // Both kinds have lived in several groups, and a wrong version must not turn a policy off.
    let psps = input.take(|kind| kind.name == System::Psp.kind(), read::psp::read);
    let mut sccs = input.take(|kind| kind.name == System::Scc.kind(), read::scc::read);
    sccs.sort_by_key(|scc| scc.rank.map(|rank| (Reverse(rank.priority), rank.points)));

    let mut entries = Vec::new();
    if !psps.is_empty() {
        let usable = |psp: Result<_, _>| psp.map_err(|Skipped(note)| input.note(note)).ok();
        let psps = psps.into_iter().filter_map(usable).collect();
        entries.push(entry(input, System::Psp, psps));
    }
    if !sccs.is_empty() {
        entries.push(entry(input, System::Scc, sccs));
    }
    entries
}

fn entry(input: &mut Input<'_>, system: System, policies: Vec<Constraint>) -> Entry {
    let has_grant =
        policies.iter().any(|policy| !policy.users.is_empty() || !policy.groups.is_empty())
            || system.groups().iter().any(|group| input.rbac.grants_anyone(&use_of(system, group)));
    if let Some(first) = policies.first().filter(|_| !has_grant) {
        input.note(format!(
            "no loaded object grants the use of any {}, so pods are denied unless a cluster \
             does. To grant one, {}; then pass both with -p. To try the policies without \
             grants, judge a Pod --as admin --as-group system:masters",
            system.kind(),
            how_to_grant(system, &first.name, input.default_namespace(), "default"),
        ));
    }
    let namespaces = input.consult(|kind| kind.is("", "Namespace")).map(|n| n.get("metadata"));
    let fallback =
        namespaces.filter(|metadata| metadata.get("name").text() == ANY_NAMESPACE).last();
    let rule = Constraints {
        system,
        reads_namespace: system == System::Scc && policies.iter().any(Constraint::reads_namespace),
        fallback_annotations: fallback
            .map(|metadata| Stored::new(metadata.get("annotations").value())),
        policies,
    };
    Entry::new(Policy::named(system.kind()), Stage::Security, rule)
}
