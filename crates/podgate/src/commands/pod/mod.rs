//! `podgate pod`: commands that make or annotate single pods.

mod build;
mod network;
mod r#static;

use std::path::PathBuf;

use podgate_document::{Invalid, Node};
use podgate_engine::Manifest;

use podgate_check::batch::{Read, each_document};
use podgate_check::report::print_problems;
use podgate_check::status::Status;
use podgate_input::Problem;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Print the static or mirror pod that a kubelet makes of a manifest
    #[command(after_help = "Example:
  podgate pod static etcd.yaml --node node-a --mirror")]
    Static(r#static::Args),
    /// Print the pod that runs an OpenShift Build, with build defaults and overrides applied
    #[command(after_help = "Example:
  podgate pod build -p settings.yaml build.yaml")]
    Build(build::Args),
    /// Record a pod's network identity in its OpenContrail annotation
    #[command(after_help = "Example:
  podgate pod network web --cni-result result.json")]
    Network(network::Args),
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        match self.command {
            Command::Static(args) => args.run(),
            Command::Build(args) => args.run(),
            Command::Network(args) => args.run(),
        }
    }
}

/// One object of a file.
#[derive(Clone, Copy)]
struct Object<'a> {
    read: Read<'a>,
    manifest: Manifest<'a>,
}

/// Visits every object under `paths`. No problem hides another object's result.
fn each_object<T: Send>(
    paths: &[PathBuf],
    visit: impl Fn(Object<'_>) -> Result<T, Problem> + Sync,
) -> (Vec<T>, Vec<Problem>) {
    let (documents, mut problems) = each_document(paths, |read| {
        let objects = read.manifests()?.into_iter().map(|manifest| Object { read, manifest });
        Ok(objects.map(&visit).collect::<Vec<_>>())
    });
    let mut made = Vec::new();
    for result in documents.into_iter().flatten() {
        match result {
            Ok(object) => made.push(object),
            Err(problem) => problems.push(problem),
        }
    }
    (made, problems)
}

impl<'a> Object<'a> {
    fn node(self) -> Node<'a> {
        Node::root(self.read.arena, self.manifest.object)
    }

    fn problem(self, invalid: Invalid<'a>) -> Problem {
        let path = self.manifest.path.concat(self.read.arena, invalid.path);
        Problem::invalid(self.read.file, &self.read.document, &Invalid { path, ..invalid })
    }
}

/// Prints the problems. Input that gave no pod and no problem is one too.
fn finish(made: usize, problems: &[Problem], wanted: &str) -> anyhow::Result<Status> {
    anyhow::ensure!(made > 0 || !problems.is_empty(), "the input holds no {wanted}");
    print_problems(problems);
    Ok(if problems.is_empty() { Status::Admitted } else { Status::Failed })
}
