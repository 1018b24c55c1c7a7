//! The fields for which kubectl refuses an object, since the release has none of that name.

use podgate_document::{Invalid, Node, Step, Value};

use super::schema::{Merge, Schema, Struct, Type, generated};
use super::types::{MAX_TYPE_ERRORS, Trail};
use crate::{Pod, Release, words};

/// The unknown fields of an object of a built-in kind, each with what was probably meant.
pub fn unknown_fields<'a>(release: Release, object: Node<'a>) -> Vec<Invalid<'a>> {
    let mut search = Search { root: object, release: Some(release), found: Vec::new() };
    if let Some(schema) = Schema::of_object(object.value()) {
        search.visit(schema.of, object.value(), None);
    }
    search.found
}

/// The keys, in a pod's and its containers' `securityContext`, that no release known to podgate has.
/// The message of each says what was probably meant, or is empty.
pub fn unknown_security_fields<'a>(pod: &Pod<'a>) -> Vec<Invalid<'a>> {
    let own = (pod.security, &generated::PodSecurityContext);
    let containers = pod.containers.iter().map(|it| (it.security, &generated::SecurityContext));
    let mut search = Search { root: pod.security, release: None, found: Vec::new() };
    for (context, of) in [own].into_iter().chain(containers) {
        search.root = context;
        search.visit(&Type::Object(of, Merge::Granular), context.value(), None);
    }
    search.found
}

struct Search<'a> {
    root: Node<'a>,
    /// Without one, a field of any release is known.
    release: Option<Release>,
    found: Vec<Invalid<'a>>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, of: &Type, value: Value<'a>, trail: Option<&Trail<'_, 'a>>) {
        match (of, value) {
            (Type::Object(of, _), Value::Map(entries)) => {
                for &(key, value) in entries {
                    let trail = Trail(trail, key.into());
                    match (of.field(key), value) {
                        (Some(field), _)
                            if self.release.is_some_and(|it| !field.releases.contains(it)) =>
                        {
                            self.report(of, key, &trail);
                        }
                        (Some(field), Value::List(_) | Value::Map(_)) => {
                            self.visit(&field.of, value, Some(&trail));
                        }
                        (Some(_), _) => {}
                        (None, _) => self.report(of, key, &trail),
                    }
                }
            }
            (Type::List(of @ Type::Object(..), _), Value::List(items)) => {
                for (index, &item) in items.iter().enumerate() {
                    self.visit(of, item, Some(&Trail(trail, Step::Index(index))));
                }
            }
            _ => {}
        }
    }

    #[cold]
    fn report(&mut self, of: &Struct, key: &str, trail: &Trail<'_, 'a>) {
        if self.found.len() < MAX_TYPE_ERRORS {
            let message = advice(of, key, self.release.unwrap_or_default()).unwrap_or_default();
            self.found.push(Invalid { path: Trail::path(Some(trail), self.root), message });
        }
    }
}

fn advice(of: &Struct, key: &str, release: Release) -> Option<String> {
    if let Some(field) = of.field(key) {
        return Some(match field.releases.first {
            first if release < first => format!("it needs Kubernetes {first}, not {release}"),
            _ => format!("Kubernetes {} was the last to have it", field.releases.last),
        });
    }
    let is = |other: &Struct| std::ptr::eq(of, other);
    let has = |other: &Struct| other.field(key).is_some();
    if is(&generated::PodSecurityContext) && has(&generated::SecurityContext) {
        return Some("it belongs in a container's `securityContext`".into());
    }
    if is(&generated::SecurityContext) && has(&generated::PodSecurityContext) {
        return Some("it belongs in the pod's `securityContext`".into());
    }
    let fields = of.fields.iter().filter(|field| field.releases.contains(release));
    if let Some(nearest) = words::slip_for(key, fields.clone().map(|field| field.name)) {
        return Some(format!("did you mean `{nearest}`?"));
    }
    if is(&generated::Container) && has(&generated::PodSpec) {
        return Some("it belongs in the pod's `spec`".into());
    }
    let mut holders = fields.filter(|field| match &field.of {
        Type::List(item, _) => item.as_struct().is_some_and(has),
        other => other.as_struct().is_some_and(has),
    });
    holders
        .next()
        .map(|holder| format!("it may belong in `{}`; check the indentation", holder.name))
}
