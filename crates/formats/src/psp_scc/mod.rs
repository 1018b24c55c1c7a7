//! PodSecurityPolicy and SecurityContextConstraints: two readers of one model.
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
mod catalog;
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
use podgate_engine::{
    Compiled, Format, Loader, LookUp, Needs, Phase, Policy, PolicyKind, Requests, Role, RuleInfo,
    Stage, Target,
};
pub use reviews::{answer_review, is_review};

use self::grants::{how_to_grant, use_of};
use self::model::SecurityPolicy;
use self::read::psp::Skipped;
use self::system::System;

/// A stock OpenShift cluster's SCCs and roles, and the IDs of a fresh project.
pub const OPENSHIFT: &str = include_str!("openshift.yaml");

/// A given Namespace of this name lends its SCC annotations to every namespace that has none.
const ANY_NAMESPACE: &str = "*";

/// The policies of one system.
struct PolicyGroup {
    system: System,
    /// In the order that they are tried.
    policies: Vec<SecurityPolicy>,
    reads_namespace: bool,
    fallback_annotations: Option<Stored>,
}

// Both kinds have lived in several groups, and a wrong version must not turn a policy off.
const PSP: PolicyKind = PolicyKind::new("policy", "PodSecurityPolicy", Role::Policy).in_any_group();
const SCC: PolicyKind =
    PolicyKind::new("security.openshift.io", "SecurityContextConstraints", Role::Policy)
        .in_any_group();

/// The format of both systems.
pub(crate) struct PspAndScc;

impl Format for PspAndScc {
    fn name(&self) -> &'static str {
        "psp-scc"
    }

    fn kinds(&self) -> &'static [PolicyKind] {
        &[PSP, SCC]
    }

    fn rules(&self) -> &'static [RuleInfo] {
        catalog::RULES
    }

    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled> {
        let psps = loader.take(&PSP, read::psp::read);
        let mut sccs = loader.take(&SCC, read::scc::read);
        sccs.sort_by_key(|scc| scc.rank.map(|rank| (Reverse(rank.priority), rank.points)));

        let mut compiled = Vec::new();
        if !psps.is_empty() {
            let usable = |psp: Result<_, _>| psp.map_err(|Skipped(note)| loader.note(note)).ok();
            let psps = psps.into_iter().filter_map(usable).collect();
            compiled.push(compile_system(loader, System::Psp, psps));
        }
        if !sccs.is_empty() {
            compiled.push(compile_system(loader, System::Scc, sccs));
        }
        compiled
    }
}

fn compile_system(
    loader: &mut Loader<'_>,
    system: System,
    policies: Vec<SecurityPolicy>,
) -> Compiled {
    let has_grant =
        policies.iter().any(|policy| !policy.users.is_empty() || !policy.groups.is_empty())
            || system.groups().iter().any(|group| loader.grants_anyone(&use_of(system, group)));
    if let Some(first) = policies.first().filter(|_| !has_grant) {
        loader.note(format!(
            "no loaded object grants the use of any {}, so pods are denied unless a cluster \
             does. To grant one, {}; then pass both with -p. To try the policies without \
             grants, judge a Pod --as admin --as-group system:masters",
            system.kind(),
            how_to_grant(system, &first.name, loader.default_namespace(), "default"),
        ));
    }
    let namespaces = loader.consult(|kind| kind.is("", "Namespace")).map(|n| n.get("metadata"));
    let fallback =
        namespaces.filter(|metadata| metadata.get("name").text() == ANY_NAMESPACE).last();
    let rule = PolicyGroup {
        system,
        reads_namespace: system == System::Scc
            && policies.iter().any(SecurityPolicy::reads_namespace),
        fallback_annotations: fallback
            .map(|metadata| Stored::new(metadata.get("annotations").value())),
        policies,
    };
    let mut needs =
        Needs { asks_authorizer: true, reads_cluster_defaults: true, ..Needs::default() };
    if system == System::Scc {
        let connection = |subresource| {
            Requests::new(Target::resource("", "pods"), subresource, &[]).during(Phase::Validate)
        };
        needs.requests.extend(["exec", "attach"].map(connection));
        needs.look_ups.push(LookUp::get("", "Pod"));
    }
    Compiled::new(Policy::named(system.kind()), Stage::Security, rule).needing(needs)
}
