//! The copies of a rule for pods that judge the workloads which make them.

use podgate_document::{Arena, Node, Value};

use crate::KindPattern;

/// The workloads whose template is `spec.template`.
const CONTROLLERS: [&str; 6] =
    ["DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"];
const ANNOTATION: &str = "pod-policies.kyverno.io/autogen-controllers";
const MAX_NAME_BYTES: usize = 63;

/// Where a kind of workload keeps its pod template.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// At `spec.template`.
    Controllers,
    /// At `spec.jobTemplate.spec.template`.
    CronJob,
}

impl Family {
    /// The template's path, with dots.
    pub fn template(self) -> &'static str {
        match self {
            Self::Controllers => "spec.template",
            Self::CronJob => "spec.jobTemplate.spec.template",
        }
    }

    /// `value`, where each text that reads the `spec` or `metadata` of one of `roots` reads the
    /// template's instead.
    pub fn redirected<'a>(self, arena: &'a Arena, value: Value<'a>, roots: [&str; 2]) -> Value<'a> {
        let text = |text: &'a str| {
            let fields = roots.into_iter().flat_map(|root| [(root, "spec"), (root, "metadata")]);
            fields.filter(|(root, _)| text.contains(root)).fold(text, |text, (root, field)| {
                arena.str(&text.replace(
                    &format!("{root}.{field}"),
                    &format!("{root}.{}.{field}", self.template()),
                ))
            })
        };
        match value {
            Value::Str(written) => text(written).into(),
            Value::List(items) => {
                arena.list(items.iter().map(|&item| self.redirected(arena, item, roots)))
            }
            Value::Map(entries) => arena.map(
                entries.iter().map(|&(key, item)| (text(key), self.redirected(arena, item, roots))),
            ),
            scalar => scalar,
        }
    }

    fn nested<'a>(self, arena: &'a Arena, pod: Value<'a>) -> Value<'a> {
        self.template().rsplit('.').fold(pod, |inner, key| arena.map([(key, inner)]))
    }
}

/// A Pod itself, or the pod template of a workload that Kyverno knows.
pub fn template(object: Node<'_>) -> Option<Node<'_>> {
    let family = match object.get("kind").text() {
        "Pod" => return Some(object),
        "CronJob" => Family::CronJob,
        kind => CONTROLLERS.contains(&kind).then_some(Family::Controllers)?,
    };
    Some(family.template().split('.').fold(object, Node::get))
}

/// The rules that Kyverno adds to `policy`, each with the index of the rule that it copies.
pub fn rules<'d>(policy: Node<'d>) -> Vec<(usize, Value<'d>)> {
    let rules = policy.get("spec").get("rules");
    if rules.items().any(forbids_autogen) {
        return Vec::new();
    }
    let asked = policy.get("metadata").get("annotations").get(ANNOTATION).as_str().unwrap_or("all");
    let is_asked = |kind: &&str| asked.split(',').any(|name| name == "all" || name == *kind);
    let families = [(Family::Controllers, &CONTROLLERS[..]), (Family::CronJob, &["CronJob"])];
    let mut copies = Vec::new();
    for (index, rule) in rules.items().enumerate().filter(|(_, rule)| is_for_pods(*rule)) {
        for (family, kinds) in families {
            let kinds = policy.arena().list(kinds.iter().copied().filter(is_asked).map(Value::Str));
            copies.extend((!kinds.items().is_empty()).then(|| (index, copy(rule, family, kinds))));
        }
    }
    copies
}

/// The `resources` of each filter of a `match` or `exclude`.
fn filters(block: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let listed = block.get("any").items().chain(block.get("all").items());
    std::iter::once(block).chain(listed).map(|filter| filter.get("resources"))
}

fn names_pods(resources: Node<'_>) -> bool {
    resources
        .get("kinds")
        .items()
        .any(|kind| KindPattern::from(kind.text().to_owned()).kind == "Pod")
}

/// Whether a JSON patch stands within this many loops.
fn has_json_patch(mutation: Value<'_>, loops: usize) -> bool {
    let inner = mutation.get("foreach").items();
    !mutation.get("patchesJson6902").is_null()
        || loops > 0 && inner.iter().any(|&each| has_json_patch(each, loops - 1))
}

fn forbids_autogen(rule: Node<'_>) -> bool {
    let is_specific = |resources: Node<'_>| {
        let is_set = |key| {
            !matches!(resources.value().get(key), Value::Null | Value::Str("") | Value::List([]))
        };
        ["name", "names", "selector", "annotations"].into_iter().any(is_set)
            || resources.get("kinds").items().len() > 1 && names_pods(resources)
    };
    has_json_patch(rule.get("mutate").value(), 1)
        || filters(rule.get("match")).chain(filters(rule.get("exclude"))).any(is_specific)
}

fn is_for_pods(rule: Node<'_>) -> bool {
    let excluded = || filters(rule.get("exclude"));
    !rule.get("name").text().starts_with("autogen-")
        && !has_json_patch(rule.get("mutate").value(), usize::MAX)
        && filters(rule.get("match")).any(names_pods)
        && (excluded().any(names_pods)
            || excluded().all(|resources| resources.get("kinds").items().len() == 0))
}

fn copy<'d>(rule: Node<'d>, family: Family, kinds: Value<'d>) -> Value<'d> {
    let (arena, rule) = (rule.arena(), Node::root(rule.arena(), rule.value()));
    let mut draft = podgate_document::Draft::new(rule.value());
    let prefix = if family == Family::CronJob { "autogen-cronjob-" } else { "autogen-" };
    let name = arena.join(&[prefix, rule.get("name").text()]);
    draft.set(rule.get("name").path(), &name[..name.floor_char_boundary(MAX_NAME_BYTES)]);
    for block in [rule.get("match"), rule.get("exclude")] {
        // For a CronJob, Kyverno gives its kind to each listed filter, whatever that named.
        let listed = filters(block).skip(1).filter(|_| family == Family::CronJob);
        for resources in filters(block).filter(|resources| names_pods(*resources)).chain(listed) {
            draft.set(resources.get("kinds").path(), kinds);
        }
    }
    let validate = rule.get("validate");
    let mut shapes: Vec<_> =
        validate.get("anyPattern").items().chain(validate.get("pattern").present()).collect();
    let mut mutations = vec![rule.get("mutate")];
    while let Some(mutation) = mutations.pop() {
        shapes.extend(mutation.get("patchStrategicMerge").present());
        mutations.extend(mutation.get("foreach").items());
        // Kyverno's copy loses a loop's order.
        mutation.get("order").present().inspect(|order| draft.remove(order.path()));
    }
    shapes
        .into_iter()
        .for_each(|shape| draft.set(shape.path(), family.nested(arena, shape.value())));
    let roots = if validate.get("cel").is_null() {
        ["request.object", "request.oldObject"]
    } else {
        ["object", "oldObject"]
    };
    family.redirected(arena, draft.finish(arena), roots)
}
