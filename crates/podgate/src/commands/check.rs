use std::path::PathBuf;

use crate::batch::{JudgeArgs, each_document};
use crate::report::{Format, Judged, Report};
use crate::status::Status;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    judge: JudgeArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let judge = self.judge.judge()?;
        let (results, problems) = each_document(&self.paths, |read| {
            Ok(judge.verdicts(read.arena, &read.manifests()?, |verdicts| {
                Judged::all(verdicts, Some(read))
            }))
        });
        let report = Report { results: results.into_iter().flatten().collect(), problems };
        Ok(report.print(self.output)?)
    }
}
