//! `podgate check`: judges the manifests, charts and overlays under some paths.

use std::io::Write;
use std::path::{Path, PathBuf};

use podgate_check::baseline::Baseline;
use podgate_check::batch::JudgeArgs;
use podgate_check::config::Config;
use podgate_check::report::{self, Format, counted};
use podgate_check::status::Status;
use podgate_check::{Check, Checked, Fixing, Reach, RenderArgs, Tally};
use podgate_input::{self as input, Exclusions, Problems, paths};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("fixing").multiple(true))]
pub struct Args {
    /// Files, folders, charts, overlays, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Print only denials and errors
    #[arg(short, long)]
    quiet: bool,
    /// Leave out what matches this .gitignore-style pattern, even if it is named (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Skip named files that are not Kubernetes objects, as in a folder
    #[arg(long)]
    skip_other_files: bool,
    /// Fail only on findings that are not in this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record today's findings in this file, for --baseline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "diff"])]
    write_baseline: Option<PathBuf>,
    /// Make the safe fixes in the files; standard input is printed with its fixes
    #[arg(long, group = "fixing")]
    fix: bool,
    /// Print what --fix would change, and change nothing
    #[arg(long, group = "fixing", conflicts_with = "output")]
    diff: bool,
    /// Also make the fixes that may change how a workload runs
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    renderers: RenderArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let (config, paths) = (self.judge.config()?, input::or_default(&self.paths));
        let is_filter = self.fix && !self.diff && paths.iter().any(|path| path == Path::new("-"));
        anyhow::ensure!(
            !is_filter || self.output == Format::Text,
            "--fix prints standard input's manifests, so it cannot print --output as well"
        );
        let judge = self.judge.judge_with(&config)?;
        let baseline =
            match (&self.write_baseline, self.baseline.as_ref().or(config.baseline.as_ref())) {
                (Some(path), _) => Some(Baseline::read_or_new(path)),
                (None, path) => path.map(|path| Baseline::read(path)),
            };
        let baseline = baseline.transpose().map_err(Problems::from)?;

        let reach = if self.unsafe_fixes { Reach::All } else { Reach::Safe };
        let check = Check {
            paths: &paths,
            exclusions: &self.exclusions(&config, &paths)?,
            charts: &config.charts,
            renderers: &self.renderers,
            skips_other_files: self.skip_other_files,
            with_edits: self.output == Format::Sarif,
            fixing: (self.fix || self.diff).then_some(Fixing { reach, is_preview: self.diff }),
        };
        let Checked { mut report, mut tally } = check.run(&judge);
        if let Some(mut baseline) = baseline {
            if self.write_baseline.is_some() {
                baseline.record(&report, &paths).map_err(Problems::from)?;
            }
            tally.refusals.extend(baseline.apply(&mut report, &paths));
        }
        report.merge_repeats();
        let subject = Vec::from_iter(paths.iter().map(|path| paths::folder_name(path))).join(", ");
        report.describe(
            if subject == "-" { "standard input".into() } else { subject },
            &judge.policies,
        );
        (report.is_quiet, report.offers_fixes) = (self.quiet, check.fixing.is_none());

        if !self.quiet {
            report::print_warnings(&tally.refusals);
        }
        report::print(|out| out.write_all(&tally.printed))?;
        let status = if is_filter {
            report.print_denials()?
        } else if self.diff {
            report::print_problems(&report.problems);
            report.status()
        } else {
            report.print(self.output)?
        };
        match self.output {
            _ if self.quiet || check.fixing.is_none() => {}
            Format::Text if !is_filter && !self.diff => {
                report::print(|out| writeln!(out, "{}", self.note_on_fixes(&tally)))?;
            }
            _ => anstream::eprintln!("{}", self.note_on_fixes(&tally)),
        }
        Ok(status)
    }

    /// A flag's pattern is read from the current folder, and from each folder that is named.
    fn exclusions(&self, config: &Config, paths: &[PathBuf]) -> anyhow::Result<Exclusions> {
        let mut exclusions = Exclusions::default();
        exclusions.add(&config.folder, &config.exclude)?;
        let folders = paths.iter().filter(|path| !self.exclude.is_empty() && path.is_dir());
        for folder in folders.map(PathBuf::as_path).chain([paths::current()]) {
            exclusions.add(folder, &self.exclude)?;
        }
        Ok(exclusions)
    }

    /// The line that says what was fixed, and what more could be.
    fn note_on_fixes(&self, tally: &Tally) -> String {
        let verb = if self.diff { "to make" } else { "made" };
        let (fixes, files) =
            (counted(tally.made, "fix", "fixes"), counted(tally.files, "file", "files"));
        match tally.waiting {
            0 => format!("{fixes} {verb} in {files}"),
            waiting => format!("{fixes} {verb} in {files}; {waiting} waiting for --unsafe-fixes"),
        }
    }
}
