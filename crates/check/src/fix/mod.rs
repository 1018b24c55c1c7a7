//! `check --fix`: from verdicts to the text of a file with its findings mended.

mod bases;
mod cluster;
mod mend;
mod patch;
mod proof;
mod safe;
mod save;
mod system;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use podgate_document::{Draft, Source, Splice};
use podgate_input::{File, Problem, STDIN, paths};

pub use self::bases::{Built, fix_bases};
pub use self::mend::has_room_for;
use self::mend::{Mender, count_fixes};
use self::patch::write_patch;
use self::save::Replacement;
use crate::batch::{Judge, Read, each_document_in};
use crate::report::Palette;
use crate::unjudged;

/// What `--fix` or `--diff` is to do.
#[derive(Clone, Copy, Debug)]
pub struct Fixing {
    /// Which fixes to make.
    pub reach: Reach,
    /// Whether to print a patch, and leave the files alone.
    pub is_preview: bool,
}

/// Which fixes are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Those that cannot change how a workload runs.
    Safe,
    /// Every one.
    All,
}

/// What fixing came to.
#[derive(Debug, Default)]
pub struct Tally {
    /// How many fields were changed.
    pub made: usize,
    /// How many more would be, but for the [`Reach`].
    pub waiting: usize,
    /// How many files were changed.
    pub files: usize,
    /// Why some objects were left as they are.
    pub refusals: Vec<Problem>,
    /// Why some files could not be written.
    pub failures: Vec<Problem>,
    /// The patch or, for standard input, its mended text.
    pub printed: Vec<u8>,
}

/// A file's mended text, not yet written.
pub struct Fixed {
    pub before: Arc<File>,
    pub splices: Vec<Splice>,
    pub tally: Tally,
}

impl Tally {
    pub(crate) fn add(&mut self, other: Self) {
        self.made += other.made;
        self.waiting += other.waiting;
        self.files += other.files;
        self.refusals.extend(other.refusals);
        self.failures.extend(other.failures);
        self.printed.extend(other.printed);
    }
}

impl Fixed {
    fn new(before: &Arc<File>) -> Self {
        Self { before: Arc::clone(before), splices: Vec::new(), tally: Tally::default() }
    }

    /// Adds the edit that turns one of the file's documents into `draft`.
    fn edit<'a>(&mut self, read: Read<'a>, draft: &Draft<'a>, made: usize) {
        if made == 0 {
            return;
        }
        match read.file.source.edit(read.arena, read.document, draft.finish(read.arena)) {
            Ok(splice) => {
                self.splices.push(splice);
                self.tally.made += made;
            }
            Err(refusal) => {
                let place = read.file.place(refusal.offset..refusal.offset);
                self.tally.refusals.push(Problem::at(place, format_args!("not fixed: {refusal}")));
            }
        }
    }

    /// Gives up every edit.
    fn refuse(&mut self, reason: &str) {
        let refusal =
            Problem::of_file(self.before.name.clone(), format_args!("not fixed: {reason}"));
        self.tally.refusals.push(refusal);
        (self.splices, self.tally.made) = (Vec::new(), 0);
    }

    fn text(&self) -> String {
        self.before.source.spliced(&self.splices)
    }

    /// Refuses the edits if the file was reached through a link that leads out of `named`, the
    /// real paths that the user gave.
    fn keep_within(&mut self, named: &[PathBuf]) {
        let path = Path::new(&self.before.name);
        if !self.splices.is_empty() && self.before.name != STDIN {
            let real = paths::real(path);
            if real != paths::absolute(path) && !named.iter().any(|named| real.starts_with(named)) {
                self.refuse_link();
            }
        }
    }

    pub fn refuse_link(&mut self) {
        if !self.splices.is_empty() {
            self.refuse("a link leads out of the folders that you named");
        }
    }

    /// Writes or prints the edits. Gives the file as it now is.
    pub fn deliver(mut self, fixing: Fixing, named: &[PathBuf]) -> (Arc<File>, Tally) {
        self.keep_within(named);
        let is_filter = self.before.name == STDIN && !fixing.is_preview;
        if self.splices.is_empty() && !is_filter {
            return (self.before, self.tally);
        }
        let after =
            File::new(self.before.name.clone(), Source::new(self.text()), self.before.is_found);
        let Self { before, splices, mut tally } = self;
        tally.files = usize::from(!splices.is_empty());
        let done = if fixing.is_preview {
            write_patch(&mut tally.printed, &before, &after, Palette::of(&io::stdout()))
        } else if is_filter {
            tally.printed = after.source.text().into();
            Ok(())
        } else {
            let path = paths::real(Path::new(&before.name));
            Replacement::prepare(path, before.source.text(), after.source.text())
                .and_then(Replacement::commit)
        };
        if let Err(error) = &done {
            tally
                .failures
                .push(Problem::of_file(before.name.clone(), format_args!("not fixed: {error}")));
            (tally.made, tally.files) = (0, 0);
        }
        (if done.is_ok() && !fixing.is_preview { after } else { before }, tally)
    }
}

/// Mends a file of plain manifests. A document that cannot be read is left for the check to report.
pub fn fix(judge: &Judge, file: &Arc<File>, reach: Reach, may_be_patch: bool) -> Fixed {
    let documents = each_document_in(file, &|read| fix_document(judge, read, reach, may_be_patch));
    let mut fixed = Fixed::new(file);
    for document in documents.into_iter().flatten() {
        fixed.splices.extend(document.splices);
        fixed.tally.add(document.tally);
    }
    fixed
}

fn fix_document(
    judge: &Judge,
    read: Read<'_>,
    reach: Reach,
    may_be_patch: bool,
) -> Result<Fixed, Problem> {
    let (arena, manifests) = (read.arena, read.applied()?);
    let facts_of_each: Vec<_> = manifests.iter().map(|_| judge.facts()).collect();
    let (mut fixed, mut draft, mut made) =
        (Fixed::new(read.file), Draft::new(read.document.value), 0);
    for (&manifest, facts) in manifests.iter().zip(&facts_of_each) {
        let verdict = judge.verdict(arena, manifest, facts);
        if may_be_patch && unjudged::is_patch(manifest.object, verdict.templates) {
            continue;
        }
        if reach == Reach::All && verdict.changes().next().is_some() {
            let withheld = verdict.for_fix(arena).withheld.into_iter().map(|(field, reason)| {
                let note = format_args!("`{field}` is left to the webhook: {reason}");
                Problem::at(read.place(manifest.path.concat(arena, field)), note)
            });
            fixed.tally.refusals.extend(withheld);
        }
        let count = |to| count_fixes(arena, manifest.written, to);
        match (Mender { judge, arena, facts }).mend(&verdict, reach) {
            Ok(None) => {}
            Ok(Some(mended)) => {
                draft.set(manifest.path, mended.within_reach);
                made += count(mended.within_reach);
                fixed.tally.waiting +=
                    count(mended.wholly).saturating_sub(count(mended.within_reach));
            }
            Err(reason) => {
                let reason = format_args!("not fixed: {reason}");
                fixed.tally.refusals.push(Problem::at(read.place(manifest.path), reason));
            }
        }
    }
    fixed.edit(read, &draft, made);
    Ok(fixed)
}
