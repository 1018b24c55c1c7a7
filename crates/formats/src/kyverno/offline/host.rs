//! A test's objects and values, as the host that Kyverno's rules run against.

use std::cell::Cell;

use podgate_cel::Authorizer;
use podgate_document::{Arena, Path, Value};
use podgate_engine::Timestamp;
use podgate_kubernetes::patch::Shape;
use podgate_kubernetes::{Kind, Operation, Release, Request, User};
use podgate_kyverno::{Environment, Error, Host, ResourcePath, Result, Roles, merged};

use super::World;
use crate::kyverno::cluster::{Cluster, MAX_STEPS};

/// One policy's run on one object.
pub(super) struct Test<'a> {
    arena: &'a Arena,
    world: World<'a>,
    request: Request<'a>,
    /// The variables that the test gives for this policy and object.
    variables: Value<'a>,
    steps: Cell<usize>,
}

fn named<'a>(list: Value<'a>, name: &str) -> impl Iterator<Item = Value<'a>> {
    list.items().iter().copied().filter(move |item| item.get("name").text() == name)
}

/// `variables` with each of `values`, whose keys are paths with dots and perhaps quotes.
fn with_values<'a>(
    arena: &'a Arena,
    variables: Value<'a>,
    values: impl IntoIterator<Item = (&'a str, Value<'a>)>,
) -> Value<'a> {
    values.into_iter().fold(variables, |variables, (key, value)| {
        let mut is_quoted = false;
        let steps = key.split(|c| {
            is_quoted ^= c == '"';
            c == '.' && !is_quoted
        });
        let path = steps.fold(Path::ROOT, |path, step| path.join(arena, step.trim_matches('"')));
        merged(arena, variables, Value::Null.with(arena, path, value))
    })
}

impl<'a> Test<'a> {
    /// Only a legacy `policy` is given values. The CEL kinds always see a create.
    pub fn new(
        arena: &'a Arena,
        world: World<'a>,
        object: Value<'a>,
        policy: Option<&str>,
    ) -> Self {
        let [name, namespace] =
            ["name", "namespace"].map(|key| object.get("metadata").get(key).text());
        let values = policy.into_iter().flat_map(|policy| {
            let own = named(world.values.get("policies"), policy)
                .flat_map(|policy| named(policy.get("resources"), name));
            std::iter::once(world.values.get("globalValues"))
                .chain(own.map(|resource| resource.get("values")))
        });
        let variables =
            with_values(arena, Value::Map(&[]), values.flat_map(Value::entries).copied());
        let given = variables.get("request");
        let altered = |key| given.find(key).map_or(object, |change| merged(arena, object, change));
        let (operation, new, old) = match given.get("operation").text() {
            "DELETE" => (Operation::Delete, Value::Null, altered("oldObject")),
            "UPDATE" => (Operation::Update, altered("object"), altered("oldObject")),
            _ => (Operation::Create, altered("object"), given.get("oldObject")),
        };
        let (kind, subresource) = parent_of(world.values, Kind::of(object));
        let info = world.requester.get("userInfo");
        let groups = arena.collect(info.get("groups").items().iter().map(|group| group.text()));
        let request = Request {
            kind,
            resource: Kind { name: arena.str(&kind.conventional_resource()), ..kind },
            subresource,
            name,
            namespace,
            operation,
            user: User {
                name: info.get("username").text(),
                uid: info.get("uid").text(),
                groups,
                extra: info.get("extra"),
            },
            object: new,
            old_object: old,
            ..Request::default()
        };
        // The request has taken these values, and a rule must see its later changes.
        let is_taken = |&(key, value): &(&str, Value<'a>)| match key {
            "operation" => value.text() == operation.as_str(),
            "object" => operation != Operation::Delete,
            _ => key == "oldObject",
        };
        let rest = arena.map(given.entries().iter().copied().filter(|entry| !is_taken(entry)));
        let variables = variables.with(arena, Path::ROOT.join(arena, "request"), rest);
        Self { arena, world, request, variables, steps: Cell::new(0) }
    }
}

/// The kind and subresource that `values` say an object of `kind` is sent to.
fn parent_of<'a>(values: Value<'a>, kind: Kind<'a>) -> (Kind<'a>, &'a str) {
    let kind_of = |of: Value<'a>| Kind {
        group: of.get("group").text(),
        version: of.get("version").text(),
        name: of.get("kind").text(),
    };
    let found = values
        .get("subresources")
        .items()
        .iter()
        .find(|entry| kind_of(entry.get("subresource")) == kind);
    found.map_or((kind, ""), |entry| {
        (
            kind_of(entry.get("parentResource")),
            entry.get("subresource").get("name").text().split_once('/').unwrap_or_default().1,
        )
    })
}

impl<'a> Environment<'a> for Test<'a> {
    fn arena(&self) -> &'a Arena {
        self.arena
    }

    fn spend(&self, steps: usize) -> Result<'a, ()> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > MAX_STEPS { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }
}

impl<'a> Host<'a> for Test<'a> {
    fn request(&self) -> &Request<'a> {
        &self.request
    }

    fn request_document(&self) -> Value<'a> {
        let user = self.world.requester.find("userInfo").map(|user| ("userInfo", user));
        self.arena.map([("namespace", self.request.namespace.into())].into_iter().chain(user))
    }

    /// A namespace that the test does not describe has only its name.
    fn namespace(&self) -> Result<'a> {
        let (arena, name, World { values, objects, .. }) =
            (self.arena, self.request.namespace, self.world);
        let in_cluster = objects.iter().filter(|object| object.get("kind").text() == "Namespace");
        let mut described = values.get("namespaces").items().iter().chain(in_cluster).copied();
        Ok(described.find(|it| it.get("metadata").get("name").text() == name).unwrap_or_else(
            || {
                let labelled = named(values.get("namespaceSelector"), name).next();
                arena.map([(
                    "metadata",
                    labelled.unwrap_or_else(|| arena.map([("name", name.into())])),
                )])
            },
        ))
    }

    fn roles(&self) -> Result<'a, Roles<'a>> {
        let [roles, cluster_roles] =
            ["roles", "clusterRoles"].map(|key| self.world.requester.get(key).items());
        Ok(Roles { roles, cluster_roles })
    }

    fn has_requester(&self) -> bool {
        !self.world.requester.is_null()
    }

    fn objects(&self, path: &ResourcePath<'a>) -> Result<'a, Vec<Value<'a>>> {
        let is_wanted = |object: &Value<'a>| {
            let [name, namespace] =
                ["name", "namespace"].map(|key| object.get("metadata").get(key).text());
            object.get("apiVersion").text() == path.api_version
                && Kind::of(*object).conventional_resource() == path.resource
                && (path.namespace.is_empty() || path.namespace == namespace)
                && path.name.is_none_or(|wanted| wanted == name)
        };
        Ok(self.world.objects.iter().copied().filter(is_wanted).collect())
    }

    fn makes_look_ups(&self) -> bool {
        self.world.is_cluster
    }

    fn stand_ins(&self, policy: &str, rule: &str) -> Option<Value<'a>> {
        let original = rule.trim_start_matches("autogen-cronjob-").trim_start_matches("autogen-");
        let rules = named(self.world.values.get("policies"), policy).flat_map(|policy| {
            named(policy.get("rules"), original).chain(named(policy.get("rules"), rule))
        });
        let values = rules.flat_map(|rule| {
            let firsts = rule
                .get("foreachValues")
                .entries()
                .iter()
                .filter_map(|(key, each)| Some((*key, *each.items().first()?)));
            rule.get("values").entries().iter().copied().chain(firsts)
        });
        Some(with_values(self.arena, self.variables, values))
    }
}

impl<'a> Cluster<'a> for Test<'a> {
    fn take_failure(&self) -> Option<&'a str> {
        Some("the policy took too many steps")
    }

    fn steps_left(&self) -> u64 {
        u64::MAX
    }

    fn authorizer(&self) -> Option<&dyn Authorizer> {
        None
    }

    fn shape(&self) -> Shape<'a> {
        Shape::of(Release::NEWEST, self.request.object, || Value::Null)
    }
}
