//! YuniKorn's admission controller, driven by its own two ConfigMaps.

mod config;
mod config_maps;
mod identity;
mod merged;
mod pods;
mod scope;
mod workloads;

use std::sync::Arc;

use podgate_engine::{
    Action, Answer, Compiled, Edits, Event, Findings, LookUp, Needs, Phase, Policy, Requests, Rule,
    Stage, Target, View,
};
use podgate_kubernetes::Operation;
use schemars::JsonSchema;
use serde::Deserialize;

use self::config::LiveConfig;
use self::config_maps::ConfigMaps;
use self::scope::Scope;
use super::{PodPolicy, sections};
use crate::common::edits::ObjectName;

/// Sends pods to the YuniKorn scheduler, as its own admission controller does.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Where `yunikorn-defaults` and `yunikorn-configs` live. By default, `yunikorn`.
    #[schemars(with = "Option<String>")]
    namespace: Option<ObjectName>,
}

pub(super) fn compile(policies: &[PodPolicy]) -> Vec<Compiled> {
    let compile = |(policy, settings): (Policy, Settings)| {
        let namespace = settings.namespace.as_deref().unwrap_or("yunikorn");
        let config = Arc::new(LiveConfig::new(namespace));
        let config_maps = LookUp {
            namespace: Some(namespace.into()),
            names: config::NAMES.map(Into::into).into(),
            ..LookUp::watch("", "ConfigMap")
        };
        // A status update can change the annotation that names the user.
        let status =
            Requests::new(Target::resource("", "pods"), "status", &[]).during(Phase::Validate);
        let for_pods = Needs {
            requests: [Requests::PODS, status]
                .into_iter()
                .chain(Requests::to_change_workloads())
                .collect(),
            reads_identity: true,
            look_ups: vec![
                config_maps.clone(),
                LookUp::watch("scheduling.k8s.io", "PriorityClass"),
            ],
            guards: vec![identity::USER_INFO.into()],
            ..Needs::default()
        };
        let writes = Requests::writes(Target::kind("", "ConfigMap"));
        let for_config = Needs {
            requests: vec![writes.during(Phase::Validate)],
            look_ups: vec![config_maps],
            audits_other_kinds: false,
            ..Needs::default()
        };
        // `match` chooses pods. The ConfigMaps are checked where they live.
        let mut at_home = Policy { scope: Default::default(), ..policy.clone() };
        at_home.scope.namespaces.push(namespace.into());
        [
            Compiled::new(policy, Stage::Scheduling, Admission(Arc::clone(&config)))
                .needing(for_pods),
            Compiled::new(at_home, Stage::Scheduling, ConfigMaps(config)).needing(for_config),
        ]
    };
    sections(policies, |spec| spec.yunikorn.clone()).flat_map(compile).collect()
}

struct Admission(Arc<LiveConfig>);

impl Rule for Admission {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        let is_new = view.request.operation == Operation::Create;
        let Some(template) = view.template().filter(|_| is_new || has_identity(view)) else {
            return Ok(());
        };
        let config = self.0.current(view.facts)?;
        let scope = Scope::of(view, &config)?;
        if admits(view, &mut edits.findings, &scope) {
            match view.pod() {
                Some((pod, Event::Create)) => pods::plan(view, &pod, &scope)?.apply(view, edits),
                Some(_) => {}
                None => workloads::plan(view, &template, &scope).apply(view, edits),
            }
        }
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        if has_identity(view) {
            let config = self.0.current(view.facts)?;
            admits(view, findings, &Scope::of(view, &config)?);
        }
        Ok(())
    }
}

/// With no identity before or after, there is nothing to judge, and so nothing to look up.
fn has_identity(view: &View<'_>) -> bool {
    [view.template(), view.previous].iter().flatten().any(|pod| identity::of(pod).is_some())
}

/// Reports a misuse of the user annotation. Returns whether the request may go on.
fn admits<'a>(view: &View<'a>, findings: &mut Findings<'a>, scope: &Scope<'_>) -> bool {
    let finding = match (view.pod(), view.template()) {
        (Some((pod, Event::Create)), _) => pods::check_new(view, &pod, scope),
        (Some((pod, Event::Update | Event::Status)), _) => pods::check_update(view, &pod, scope),
        (None, Some(template)) => workloads::check(view, &template, scope),
        _ => None,
    };
    let Some(finding) = finding else { return true };
    findings.report(finding);
    finding.action != Action::Deny || view.exception(finding.rule, None).is_some()
}
