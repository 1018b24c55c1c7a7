//! The pod that a workload's template would become.

use foldhash::HashSet;
use podgate_document::{Arena, Node, Value};

/// The pod that a controller would submit for `template`, which is part of `owner`.
pub fn pod_from_template<'a>(
    arena: &'a Arena,
    owner: Value<'a>,
    template: Value<'a>,
    namespace: &'a str,
) -> Value<'a> {
    let name = owner.get("metadata").get("name").as_str().unwrap_or("pod");
    let identity = [
        ("generateName", arena.format(format_args!("{name}-")).into()),
        ("namespace", namespace.into()),
    ];
    let copied = template.get("metadata").entries().iter().copied();
    let copied = copied.filter(|(key, _)| ["labels", "annotations", "finalizers"].contains(key));
    let pod = arena.map([
        ("apiVersion", "v1".into()),
        ("kind", "Pod".into()),
        ("metadata", arena.map(identity.into_iter().chain(copied))),
        ("spec", template.get("spec")),
    ]);
    with_claimed_volumes(Node::root(arena, pod), owner.get("spec").get("volumeClaimTemplates"))
}

/// A StatefulSet gives its pods a volume for each claim template.
fn with_claimed_volumes<'a>(pod: Node<'a>, claims: Value<'a>) -> Value<'a> {
    if claims.items().is_empty() {
        return pod.value();
    }
    let (arena, volumes) = (pod.arena(), pod.get("spec").get("volumes"));
    let own: HashSet<_> = volumes.items().map(|volume| volume.get("name").text()).collect();
    let names = claims.items().iter().map(|claim| claim.get("metadata").get("name"));
    let claimed = names.filter(|name| !own.contains(name.text())).map(|name| {
        arena.map([("name", name), ("persistentVolumeClaim", arena.map([("claimName", name)]))])
    });
    let all = volumes.value().items().iter().copied().chain(claimed);
    pod.with(arena, volumes.path(), arena.list(all))
}
