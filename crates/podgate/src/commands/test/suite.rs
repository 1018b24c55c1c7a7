//! The PolicyTest kind: some policies, and the cases that try them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use podgate_check::batch::Read;
use podgate_document::{Arena, Invalid, Node, Stored, Value, nearest};
use podgate_engine::policy::API_VERSION;
use podgate_engine::{Manifest, Offline, PolicySet, Timestamp};
use podgate_input::{File, Input, Place, PolicyArgs, Problem, Problems};
use podgate_kubernetes::Kind;
use podgate_kubernetes::pod_security::Standard;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Outcome;
use super::case::Case;

const KIND: &str = "PolicyTest";

/// A PolicyTest that has run.
pub struct Suite {
    pub name: String,
    pub outcomes: Vec<Outcome>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct PolicyTest<'a> {
    api_version: &'a str,
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    #[serde(default)]
    metadata: Metadata,
    #[serde(borrow)]
    spec: Spec<'a>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Spec<'a> {
    #[serde(default)]
    policies: Vec<PathBuf>,
    level: Option<&'a str>,
    now: Option<Timestamp>,
    #[serde(borrow)]
    cases: Vec<Case<'a>>,
}

/// Where a PolicyTest is written.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub read: Read<'a>,
    /// What its paths are relative to.
    folder: &'a Path,
}

/// Runs each PolicyTest of a file. The file's other documents are loaded with their policies.
pub fn run_all(input: &Input, flags: &PolicyArgs) -> Vec<Result<Suite, Problems>> {
    let run = || -> Result<_, Problem> {
        let (arena, mut file) = (Arena::new(), input.read()?);
        // A test that lacks its `apiVersion` must not pass for some other program's file.
        if file.source.text().contains(KIND) {
            file = File::embedded(&file.name, file.source.text());
        }
        let mut documents = Vec::new();
        for part in file.source.parts() {
            documents.extend(file.documents(&arena, part)?);
        }
        let (tests, others): (Vec<_>, Vec<_>) =
            documents.into_iter().partition(|document| is_meant_as_test(document.value));
        if tests.is_empty() && !matches!(input, Input::Found(_)) {
            return Err(Problem::of_file(input.name(), format_args!("holds no {KIND}")));
        }
        let folder = match input {
            Input::Named(path) | Input::Found(path) => path.parent().unwrap_or(path),
            Input::Stdin => Path::new(""),
        };
        let suites = tests.into_iter().map(|document| {
            let written = Written { read: Read { arena: &arena, file: &file, document }, folder };
            written.run(flags, !others.is_empty())
        });
        Ok(suites.collect())
    };
    run().unwrap_or_else(|problem| vec![Err(problem.into())])
}

/// A misspelt kind counts, so that its cases are refused rather than skipped.
fn is_meant_as_test(document: Value<'_>) -> bool {
    let kind = Kind::of(document);
    let is_ours = kind.group == Kind::new(API_VERSION, "").group;
    let likeliest = || nearest(kind.name, [KIND, "PodPolicy", "PolicyException"]);
    kind.name == KIND || is_ours && likeliest() == Some(KIND)
}

impl<'a> Written<'a> {
    fn run(self, flags: &PolicyArgs, has_company: bool) -> Result<Suite, Problems> {
        let root = Node::root(self.read.arena, self.read.document.value);
        let test = PolicyTest::read(root).map_err(|invalid| self.problem(&invalid))?;
        let spec = root.get("spec");
        let policies = self.policies(&test.spec, spec, flags, has_company)?;
        let facts =
            Offline { policies: &policies, now: test.spec.now.unwrap_or_else(Timestamp::now) };

        let (mut outcomes, mut problems) = (Vec::new(), Vec::new());
        for (case, node) in test.spec.cases.iter().zip(spec.get("cases").items()) {
            match case.run(self, node, &facts) {
                Ok(outcome) => outcomes.push(outcome),
                Err(problem) => problems.push(problem),
            }
        }
        let name = test.metadata.name.unwrap_or_else(|| self.read.file.name.clone());
        if problems.is_empty() { Ok(Suite { name, outcomes }) } else { Err(Problems(problems)) }
    }

    /// With `has_company`, the test's file holds other documents, which are loaded too.
    fn policies(
        self,
        spec: &Spec<'_>,
        node: Node<'a>,
        flags: &PolicyArgs,
        has_company: bool,
    ) -> Result<PolicySet, Problems> {
        let level = spec.level.map(str::parse::<Standard>).transpose();
        let level = level.map_err(|cause| self.problem(&node.get("level").invalid(cause)))?;
        let mut args = PolicyArgs { level: flags.level.or(level), ..flags.clone() };
        for (path, node) in spec.policies.iter().zip(node.get("policies").items()) {
            args.paths.push(self.existing(path, node)?);
        }
        let only_company = has_company && args.paths.is_empty() && args.level.is_none();
        let mut files = if only_company { Vec::new() } else { args.files()? };
        files.extend(has_company.then(|| Arc::clone(self.read.file)));
        args.compile(&files, "default")
    }

    /// The object that `node` holds, or names the file of.
    pub fn object(self, node: Node<'a>) -> Result<Value<'a>, Problem> {
        let arena = self.read.arena;
        let refuse = |cause: &str| self.problem(&node.invalid(cause));
        let manifests = match node.value() {
            Value::Map(_) => Manifest::all_in(node).map_err(|invalid| self.problem(&invalid))?,
            Value::Str(path) => {
                let objects = objects_in(self.existing(path.as_ref(), node)?)?;
                objects.iter().map(|object| Manifest::of(object.open(arena))).collect()
            }
            _ => return Err(refuse("expected an object, or the path of its file")),
        };
        match manifests.as_slice() {
            [manifest] => Ok(manifest.object),
            all => Err(refuse(&format!("a case takes one object, and this holds {}", all.len()))),
        }
    }

    fn existing(self, path: &Path, node: Node<'a>) -> Result<PathBuf, Problem> {
        let path = self.folder.join(path);
        let unreadable = |error| node.invalid(format_args!("{}: {error}", path.display()));
        path.metadata().map_err(|error| self.problem(&unreadable(error)))?;
        Ok(path)
    }

    pub fn place(self, node: Node<'_>) -> Place {
        self.read.place(node.path())
    }

    pub fn problem(self, invalid: &Invalid<'_>) -> Problem {
        Problem::invalid(self.read.file, &self.read.document, invalid)
    }
}

/// The objects of a file, stored so that they outlive it.
fn objects_in(path: PathBuf) -> Result<Vec<Stored>, Problem> {
    let (arena, file) = (Arena::new(), Input::Named(path).read()?);
    let mut objects = Vec::new();
    for part in file.source.parts() {
        for document in file.documents(&arena, part)? {
            let manifests = Read { arena: &arena, file: &file, document }.manifests()?;
            objects.extend(manifests.iter().map(|manifest| Stored::new(manifest.object)));
        }
    }
    Ok(objects)
}

impl<'a> PolicyTest<'a> {
    fn read(root: Node<'a>) -> Result<Self, Invalid<'a>> {
        if root.get("kind").text() != KIND {
            return Err(root.get("kind").invalid(format_args!("expected `{KIND}`")));
        }
        let test: Self = root.decode()?;
        if test.api_version != API_VERSION {
            return Err(root.get("apiVersion").invalid(format_args!("expected `{API_VERSION}`")));
        }
        if test.spec.cases.is_empty() {
            return Err(root.get("spec").get("cases").invalid("a test needs at least one case"));
        }
        Ok(test)
    }
}
