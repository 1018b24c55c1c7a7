//! What a run found, and the formats that it is printed in.

mod json;
mod text;

use std::io::{self, BufWriter, Write};

use podgate_document::Path;
use podgate_engine::{Action, Verdict};
pub use text::print_problems;

use crate::batch::Read;
use crate::input::{Place, Problem};
use crate::status::{Status, unless_closed};

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Debug, Default)]
pub struct Report {
    pub results: Vec<Judged>,
    pub problems: Vec<Problem>,
}

/// One object, admitted or not.
#[derive(Clone, Debug)]
pub struct Judged {
    /// None for an object from a cluster.
    pub place: Option<Place>,
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: String,
    pub policy: String,
    pub action: Action,
    pub message: String,
    pub path: String,
    pub container: Option<String>,
    pub help: Option<String>,
    pub exception: Option<String>,
    pub place: Option<Place>,
}

impl Judged {
    /// The results of the verdicts that judged something. `read` holds their manifests' text.
    pub fn all(verdicts: &[Verdict<'_>], read: Option<Read<'_>>) -> Vec<Self> {
        verdicts
            .iter()
            .filter(|verdict| verdict.decision.judged)
            .map(|verdict| Self::new(verdict, read))
            .collect()
    }

    pub fn new(verdict: &Verdict<'_>, read: Option<Read<'_>>) -> Self {
        let place = |path: Path<'_>| {
            read.map(|read| {
                let spans = read.document.spans.closest(verdict.manifest.path).closest(path);
                read.file.place(spans.focus())
            })
        };
        let findings = verdict.decision.findings.iter().map(|finding| Finding {
            rule: finding.rule.into(),
            policy: finding.policy.into(),
            action: finding.action,
            message: finding.message.into(),
            path: finding.path.to_string(),
            container: finding.container.map(String::from),
            help: finding.help.map(String::from),
            exception: finding.exception.map(String::from),
            place: place(finding.path),
        });
        let (object, request) = (verdict.manifest.object, &verdict.request);
        let generated = || object.get("metadata").get("generateName").text();
        Self {
            place: place(Path::ROOT),
            api_version: object.get("apiVersion").text().into(),
            kind: request.kind.name.into(),
            namespace: request.namespace.into(),
            name: if request.name.is_empty() { generated() } else { request.name }.into(),
            findings: findings.collect(),
        }
    }

    pub fn allowed(&self) -> bool {
        self.findings.iter().all(|finding| finding.action != Action::Deny)
    }
}

impl Report {
    pub fn status(&self) -> Status {
        match self.results.iter().all(Judged::allowed) {
            _ if !self.problems.is_empty() => Status::Failed,
            true => Status::Admitted,
            false => Status::Denied,
        }
    }

    /// Prints the results on standard output, and the problems on standard error.
    pub fn print(&self, format: Format) -> io::Result<Status> {
        print_problems(&self.problems);
        if self.results.is_empty() && self.problems.is_empty() {
            anstream::eprintln!("note: no workloads found");
        }
        let mut out = BufWriter::new(io::stdout().lock());
        let written = match format {
            Format::Text => text::write(&mut out, self, &text::renderer(&io::stdout())),
            Format::Json => json::write(&mut out, self),
        };
        unless_closed(written.and_then(|()| out.flush()))?;
        Ok(self.status())
    }

    /// Prints the denials and problems on standard error, for a command whose output is manifests.
    pub fn print_denials(mut self) -> io::Result<Status> {
        print_problems(&self.problems);
        self.results
            .iter_mut()
            .for_each(|result| result.findings.retain(|f| f.action == Action::Deny));
        text::write_findings(&mut io::stderr(), &self.results, &text::renderer(&io::stderr()))?;
        Ok(self.status())
    }
}
