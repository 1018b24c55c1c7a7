//! Kyverno's `kyverno-test.yaml`: policies, objects, and the result that each rule should give.

mod expect;

use std::sync::Arc;

use podgate_check::batch::Read;
use podgate_document::{Arena, Node, Value};
use podgate_formats::kyverno::offline::{Policies, World};
use podgate_input::{File, Problem, Problems};
use podgate_kubernetes::Kind;
use podgate_kyverno::{known_fields, list};

use self::expect::{Expectation, Tried};
use super::runner::{Runner, Written};
use super::{Shared, Suite};

const GROUP: &str = "cli.kyverno.io";
const FIELDS: &[&str] = &[
    "apiVersion",
    "kind",
    "metadata",
    "name",
    "policies",
    "resources",
    "exceptions",
    "variables",
    "values",
    "userinfo",
    "context",
    "paramResources",
    "clusterResources",
    "results",
];
const UNSUPPORTED: [&str; 3] = ["checks", "targetResources", "jsonPayload"];

pub struct KyvernoTests;

impl Runner for KyvernoTests {
    fn may_be_in(&self, file: &File) -> bool {
        has_usual_name(file) || file.source.text().contains(GROUP)
    }

    /// Older suites have no `apiVersion` and no `kind`.
    fn claims(&self, file: &File, document: Value<'_>) -> bool {
        has_usual_name(file) || Kind::of(document).is(GROUP, "Test")
    }

    fn run(&self, written: Written<'_>, _: &Shared) -> Result<Suite, Problems> {
        let root = written.root();
        if let Some(field) = UNSUPPORTED.into_iter().find_map(|key| root.get(key).present()) {
            return Err(written
                .problem(&field.invalid("podgate does not support this in a Kyverno test"))
                .into());
        }
        known_fields(root, FIELDS).map_err(|invalid| written.problem(&invalid))?;
        let files = Files::read(written)?;
        let arena = Arena::new();
        let definitions = documents(&arena, &files.policies)?;
        let nodes: Vec<_> =
            definitions.iter().map(|read| Node::root(&arena, read.document.value)).collect();
        let policies = Policies::compile(&nodes).map_err(|(index, invalid)| {
            Problem::invalid(definitions[index].file, &definitions[index].document, &invalid)
        })?;

        let objects = objects(&arena, &files.resources)?;
        let world = files.world(&arena, root.get("values").value(), &objects)?;
        let tried: Vec<_> = objects
            .iter()
            .map(|&object| Tried { object, results: policies.run(&arena, world, object) })
            .collect();

        let expectations = list(root.get("results"), Expectation::read)
            .map_err(|invalid| written.problem(&invalid))?;
        if expectations.is_empty() {
            return Err(written
                .problem(&root.get("results").invalid("a test needs at least one result"))
                .into());
        }
        let mut outcomes = Vec::new();
        for expectation in expectations {
            outcomes.extend(expectation.outcomes(written, &policies, &tried)?);
        }
        let name = root.get("metadata").get("name").as_str().or(root.get("name").as_str());
        Ok(Suite { name: name.unwrap_or(&written.read.file.name).into(), outcomes })
    }
}

fn has_usual_name(file: &File) -> bool {
    std::path::Path::new(&file.name).file_stem().is_some_and(|stem| stem == "kyverno-test")
}

/// The files that a suite names.
struct Files {
    /// With the exceptions.
    policies: Vec<Arc<File>>,
    resources: Vec<Arc<File>>,
    values: Vec<Arc<File>>,
    requester: Vec<Arc<File>>,
    params: Vec<Arc<File>>,
    context: Vec<Arc<File>>,
    cluster: Vec<Arc<File>>,
}

impl Files {
    fn read(written: Written<'_>) -> Result<Self, Problem> {
        let named = |key| files(written, written.root().get(key));
        Ok(Self {
            policies: [named("policies")?, named("exceptions")?].concat(),
            resources: named("resources")?,
            values: named("variables")?,
            requester: named("userinfo")?,
            params: named("paramResources")?,
            context: named("context")?,
            cluster: named("clusterResources")?,
        })
    }

    /// In a described cluster, the objects under test exist too.
    fn world<'a>(
        &'a self,
        arena: &'a Arena,
        inline_values: Value<'a>,
        under_test: &[Value<'a>],
    ) -> Result<World<'a>, Problem> {
        let first = |files| {
            Ok::<_, Problem>(documents(arena, files)?.first().map(|read| read.document.value))
        };
        let is_cluster = !self.cluster.is_empty();
        let mut found = objects(arena, &self.params)?;
        for holder in
            documents(arena, &self.context)?.into_iter().chain(documents(arena, &self.cluster)?)
        {
            found.extend(holder.document.value.get("spec").get("resources").items());
        }
        found.extend(under_test.iter().filter(|_| is_cluster));
        Ok(World {
            values: first(&self.values)?.unwrap_or(inline_values),
            requester: first(&self.requester)?.unwrap_or_default(),
            objects: arena.copy(&found),
            is_cluster,
        })
    }
}

/// The files that `field` names: one path, or a list of paths. A folder stands for its manifests.
fn files<'a>(written: Written<'a>, field: Node<'a>) -> Result<Vec<Arc<File>>, Problem> {
    let single =
        field.present().filter(|field| !matches!(field.value(), Value::List(_) | Value::Str("")));
    let paths: Result<Vec<_>, _> =
        field.items().chain(single).map(|node| written.path(node)).collect();
    podgate_input::find_policies(&paths?).into_iter().map(|input| input?.read()).collect()
}

fn documents<'a>(arena: &'a Arena, files: &'a [Arc<File>]) -> Result<Vec<Read<'a>>, Problem> {
    let mut all = Vec::new();
    for file in files {
        let read = file
            .source
            .documents(arena)
            .map_err(|error| Problem::at(file.place(error.offset..error.offset), error))?;
        all.extend(read.into_iter().map(|document| Read { arena, file, document }));
    }
    Ok(all)
}

/// Each object is in `default` unless it names a namespace. Of two with one name, the first counts.
fn objects<'a>(arena: &'a Arena, files: &'a [Arc<File>]) -> Result<Vec<Value<'a>>, Problem> {
    let mut seen = foldhash::HashSet::default();
    let placed = documents(arena, files)?.into_iter().map(|read| {
        let object = Node::root(arena, read.document.value);
        let namespace = object.get("metadata").get("namespace");
        if namespace.text().is_empty() {
            object.with(arena, namespace.path(), "default")
        } else {
            object.value()
        }
    });
    Ok(placed.filter(|&object| seen.insert(expect::identity(object))).collect())
}
