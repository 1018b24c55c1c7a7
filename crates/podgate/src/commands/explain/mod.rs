//! `podgate explain`: a rule's page, or how a manifest or a live object is judged.

mod live;
mod manifest;
mod rules;

use std::io::Write;
use std::path::{Path, PathBuf};

use podgate_check::batch::{Judge, JudgeArgs, each_document};
use podgate_check::report::{self, print_problems};
use podgate_check::status::Status;
use podgate_cluster::ClusterArgs;
use podgate_cluster::install::LoadArgs;
use podgate_cluster::survey::LiveName;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A rule such as pod-security/privileged, a family such as psp, a file or folder of manifests
    /// or - for standard input, or a live object such as deployment/web. With none, the rules are listed
    #[arg(value_name = "RULE|FILE|TYPE/NAME")]
    subject: Option<PathBuf>,
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    live_policies: LoadArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let Some(subject) = &self.subject else {
            return print(&rules::list(podgate_formats::rules()));
        };
        let word = subject.to_string_lossy();
        if let Some(page) = podgate_formats::rule(&word) {
            return print(&rules::page(page));
        }
        if let Some(name) = LiveName::parse(&word).filter(|_| !subject.exists()) {
            return live::explain(&self, &name);
        }
        // No rule has an extension, so such a word is a file even if it is missing.
        if subject == Path::new("-") || subject.exists() || subject.extension().is_some() {
            return explain_manifests(subject, self.judge.judge()?);
        }
        print(&rules::family(&word)?)
    }
}

fn explain_manifests(path: &Path, judge: Judge) -> anyhow::Result<Status> {
    let judge = Judge { policies: judge.policies.tracing(), ..judge };
    let (explained, problems) = each_document(&[path.into()], |read| {
        Ok(judge.verdicts(read.arena, &read.applied()?, |verdicts| {
            let judged = verdicts.iter().filter(|verdict| verdict.decision.judged);
            let explained = judged.map(|verdict| {
                let place = format!(
                    "{}:{}",
                    read.file.name,
                    read.place(verdict.manifest.path).position().line
                );
                (manifest::explain(&judge, read.arena, &place, verdict), verdict.decision.allowed())
            });
            explained.collect::<Vec<_>>()
        }))
    });
    let (texts, allowed): (Vec<_>, Vec<_>) = explained.into_iter().flatten().unzip();
    print_problems(&problems);
    if texts.is_empty() && problems.is_empty() {
        anstream::eprintln!("note: no workloads found");
    }
    print(&texts.join("\n"))?;
    Ok(match allowed.contains(&false) {
        _ if !problems.is_empty() => Status::Failed,
        true => Status::Denied,
        false => Status::Admitted,
    })
}

fn print(text: &str) -> anyhow::Result<Status> {
    report::print(|out| out.write_all(text.as_bytes()))?;
    Ok(Status::Admitted)
}
