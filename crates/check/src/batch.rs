//! Judging the manifests of many files at once.

use std::path::PathBuf;
use std::sync::Arc;

use podgate_document::{Arena, Document, Node, Path};
use podgate_engine::{Manifest, PolicySet, Submitter, Verdict};
use rayon::prelude::*;

use crate::report::Judged;
use podgate_cluster::world::{Asking, World, WorldArgs};
use podgate_input::PolicyArgs;
use podgate_input::Progress;
use podgate_input::{self as input, File, Input, Place, Problem};

/// The flags of every command that judges manifests.
#[derive(Clone, Debug, clap::Args)]
pub struct JudgeArgs {
    /// The namespace of objects that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,
    #[command(flatten)]
    requester: RequesterArgs,
    #[command(flatten)]
    pub policies: PolicyArgs,
    #[command(flatten)]
    world: WorldArgs,
}

/// kubectl's flags for who is asking.
#[derive(Clone, Debug, clap::Args)]
pub struct RequesterArgs {
    /// Judge as if this user were asking
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of that user (repeatable)
    #[arg(long = "as-group", value_name = "GROUP")]
    groups: Vec<String>,
}

impl RequesterArgs {
    pub fn submitter(&self, namespace: &str) -> Submitter {
        let (user, groups) = (self.user.clone().unwrap_or_default(), self.groups.clone());
        Submitter { namespace: namespace.into(), user, groups }
    }
}

pub struct Judge {
    pub policies: PolicySet,
    pub submitter: Submitter,
    pub world: World,
}

/// A document of a file, and the arena that holds it.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    pub arena: &'a Arena,
    pub file: &'a Arc<File>,
    pub document: Document<'a>,
}

impl JudgeArgs {
    pub fn judge(&self) -> anyhow::Result<Judge> {
        Ok(Judge {
            policies: self.policies.load(&self.namespace)?,
            submitter: self.requester.submitter(&self.namespace),
            world: World::offline(&self.world)?,
        })
    }
}

impl Judge {
    /// Hands `visit` the verdict on each of `manifests`.
    pub fn verdicts<T>(
        &self,
        arena: &Arena,
        manifests: &[Manifest<'_>],
        visit: impl FnOnce(&[Verdict<'_>]) -> T,
    ) -> T {
        let askers: Vec<_> = manifests.iter().map(|_| self.asking()).collect();
        let verdicts = manifests.iter().zip(&askers);
        visit(&Vec::from_iter(
            verdicts.map(|(&manifest, facts)| self.verdict(arena, manifest, facts)),
        ))
    }

    /// The results of a document's objects.
    pub fn results(&self, read: Read<'_>) -> Result<Vec<Judged>, Problem> {
        let keep = |verdicts: &[Verdict<'_>]| Judged::all(verdicts, Some(read));
        Ok(self.verdicts(read.arena, &read.manifests()?, keep))
    }

    /// Each manifest has its own time for look-ups, as each would be its own request.
    pub fn asking(&self) -> Asking<'_> {
        self.world.asking(&self.policies)
    }

    pub fn verdict<'a>(
        &'a self,
        arena: &'a Arena,
        manifest: Manifest<'a>,
        facts: &'a Asking<'a>,
    ) -> Verdict<'a> {
        facts.settle(|| self.policies.judge(arena, manifest, &self.submitter, facts))
    }
}

impl<'a> Read<'a> {
    /// Where `path` is written or, if it is not, its closest ancestor.
    pub fn place(&self, path: Path<'_>) -> Place {
        self.file.place(self.document.spans.closest(path).focus())
    }

    pub fn manifests(&self) -> Result<Vec<Manifest<'a>>, Problem> {
        Manifest::all_in(Node::root(self.arena, self.document.value))
            .map_err(|invalid| Problem::invalid(self.file, &self.document, &invalid))
    }
}

/// Visits every document under `paths`, in parallel. Results and problems keep the input's order,
/// and no problem hides another document's result.
pub fn each_document<T: Send>(
    paths: &[PathBuf],
    visit: impl Fn(Read<'_>) -> Result<T, Problem> + Sync,
) -> (Vec<T>, Vec<Problem>) {
    let inputs = input::find(&input::or_default(paths));
    let (mut results, mut problems) = (Vec::new(), Vec::new());
    for file in each_file(inputs, |_, file| each_document_in(file, &visit)) {
        for document in file.unwrap_or_else(|problem| vec![Err(problem)]) {
            match document {
                Ok(result) => results.push(result),
                Err(problem) => problems.push(problem),
            }
        }
    }
    (results, problems)
}

/// Reads and visits `inputs` in parallel, showing progress if that takes a while.
pub fn each_file<T: Send>(
    inputs: Vec<Result<Input, Problem>>,
    visit: impl Fn(&Input, &Arc<File>) -> T + Sync,
) -> Vec<Result<T, Problem>> {
    let progress = Progress::start("files", Some(inputs.len()));
    let visit_input = |input: Result<Input, Problem>| {
        let visited = input.and_then(|input| Ok(visit(&input, &input.read()?)));
        progress.advance(1);
        visited
    };
    if is_little(&inputs) {
        // It fails only if the threads have started already, and then they cost nothing more.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    }
    inputs.into_par_iter().map(visit_input).collect()
}

/// One small file, as an editor or a commit hook checks it, is done before threads could start.
fn is_little(inputs: &[Result<Input, Problem>]) -> bool {
    let [Ok(Input::Named(path) | Input::Found(path))] = inputs else { return false };
    path.metadata().is_ok_and(|file| file.is_file() && file.len() < 16 << 10)
}

pub fn each_document_in<T: Send>(
    file: &Arc<File>,
    visit: &(impl Fn(Read<'_>) -> Result<T, Problem> + Sync),
) -> Vec<Result<T, Problem>> {
    let outcomes = file.source.parts().into_par_iter().map_init(Arena::new, |arena, part| {
        arena.reset();
        match file.documents(arena, part) {
            Ok(documents) => documents
                .into_iter()
                .map(|document| visit(Read { arena, file, document }))
                .collect(),
            Err(problem) => vec![Err(problem)],
        }
    });
    outcomes.flatten_iter().collect()
}
