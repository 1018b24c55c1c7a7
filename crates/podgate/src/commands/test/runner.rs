//! Finding suites in a file, and handing each to the runner of its kind.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use podgate_check::batch::Read;
use podgate_document::{Arena, Invalid, Node, Value};
use podgate_input::{File, Input, Place, Problem, Problems};

use super::gator::GatorSuites;
use super::kyverno::KyvernoTests;
use super::policy_test::PolicyTests;
use super::{Shared, Suite};

const RUNNERS: &[&dyn Runner] = &[&PolicyTests, &KyvernoTests, &GatorSuites];

/// Runs one system's test suites.
pub trait Runner: Sync {
    /// Whether a file may hold such a suite. Other files in a folder are not even parsed.
    fn may_be_in(&self, file: &File) -> bool;

    /// Whether the document is meant as such a suite, even if it is not a valid one.
    fn claims(&self, file: &File, document: Value<'_>) -> bool;

    fn run(&self, written: Written<'_>, shared: &Shared) -> Result<Suite, Problems>;
}

/// Where a suite is written.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub read: Read<'a>,
    /// Whether the file also holds documents that are not suites.
    pub has_other_documents: bool,
    /// What the suite's paths are relative to.
    folder: &'a Path,
}

/// Runs each suite of a file.
pub fn run_all(input: &Input, shared: &Shared) -> Result<Vec<Result<Suite, Problems>>, Problem> {
    let (arena, file) = (Arena::new(), input.read()?);
    if file.is_found && !RUNNERS.iter().any(|runner| runner.may_be_in(&file)) {
        return Ok(Vec::new());
    }
    // A suite that lacks its `apiVersion` must not pass for some other program's file.
    let file = File::embedded(&file.name, file.source.text());
    let mut documents = Vec::new();
    for part in file.source.parts() {
        documents.extend(file.documents(&arena, part)?);
    }
    let runner_of = |value| RUNNERS.iter().find(|runner| runner.claims(&file, value));
    let suites: Vec<_> = (documents.iter())
        .filter_map(|&document| Some((runner_of(document.value)?, document)))
        .collect();
    if suites.is_empty() && !matches!(input, Input::Found(_)) {
        return Err(Problem::of_file(input.name(), "holds no PolicyTest or other test suite"));
    }
    let folder = input.path().and_then(Path::parent).unwrap_or(Path::new(""));
    let has_other_documents = suites.len() < documents.len();
    let runs = suites.into_iter().map(|(runner, document)| {
        let read = Read { arena: &arena, file: &file, document };
        runner.run(Written { read, has_other_documents, folder }, shared)
    });
    Ok(runs.collect())
}

impl<'a> Written<'a> {
    pub fn root(self) -> Node<'a> {
        Node::root(self.read.arena, self.read.document.value)
    }

    /// The path that `node` holds, once it is known to exist.
    pub fn path(self, node: Node<'a>) -> Result<PathBuf, Problem> {
        let name = node.as_str().ok_or_else(|| self.problem(&node.invalid("expected a path")))?;
        let path = self.folder.join(name);
        let unreadable = |error| node.invalid(format_args!("{}: {error}", path.display()));
        path.metadata().map_err(|error| self.problem(&unreadable(error)))?;
        Ok(path)
    }

    /// The file whose path `node` holds.
    pub fn file(self, node: Node<'a>) -> Result<Arc<File>, Problem> {
        Input::Named(self.path(node)?).read()
    }

    pub fn place(self, node: Node<'_>) -> Place {
        self.read.place(node.path())
    }

    pub fn problem(self, invalid: &Invalid<'_>) -> Problem {
        Problem::invalid(self.read.file, &self.read.document, invalid)
    }
}
