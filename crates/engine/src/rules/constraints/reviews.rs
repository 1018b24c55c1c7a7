//! OpenShift's review APIs, which ask which policy would admit a pod template.

use podgate_document::{Arena, Invalid, Node, Path, Value};
use podgate_kubernetes::words::quoted;
use podgate_kubernetes::{Kind, Pod, Request, User, api};

use super::Constraints;
use super::admission::{account_name, creating};
use super::choice::{Contest, fill_in};
use super::grants::Claimants;
use super::model::Constraint;
use super::system::System;
use super::trial::Latitude;
use crate::context::Context;
use crate::facts::{Answer, Unanswered};
use crate::{Facts, Origin, Pending, PolicySet, Reason, Submitter};

const SUBJECT: &str = "PodSecurityPolicySubjectReview";
const SELF: &str = "PodSecurityPolicySelfSubjectReview";
const ACCOUNTS: &str = "PodSecurityPolicyReview";

type Fields<'a> = Vec<(&'a str, Value<'a>)>;

/// Why a review has no status.
enum Failure {
    Refused(Reason, String),
    Unanswered(Unanswered),
}

impl From<Unanswered> for Failure {
    fn from(unanswered: Unanswered) -> Self {
        Self::Unanswered(unanswered)
    }
}

impl From<Invalid<'_>> for Failure {
    fn from(invalid: Invalid<'_>) -> Self {
        Self::Refused(Reason::Invalid, invalid.to_string())
    }
}

pub fn is_review(object: Value<'_>) -> bool {
    [SUBJECT, SELF, ACCOUNTS].contains(&object.get("kind").text())
}

/// What the API answers when `caller` creates `review`: the review with its status, or a `Status`.
pub fn answer_review<'a>(
    arena: &'a Arena,
    policies: &'a PolicySet,
    review: Value<'a>,
    caller: &'a Submitter,
    facts: &'a dyn Facts,
) -> Result<Value<'a>, Pending> {
    let groups: Vec<_> = caller.groups.iter().map(String::as_str).collect();
    let request = Request {
        namespace: match review.get("metadata").get("namespace").text() {
            "" => &caller.namespace,
            written => written,
        },
        user: User::impersonated(arena, &caller.user, &groups),
        ..Request::default()
    };
    let cx = Context::new(arena, policies, facts, Origin::Review, request);
    let (reason, message) = match status(cx, Node::root(arena, review)) {
        Ok(status) => return Ok(review.with(arena, Path::ROOT.join(arena, "status"), status)),
        Err(Failure::Unanswered(Unanswered::Pending)) => return Err(Pending),
        Err(Failure::Unanswered(Unanswered::Failed(cause))) => (Reason::InternalError, cause),
        Err(Failure::Refused(reason, message)) => (reason, message),
    };
    Ok(arena.map([
        ("apiVersion", "v1".into()),
        ("kind", "Status".into()),
        ("status", "Failure".into()),
        ("message", arena.str(&message).into()),
        ("reason", arena.format(format_args!("{reason:?}")).into()),
        ("code", i64::from(reason.code()).into()),
    ]))
}

fn status<'a>(cx: Context<'a>, review: Node<'a>) -> Result<Value<'a>, Failure> {
    // Despite their names these are about SCCs. Where there are none, PSPs answer.
    let rules = cx.policies.rules::<Constraints>();
    let Some(rule) = rules.max_by_key(|rule| rule.system == System::Scc) else {
        let message = "no SecurityContextConstraints are loaded: give some with -p, or --openshift";
        return Err(Failure::Refused(Reason::BadRequest, message.into()));
    };
    let (arena, spec) = (cx.arena, review.get("spec"));
    let cx = creating(&rule.under_own_policy(cx), pod_of(review)?);
    let pod = Pod::new(cx.object());
    let mut contest = rule.contest(&cx, pod, &rule.policies)?;
    let account = account_name(&pod);
    let status = match review.get("kind").text() {
        SELF => first_passing(&contest)?,
        SUBJECT => {
            let name: &str = spec.get("user").decode_or_default()?;
            let groups: Vec<&str> = spec.get("groups").decode_or_default()?;
            let user = User { name, groups: arena.copy(&groups), ..User::default() };
            let user = (!name.is_empty() || !groups.is_empty()).then_some(user);
            if user.is_none() && account.is_empty() {
                let problem =
                    "at least one of user, groups or the template's serviceAccountName is required";
                return Err(spec.invalid(problem).into());
            }
            contest.claimants.user = user;
            first_passing(&contest)?
        }
        _ => {
            let mut names: Vec<&str> = spec.get("serviceAccountNames").decode_or_default()?;
            if names.is_empty() {
                names.push(if account.is_empty() { "default" } else { account });
            }
            let mut allowed = Vec::new();
            for name in names {
                check_exists(&cx, name)?;
                contest.claimants = Claimants::new(rule.system, &cx, name, None);
                let passes =
                    |policy: &&'a Constraint| contest.case.passes(policy, Latitude::Anything);
                for policy in usable(&contest)?.into_iter().filter(passes) {
                    let fields = allowed_by(&contest, policy).into_iter();
                    allowed.push(arena.map(fields.chain([("name", name.into())])));
                }
            }
            vec![("allowedServiceAccounts", arena.list(allowed))]
        }
    };
    Ok(arena.map(status))
}

/// A pod with the template's spec. Its metadata has no say.
fn pod_of<'a>(review: Node<'a>) -> Result<Value<'a>, Invalid<'a>> {
    let (arena, template) = (review.arena(), review.get("spec").get("template"));
    let mut metadata = review.get("metadata").entries();
    if let Some((_, field)) = metadata.find(|(key, value)| *key != "namespace" && !value.is_null())
    {
        return Err(field.invalid("must be empty"));
    }
    if let Some(error) = api::type_errors(template).into_iter().next() {
        return Err(error);
    }
    let spec = template.get("spec");
    if spec.get("containers").items().len() == 0 {
        return Err(spec.get("containers").invalid("Required value"));
    }
    let pod = [("apiVersion", "v1".into()), ("kind", "Pod".into()), ("spec", spec.value())];
    Ok(api::with_defaults(arena, arena.map(pod)))
}

/// Where no ServiceAccount of the namespace is given, every one is taken to exist.
fn check_exists(cx: &Context<'_>, name: &str) -> Result<(), Failure> {
    let (kind, namespace) = (Kind::core("ServiceAccount"), cx.request.namespace);
    let given = cx.policies.given();
    let is_known = name == "default" || given.get(kind, namespace, name).is_some();
    if is_known || (!name.is_empty() && given.list(kind, namespace).next().is_none()) {
        return Ok(());
    }
    let message = format!(
        "unable to retrieve ServiceAccount {name}: serviceaccount {} not found",
        quoted(name)
    );
    Err(Failure::Refused(Reason::BadRequest, message))
}

fn usable<'a>(contest: &Contest<'_, 'a>) -> Answer<Vec<&'a Constraint>> {
    let all: Vec<_> = contest.candidates.iter().collect();
    let holders = contest.claimants.each(&all)?;
    let usable = all.into_iter().zip(holders).filter(|(_, holder)| holder.is_some());
    Ok(usable.map(|(policy, _)| policy).collect())
}

fn first_passing<'a>(contest: &Contest<'_, 'a>) -> Answer<Fields<'a>> {
    let winner = contest.choose(Latitude::Anything)?.map(|winner| winner.policy);
    let mut status = winner.map(|policy| allowed_by(contest, policy)).unwrap_or_default();
    // OpenShift leaves the reason of a failed attempt in place when a later one passes.
    let fails = |policy: &&'a Constraint| !contest.case.passes(policy, Latitude::Anything);
    if usable(contest)?.first().is_some_and(fails) {
        status.push(("reason", "CantAssignSecurityContextConstraintProvider".into()));
    }
    Ok(status)
}

fn allowed_by<'a>(contest: &Contest<'_, 'a>, policy: &'a Constraint) -> Fields<'a> {
    let (case, arena) = (&contest.case, contest.case.cx.arena);
    let reference = arena.map([
        ("kind", case.system.kind().into()),
        ("name", policy.name.as_str().into()),
        ("apiVersion", case.system.api_version().into()),
    ]);
    let mut fields = vec![("allowedBy", reference)];
    if !account_name(&case.subject.pod).is_empty() {
        let mut draft = case.cx.draft();
        fill_in(&mut draft, &case.examine(policy, Latitude::Anything, usize::MAX).fills);
        fields.push(("template", arena.map([("spec", draft.finish(arena).get("spec"))])));
    }
    fields
}
