//! The fixes that cannot change how a workload runs. Any that is not named here is unsafe.

use foldhash::HashSet;
use podgate_document::{Draft, Node, Path, Value, bulk};
use podgate_kubernetes::{Container, Pod};

/// `object` with those of `mended`'s changes to the pods at `templates` that are safe.
pub fn safe_part<'a>(object: Node<'a>, templates: &[Path<'a>], mended: Value<'a>) -> Value<'a> {
    let arena = object.arena();
    templates
        .iter()
        .fold(object.value(), |so_far, &it| in_template(Node::root(arena, so_far), it, mended))
}

fn in_template<'a>(object: Node<'a>, template: Path<'a>, mended: Value<'a>) -> Value<'a> {
    let pod = Pod::new(object.at(template));
    let wanted = Pod::new(Node::root(object.arena(), mended).at(template));
    let mut draft = Draft::new(object.value());

    // The webhook gives the pod these anyway. Kubernetes' own annotations are settings, though.
    let is_setting = |key: &str| key.contains("kubernetes.io/");
    let annotations = wanted.annotations().entries().filter(|(key, _)| !is_setting(key));
    let entries = wanted.labels().entries().chain(annotations).map(|(_, e)| (e.path(), e.value()));
    let mut written = bulk::path_finder(object.value());
    bulk::set_all(&mut draft, entries.filter(|&(path, _)| written(path).is_null()));

    // Beside a user other than root, this only says what is already so.
    let says_non_root =
        |container: &&Container<'a>| container.security.get("runAsNonRoot").is_true();
    let non_root: HashSet<_> =
        wanted.containers.iter().filter(says_non_root).map(|c| c.name).collect();
    for container in pod.containers.iter().filter(|container| non_root.contains(container.name)) {
        let has_user = pod.effective(container, "runAsUser").as_int().is_some_and(|user| user > 0);
        if has_user && pod.effective(container, "runAsNonRoot").is_null() {
            draft.set(container.security.get("runAsNonRoot").path(), true);
        }
    }
    draft.finish(object.arena())
}
