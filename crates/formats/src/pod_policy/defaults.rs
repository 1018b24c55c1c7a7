//! Fills in what a new pod leaves unset.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashSet;
use podgate_document::{Path, Value};
use podgate_engine::{
    Action, Answer, Compiled, Edits, Event, Finding, Findings, LOOK_UP_FAILED, LookUp, Needs,
    Policy, Rule, Stage, Unanswered, View,
};
use podgate_kubernetes::ContainerKind;
use podgate_kubernetes::plugins::{SERVICE_ACCOUNT, may_pull_with};
use schemars::JsonSchema;
use serde::Deserialize;

use super::limit_ranges::LimitRanges;
use super::{PodPolicy, daemon_set, sections};
use crate::common::edits::{
    Annotations, Labels, ObjectName, Plan, Resources, Toleration, Variable, pairs,
};

const RULE: &str = "defaults/unset";

/// Fills in what a new pod leaves unset. If policies disagree, the first by name wins.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Defaults {
    /// Labels to add, if the pod lacks the key. An empty value counts as set.
    #[schemars(with = "BTreeMap<String, String>")]
    labels: Labels,
    /// Annotations to add, if the pod lacks the key.
    #[schemars(with = "BTreeMap<String, String>")]
    #[serde(deserialize_with = "crate::common::edits::annotations")]
    annotations: Annotations,
    /// Node selector entries to add, if the pod lacks the key.
    #[schemars(with = "BTreeMap<String, String>")]
    node_selector: Labels,
    /// Tolerations to add, if the pod has none for the same `key`.
    tolerations: Vec<Toleration>,
    /// Variables to add to each container that has none of the same name.
    #[serde(deserialize_with = "crate::common::edits::distinct")]
    env: Vec<Variable>,
    /// `requests` and `limits` for each init and regular container that lacks them: `cpu`,
    /// `memory`, `ephemeral-storage` or extended resources, but not huge pages.
    resources: Resources,
    /// Pull secrets to append, each as `{name: NAME}`, if the pod lacks them.
    #[serde(deserialize_with = "crate::common::edits::distinct")]
    image_pull_secrets: Vec<SecretName>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SecretName {
    #[schemars(with = "String")]
    name: ObjectName,
}

impl AsRef<str> for SecretName {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

/// One policy's defaults.
struct Fill {
    defaults: Defaults,
    /// Policies with the same number are applied in one edit, so that the cost of many stays
    /// linear. One that selects by label has its own, as it must see the labels of those before it.
    batch: usize,
}

pub(super) fn compile(policies: &[PodPolicy]) -> Vec<Compiled> {
    let mut batch = 0;
    let compile = |(policy, defaults): (Policy, Defaults)| {
        let step = usize::from(policy.selects_by_label());
        let ranges = (!defaults.resources.is_empty()).then_some("LimitRange");
        let accounts = (!defaults.image_pull_secrets.is_empty()).then_some("ServiceAccount");
        let look_ups =
            ranges.into_iter().chain(accounts).map(|kind| LookUp::watch("", kind)).collect();
        let rule = Fill { defaults, batch: batch + step };
        batch += 2 * step;
        Compiled::new(policy, Stage::Defaults, rule).needing(Needs { look_ups, ..Needs::default() })
    };
    sections(policies, |spec| spec.defaults.clone()).map(compile).collect()
}

impl Rule for Fill {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        let joined = edits.join_next(view, self, |next| next.batch == self.batch)?;
        let sources: Vec<_> =
            joined.iter().map(|(policy, rule)| (policy.name.as_str(), &rule.defaults)).collect();
        let env = view.arena.list(
            sources.iter().flat_map(|(_, it)| Variable::values(&it.env, view.arena)).copied(),
        );
        if env.items().is_empty() || edits.reserve(env, view.new_containers().len()) {
            let is_waived = |policy: &str, container| {
                view.exception_for(&Finding { rule: RULE, policy, container, ..Finding::default() })
                    .is_some()
            };
            let ranges = limit_ranges(view, &mut edits.findings, &sources)?;
            let account = service_account(view, &sources)?;
            plan(
                view,
                &sources,
                ranges.as_ref(),
                account,
                view.has_exceptions().then_some(&is_waived),
            )
            .apply_all(edits);
        }
        Ok(())
    }

    /// A pod is never denied for lacking a default, but a policy on trial says what it would fill.
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        if view.policy().action != Action::Deny {
            let sources = [("", &self.defaults)];
            let account = service_account(view, &sources)?;
            plan(view, &sources, limit_ranges(view, findings, &sources)?.as_ref(), account, None)
                .report(view, findings);
        }
        daemon_set::check_node_selector(view, findings, pairs(&self.defaults.node_selector));
        Ok(())
    }
}

/// Defaults, and the name of their policy.
type Source<'a> = (&'a str, &'a Defaults);
/// Tells whether an exception waives a policy's defaults for the pod, or for this container.
type IsWaived<'f, 'a> = &'f dyn Fn(&str, Option<&'a str>) -> bool;

/// The namespace's LimitRanges, if resources are to be filled in. A default is never a reason to
/// deny, so if they cannot be read, the pod goes without default resources.
fn limit_ranges<'a>(
    view: &View<'a>,
    findings: &mut Findings<'a>,
    sources: &[Source<'a>],
) -> Answer<Option<LimitRanges<'a>>> {
    let has_resources = sources.iter().any(|(_, defaults)| !defaults.resources.is_empty());
    let Some((pod, Event::Create)) = view.pod().filter(|_| has_resources) else { return Ok(None) };
    match LimitRanges::of(view, &pod) {
        Err(Unanswered::Failed(cause)) => {
            let message = format_args!(
                "default resources were left out, as a LimitRange might refuse them: {cause}"
            );
            findings.report(Finding {
                action: Action::Warn,
                ..view.finding(LOOK_UP_FAILED, Path::ROOT, message)
            });
            Ok(None)
        }
        answer => answer.map(Some),
    }
}

/// The pod's ServiceAccount, if pull secrets are to be added, since it can forbid them. Few do, so
/// one that cannot be read is taken not to.
fn service_account<'a>(view: &View<'a>, sources: &[Source<'a>]) -> Answer<Value<'a>> {
    let has_secrets = sources.iter().any(|(_, defaults)| !defaults.image_pull_secrets.is_empty());
    let Some((pod, Event::Create)) = view.pod().filter(|_| has_secrets) else {
        return Ok(Value::Null);
    };
    let name = pod.spec.get("serviceAccountName").as_str().unwrap_or("default");
    match view.facts.object(SERVICE_ACCOUNT, view.request.namespace, name) {
        Err(Unanswered::Failed(_)) => Ok(Value::Null),
        answer => Ok(answer?.map_or(Value::Null, |account| account.open(view.arena))),
    }
}

fn plan<'a>(
    view: &View<'a>,
    sources: &[Source<'a>],
    ranges: Option<&LimitRanges<'a>>,
    account: Value<'a>,
    is_waived: Option<IsWaived<'_, 'a>>,
) -> Plan<'a> {
    let (arena, mut plan) = (view.arena, Plan::default());
    let Some((pod, event)) = view.pod() else { return plan };
    let for_place = |container| match is_waived {
        Some(is_waived) => {
            sources.iter().copied().filter(|source| !is_waived(source.0, container)).collect()
        }
        None => Cow::Borrowed(sources),
    };
    plan.under(RULE);
    if event == Event::Create {
        let sources = for_place(None);
        let mut taken = [(); 3].map(|()| HashSet::default());
        for &(policy, defaults) in sources.iter() {
            let [labels, annotations, node_selector] = &mut taken;
            plan.by(policy)
                .fill_keys(pod.labels(), pairs(&defaults.labels).filter(|it| labels.insert(it.0)));
            plan.fill_annotations(
                pod.annotations(),
                pairs(&defaults.annotations).filter(|it| annotations.insert(it.0)),
            );
            plan.fill_keys(
                pod.spec.get("nodeSelector"),
                pairs(&defaults.node_selector).filter(|it| node_selector.insert(it.0)),
            );
        }
        let tolerations =
            first_of_each(&sources, "key", |it| Toleration::values(&it.tolerations, arena));
        plan.fill_from(pod.spec.get("tolerations"), "key", &tolerations);
        let secret = |secret: &'a SecretName| arena.map([("name", secret.as_ref().into())]);
        let secrets = first_of_each(&sources, "name", |it| {
            let allowed =
                it.image_pull_secrets.iter().filter(|it| may_pull_with(account, &it.name));
            arena.collect(allowed.map(secret))
        });
        plan.fill_from(pod.spec.get("imagePullSecrets"), "name", &secrets);
    }
    let variables = |sources: &[Source<'a>]| {
        first_of_each(sources, "name", |it| Variable::values(&it.env, arena))
    };
    let (all_variables, shared) = (variables(sources), pod.spec.value().get("resources"));
    for container in view.new_containers() {
        let own = for_place(Some(container.name));
        let fewer = (own.len() < sources.len()).then(|| variables(&own));
        plan.within(container.name)
            .fill_variables(container.node.get("env"), fewer.as_ref().unwrap_or(&all_variables));
        if let Some(ranges) = ranges.filter(|_| container.kind != ContainerKind::Ephemeral) {
            let may_set = |side: &str, resource: &str, amount| ranges.allow(side, resource, amount);
            let requirements = own.iter().map(|&(policy, defaults)| (policy, &defaults.resources));
            Resources::fill_all(
                &mut plan,
                requirements,
                container.node.get("resources"),
                shared,
                &may_set,
            );
        }
    }
    plan
}

/// The policies' items, each with its policy. For each value of `field`, the first policy wins.
fn first_of_each<'a>(
    sources: &[Source<'a>],
    field: &str,
    items: impl Fn(&'a Defaults) -> &'a [Value<'a>],
) -> Vec<(&'a str, Value<'a>)> {
    let (mut all, mut taken) = (Vec::<(&str, Value)>::new(), HashSet::default());
    for (index, &(policy, defaults)) in sources.iter().enumerate() {
        let first = all.len();
        let new = items(defaults).iter().filter(|item| !taken.contains(item.get(field).text()));
        all.extend(new.map(|&item| (policy, item)));
        if index + 1 < sources.len() {
            taken.extend(all[first..].iter().map(|(_, item)| item.get(field).text()));
        }
    }
    all
}
