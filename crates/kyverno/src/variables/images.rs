//! The variable `images`.

use podgate_document::{Arena, Node, Value};
use podgate_jmespath::functions::Image;

use crate::{Error, Result, autogen};

/// The images of a pod or a built-in workload, by kind of container and by name.
pub(super) fn of<'a>(arena: &'a Arena, object: Value<'a>) -> Result<'a> {
    let spec = autogen::template(Node::root(arena, object))
        .ok_or(Error::UnknownKey("images"))?
        .get("spec");
    let mut groups = Vec::new();
    for group in ["initContainers", "containers", "ephemeralContainers"] {
        let containers = spec
            .get(group)
            .items()
            .filter(|container| !container.get("image").text().trim().is_empty());
        let images = containers
            .map(|container| Ok((container.get("name").text(), describe(container.get("image"))?)));
        let images: Vec<_> = images.collect::<Result<'a, _>>()?;
        groups.extend((!images.is_empty()).then(|| (group, arena.map(images))));
    }
    if groups.is_empty() { Err(Error::UnknownKey("images")) } else { Ok(arena.map(groups)) }
}

fn describe<'a>(field: Node<'a>) -> Result<'a> {
    let (arena, text) = (field.arena(), field.text());
    let invalid =
        |cause| Error::Variable(arena.format(format_args!("invalid image '{text}' ({cause})")));
    let image @ Image { registry, path, tag, digest } = Image::parse(text).map_err(invalid)?;
    let fields = [
        ("registry", Some(registry)),
        ("name", path.rsplit('/').next()),
        ("path", Some(path)),
        ("tag", tag),
        ("digest", digest),
        ("reference", Some(arena.format(image))),
        (
            "referenceWithTag",
            Some(arena.join(&[registry, "/", path, ":", tag.unwrap_or_default()])),
        ),
        ("jsonPointer", Some(arena.str(&field.path().pointer()))),
    ];
    Ok(arena.map(fields.into_iter().filter_map(|(key, text)| Some((key, text?.into())))))
}
