//! Objects as people write them: found in a document, and judged as if kubectl had created them.

mod checked;
mod parameters;
mod resources;
mod verdict;
mod written;

use podgate_document::{Invalid, Node, Path, Value};
use podgate_kubernetes::{Kind, Workloads, api};
pub use resources::Discovered;
pub use verdict::{Submitter, Verdict};
pub use written::{Withheld, Written};

/// One object of a document.
#[derive(Clone, Copy, Debug)]
pub struct Manifest<'a> {
    /// Where it stands in the document: the root, or inside a List or Template.
    pub path: Path<'a>,
    /// The object as it stands there.
    pub written: Value<'a>,
    /// What would be submitted: with the kind of its List, and its Template's parameters.
    pub object: Value<'a>,
}

impl<'a> Manifest<'a> {
    /// A document that is one object.
    pub fn of(object: Value<'a>) -> Self {
        Self { path: Path::ROOT, written: object, object }
    }

    /// The objects of a document, through any Lists and OpenShift Templates.
    pub fn all_in(document: Node<'a>) -> Result<Vec<Self>, Invalid<'a>> {
        let mut found = Vec::new();
        collect(document, document.value(), &mut found)?;
        Ok(found)
    }
}

fn collect<'a>(
    written: Node<'a>,
    object: Value<'a>,
    found: &mut Vec<Manifest<'a>>,
) -> Result<(), Invalid<'a>> {
    check_kind(written, object)?;
    let (arena, kind) = (written.arena(), Kind::of(object));
    let (field, members) =
        if kind.is("template.openshift.io", "Template") || kind.is("", "Template") {
            let objects =
                parameters::substitute(arena, object).map_err(|cause| written.invalid(cause))?;
            ("objects", objects)
        } else if matches!(object.get("items"), Value::List(_)) || kind.name == "List" {
            ("items", object.get("items"))
        } else {
            found.push(Manifest { path: written.path(), written: written.value(), object });
            return Ok(());
        };
    if !matches!(members, Value::List(_) | Value::Null) {
        return Err(written.get(field).invalid("expected a list"));
    }
    for (written, &member) in written.get(field).items().zip(members.items()) {
        // An empty item is passed over, as an empty document is.
        if matches!(member, Value::Null | Value::Map([])) {
            continue;
        }
        // The items of a PodList need not say that they are Pods.
        let inherited = [
            ("apiVersion", object.get("apiVersion")),
            ("kind", kind.name.strip_suffix("List").unwrap_or_default().into()),
        ];
        let missing = inherited.into_iter().filter(|(key, _)| member.find(key).is_none());
        collect(written, arena.map(missing.chain(member.entries().iter().copied())), found)?;
    }
    Ok(())
}

/// Refuses an object with no kind, or with one that is a slip for a built-in one.
fn check_kind<'a>(written: Node<'a>, object: Value<'a>) -> Result<(), Invalid<'a>> {
    for field in ["kind", "apiVersion"] {
        if object.get(field).text().is_empty() {
            let problem = format_args!("not a Kubernetes object: `{field}` is not set");
            return Err(written.invalid(problem));
        }
    }
    let kind = Kind::of(object);
    if let Some(meant) = Workloads::misspelt(kind) {
        let problem = format_args!("no such kind; did you mean `{meant}`?");
        return Err(written.get("kind").invalid(problem));
    }
    if let Some(meant) = api::misspelt_kind(kind) {
        let problem = format_args!("unknown kind `{}`; the nearest is `{meant}`", kind.name);
        return Err(written.get("kind").invalid(problem));
    }
    if Workloads::is_in_wrong_group(kind) {
        let problem = format_args!("the API group `{}` has no {}", kind.group, kind.name);
        return Err(written.get("apiVersion").invalid(problem));
    }
    Ok(())
}
