//! YuniKorn's admission controller, driven by its own two ConfigMaps.

mod config;
mod config_maps;
mod identity;
mod merged;
mod pods;
mod scope;
mod workloads;

use std::sync::Arc;

use podgate_kubernetes::Operation;
use schemars::JsonSchema;
use serde::Deserialize;

use self::config::LiveConfig;
use self::config_maps::ConfigMaps;
use self::scope::Scope;
use super::edits::ObjectName;
use super::{Entry, Rule, Stage};
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::policy::{Input, Match, Policy};
use crate::{Action, PolicySet};

/// Sends pods to the YuniKorn scheduler, as its own admission controller does.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Where `yunikorn-defaults` and `yunikorn-configs` live. By default, `yunikorn`.
    #[schemars(with = "Option<String>")]
    namespace: Option<ObjectName>,
}

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    let entries = |(policy, settings): (Policy, Settings)| {
        let config = Arc::new(LiveConfig::new(settings.namespace.as_deref().unwrap_or("yunikorn")));
        // `match` chooses pods. The ConfigMaps are checked wherever they live.
        let everywhere = Policy { r#match: Match::default(), ..policy.clone() };
        [
            Entry::new(policy, Stage::Scheduling, Admission(Arc::clone(&config))),
            Entry::new(everywhere, Stage::Scheduling, ConfigMaps(config)),
        ]
    };
    input.sections(|spec| spec.yunikorn.clone()).flat_map(entries).collect()
}

/// Whether a YuniKorn policy limits who may set the annotation of this key.
pub(crate) fn guards(policies: &PolicySet, key: &str) -> bool {
    key == identity::USER_INFO && policies.rules::<Admission>().next().is_some()
}

struct Admission(Arc<LiveConfig>);

impl Rule for Admission {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let is_new = cx.request.operation == Operation::Create;
        let Some(template) = cx.template().filter(|_| is_new || has_identity(cx)) else {
            return Ok(());
        };
        let config = self.0.current(cx.facts)?;
        let scope = Scope::of(cx, &config)?;
        if admits(cx, &scope) {
            match cx.pod() {
                Some((pod, Event::Create)) => pods::plan(cx, &pod, &scope)?.apply(cx),
                Some(_) => {}
                None => workloads::plan(cx, &template, &scope).apply(cx),
            }
        }
        Ok(())
    }

    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        if has_identity(cx) {
            let config = self.0.current(cx.facts)?;
            admits(cx, &Scope::of(cx, &config)?);
        }
        Ok(())
    }
}

/// With no identity before or after, there is nothing to judge, and so nothing to look up.
fn has_identity(cx: &Context<'_>) -> bool {
    [cx.template(), cx.previous].iter().flatten().any(|pod| identity::of(pod).is_some())
}

/// Reports a misuse of the user annotation. Returns whether the request may go on.
fn admits<'a>(cx: &mut Context<'a>, scope: &Scope<'_>) -> bool {
    let finding = match (cx.pod(), cx.template()) {
        (Some((pod, Event::Create)), _) => pods::check_new(cx, &pod, scope),
        (Some((pod, Event::Update | Event::Status)), _) => pods::check_update(cx, &pod, scope),
        (None, Some(template)) => workloads::check(cx, &template, scope),
        _ => None,
    };
    let Some(finding) = finding else { return true };
    cx.report(finding);
    finding.action != Action::Deny || cx.exception(finding.rule, None).is_some()
}
