//! What a build gets where it says nothing itself.

use podgate_document::{Node, Value};
use podgate_engine::{Answer, Edits, Rule, View};
use podgate_kubernetes::ContainerKind;
use podgate_kubernetes::patch::merge;
use serde::Deserialize;

use super::build::{BuildPod, Method, OS_LABEL, Strategy, named_value};
use super::config::{ImageLabel, Proxy};
use crate::common::edits;
use crate::common::edits::{Annotations, Labels, Plan, Resources, Variable, pairs};

const RULE: &str = "builds/defaults";

/// A `BuildDefaultsConfig`, or the cluster's `buildDefaults` as one.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Defaults {
    #[serde(deserialize_with = "edits::distinct")]
    pub env: Vec<Variable>,
    #[serde(deserialize_with = "edits::distinct")]
    pub image_labels: Vec<ImageLabel>,
    pub resources: Resources,
    #[serde(rename = "gitHTTPProxy")]
    pub git_http_proxy: String,
    #[serde(rename = "gitHTTPSProxy")]
    pub git_https_proxy: String,
    pub git_no_proxy: String,
    pub source_strategy_defaults: SourceDefaults,
    pub node_selector: Labels,
    #[serde(deserialize_with = "edits::annotations")]
    pub annotations: Annotations,
    /// For the containers. Only the cluster's form has it.
    #[serde(skip)]
    pub proxy: Proxy,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SourceDefaults {
    incremental: bool,
}

impl Rule for Defaults {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        // As in OpenShift, defaults pass over a pod whose Build cannot be read.
        if let Some(Ok(pod)) = BuildPod::requested(view).map(|pod| BuildPod::read(&pod)) {
            self.plan(&pod).apply(view, edits);
        }
        Ok(())
    }
}

impl Defaults {
    pub fn plan<'a>(&'a self, target: &BuildPod<'a>) -> Plan<'a> {
        let (pod, arena, mut plan) = (target.pod, target.build.arena(), Plan::default());
        plan.under(RULE).fill_annotations(pod.annotations(), pairs(&self.annotations));
        let selector = pod.spec.get("nodeSelector");
        if matches!(selector.value().entries(), [] | [(OS_LABEL, Value::Str("linux"))]) {
            plan.set_keys(selector, pairs(&self.node_selector).filter(|pair| pair.0 != OS_LABEL));
        }

        let env = Variable::values(&self.env, arena);
        let build = self.build_plan(target, env).applied_to(arena, target.build.value());
        let is_passed = |variable: &Value| target.strategy.is_some_and(|s| s.passes_on(*variable));
        let proxies = self.proxy_variables().map(|(name, value)| named_value(arena, name, value));
        let proxies = arena.list(proxies);
        let extra = merge::filled(arena, proxies, "name", env.iter().copied().filter(is_passed));
        target.write(&mut plan, build, extra.items());
        for container in target.containers() {
            let (own, shared) = (container.node.get("resources"), pod.spec.get("resources"));
            self.resources.fill(plan.within(container.name), own, shared.value());
        }
        set_log_level(&mut plan, target, Strategy::of(Node::root(arena, build)));
        plan
    }

    /// The edits to the Build inside the pod.
    fn build_plan<'a>(&'a self, target: &BuildPod<'a>, env: &[Value<'a>]) -> Plan<'a> {
        let (spec, mut plan) = (target.build.get("spec"), Plan::default());
        if let Some(strategy) = target.strategy {
            plan.fill_items(strategy.env(), "name", env);
            if strategy.method == Method::Source && self.source_strategy_defaults.incremental {
                plan.fill(strategy.node.get("incremental"), true);
            }
        }
        let labels = ImageLabel::values(&self.image_labels, spec.arena());
        plan.fill_items(target.image_labels(), "name", labels);
        if let Some(git) = spec.get("source").get("git").present() {
            let proxies = [
                ("httpProxy", &self.git_http_proxy),
                ("httpsProxy", &self.git_https_proxy),
                ("noProxy", &self.git_no_proxy),
            ];
            for (field, proxy) in proxies.into_iter().filter(|(_, proxy)| !proxy.is_empty()) {
                plan.fill(git.get(field), proxy.as_str());
            }
            self.resources.fill(&mut plan, spec.get("resources"), Value::Null);
        }
        plan
    }

    fn proxy_variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let Proxy { http_proxy, https_proxy, no_proxy, .. } = &self.proxy;
        let all = [
            (["HTTP_PROXY", "http_proxy"], http_proxy),
            (["HTTPS_PROXY", "https_proxy"], https_proxy),
            (["NO_PROXY", "no_proxy"], no_proxy),
        ];
        let set = all.into_iter().filter(|(_, value)| !value.is_empty());
        set.flat_map(|(names, value)| names.map(|name| (name, value.as_str())))
    }
}

/// The one default that needs no settings.
pub(super) fn log_level<'a>(target: &BuildPod<'a>) -> Plan<'a> {
    let mut plan = Plan::default();
    set_log_level(plan.under(RULE), target, target.strategy);
    plan
}

/// Gives the builder one `--v`, where OpenShift would append another on each run.
fn set_log_level<'a>(plan: &mut Plan<'a>, target: &BuildPod<'a>, strategy: Option<Strategy<'a>>) {
    let Some(strategy) = strategy.filter(|strategy| strategy.method != Method::Custom) else {
        return;
    };
    let (arena, level) = (target.build.arena(), strategy.variable("BUILD_LOGLEVEL"));
    let level = level.filter(|level| !level.is_empty()).unwrap_or("0");
    let flag = Value::Str(arena.format(format_args!("--v={level}")));
    let init = target.containers().filter(|container| container.kind == ContainerKind::Init);
    for container in init.chain(target.pod.container_at(ContainerKind::Regular, 0)) {
        let args = container.node.get("args");
        let is_flag = |arg: &Value| arg.text().starts_with("--v=");
        let own = args.value().items().iter().copied();
        if own.clone().filter(is_flag).ne([flag]) {
            let others = own.filter(|arg| !is_flag(arg));
            plan.within(container.name).set(args, arena.list(others.chain([flag])));
        }
    }
}
