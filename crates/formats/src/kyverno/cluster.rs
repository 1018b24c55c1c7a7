//! The engine's view of a request, as the host that Kyverno's rules run against.

use std::cell::{Cell, OnceCell};

use podgate_cel::Authorizer;
use podgate_document::{Arena, Stored, Value};
use podgate_engine::{Answer, Timestamp, Unanswered, View};
use podgate_kubernetes::patch::Shape;
use podgate_kubernetes::{Kind, Request, User};
use podgate_kyverno::{Environment, Error, Host, ResourcePath, Result, Roles};

use super::registries::Registries;
use crate::common::cel::documents;
use crate::common::cel::matching::is_built_in;
use crate::common::cel::mutation::shape_of;
use crate::common::cel::session::Requester;

/// The steps that one policy may take on one object.
pub(super) const MAX_STEPS: usize = 10_000_000;
/// The memory that it may take on the way.
const MAX_BYTES: usize = 128 << 20;
const BYTES_PER_STEP: usize = 16;

/// What policies need beyond Kyverno's own language.
pub(super) trait Cluster<'a>: Host<'a> {
    /// Why the last rule was interrupted, unless it only has to wait.
    fn take_failure(&self) -> Option<&'a str>;

    /// The steps that a CEL expression may take before it must report them.
    fn steps_left(&self) -> u64;

    fn authorizer(&self) -> Option<&dyn Authorizer>;

    /// How the lists of the request's kind merge.
    fn shape(&self) -> Shape<'a>;

    /// None in a test.
    fn registries(&self) -> Option<&Registries<'_, 'a>> {
        None
    }

    /// Ends the rule because a look-up has failed.
    fn interrupt(&self, cause: String) -> Error<'a> {
        Error::failed(self.arena(), cause)
    }
}

/// One policy's run on one request.
pub(super) struct Admission<'v, 'a> {
    view: &'v View<'a>,
    requester: Requester<'v, 'a>,
    pub registries: Registries<'v, 'a>,
    explains: bool,
    steps: Cell<usize>,
    /// The arena's size when the run began.
    arena_bytes: usize,
    failure: Cell<Option<&'a str>>,
    request_document: OnceCell<Value<'a>>,
    roles: Cell<Option<Roles<'a>>>,
}

impl<'v, 'a> Admission<'v, 'a> {
    pub fn new(view: &'v View<'a>, explains: bool) -> Self {
        let (steps, failure, request_document, roles) = Default::default();
        Self {
            view,
            requester: Requester(view),
            registries: Registries::new(view),
            explains,
            steps,
            arena_bytes: view.arena.capacity(),
            failure,
            request_document,
            roles,
        }
    }

    /// A failed look-up ends the rule at once: no `default` or loop passes over it.
    fn answer<T>(&self, answer: Answer<T>) -> Result<'a, T> {
        answer.map_err(|unanswered| {
            self.failure.set(match unanswered {
                Unanswered::Pending => None,
                Unanswered::Failed(cause) => Some(self.view.arena.str(&cause)),
            });
            Error::Interrupted
        })
    }

    fn open(&self, objects: impl IntoIterator<Item = Stored>) -> Result<'a, Vec<Value<'a>>> {
        let open = |object: Stored| {
            self.spend(object.as_json().len() / BYTES_PER_STEP)
                .map(|()| object.open(self.view.arena))
        };
        objects.into_iter().map(open).collect()
    }

    fn bindings(&self, kind: &str) -> Result<'a, Vec<Value<'a>>> {
        let (kind, user) =
            (Kind::new("rbac.authorization.k8s.io/v1", kind), self.view.request.user);
        // Most bindings are passed over without being parsed.
        let names = std::iter::once(user.name.rsplit(':').next().unwrap_or_default())
            .chain(user.groups.iter().copied());
        let names: Vec<_> = names.map(|name| Value::Str(name).to_string()).collect();
        let may_bind =
            |binding: &Stored| names.iter().any(|name| binding.as_json().contains(&name[1..]));
        let all = self.answer(self.view.facts.objects(kind, ""))?;
        self.spend(all.len() * names.len())?;
        let mut bindings = self.open(all.into_iter().filter(may_bind))?;
        bindings.retain(|&binding| binds(binding, user));
        Ok(bindings)
    }
}

fn binds(binding: Value<'_>, user: User<'_>) -> bool {
    binding.get("subjects").items().iter().any(|subject| {
        let name = subject.get("name").text();
        match subject.get("kind").text() {
            "User" => name == user.name,
            "Group" => user.groups.contains(&name),
            _ => {
                let namespace = subject
                    .get("namespace")
                    .as_str()
                    .unwrap_or(binding.get("metadata").get("namespace").text());
                user.name == format!("system:serviceaccount:{namespace}:{name}")
            }
        }
    })
}

impl<'a> Environment<'a> for Admission<'_, 'a> {
    fn arena(&self) -> &'a Arena {
        self.view.arena
    }

    fn spend(&self, steps: usize) -> Result<'a, ()> {
        if steps == 0 {
            return Ok(());
        }
        self.steps.set(self.steps.get().saturating_add(steps));
        self.answer(match self.steps.get() {
            _ if self.view.arena.capacity() > self.arena_bytes + MAX_BYTES => Err(
                Unanswered::Failed(format!("the policy took more than {} MiB", MAX_BYTES >> 20)),
            ),
            ..=MAX_STEPS => self.view.meter().spend(steps as u64),
            _ => Err(Unanswered::Failed(format!("the policy took more than {MAX_STEPS} steps"))),
        })
    }

    fn now(&self) -> Timestamp {
        self.view.facts.now()
    }
}

impl<'a> Host<'a> for Admission<'_, 'a> {
    fn request(&self) -> &Request<'a> {
        &self.view.request
    }

    fn request_document(&self) -> Value<'a> {
        *self
            .request_document
            .get_or_init(|| documents::request(self.view.arena, &self.view.request))
    }

    fn namespace(&self) -> Result<'a> {
        self.answer(self.view.namespace())
    }

    fn explains(&self) -> bool {
        self.explains
    }

    fn roles(&self) -> Result<'a, Roles<'a>> {
        if let Some(roles) = self.roles.get() {
            return Ok(roles);
        }
        let (arena, mut roles, mut cluster_roles) = (self.view.arena, Vec::new(), Vec::new());
        for binding in
            [self.bindings("RoleBinding")?, self.bindings("ClusterRoleBinding")?].concat()
        {
            let (role, namespace) =
                (binding.get("roleRef"), binding.get("metadata").get("namespace").text());
            match role.get("kind").text() {
                "Role" => roles.push(arena.join(&[namespace, ":", role.get("name").text()]).into()),
                _ => cluster_roles.push(role.get("name")),
            }
        }
        let roles = Roles { roles: arena.copy(&roles), cluster_roles: arena.copy(&cluster_roles) };
        self.roles.set(Some(roles));
        Ok(roles)
    }

    fn objects(&self, path: &ResourcePath<'a>) -> Result<'a, Vec<Value<'a>>> {
        let (facts, resource) = (self.view.facts, Kind::new(path.api_version, path.resource));
        if resource.is("", "namespaces")
            && path.name == Some(self.view.request.namespace)
            && !self.view.request.kind.is("", "Namespace")
        {
            return Ok(vec![self.namespace()?]);
        }
        let is_named = |&(group, name): &(&str, &str)| {
            group == resource.group && Kind::core(name).conventional_resource() == resource.name
        };
        let loaded = || self.view.loaded().kinds().find(is_named).map(|(_, name)| name.to_owned());
        let Some(name) = self.answer(facts.kind_of(resource))?.or_else(loaded) else {
            // Without a cluster, a kind of which no object is given simply has none.
            return match self.view.is_manifest() || is_built_in(resource.group) {
                true => Ok(Vec::new()),
                false => Err(Error::Failed("the server could not find the requested resource")),
            };
        };
        let kind = Kind { name: &name, ..resource };
        match path.name {
            None => self.open(self.answer(facts.objects(kind, path.namespace))?),
            Some(name) if kind.is("", "ConfigMap") => {
                self.open(self.answer(facts.object(kind, path.namespace, name))?)
            }
            Some(name) => self.open(self.answer(facts.fetch(kind, path.namespace, name))?),
        }
    }
}

impl<'a> Cluster<'a> for Admission<'_, 'a> {
    fn registries(&self) -> Option<&Registries<'_, 'a>> {
        Some(&self.registries)
    }

    fn interrupt(&self, cause: String) -> Error<'a> {
        self.failure.set(Some(self.view.arena.str(&cause)));
        Error::Interrupted
    }

    fn take_failure(&self) -> Option<&'a str> {
        self.failure.take()
    }

    fn steps_left(&self) -> u64 {
        self.view.meter().remaining()
    }

    fn authorizer(&self) -> Option<&dyn Authorizer> {
        Some(&self.requester)
    }

    fn shape(&self) -> Shape<'a> {
        shape_of(self.view)
    }
}
