//! The copies of a CEL policy for pods that judge the workloads which make them.

use podgate_document::{Arena, Draft, Node, Value};
use podgate_engine::Phase;
use podgate_kyverno::Read;
use podgate_kyverno::autogen::Family;

/// Each workload's family, group and plural.
const WORKLOADS: [(Family, &str, &str); 6] = [
    (Family::Controllers, "apps", "daemonsets"),
    (Family::Controllers, "apps", "deployments"),
    (Family::Controllers, "apps", "replicasets"),
    (Family::Controllers, "apps", "statefulsets"),
    (Family::Controllers, "batch", "jobs"),
    (Family::CronJob, "batch", "cronjobs"),
];

/// The `spec` of each copy. Only a policy about all pods, and nothing else, has any.
pub(super) fn copies<'d>(spec: Node<'d>, phase: Phase) -> Read<'d, Vec<Value<'d>>> {
    let (arena, constraints) = (spec.arena(), spec.get("matchConstraints").value());
    let asked: Option<Vec<&str>> =
        spec.get("autogen").get("podControllers").get("controllers").decode()?;
    let [rule] = constraints.get("resourceRules").items() else { return Ok(Vec::new()) };
    let is_only = |key, wanted: &str| rule.get(key).items() == [Value::Str(wanted)];
    let selects = |key| {
        constraints
            .get(key)
            .entries()
            .iter()
            .any(|(_, part)| part.items().len() + part.entries().len() > 0)
    };
    let is_about_pods =
        is_only("apiGroups", "") && is_only("apiVersions", "v1") && is_only("resources", "pods");
    let exclusions = [rule.get("resourceNames"), constraints.get("excludeResourceRules")];
    let is_narrowed = exclusions.iter().any(|list| !list.items().is_empty())
        || selects("namespaceSelector")
        || selects("objectSelector");
    if !is_about_pods || is_narrowed {
        return Ok(Vec::new());
    }
    let copy = |family| {
        let wanted = WORKLOADS.into_iter().filter(|(of, _, plural)| {
            *of == family && asked.as_ref().is_none_or(|asked| asked.contains(plural))
        });
        let rules = arena.list(wanted.map(|(_, group, plural)| {
            let [groups, versions, resources] =
                [group, "v1", plural].map(|name| arena.list([name.into()]));
            arena.map([
                ("apiGroups", groups),
                ("apiVersions", versions),
                ("resources", resources),
                ("operations", rule.get("operations")),
            ])
        }));
        let spec = Node::root(arena, spec.value());
        let redirected = match phase {
            _ if rules.items().is_empty() => return None,
            Phase::Mutate => mutating_copy(spec, family),
            _ => family.redirected(arena, spec.value(), ["object", "oldObject"]),
        };
        Some(redirected.with(
            arena,
            spec.get("matchConstraints").path(),
            arena.map([("resourceRules", rules)]),
        ))
    };
    Ok([Family::Controllers, Family::CronJob].into_iter().filter_map(copy).collect())
}

/// Kyverno leaves variables and JSON patches as they are.
fn mutating_copy<'d>(spec: Node<'d>, family: Family) -> Value<'d> {
    let configurations =
        spec.get("mutations").items().map(|mutation| mutation.get("applyConfiguration"));
    let mut draft = Draft::new(spec.value());
    for source in spec
        .get("matchConditions")
        .items()
        .chain(configurations)
        .filter_map(|holder| holder.get("expression").present())
    {
        draft.set(source.path(), for_template(spec.arena(), source.text(), family.template()));
    }
    draft.finish(spec.arena())
}

/// An expression that reads a pod and builds an `Object`, made to read and build `template`.
fn for_template<'d>(arena: &'d Arena, source: &str, template: &str) -> &'d str {
    let source = ["spec", "metadata.labels", "metadata.annotations"].iter().fold(
        source.to_owned(),
        |source, field| {
            ["object", "Object"].iter().fold(source, |source, root| {
                source.replace(&format!("{root}.{field}"), &format!("{root}.{template}.{field}"))
            })
        },
    );
    let Some(body) = source.trim().strip_prefix("Object{") else { return arena.str(&source) };
    let mut depth = 1;
    let end = body.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    });
    let (fields, rest) = body.split_at(end.unwrap_or(body.len()));
    let (mut opening, mut type_name) = (String::from("Object{"), String::from("Object"));
    for key in template.split('.') {
        type_name = format!("{type_name}.{key}");
        opening = format!("{opening}{key}: {type_name}{{");
    }
    arena.join(&[&opening, fields, &"}".repeat(template.split('.').count()), rest])
}
