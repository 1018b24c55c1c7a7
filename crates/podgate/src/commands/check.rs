use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use podgate_check::batch::{Judge, JudgeArgs, each_document_in, each_file};
use podgate_check::fix::{Fixed, Reach, Tally, fix, save, write_patch};
use podgate_check::report::{self, Format, Judged, Palette, Report, counted};
use podgate_check::status::Status;
use podgate_input::{self as input, File, Input, Problem};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("fixing").multiple(true))]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Edit the files to mend what can be mended; standard input is printed, mended
    #[arg(long, group = "fixing")]
    fix: bool,
    /// Print what --fix would change, and change nothing
    #[arg(long, group = "fixing", conflicts_with = "output")]
    diff: bool,
    /// Also make the fixes that may change how a workload runs
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,
    /// Pass over named files that are not Kubernetes objects, as in a folder
    #[arg(long)]
    skip_other_files: bool,
    #[command(flatten)]
    judge: JudgeArgs,
}

/// What became of one file.
#[derive(Default)]
struct Checked {
    documents: Vec<Result<Vec<Judged>, Problem>>,
    tally: Tally,
    /// Its diff or, from standard input, its mended text.
    printed: Vec<u8>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let judge = self.judge.judge()?;
        let mut inputs = input::find(&input::or_default(&self.paths));
        if self.skip_other_files {
            inputs = inputs.into_iter().map(|input| input.map(Input::into_found)).collect();
        }
        let is_filter =
            self.fix && !self.diff && inputs.iter().flatten().any(|i| *i == Input::Stdin);
        anyhow::ensure!(
            !is_filter || self.output == Format::Text,
            "--fix prints standard input's manifests, so it cannot print --output as well"
        );

        let (mut report, mut tally, mut printed) =
            (Report::default(), Tally::default(), Vec::new());
        for checked in each_file(inputs, |input, file| self.check(&judge, input, file)) {
            let checked = checked
                .unwrap_or_else(|p| Checked { documents: vec![Err(p)], ..Checked::default() });
            for document in checked.documents {
                match document {
                    Ok(results) => report.results.extend(results),
                    Err(problem) => report.problems.push(problem),
                }
            }
            tally.add(checked.tally);
            printed.extend(checked.printed);
        }

        report::print_warnings(&tally.refusals);
        report::print(|out| out.write_all(&printed))?;
        let note = self.note_on_fixes(&report, &tally);
        let status = if is_filter {
            report.print_denials()?
        } else if self.diff {
            report::print_problems(&report.problems);
            report.status()
        } else {
            report.print(self.output)?
        };
        match note {
            Some(note) if self.output == Format::Text && !is_filter && !self.diff => {
                report::print(|out| writeln!(out, "{note}"))?;
            }
            Some(note) if self.fix || self.diff => anstream::eprintln!("{note}"),
            _ => {}
        }
        Ok(status)
    }

    fn check(&self, judge: &Judge, input: &Input, file: &Arc<File>) -> Checked {
        let judged = |file| each_document_in(file, &|read| judge.results(read));
        if !self.fix && !self.diff {
            return Checked { documents: judged(file), ..Checked::default() };
        }
        let reach = if self.unsafe_fixes { Reach::All } else { Reach::Safe };
        let Fixed { before, after, tally } = fix(judge, file, reach);
        let mut checked = Checked { documents: before, tally, printed: Vec::new() };
        if *input == Input::Stdin && !self.diff {
            checked.printed = after.as_ref().unwrap_or(file).source.text().into();
        }
        let Some(after) = &after else { return checked };
        let done = match input.path() {
            _ if self.diff => {
                write_patch(&mut checked.printed, file, after, Palette::of(&io::stdout()))
            }
            Some(path) => save(path, file.source.text(), after.source.text()),
            None => Ok(()),
        };
        match done {
            Ok(()) if self.diff => {}
            Ok(()) => checked.documents = judged(after),
            Err(error) => {
                let problem = Problem::of_file(input.name(), format_args!("not fixed: {error}"));
                checked.documents.push(Err(problem));
                (checked.tally.made, checked.tally.files) = (0, 0);
            }
        }
        checked
    }

    /// The line that says what was fixed, and what more could be.
    fn note_on_fixes(&self, report: &Report, tally: &Tally) -> Option<String> {
        let fixes = |count| counted(count, "fix", "fixes");
        if !self.fix && !self.diff {
            let offered = report.findings().filter(|(_, finding)| finding.fix.is_some()).count();
            return (offered > 0)
                .then(|| format!("{} waiting for --fix --unsafe-fixes", fixes(offered)));
        }
        let verb = if self.diff { "to make" } else { "made" };
        let made =
            format!("{} {verb} in {}", fixes(tally.made), counted(tally.files, "file", "files"));
        Some(match tally.waiting {
            0 => made,
            waiting => format!("{made}; {waiting} waiting for --unsafe-fixes"),
        })
    }
}
