//! Judging the manifests of many files at once.

use std::path::PathBuf;
use std::sync::Arc;

use podgate_document::{Arena, Document, Node};
use podgate_engine::{Manifest, PolicySet, Submitter, Verdict};
use rayon::prelude::*;

use crate::input::{self, File, Problem};
use crate::policies::PolicyArgs;
use crate::world::{World, WorldArgs};

/// The flags of every command that judges manifests.
#[derive(Clone, Debug, clap::Args)]
pub struct JudgeArgs {
    /// The namespace of objects that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,
    /// Judge as if this user applied the manifests
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of that user [repeatable]
    #[arg(long = "as-group", value_name = "GROUP")]
    groups: Vec<String>,
    #[command(flatten)]
    pub policies: PolicyArgs,
    #[command(flatten)]
    world: WorldArgs,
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
        let (namespace, groups) = (self.namespace.clone(), self.groups.clone());
        Ok(Judge {
            policies: self.policies.load(&namespace)?,
            submitter: Submitter { namespace, user: self.user.clone().unwrap_or_default(), groups },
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
        // Each has its own time for look-ups, as each would be its own request.
        let askers: Vec<_> = manifests.iter().map(|_| self.world.asking(&self.policies)).collect();
        let verdicts = manifests.iter().zip(&askers).map(|(&manifest, facts)| {
            facts.settle(|| self.policies.judge(arena, manifest, &self.submitter, facts))
        });
        visit(&verdicts.collect::<Vec<_>>())
    }
}

impl<'a> Read<'a> {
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
    let outcomes =
        inputs.into_par_iter().flat_map_iter(|input| match input.and_then(|input| input.read()) {
            Ok(file) => each_document_in(&file, &visit),
            Err(problem) => vec![Err(problem)],
        });
    outcomes.partition_map(|outcome| {
        outcome.map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left)
    })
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
