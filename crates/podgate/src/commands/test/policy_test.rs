//! The PolicyTest kind: some policies, and the cases that try them.

use std::sync::Arc;

use podgate_check::batch::Read;
use podgate_document::{Arena, Invalid, Node, Stored, Value, nearest};
use podgate_engine::policy::API_VERSION;
use podgate_engine::{Manifest, Offline, Timestamp};
use podgate_input::{File, PolicyArgs, Problem, Problems};
use podgate_kubernetes::Kind;
use podgate_kubernetes::pod_security::Standard;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::case::Case;
use super::runner::{Runner, Written};
use super::{Shared, Suite};

const KIND: &str = "PolicyTest";

/// Runs podgate's own kind of suite.
pub struct PolicyTests;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PolicyTest<'a> {
    api_version: &'a str,
    #[serde(rename = "kind")]
    #[schemars(with = "String")]
    _kind: IgnoredAny,
    #[serde(default)]
    metadata: Metadata,
    #[serde(borrow)]
    spec: Spec<'a>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct Metadata {
    name: Option<String>,
}

/// Cases that `podgate test` runs against your policies. Paths are relative to the test's file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spec<'a> {
    /// Files or folders to load, as for `-p`.
    #[serde(default)]
    #[serde(rename = "policies")]
    _policies: Vec<&'a str>,
    /// A Pod Security level to enforce, as for `--level`.
    level: Option<&'a str>,
    /// An RFC 3339 time to judge at, so that the test still passes after an exception expires. By
    /// default, the present.
    #[schemars(with = "Option<String>")]
    now: Option<Timestamp>,
    /// The requests to try. There must be at least one.
    #[serde(borrow)]
    cases: Vec<Case<'a>>,
}

impl Runner for PolicyTests {
    fn may_be_in(&self, file: &File) -> bool {
        [KIND, "podgate.dev/"].iter().any(|word| file.source.text().contains(word))
    }

    /// A misspelt kind counts, so that its cases are refused rather than skipped.
    fn claims(&self, _: &File, document: Value<'_>) -> bool {
        let kind = Kind::of(document);
        let is_ours = kind.group == Kind::new(API_VERSION, "").group;
        let likeliest = || nearest(kind.name, [KIND, "PodPolicy", "PolicyException"]);
        kind.name == KIND || is_ours && likeliest() == Some(KIND)
    }

    fn run(&self, written: Written<'_>, shared: &Shared) -> Result<Suite, Problems> {
        written.run_policy_test(shared)
    }
}

impl<'a> Written<'a> {
    fn run_policy_test(self, shared: &Shared) -> Result<Suite, Problems> {
        let root = self.root();
        let test = PolicyTest::read(root).map_err(|invalid| self.problem(&invalid))?;
        let spec = root.get("spec");
        let policies = shared.policies(&self.policy_files(&test.spec, spec, &shared.flags)?)?;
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

    /// The other documents of the test's own file are loaded too.
    fn policy_files(
        self,
        spec: &Spec<'_>,
        node: Node<'a>,
        flags: &PolicyArgs,
    ) -> Result<Vec<Arc<File>>, Problems> {
        let level = spec.level.map(str::parse::<Standard>).transpose();
        let level = level.map_err(|cause| self.problem(&node.get("level").invalid(cause)))?;
        let mut args = PolicyArgs { level: flags.level.or(level), ..flags.clone() };
        for node in node.get("policies").items() {
            args.paths.push(self.path(node)?);
        }
        let only_own = self.has_other_documents && args.paths.is_empty() && args.level.is_none();
        let mut files = if only_own { Vec::new() } else { args.files()? };
        files.extend(self.has_other_documents.then(|| Arc::clone(self.read.file)));
        Ok(files)
    }

    /// The object that `node` holds, or names the file of.
    pub fn object(self, node: Node<'a>) -> Result<Value<'a>, Problem> {
        let arena = self.read.arena;
        let refuse = |cause: &str| self.problem(&node.invalid(cause));
        let manifests = match node.value() {
            Value::Map(_) => Manifest::all_in(node).map_err(|invalid| self.problem(&invalid))?,
            Value::Str(_) => {
                let objects = objects_in(&self.file(node)?)?;
                objects.iter().map(|object| Manifest::of(object.open(arena))).collect()
            }
            _ => return Err(refuse("expected an object, or the path of its file")),
        };
        match manifests.as_slice() {
            [manifest] => Ok(manifest.object),
            all => Err(refuse(&format!("a case takes one object, and this holds {}", all.len()))),
        }
    }
}

/// The objects of a file, stored so that they outlive it.
fn objects_in(file: &Arc<File>) -> Result<Vec<Stored>, Problem> {
    let arena = Arena::new();
    let mut objects = Vec::new();
    for part in file.source.parts() {
        for document in file.documents(&arena, part)? {
            let manifests = Read { arena: &arena, file, document }.manifests()?;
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
