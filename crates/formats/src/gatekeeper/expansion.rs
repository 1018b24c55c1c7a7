//! ExpansionTemplates, which let constraints judge the objects that a workload would make.

use podgate_document::{Invalid, Node, Path, Value};
use podgate_engine::{Action, Answer, Unanswered};
use podgate_kubernetes::Kind;
use serde::Deserialize;

use super::constraint::EnforcementAction;
use super::matching::{ApplyTo, Source};
use super::mutation::Mutators;
use super::review::{Review, Violation, World};
use super::short_name;
use crate::common::cel::read::{only_fields, required};

/// Gatekeeper's limit on expansions of expansions. Here it bounds their number.
const MAX_GENERATED: usize = 30;

#[derive(Default)]
pub(super) struct Expansions(pub Vec<Expansion>);

pub(super) struct Expansion {
    name: String,
    apply_to: ApplyTo,
    source: String,
    generates: GroupVersionKind,
    pub action: Option<Action>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GroupVersionKind {
    group: String,
    version: String,
    kind: String,
}

/// An object that an expansion made.
pub(super) struct Generated<'a> {
    pub review: Review<'a>,
    /// What replaces a constraint's action.
    pub action: Option<Action>,
    template: &'a str,
    /// Where it comes from in the reviewed object.
    path: Path<'a>,
}

impl GroupVersionKind {
    pub fn read(node: Node<'_>) -> Result<Self, Invalid<'_>> {
        let read = node.decode_or_default()?;
        required(node.get("version")).and(required(node.get("kind"))).map(|_| read)
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind { group: &self.group, version: &self.version, name: &self.kind }
    }
}

impl Expansion {
    pub fn read(object: Node<'_>) -> Result<Self, Invalid<'_>> {
        let (name, spec) = (short_name(object)?.into(), object.get("spec"));
        only_fields(spec, &["applyTo", "templateSource", "generatedGVK", "enforcementAction"])?;
        let (apply_to, generates) = (
            ApplyTo::read(spec.get("applyTo"))?,
            GroupVersionKind::read(spec.get("generatedGVK"))?,
        );
        if apply_to.has(generates.kind()) {
            return Err(spec
                .get("generatedGVK")
                .invalid("a template cannot generate a kind that it applies to"));
        }
        let action = Some(spec.get("enforcementAction"))
            .filter(|it| !it.is_null() && it.as_str() != Some(""));
        let action = action.map(Node::decode::<EnforcementAction>).transpose()?.map(Action::from);
        Ok(Self {
            name,
            apply_to,
            source: required(spec.get("templateSource"))?.into(),
            generates,
            action,
        })
    }

    fn generate<'a>(&'a self, parent: &Review<'a>) -> Answer<(Value<'a>, Path<'a>)> {
        let (arena, subject, kind) = (parent.arena, parent.subject, self.generates.kind());
        let template = self.source.split('.').fold(Node::root(arena, subject.object), Node::get);
        let parent_name = subject.metadata("name").text();
        if !matches!(template.value(), Value::Map(_)) {
            let cause = format!(
                "unable to expand object: could not find source field {:?} in resource {parent_name}",
                self.source
            );
            return Err(Unanswered::Failed(cause));
        }
        let name = arena.str(&format!("{parent_name}-{}", kind.name).to_lowercase());
        let api_version = if kind.group.is_empty() {
            kind.version
        } else {
            arena.join(&[kind.group, "/", kind.version])
        };
        let root = Node::root(arena, Value::Null);
        let mut fields = vec![
            (root.get("apiVersion"), api_version),
            (root.get("kind"), kind.name),
            (root.get("metadata").get("name"), name),
        ];
        fields.extend(
            (!subject.namespace.is_empty())
                .then(|| (root.get("metadata").get("namespace"), subject.namespace)),
        );
        let object = fields.into_iter().fold(template.value(), |object, (field, value)| {
            object.with(arena, field.path(), value)
        });
        Ok((object, template.path()))
    }
}

impl Expansions {
    /// The kinds that expand, in one step or several, to a kind that `is_wanted`.
    pub fn leading_to(&self, is_wanted: impl Fn(Kind<'_>) -> bool) -> Vec<Kind<'_>> {
        let (mut kinds, mut unused): (Vec<Kind<'_>>, Vec<_>) =
            (Vec::new(), self.0.iter().collect());
        while let Some(at) = unused
            .iter()
            .map(|it| it.generates.kind())
            .position(|it| is_wanted(it) || kinds.contains(&it))
        {
            kinds.extend(unused.swap_remove(at).apply_to.kinds());
        }
        kinds
    }

    /// The objects that the reviewed one expands to, as the mutators leave them. None is made
    /// unless one of them can be of a kind that `is_wanted`.
    pub fn expand<'a>(
        &'a self,
        review: &Review<'a>,
        is_wanted: impl Fn(Kind<'_>) -> bool,
        mutators: &'a Mutators,
        world: &dyn World<'a>,
    ) -> Answer<Vec<Generated<'a>>> {
        let (mut all, mut parents) = (Vec::new(), Vec::new());
        let kind = review.subject.kind;
        if self.0.iter().any(|it| it.apply_to.has(kind))
            && self.leading_to(is_wanted).contains(&kind)
        {
            parents.push((*review, Path::ROOT));
        }
        while let Some((parent, parent_path)) = parents.pop() {
            for expansion in self.0.iter().filter(|it| it.apply_to.has(parent.subject.kind)) {
                if all.len() == MAX_GENERATED {
                    let cause = format!(
                        "unable to expand object: it expands to more than {MAX_GENERATED} objects"
                    );
                    return Err(Unanswered::Failed(cause));
                }
                let (object, path) = expansion.generate(&parent)?;
                let mut child = Review {
                    locates: review.locates,
                    ..Review::bare(review.arena, object, Source::Generated)
                };
                let settled =
                    mutators.settle(review.arena, child.subject, world, |_| true, |_, _| {})?;
                child.subject.object =
                    settled.map_err(|fault| Unanswered::Failed(fault.message))?;
                let path = parent_path.concat(review.arena, path);
                parents.push((child, path));
                all.push(Generated {
                    review: child,
                    action: expansion.action,
                    template: &expansion.name,
                    path,
                });
            }
        }
        Ok(all)
    }
}

/// What the message of a generated object's violation starts with.
pub(super) const IMPLIED: &str = "[Implied by ";

impl<'a> Generated<'a> {
    /// The violation, as one of the object that was expanded.
    pub fn imply(&self, violation: Violation<'a>) -> Violation<'a> {
        let arena = self.review.arena;
        let message = arena.join(&[IMPLIED, self.template, "] ", violation.message]);
        Violation { message, path: self.path.concat(arena, violation.path) }
    }
}
