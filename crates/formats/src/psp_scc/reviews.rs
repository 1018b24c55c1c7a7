//! OpenShift's review APIs, which ask which policy would admit a pod template.

use podgate_document::{Arena, Draft, Invalid, Node, Path, Value};
use podgate_engine::{Answer, Facts, Pending, PolicySet, Reason, Submitter, Unanswered, View};
use podgate_kubernetes::words::quoted;
use podgate_kubernetes::{Kind, Pod, Request, User, api};

use super::PolicyGroup;
use super::admission::account_name;
use super::choice::{Selection, fill_in};
use super::grants::Grantees;
use super::model::SecurityPolicy;
use super::system::System;
use super::trial::MayChange;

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

/// Whether an object is one of OpenShift's three reviews.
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
    // Despite their names these are about SCCs. Where there are none, PSPs answer.
    let systems = policies.views::<PolicyGroup>(arena, request, facts);
    let chosen = systems.max_by_key(|(rule, _)| rule.system == System::Scc);
    let (reason, message) = match status(chosen, Node::root(arena, review)) {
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

fn status<'a>(
    chosen: Option<(&'a PolicyGroup, View<'a>)>,
    review: Node<'a>,
) -> Result<Value<'a>, Failure> {
    let Some((rule, view)) = chosen else {
        let message = "no SecurityContextConstraints are loaded: give some with -p, or --openshift";
        return Err(Failure::Refused(Reason::BadRequest, message.into()));
    };
    let (arena, spec) = (view.arena, review.get("spec"));
    let view = view.creating(pod_of(&view, review)?);
    let pod = Pod::new(view.object());
    let mut selection = rule.selection(&view, pod, &rule.policies)?;
    let account = account_name(&pod);
    let status = match review.get("kind").text() {
        SELF => first_passing(&selection)?,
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
            selection.grantees.user = user;
            first_passing(&selection)?
        }
        _ => {
            let mut names: Vec<&str> = spec.get("serviceAccountNames").decode_or_default()?;
            if names.is_empty() {
                names.push(if account.is_empty() { "default" } else { account });
            }
            let mut allowed = Vec::new();
            for name in names {
                check_exists(&view, name)?;
                selection.grantees = Grantees::new(rule.system, &view, name, None);
                let passes = |policy: &&'a SecurityPolicy| {
                    selection.case.passes(policy, MayChange::Anything)
                };
                for policy in usable(&selection)?.into_iter().filter(passes) {
                    let fields = allowed_by(&selection, policy).into_iter();
                    allowed.push(arena.map(fields.chain([("name", name.into())])));
                }
            }
            vec![("allowedServiceAccounts", arena.list(allowed))]
        }
    };
    Ok(arena.map(status))
}

/// A pod with the template's spec. Its metadata has no say.
fn pod_of<'a>(view: &View<'a>, review: Node<'a>) -> Result<Value<'a>, Invalid<'a>> {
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
    Ok(api::with_defaults(arena, view.release(), arena.map(pod)))
}

/// Where no ServiceAccount of the namespace is given, every one is taken to exist.
fn check_exists(view: &View<'_>, name: &str) -> Result<(), Failure> {
    let (kind, namespace) = (Kind::core("ServiceAccount"), view.request.namespace);
    let given = view.loaded();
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

fn usable<'a>(selection: &Selection<'_, 'a>) -> Answer<Vec<&'a SecurityPolicy>> {
    let all: Vec<_> = selection.candidates.iter().collect();
    let holders = selection.grantees.each(&all)?;
    let usable = all.into_iter().zip(holders).filter(|(_, holder)| holder.is_some());
    Ok(usable.map(|(policy, _)| policy).collect())
}

fn first_passing<'a>(selection: &Selection<'_, 'a>) -> Answer<Fields<'a>> {
    let winner = selection.choose(MayChange::Anything)?.map(|winner| winner.policy);
    let mut status = winner.map(|policy| allowed_by(selection, policy)).unwrap_or_default();
    // OpenShift leaves the reason of a failed attempt in place when a later one passes.
    let fails = |policy: &&'a SecurityPolicy| !selection.case.passes(policy, MayChange::Anything);
    if usable(selection)?.first().is_some_and(fails) {
        status.push(("reason", "CantAssignSecurityContextConstraintProvider".into()));
    }
    Ok(status)
}

fn allowed_by<'a>(selection: &Selection<'_, 'a>, policy: &'a SecurityPolicy) -> Fields<'a> {
    let (case, arena) = (&selection.case, selection.case.view.arena);
    let reference = arena.map([
        ("kind", case.system.kind().into()),
        ("name", policy.name.as_str().into()),
        ("apiVersion", case.system.api_version().into()),
    ]);
    let mut fields = vec![("allowedBy", reference)];
    if !account_name(&case.subject.pod).is_empty() {
        let mut draft = Draft::new(case.view.request.object);
        fill_in(&mut draft, &case.examine(policy, MayChange::Anything, usize::MAX).fills);
        fields.push(("template", arena.map([("spec", draft.finish(arena).get("spec"))])));
    }
    fields
}
