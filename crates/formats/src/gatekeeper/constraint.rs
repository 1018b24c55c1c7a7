//! Constraints: a template's parameters, the objects that it judges, and what a violation leads to.

use std::sync::Arc;

use podgate_document::{Invalid, Node, Stored, Value, nearest};
use podgate_engine::{Action, Answer, Policy};
use podgate_kubernetes::Kind;
use serde::Deserialize;

use super::config::Config;
use super::matching::Match;
use super::review::{Review, Violation, World};
use super::template::{Code, Template};
use super::{Shared, short_name};
use crate::common::cel::read::only_fields;

pub(super) struct Constraint {
    pub policy: Policy,
    /// `gatekeeper/KIND`.
    pub rule: String,
    pub matcher: Match,
    pub code: Arc<Code>,
    actions: Vec<(Point, Action)>,
    /// The constraint with its parameters' defaults.
    document: Stored,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum EnforcementAction {
    Deny,
    Warn,
    Dryrun,
}

/// Where constraints are enforced.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub(super) enum Point {
    #[serde(rename = "validation.gatekeeper.sh")]
    Webhook,
    #[serde(rename = "audit.gatekeeper.sh")]
    Audit,
    #[serde(rename = "gator.gatekeeper.sh")]
    Gator,
    #[serde(rename = "vap.k8s.io")]
    AdmissionPolicy,
    #[serde(rename = "*")]
    All,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ScopedAction {
    action: EnforcementAction,
    enforcement_points: Vec<NamedPoint>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NamedPoint {
    name: Point,
}

impl From<EnforcementAction> for Action {
    fn from(action: EnforcementAction) -> Self {
        match action {
            EnforcementAction::Deny => Self::Deny,
            EnforcementAction::Warn => Self::Warn,
            EnforcementAction::Dryrun => Self::Audit,
        }
    }
}

impl Constraint {
    pub fn read<'a>(object: Node<'a>, templates: &[Template<'a>]) -> Result<Self, Invalid<'a>> {
        let (name, kind, spec) =
            (short_name(object)?, Kind::of(object.value()), object.get("spec"));
        let Some(template) = templates.iter().find(|template| template.kind == kind.name) else {
            let near = nearest(kind.name, templates.iter().map(|template| template.kind));
            let hint = near.map(|near| format!("; the nearest kind is {near}")).unwrap_or_default();
            let problem = format_args!(
                "`{name}` cannot be enforced: no valid ConstraintTemplate defines {}{hint}",
                kind.name
            );
            return Err(object.get("kind").invalid(problem));
        };
        if !matches!(kind.version, "v1beta1" | "v1alpha1") {
            return Err(object.get("apiVersion").invalid("a constraint's version is `v1beta1`"));
        }
        if !spec.is_null() {
            only_fields(
                spec,
                &["match", "parameters", "enforcementAction", "scopedEnforcementActions"],
            )?;
        }
        let (arena, parameters) = (object.arena(), spec.get("parameters"));
        let mut fields = spec.without(arena, &["parameters"]).entries().to_vec();
        if !parameters.is_null() && template.schema.0.is_null() {
            return Err(parameters.invalid("the template declares no parameters"));
        }
        if !parameters.is_null() || !template.schema.0.get("default").is_null() {
            fields.push(("parameters", template.schema.apply(parameters)?));
        }
        let metadata = object.get("metadata").without(arena, &["managedFields"]);
        let identity = ["apiVersion", "kind"].map(|key| (key, object.value().get(key)));
        let document =
            identity.into_iter().chain([("metadata", metadata), ("spec", arena.map(fields))]);
        Ok(Self {
            policy: Policy::of(object)?,
            rule: format!("gatekeeper/{}", kind.name),
            matcher: spec.get("match").decode_or_default()?,
            code: template.code.clone(),
            actions: read_actions(spec)?,
            document: Stored::new(arena.map(document)),
        })
    }

    /// What a violation leads to at `point`, if the constraint is enforced there.
    pub fn action_at(&self, point: Point) -> Option<Action> {
        self.actions.iter().filter(|it| it.0 == point || it.0 == Point::All).map(|it| it.1).max()
    }

    /// Why the constraint may do less than its author expects.
    pub fn notes(&self, config: &Config) -> impl Iterator<Item = String> {
        let name = &self.policy.name;
        let only_as_policy =
            self.action_at(Point::AdmissionPolicy) > self.action_at(Point::Webhook);
        let only_as_policy = only_as_policy.then(|| {
            format!("constraint `{name}` is scoped to vap.k8s.io, but podgate generates no ValidatingAdmissionPolicy: add validation.gatekeeper.sh")
        });
        let unsynced = self.code.inventory().iter().any(|wanted| config.leaves_out(wanted)).then(|| {
            format!("constraint `{name}` reads objects from data.inventory that no Config or SyncSet syncs")
        });
        only_as_policy.into_iter().chain(unsynced)
    }

    /// Judges the reviewed object, and then the objects that it expands to. Returns `None` if the
    /// constraint is about none of them. Each violation comes with the action that it leads to.
    pub fn judge<'a>(
        &'a self,
        review: &Review<'a>,
        action: Action,
        shared: &'a Shared,
        world: &dyn World<'a>,
    ) -> Answer<Option<Vec<(Violation<'a>, Action)>>> {
        let own = self.violations(review, world)?;
        let mut all = own.map(|own| Vec::from_iter(own.into_iter().map(|it| (it, action))));
        let is_wanted = |kind: Kind<'_>| self.matcher.has_kind(kind);
        for generated in shared.expansions.expand(review, is_wanted, &shared.mutators, world)? {
            if let Some(violations) = self.violations(&generated.review, world)? {
                let action = generated.action.unwrap_or(action);
                all.get_or_insert_default()
                    .extend(violations.into_iter().map(|it| (generated.imply(it), action)));
            }
        }
        Ok(all)
    }

    fn violations<'a>(
        &'a self,
        review: &Review<'a>,
        world: &dyn World<'a>,
    ) -> Answer<Option<Vec<Violation<'a>>>> {
        if !review.either(|subject| self.matcher.matches(subject, world))? {
            return Ok(None);
        }
        let document: Value<'a> = self.document.open(review.arena);
        self.code.violations(document, review, world).map(Some)
    }
}

fn read_actions(spec: Node<'_>) -> Result<Vec<(Point, Action)>, Invalid<'_>> {
    let (action, scoped) = (spec.get("enforcementAction"), spec.get("scopedEnforcementActions"));
    let scoped_actions: Vec<ScopedAction> = scoped.decode_or_default()?;
    match action.decode_or_default()? {
        "" => Ok(vec![(Point::All, Action::Deny)]),
        "scoped"
            if scoped_actions.is_empty()
                || scoped_actions.iter().any(|it| it.enforcement_points.is_empty()) =>
        {
            Err(scoped.invalid("`scoped` needs actions, each with its enforcementPoints"))
        }
        "scoped" => {
            let pairs = scoped_actions.iter().flat_map(|it| {
                it.enforcement_points.iter().map(|point| (point.name, it.action.into()))
            });
            Ok(pairs.collect())
        }
        _ => Ok(vec![(Point::All, action.decode::<EnforcementAction>()?.into())]),
    }
}
