//! `check --fix`: from verdicts to the text of a file with its findings mended.

mod cluster;
mod mend;
mod patch;
mod safe;
mod save;

use std::sync::Arc;

pub use patch::write_patch;
use podgate_document::{Draft, Source, Splice};
use podgate_engine::Manifest;
pub use save::save;

use self::mend::{Mender, count_fixes};
use crate::batch::{Judge, Read, each_document_in};
use crate::report::Judged;
use podgate_input::{File, Problem};

/// Which fixes are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Those that cannot change how a workload runs.
    Safe,
    All,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub made: usize,
    /// Fixes that were out of [`Reach`].
    pub waiting: usize,
    pub files: usize,
    /// Why some objects were left as they are.
    pub refusals: Vec<Problem>,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.made += other.made;
        self.waiting += other.waiting;
        self.files += other.files;
        self.refusals.extend(other.refusals);
    }
}

/// What fixing a file comes to.
pub struct Fixed {
    /// The results on the file as it was, by document.
    pub before: Vec<Result<Vec<Judged>, Problem>>,
    /// None if nothing changes.
    pub after: Option<Arc<File>>,
    pub tally: Tally,
}

#[derive(Default)]
struct FixedDocument {
    before: Vec<Judged>,
    splice: Option<Splice>,
    tally: Tally,
}

pub fn fix(judge: &Judge, file: &Arc<File>, reach: Reach) -> Fixed {
    let (mut splices, mut tally) = (Vec::new(), Tally::default());
    let documents = each_document_in(file, &|read| fix_document(judge, read, reach));
    let mut gather = |document: FixedDocument| {
        splices.extend(document.splice);
        tally.add(document.tally);
        document.before
    };
    let before = documents.into_iter().map(|document| document.map(&mut gather)).collect();
    let after = (!splices.is_empty()).then(|| {
        let source = Source::new(file.source.spliced(&splices));
        Arc::new(File { name: file.name.clone(), source, is_found: file.is_found })
    });
    tally.files = usize::from(after.is_some());
    Fixed { before, after, tally }
}

fn fix_document(judge: &Judge, read: Read<'_>, reach: Reach) -> Result<FixedDocument, Problem> {
    let Read { arena, file, document } = read;
    let manifests = read.manifests()?;
    let askers: Vec<_> = manifests.iter().map(|_| judge.asking()).collect();
    let mut fixed = FixedDocument::default();
    let mut draft = Draft::new(document.value);
    for (&manifest, facts) in manifests.iter().zip(&askers) {
        let verdict = judge.verdict(arena, manifest, facts);
        fixed.before.extend(Judged::all(std::slice::from_ref(&verdict), Some(read)));
        let count = |to| count_fixes(arena, manifest.written, to);
        match (Mender { judge, arena, facts }).mend(&verdict, reach) {
            Ok(None) => {}
            Ok(Some(mended)) => {
                draft.set(manifest.path, mended.within_reach);
                fixed.tally.made += count(mended.within_reach);
                fixed.tally.waiting +=
                    count(mended.wholly).saturating_sub(count(mended.within_reach));
            }
            Err(reason) => fixed.tally.refusals.push(refusal(read, manifest, reason)),
        }
    }
    if fixed.tally.made > 0 {
        match file.source.edit(arena, document, draft.finish(arena)) {
            Ok(splice) => fixed.splice = Some(splice),
            Err(refusal) => {
                let place = file.place(refusal.offset..refusal.offset);
                fixed.tally.refusals.push(Problem::at(place, format_args!("not fixed: {refusal}")));
                fixed.tally.made = 0;
            }
        }
    }
    Ok(fixed)
}

fn refusal(read: Read<'_>, manifest: Manifest<'_>, reason: String) -> Problem {
    Problem::at(read.place(manifest.path), format_args!("not fixed: {reason}"))
}
