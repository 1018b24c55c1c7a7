//! `authorizer`: builds up a question about access, and puts it to the caller.

use std::fmt;

use podgate_kubernetes::names;

use super::{Library, Run};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::types::Type::{self, *};
use crate::value::Value;

pub(crate) const AUTHORIZER: Type = Opaque("kubernetes.authorization.Authorizer");
const PATH_CHECK: Type = Opaque("kubernetes.authorization.PathCheck");
const GROUP_CHECK: Type = Opaque("kubernetes.authorization.GroupCheck");
pub(crate) const RESOURCE_CHECK: Type = Opaque("kubernetes.authorization.ResourceCheck");
pub(crate) const DECISION: Type = Opaque("kubernetes.authorization.Decision");

/// Priced so that one expression can make two checks.
const CHECK_COST: usize = 350_000;

/// Answers a policy's access checks.
pub trait Authorizer {
    /// What the request under review is about, for `authorizer.requestResource`.
    fn request_resource(&self) -> Resource<'_>;

    /// `None` ends the evaluation with [`Error::Unanswered`].
    fn check(&self, access: &Access<'_>) -> Option<Decision<'_>>;
}

/// May someone do something?
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access<'a> {
    /// `None` is the user who made the request.
    pub service_account: Option<ServiceAccount<'a>>,
    /// Such as `get`.
    pub verb: &'a str,
    /// What the verb is done to.
    pub target: Target<'a>,
}

/// A service account that a check is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServiceAccount<'a> {
    /// Its namespace.
    pub namespace: &'a str,
    /// Its name.
    pub name: &'a str,
}

/// What a check is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    /// A URL that is no resource, such as `/healthz`.
    Path(&'a str),
    /// An object of the API, or all of its kind.
    Resource(Resource<'a>),
}

/// A resource of the API. An empty field was not given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resource<'a> {
    /// The API group.
    pub group: &'a str,
    /// The plural name, such as `pods`.
    pub resource: &'a str,
    /// Such as `status`.
    pub subresource: &'a str,
    /// The object's namespace.
    pub namespace: &'a str,
    /// The object's name.
    pub name: &'a str,
}

/// An authorizer's answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Decision<'a> {
    /// Whether access is granted.
    pub allowed: bool,
    /// Why, if the authorizer says.
    pub reason: &'a str,
    /// What went wrong while asking.
    pub error: Option<&'a str>,
}

/// A question under construction. Its CEL type says how far it has come.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub(crate) stage: Type<'static>,
    authorizer: &'a dyn Authorizer,
    service_account: Option<ServiceAccount<'a>>,
    path: &'a str,
    resource: Resource<'a>,
}

impl fmt::Debug for Check<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.stage.name())
    }
}

impl<'a> Check<'a> {
    pub(crate) fn new(authorizer: &'a dyn Authorizer) -> Self {
        Self {
            stage: AUTHORIZER,
            authorizer,
            service_account: None,
            path: "",
            resource: Resource::default(),
        }
    }

    pub(crate) fn request_resource(authorizer: &'a dyn Authorizer) -> Self {
        Self {
            stage: RESOURCE_CHECK,
            resource: authorizer.request_resource(),
            ..Self::new(authorizer)
        }
    }
}

pub(super) fn declare(library: &mut Library) {
    library.method("serviceAccount", &[AUTHORIZER, Str, Str], AUTHORIZER, service_account);
    library.method("path", &[AUTHORIZER, Str], PATH_CHECK, |runtime, args| {
        require(args[1], "path must not be empty")?;
        set(runtime, args, PATH_CHECK, |check| &mut check.path)
    });
    library.method("group", &[AUTHORIZER, Str], GROUP_CHECK, |runtime, args| {
        set(runtime, args, GROUP_CHECK, |check| &mut check.resource.group)
    });
    library.method("resource", &[GROUP_CHECK, Str], RESOURCE_CHECK, |runtime, args| {
        require(args[1], "resource must not be empty")?;
        set(runtime, args, RESOURCE_CHECK, |check| &mut check.resource.resource)
    });
    let details: [(_, Run); 3] = [
        ("subresource", |runtime, args| {
            set(runtime, args, RESOURCE_CHECK, |c| &mut c.resource.subresource)
        }),
        ("namespace", |runtime, args| {
            set(runtime, args, RESOURCE_CHECK, |c| &mut c.resource.namespace)
        }),
        ("name", |runtime, args| set(runtime, args, RESOURCE_CHECK, |c| &mut c.resource.name)),
    ];
    for (name, run) in details {
        library.method(name, &[RESOURCE_CHECK, Str], RESOURCE_CHECK, run);
    }
    for stage in [PATH_CHECK, RESOURCE_CHECK] {
        library.method("check", &[stage, Str], DECISION, check).costs(|_| CHECK_COST);
    }
    library.method("allowed", &[DECISION], Bool, |_, args| {
        Ok(Value::Bool(args[0].decision()?.allowed))
    });
    library
        .method("reason", &[DECISION], Str, |_, args| Ok(Value::Str(args[0].decision()?.reason)));
    library.method("errored", &[DECISION], Bool, |_, args| {
        Ok(Value::Bool(args[0].decision()?.error.is_some()))
    });
    library.method("error", &[DECISION], Str, |_, args| {
        Ok(Value::Str(args[0].decision()?.error.unwrap_or("")))
    });
}

/// RBAC ignores selectors, so they are not passed on.
pub(super) fn declare_selectors(library: &mut Library) {
    for name in ["fieldSelector", "labelSelector"] {
        library.method(name, &[RESOURCE_CHECK, Str], RESOURCE_CHECK, |_, args| Ok(args[0]));
    }
}

fn require<'a>(text: Value<'a>, complaint: &'static str) -> Result<'a, ()> {
    if text.str()?.trim().is_empty() { Err(Error::Failed(complaint)) } else { Ok(()) }
}

/// A copy of the receiver with one field set to the argument.
fn set<'a>(
    runtime: &Runtime<'a>,
    args: &[Value<'a>],
    stage: Type<'static>,
    field: for<'c> fn(&'c mut Check<'a>) -> &'c mut &'a str,
) -> Result<'a> {
    let mut check = Check { stage, ..*args[0].check()? };
    *field(&mut check) = args[1].str()?;
    Ok(Value::Check(runtime.keep(check)?))
}

fn service_account<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let (namespace, name) = (args[1].str()?, args[2].str()?);
    if !names::subdomain(name).is_empty() {
        return Err(Error::Failed("Invalid service account name"));
    }
    if !names::dns_label(namespace).is_empty() {
        return Err(Error::Failed("Invalid service account namespace"));
    }
    let service_account = Some(ServiceAccount { namespace, name });
    Ok(Value::Check(runtime.keep(Check { service_account, ..*args[0].check()? })?))
}

fn check<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let Check { stage, authorizer, service_account, path, resource } = *args[0].check()?;
    let target = if stage == PATH_CHECK { Target::Path(path) } else { Target::Resource(resource) };
    let decision = authorizer.check(&Access { service_account, verb: args[1].str()?, target });
    Ok(Value::Decision(runtime.keep(decision.ok_or(Error::Unanswered)?)?))
}
