//! Visiting the documents of many files at once.

use std::path::PathBuf;
use std::sync::Arc;

use podgate_document::{Arena, Document, Node, Path};
use podgate_engine::Manifest;
use podgate_input::{self as input, File, Input, Place, Problem, Progress};
use rayon::prelude::*;

pub use crate::judge::{Judge, JudgeArgs, RequesterArgs};
use crate::variables;

/// A document of a file.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    /// The arena that holds it.
    pub arena: &'a Arena,
    /// Its file.
    pub file: &'a Arc<File>,
    /// Its value and spans.
    pub document: Document<'a>,
}

impl<'a> Read<'a> {
    /// Where `path` is written or, if it is not, its closest ancestor.
    pub fn place(&self, path: Path<'_>) -> Place {
        self.file.place(self.document.spans.closest(path).focus())
    }

    /// Its objects as they are written.
    pub fn manifests(&self) -> Result<Vec<Manifest<'a>>, Problem> {
        Manifest::all_in(Node::root(self.arena, self.document.value))
            .map_err(|invalid| Problem::invalid(self.file, &self.document, &invalid))
    }

    /// Its objects as they would be applied, with the defaults of Flux's variables.
    pub fn applied(&self) -> Result<Vec<Manifest<'a>>, Problem> {
        let mut manifests = self.manifests()?;
        if self.file.source.text()[self.document.spans.value()].contains("${") {
            manifests.iter_mut().for_each(|it| *it = variables::with_defaults(self.arena, *it));
        }
        Ok(manifests)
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
    spare_threads_for(&inputs);
    inputs.into_par_iter().map(visit_input).collect()
}

/// One small file, as an editor or a commit hook checks it, is done before threads could start.
pub(crate) fn spare_threads_for(inputs: &[Result<Input, Problem>]) {
    let [Ok(Input::Named(path) | Input::Found(path))] = inputs else { return };
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() < 16 << 10) {
        // It fails only if the threads have started already, and then they cost nothing more.
        _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    }
}

/// Visits the documents of one file, in parallel.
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
