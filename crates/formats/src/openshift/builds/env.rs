//! The variables that every container of a build pod starts with.

use podgate_document::{Invalid, Node, Value};
use podgate_kubernetes::patch::merge;

use super::build::{BUILD_VARIABLE, Method, named_value};
use super::pod::Layout;
use super::volumes::DOCKER_SOCKET;

type Pair<'a> = (&'a str, &'a str);

/// The variables that describe the Build, then its strategy's own, then those that it cannot set.
pub(super) fn shared<'a>(
    layout: &Layout<'a, '_>,
    build: Value<'a>,
) -> Result<Vec<Value<'a>>, Invalid<'a>> {
    let (arena, strategy) = (layout.spec.arena(), layout.strategy);
    let variables = |pairs: &[Pair<'a>]| {
        let set = pairs.iter().filter(|(_, value)| !value.is_empty());
        arena.list(set.map(|&(name, value)| named_value(arena, name, value)))
    };
    let own = strategy.env().value().items().iter().copied();
    let own = own.filter(|&it| strategy.passes_on(it) && it.get("name").text() != BUILD_VARIABLE);
    let described = variables(&description(layout, build)?);
    let merged = merge::overridden(arena, described, "name", arena.collect(own));
    Ok([merged.items(), variables(imposed(layout)).items()].concat())
}

fn description<'a>(
    layout: &Layout<'a, '_>,
    build: Value<'a>,
) -> Result<Vec<Pair<'a>>, Invalid<'a>> {
    let (arena, git) = (layout.spec.arena(), layout.source("git"));
    let text = |node: Node<'a>| node.decode_or_default::<&str>();
    let has_context = !layout.is_custom() || !git.is_null();
    let mut pairs = vec![
        (BUILD_VARIABLE, arena.format(build)),
        ("LANG", "C.utf8"),
        ("SOURCE_REPOSITORY", text(git.get("uri"))?),
        ("SOURCE_URI", text(git.get("uri"))?),
        ("SOURCE_CONTEXT_DIR", if has_context { text(layout.source("contextDir"))? } else { "" }),
        ("SOURCE_REF", text(git.get("ref"))?),
    ];
    if let Some(trusts) = layout.spec.get("mountTrustedCA").decode::<Option<bool>>()? {
        pairs.push(("BUILD_MOUNT_ETC_PKI_CATRUST", arena.format(trusts)));
    }
    let output = layout.spec.get("output").get("to");
    if layout.is_custom() && !output.is_null() {
        let kind = output.get("kind");
        if kind.text() != "DockerImage" {
            return Err(kind.invalid("a Custom build's output must be a DockerImage"));
        }
        let (registry, image) = split_registry(text(output.get("name"))?);
        pairs.extend([("OUTPUT_REGISTRY", registry), ("OUTPUT_IMAGE", image)]);
    }
    Ok(pairs)
}

fn imposed(layout: &Layout<'_, '_>) -> &'static [Pair<'static>] {
    match layout.strategy.method {
        Method::Source if !layout.options.allows_root => {
            &[("ALLOWED_UIDS", "1-"), ("DROP_CAPS", "KILL,MKNOD,SETGID,SETUID")]
        }
        _ if layout.exposes_docker_socket() => &[("DOCKER_SOCKET", DOCKER_SOCKET)],
        _ => &[],
    }
}

/// The registry as written, if any, and the rest.
fn split_registry(reference: &str) -> (&str, &str) {
    let is_host = |first: &str| first.contains(['.', ':']) || first == "localhost";
    reference.split_once('/').filter(|(first, _)| is_host(first)).unwrap_or(("", reference))
}
