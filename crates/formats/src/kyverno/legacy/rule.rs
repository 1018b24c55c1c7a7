//! One rule: match, context, preconditions, exceptions, and then its body.

use std::sync::Arc;

use podgate_document::{Node, Value};
use podgate_engine::{Action, Phase, Requests, Target};
use podgate_jmespath::wildcard;
use podgate_kubernetes::Operation;
use podgate_kyverno::{
    Conditions, Context, Error, Match, Mutation, Read, Reader, Result, Scope, Subject, Validation,
    Verdict, known_fields,
};

use super::Exception;
use super::action::Actions;
use super::pod_security::PodSecurity;
use super::verify_images::VerifyImages;
use crate::kyverno::cel::Subrule;
use crate::kyverno::cluster::Cluster;
use crate::kyverno::policy::{Header, RuleName};

const RULE_FIELDS: &[&str] = &[
    "name",
    "match",
    "exclude",
    "context",
    "preconditions",
    "celPreconditions",
    "validate",
    "mutate",
    "generate",
    "verifyImages",
    "imageExtractors",
    "reportProperties",
    "skipBackgroundRequests",
];
const VALIDATE_FIELDS: &[&str] = &[
    "message",
    "failureAction",
    "failureActionOverrides",
    "allowExistingViolations",
    "pattern",
    "anyPattern",
    "deny",
    "foreach",
    "podSecurity",
    "cel",
    "manifests",
    "assert",
];
const MUTATE_FIELDS: &[&str] = &[
    "patchStrategicMerge",
    "patchesJson6902",
    "foreach",
    "targets",
    "mutateExistingOnPolicyUpdate",
];

pub(super) struct Rule {
    pub name: RuleName,
    pub body: Body,
    pub actions: Actions,
    pub exceptions: Vec<Arc<Exception>>,
    matches: Match,
    excludes: Match,
    context: Context,
    preconditions: Conditions,
    /// Whether an update may keep a violation that the old object had.
    allows_existing: bool,
}

pub(super) enum Body {
    Mutation(Mutation),
    Validation(Validation),
    PodSecurity(PodSecurity),
    Cel(Box<Subrule>),
    Images(VerifyImages),
}

impl Rule {
    pub fn read<'d>(
        node: Node<'d>,
        name: RuleName,
        spec: Node<'d>,
        header: &Header,
        reader: &mut Reader<'d>,
    ) -> Read<'d, Self> {
        let (validate, mutate) = (node.get("validate"), node.get("mutate"));
        known_fields(node, RULE_FIELDS)?;
        known_fields(validate, VALIDATE_FIELDS)?;
        known_fields(mutate, MUTATE_FIELDS)?;
        for (field, what) in [
            (node.get("generate"), "generating objects"),
            (mutate.get("targets"), "mutating existing objects"),
            (validate.get("manifests"), "verifying signed manifests"),
            (validate.get("assert"), "`assert`, which Kyverno has retired"),
        ] {
            if !matches!(field.value(), Value::Null | Value::List([]) | Value::Map([])) {
                return Err(field.invalid(format_args!("podgate does not support {what}")));
            }
        }
        let matches = reader.match_block(node.get("match"))?;
        if matches.is_empty() {
            return Err(node
                .get("match")
                .invalid("this matches nothing; name the `kinds` of its `resources`"));
        }
        let verified = node.get("verifyImages").items();
        let body = match (mutate.entries().len(), validate.entries().len()) {
            (0, 0) if verified.len() > 0 => {
                let sees_pods =
                    matches.kinds().iter().any(|it| wildcard::matches(&it.0.kind, "Pod"));
                let covers_pods = sees_pods || name.id != name.original;
                Body::Images(VerifyImages::read(node, spec, covers_pods, reader)?)
            }
            _ if !matches!(node.get("verifyImages").value(), Value::Null | Value::List([])) => {
                return Err(node
                    .get("verifyImages")
                    .invalid("expected a list, in a rule of its own"));
            }
            (1.., 0) => Body::Mutation(reader.mutation(mutate)?),
            (0, 1..) if !validate.get("podSecurity").is_null() => {
                Body::PodSecurity(PodSecurity::read(validate.get("podSecurity"))?)
            }
            (0, 1..) if !validate.get("cel").is_null() => {
                Body::Cel(Box::new(Subrule::read(node, header, reader)?))
            }
            (0, 1..) => Body::Validation(reader.validation(validate)?.ok_or_else(|| {
                validate.invalid(
                    "expected `pattern`, `anyPattern`, `deny`, `foreach`, `podSecurity` or `cel`",
                )
            })?),
            _ => {
                return Err(
                    node.invalid("expected either `validate` or `mutate`, or `verifyImages`")
                );
            }
        };
        // Of several entries, the first with a `failureAction` speaks for the rule.
        let acting = verified.into_iter().find(|entry| !entry.get("failureAction").is_null());
        let actions = Actions::read(acting.unwrap_or(validate), spec)?;
        let allows_existing =
            validate.get("allowExistingViolations").decode::<Option<bool>>()?.unwrap_or(true);
        Ok(Self {
            name,
            matches,
            excludes: reader.match_block(node.get("exclude"))?,
            context: reader.context(node.get("context"))?,
            preconditions: reader.conditions(node.get("preconditions"))?,
            allows_existing: allows_existing
                && actions.usually_enforce()
                && !matches!(body, Body::Cel(_) | Body::Images(_)),
            body,
            actions,
            exceptions: Vec::new(),
        })
    }

    /// A rule that names no operations is not called for a delete that it would ignore.
    pub fn requests(&self) -> Vec<Requests> {
        use Operation::{Connect, Create, Update};
        let (phase, usual): (_, &[_]) = match &self.body {
            Body::Mutation(_) => (Phase::Mutate, &[Create, Update]),
            Body::Images(_) => (Phase::Both, &[Create, Update]),
            Body::PodSecurity(_) => (Phase::Validate, &[Create, Update]),
            Body::Validation(body) if body.is_pattern() => {
                (Phase::Validate, &[Create, Update, Connect])
            }
            _ => (Phase::Validate, &[]),
        };
        let mut requests = Vec::new();
        for (kind, operations) in self.matches.kinds() {
            let starred = |part: &str| part.replace('?', "*");
            let (group, subresource) = (starred(&kind.group), starred(&kind.subresource));
            let target = match &*subresource {
                "" => Target::kind(&group, &starred(&kind.kind)),
                _ => Target::resource(&group, &starred(&kind.parent_resource())),
            };
            let operations = if operations.is_empty() { usual } else { operations };
            let version = Some(kind.version).filter(|version| version != "*");
            let own = Requests {
                version,
                ..Requests::new(target, &subresource, operations).during(phase)
            };
            if kind.kind == "Pod" && subresource.is_empty() {
                requests
                    .push(Requests { subresource: "ephemeralcontainers".into(), ..own.clone() });
            }
            requests.push(own);
        }
        requests
    }

    /// Where nobody is known to have asked, `match` disregards who it names. `exclude` does not.
    pub fn matches_request<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a, bool> {
        let user = scope.host.request().user;
        let subject = if user.name.is_empty() && !scope.host.has_requester() {
            Subject::Anybody
        } else {
            Subject::Requester
        };
        Ok(self.matches.matches(scope, subject)?
            && !self.excludes.matches(scope, Subject::Requester)?)
    }

    /// A mutation changes `object`. `exception` is set if one spares the request.
    pub fn run<'a>(
        &'a self,
        outer: Scope<'_, 'a>,
        cluster: &dyn Cluster<'a>,
        header: &'a Header,
        object: &mut Value<'a>,
        exception: &mut Option<&'a str>,
    ) -> Result<'a, Option<Verdict<'a>>> {
        let frame = outer.enter(&self.context);
        let scope = frame.scope();
        let applies = self.preconditions.hold(scope);
        if !applies
            .map_err(|error| error.within(scope.arena(), "failed to evaluate preconditions"))?
        {
            return Ok(Some(Verdict::Skip));
        }
        let mut partial = Vec::new();
        for candidate in &self.exceptions {
            match (candidate.applies(scope)?, &self.body) {
                (false, _) => {}
                (true, Body::PodSecurity(_)) if !candidate.controls.is_empty() => {
                    partial.push(&**candidate)
                }
                (true, _) => *exception = exception.or(Some(&candidate.name)),
            }
        }
        if exception.is_some() && (!cluster.explains() || matches!(self.body, Body::Mutation(_))) {
            return Ok(Some(Verdict::Skip));
        }
        if let Body::Mutation(mutation) = &self.body {
            let changed = mutation.apply(scope)?;
            return Ok(Some(if std::mem::replace(object, changed) == changed {
                Verdict::Skip
            } else {
                Verdict::Pass
            }));
        }
        let verdict = self.judge(scope, cluster, header, &[])?;
        if !matches!(verdict, Some(Verdict::Fail { .. })) || exception.is_some() {
            return Ok(verdict);
        }
        let remaining = if partial.is_empty() {
            verdict
        } else {
            self.judge(scope, cluster, header, &partial)?
        };
        if let Some(Verdict::Pass) = remaining {
            *exception = partial.first().map(|first| first.name.as_str());
            return Ok(verdict);
        }
        let may_stay = self.allows_existing && scope.operation == Operation::Update;
        Ok(if may_stay && self.failed_before(outer, cluster, header, &partial)? {
            Some(Verdict::Skip)
        } else {
            remaining
        })
    }

    /// The object with the digests of `verifyImages`, where that is enforced.
    pub fn pin_images<'a>(&'a self, outer: Scope<'_, 'a>, cluster: &dyn Cluster<'a>) -> Result<'a> {
        let frame = outer.enter(&self.context);
        let scope = frame.scope();
        let mut applies = self.actions.in_namespace(cluster)? == Action::Deny
            && self.preconditions.hold(scope)?;
        for exception in &self.exceptions {
            applies = applies && !exception.applies(scope)?;
        }
        match &self.body {
            Body::Images(images) if applies => images.pin(scope, cluster),
            _ => Ok(scope.object),
        }
    }

    fn judge<'a>(
        &'a self,
        scope: Scope<'_, 'a>,
        cluster: &dyn Cluster<'a>,
        header: &'a Header,
        partial: &[&Exception],
    ) -> Result<'a, Option<Verdict<'a>>> {
        match &self.body {
            Body::Validation(validation) => validation.run(self.name.name(), scope),
            Body::PodSecurity(standard) => standard.run(
                self.name.name(),
                scope,
                partial.iter().flat_map(|exception| &exception.controls),
            ),
            Body::Cel(subrule) => subrule.run(cluster, header).map(Some),
            Body::Images(images) => {
                images.verify(scope, cluster, self.actions.in_namespace(cluster)? == Action::Deny)
            }
            Body::Mutation(_) => Ok(None),
        }
    }

    /// Whether an update's old object would fail the rule, were it created now.
    fn failed_before<'a>(
        &'a self,
        outer: Scope<'_, 'a>,
        cluster: &dyn Cluster<'a>,
        header: &'a Header,
        partial: &[&Exception],
    ) -> Result<'a, bool> {
        let frame = outer.of_old_object().enter(&self.context);
        let scope = frame.scope();
        let fails = || {
            Ok(self.matches.matches(scope, Subject::Nobody)?
                && !self.excludes.matches(scope, Subject::Nobody)?
                && self.preconditions.hold(scope)?
                && matches!(
                    self.judge(scope, cluster, header, partial)?,
                    Some(Verdict::Fail { .. })
                ))
        };
        fails().or_else(|error| if error == Error::Interrupted { Err(error) } else { Ok(false) })
    }
}
