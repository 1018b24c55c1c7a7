//! `podgate mutate`: prints manifests with podgate's changes.

use std::path::PathBuf;

use podgate_document::{Draft, Value};
use podgate_engine::{Manifest, Verdict};

use podgate_check::batch::{JudgeArgs, Read, each_document};
use podgate_check::report::{Judged, ObjectFormat, Report, printable};
use podgate_check::status::Status;
use podgate_check::variables;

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
            Ok(judge.verdicts(read.arena, &read.applied()?, |verdicts| {
                let objects =
                    edited(read, verdicts).into_iter().map(|object| self.output.render(object));
                (objects.collect::<Vec<_>>(), Judged::all(verdicts, Some(read)))
            }))
        });
        let (objects, results): (Vec<_>, Vec<_>) = done.into_iter().unzip();
        self.output.print(objects.into_iter().flatten())?;
        let results = results.into_iter().flatten().collect();
        Ok(Report { results, problems, ..Report::default() }.print_denials()?)
    }
}

/// The document's objects with their changes. A List gives its items, as kubectl submits them; a
/// Template stays whole, as its objects need its parameters.
fn edited<'a>(read: Read<'a>, verdicts: &[Verdict<'a>]) -> Vec<Value<'a>> {
    let with_changes = |verdict: &Verdict<'a>| {
        let Manifest { written, object, path } = verdict.manifest;
        let mut alone = verdict.clone();
        if !variables::is_in_template(verdict.manifest) {
            alone.manifest = Manifest::of(object);
        }
        let changed = alone.without_made_up(read.arena);
        for (field, reason) in changed.withheld {
            let note = format!("{}: `{field}` is left to the webhook: {reason}", read.place(path));
            anstream::eprintln!("note: {}", printable(&note));
        }
        variables::restored(read.arena, written, object, changed.object)
    };
    if !verdicts.iter().any(|verdict| variables::is_in_template(verdict.manifest)) {
        return verdicts.iter().map(with_changes).collect();
    }
    let mut draft = Draft::new(read.document.value);
    verdicts.iter().for_each(|verdict| draft.set(verdict.manifest.path, with_changes(verdict)));
    vec![draft.finish(read.arena)]
}
