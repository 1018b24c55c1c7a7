//! `podgate mutate`: prints manifests with podgate's changes.

use std::path::PathBuf;

use podgate_document::{Draft, Step, Value};
use podgate_engine::{Manifest, Verdict};

use podgate_check::batch::{JudgeArgs, Read, each_document};
use podgate_check::report::{Judged, ObjectFormat, Report};
use podgate_check::status::Status;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The output format; json prints one object a line
    #[arg(short, long, value_enum, default_value_t)]
    output: ObjectFormat,
    #[command(flatten)]
    judge: JudgeArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let judge = self.judge.judge()?;
        let (done, problems) = each_document(&self.paths, |read| {
            Ok(judge.verdicts(read.arena, &read.manifests()?, |verdicts| {
                let objects =
                    edited(read, verdicts).into_iter().map(|object| self.output.render(object));
                (objects.collect::<Vec<_>>(), Judged::all(verdicts, Some(read)))
            }))
        });
        let (objects, results): (Vec<_>, Vec<_>) = done.into_iter().unzip();
        self.output.print(objects.into_iter().flatten())?;
        Ok(Report { results: results.into_iter().flatten().collect(), problems }.print_denials()?)
    }
}

/// The document's objects with their changes. A List gives its items, as kubectl submits them; a
/// Template stays whole, as its objects need its parameters.
fn edited<'a>(read: Read<'a>, verdicts: &[Verdict<'a>]) -> Vec<Value<'a>> {
    let is_in_template =
        |verdict: &Verdict| verdict.manifest.path.steps().contains(&Step::Key("objects"));
    if !verdicts.iter().any(is_in_template) {
        let standalone = |verdict: &Verdict<'a>| {
            let mut verdict = verdict.clone();
            verdict.manifest = Manifest::of(verdict.manifest.object);
            verdict.without_made_up(read.arena).object
        };
        return verdicts.iter().map(standalone).collect();
    }
    let mut draft = Draft::new(read.document.value);
    for verdict in verdicts {
        draft.set(verdict.manifest.path, verdict.without_made_up(read.arena).object);
    }
    vec![draft.finish(read.arena)]
}
