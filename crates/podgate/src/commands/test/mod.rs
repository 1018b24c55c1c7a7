//! `podgate test`: runs a policy author's cases.

mod case;
mod expect;
mod gator;
mod kyverno;
mod merge;
mod output;
mod policy_test;
mod runner;
mod shared;

use std::path::PathBuf;

use rayon::prelude::*;

use self::output::Format;
pub use self::policy_test::PolicyTest;
use self::shared::Shared;
use podgate_check::report::print_problems;
use podgate_check::status::Status;
use podgate_input::PolicyArgs;
use podgate_input::{self as input, Place, Problem};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files of test suites, or folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    policies: PolicyArgs,
}

/// A suite that has run.
struct Suite {
    name: String,
    outcomes: Vec<Outcome>,
}

/// How one case went. It passed if nothing differs.
struct Outcome {
    name: String,
    place: Place,
    differences: Vec<String>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let shared = Shared::new(self.policies);
        let runs: Vec<_> = input::find(&self.paths)
            .into_par_iter()
            .flat_map_iter(|input| {
                let runs = input.and_then(|input| runner::run_all(&input, &shared));
                runs.unwrap_or_else(|problem| vec![Err(problem.into())])
            })
            .collect();
        anyhow::ensure!(!runs.is_empty(), "no PolicyTest found, nor any other test suite");

        let (mut suites, mut problems): (Vec<Suite>, Vec<Problem>) = Default::default();
        for run in runs {
            match run {
                Ok(suite) => suites.push(suite),
                Err(found) => problems.extend(found.0),
            }
        }
        // Suites that share a broken policy would each report it.
        let mut said = foldhash::HashSet::default();
        problems.retain(|problem| said.insert(problem.to_string()));

        print_problems(&problems);
        self.output.print(&suites, &problems)?;
        Ok(match suites.iter().flat_map(|suite| &suite.outcomes).all(Outcome::passed) {
            _ if !problems.is_empty() => Status::Failed,
            true => Status::Admitted,
            false => Status::Denied,
        })
    }
}

impl Outcome {
    fn passed(&self) -> bool {
        self.differences.is_empty()
    }
}
