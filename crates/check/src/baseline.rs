//! A baseline: the findings that a repository had when it adopted podgate. Only others fail a check.

use std::collections::BTreeMap;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use podgate_document::{Arena, Node};
use podgate_input::{Input, Problem, STDIN, paths};
use serde::{Deserialize, Serialize};

use crate::report::{Identity, Judged, Outcome, Report};

const VERSION: u32 = 1;

/// The findings of a baseline file.
#[derive(Debug)]
pub struct Baseline {
    path: PathBuf,
    /// How often one object may have each finding. Files are named from the baseline's folder.
    entries: BTreeMap<Identity, usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    findings: Vec<Entry>,
}

#[derive(Deserialize, Serialize)]
struct Entry {
    #[serde(flatten)]
    identity: Identity,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
}

impl Baseline {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let (file, arena) = (Input::Named(path.into()).read()?, Arena::new());
        let not_one = |cause: &str| {
            let message = format_args!("not a baseline that --write-baseline wrote: {cause}");
            Problem::of_file(file.name.clone(), message)
        };
        let [document] = file.all_documents(&arena)?[..] else {
            return Err(not_one("it must hold one document"));
        };
        let stored = Node::root(&arena, document.value).decode::<Stored>();
        match stored.map_err(|invalid| not_one(&invalid.to_string()))? {
            Stored { version: VERSION, findings } => {
                let entries = findings.into_iter().map(|it| (it.identity, it.count.unwrap_or(1)));
                Ok(Self { path: path.into(), entries: entries.collect() })
            }
            Stored { version, .. } => {
                Err(not_one(&format!("version {version} needs a newer podgate")))
            }
        }
    }

    /// The baseline that is to be written at `path`. A file that is there must be one already:
    /// a manifest that was named by mistake is not overwritten.
    pub fn read_or_new(path: &Path) -> Result<Self, Problem> {
        match path.metadata() {
            Ok(file) if file.len() > 0 => Self::read(path),
            _ => Ok(Self { path: path.into(), entries: BTreeMap::new() }),
        }
    }

    /// Records the report's findings and writes the file. Entries for files that the run over
    /// `checked` did not look at stay.
    pub fn record(&mut self, report: &Report, checked: &[PathBuf]) -> Result<(), Problem> {
        let mut entries = std::mem::take(&mut self.entries);
        entries.retain(|entry, _| !self.is_covered(entry, report, checked));
        for result in &report.results {
            let mut own = BTreeMap::<_, usize>::new();
            self.identities(result).flatten().for_each(|it| *own.entry(it).or_default() += 1);
            for (identity, count) in own {
                entries
                    .entry(identity)
                    .and_modify(|most| *most = count.max(*most))
                    .or_insert(count);
            }
        }
        self.entries = entries;
        self.write().map_err(|error| Problem::of_file(self.path.display().to_string(), error))
    }

    /// One finding a line, in order, so that a change to the file is easy to review.
    fn write(&self) -> std::io::Result<()> {
        let mut out = format!("{{\"version\": {VERSION}, \"findings\": [").into_bytes();
        for (index, (identity, &count)) in self.entries.iter().enumerate() {
            out.extend(if index > 0 { ",\n  " } else { "\n  " }.bytes());
            let count = Some(count).filter(|&count| count > 1);
            serde_json::to_writer(&mut out, &Entry { identity: identity.clone(), count })?;
        }
        writeln!(out, "\n]}}")?;
        std::fs::write(&self.path, out)
    }

    /// Takes its findings out of `report`. Returns a note on each entry that no longer applies.
    pub fn apply(&self, report: &mut Report, checked: &[PathBuf]) -> Vec<Problem> {
        let mut unused = self.entries.clone();
        for result in &mut report.results {
            let mut counts = BTreeMap::<_, usize>::new();
            let known = self.identities(result).map(|identity| {
                let Some((identity, &most)) =
                    identity.and_then(|it| self.entries.get_key_value(&it))
                else {
                    return false;
                };
                unused.remove(identity);
                *counts.entry(identity).and_modify(|count| *count += 1).or_insert(1) <= most
            });
            let (mut known, before) =
                (Vec::from_iter(known).into_iter(), result.distinct_findings().len());
            result.findings.retain(|_| known.next() == Some(false));
            result.baselined = before - result.distinct_findings().len();
        }
        let stale = unused.into_keys().filter(|entry| self.is_covered(entry, report, checked));
        let note = |Identity { file, kind, name, rule, .. }| {
            let message = format_args!(
                "{rule} on {kind} {name} in {file} no longer applies; remove it with --write-baseline"
            );
            Problem::of_file(self.path.display().to_string(), message)
        };
        let mut notes: Vec<_> = stale.map(note).collect();
        notes.dedup_by(|a, b| a.message == b.message);
        notes
    }

    /// Whether the run would have met the entry's finding, if that were still there.
    fn is_covered(&self, entry: &Identity, report: &Report, checked: &[PathBuf]) -> bool {
        let file = paths::absolute(&paths::folder_of(&self.path).join(&entry.file));
        let was_named = || checked.iter().any(|path| file.starts_with(paths::absolute(path)));
        match &*entry.file {
            _ if !report.problems.is_empty() => false,
            STDIN => checked.iter().any(|path| path == Path::new("-")),
            _ => was_named() || (!file.exists() && checked.iter().all(|path| path.is_dir())),
        }
    }

    /// One for each finding, and None for a failed look-up or a waived one, which must fail once
    /// its exception expires.
    fn identities<'a>(&'a self, result: &'a Judged) -> impl Iterator<Item = Option<Identity>> {
        let folder = paths::absolute(paths::folder_of(&self.path));
        result.findings.iter().map(move |finding| {
            let mut identity = finding.identity(result);
            if identity.file != STDIN {
                let file = paths::absolute(Path::new(&identity.file));
                identity.file = paths::with_slashes(&paths::relative(&folder, &file));
            }
            (finding.outcome() != Outcome::Waived && !finding.is_failed_look_up())
                .then_some(identity)
        })
    }
}
