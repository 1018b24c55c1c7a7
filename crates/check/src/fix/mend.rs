//! What an object should become: judged and mended until nothing is left to mend.

use podgate_document::{Arena, Change, Draft, Node, Path, Step, Value, diff, rebase};
use podgate_engine::{Action, Manifest, Verdict};

use super::Reach;
use super::cluster::without_cluster_choices;
use super::safe::safe_part;
use crate::batch::Judge;
use crate::report::offered_fix;
use crate::variables;
use podgate_cluster::world::DecisionFacts;

/// Policies' changes take a round and findings' fixes another, and either can call for more.
const MOST_ROUNDS: usize = 8;

/// A manifest as it should be written.
pub struct Mended<'a> {
    pub within_reach: Value<'a>,
    pub wholly: Value<'a>,
}

#[derive(Clone, Copy)]
pub struct Mender<'a> {
    pub judge: &'a Judge,
    pub arena: &'a Arena,
    pub facts: &'a DecisionFacts<'a>,
}

impl<'a> Mender<'a> {
    /// None if there is nothing to mend; an error says why the object is better left alone.
    pub fn mend(self, verdict: &Verdict<'a>, reach: Reach) -> Result<Option<Mended<'a>>, String> {
        let Manifest { object, .. } = verdict.manifest;
        let settled = self.settle(verdict)?;
        let mended = settled.manifest.object;
        if mended == object {
            return Ok(None);
        }
        let denial = settled.decision.findings.iter().find(|f| f.action == Action::Deny);
        if let Some(denial) = denial.filter(|_| verdict.decision.allowed()) {
            return Err(format!("it would then be denied by {}: {}", denial.rule, denial.message));
        }
        let wholly = self.as_written(verdict.manifest, mended);
        let within_reach = match reach {
            Reach::All => wholly,
            Reach::Safe => {
                let safe = safe_part(Node::root(self.arena, object), verdict.templates, mended);
                self.as_written(verdict.manifest, safe)
            }
        };
        Ok(Some(Mended { within_reach, wholly }))
    }

    /// The verdict on the object once a further round would change nothing.
    fn settle(self, first: &Verdict<'a>) -> Result<Verdict<'a>, String> {
        let mut verdict = first.clone();
        verdict.manifest = Manifest::of(first.manifest.object);
        for _ in 0..MOST_ROUNDS {
            if let Some(field) = verdict.displaced {
                return Err(format!(
                    "converting the init container annotation would overwrite `{field}`; \
                     remove one of the two"
                ));
            }
            let next = self.round(&verdict);
            if next == verdict.manifest.object {
                return Ok(verdict);
            }
            verdict = self.judge.verdict(self.arena, Manifest::of(next), self.facts);
        }
        Err("the policies change it again each time".into())
    }

    /// The object with the policies' changes or, once it has those, with its findings' fixes. In
    /// this order because a fix's path counts any containers that the policies add.
    fn round(self, verdict: &Verdict<'a>) -> Value<'a> {
        let object = verdict.manifest.object;
        let edited = without_cluster_choices(self.arena, verdict);
        if edited != object {
            return edited;
        }
        let mut draft = Draft::new(object);
        let fixes = verdict.decision.findings.iter().filter_map(offered_fix);
        for fix in fixes.filter(|fix| has_room_for(object, fix.path)) {
            draft.set(fix.path, fix.value);
        }
        draft.finish(self.arena)
    }

    /// The changes that made `mended`, on the manifest as its file has it.
    fn as_written(self, manifest: Manifest<'a>, mended: Value<'a>) -> Value<'a> {
        let Manifest { written, object, .. } = manifest;
        let changed = rebase(self.arena, written, object, mended);
        variables::restored(self.arena, written, object, changed)
    }
}

/// Whether every list item on the way to `path` is in `object`, and not one that a cluster adds.
pub fn has_room_for(object: Value<'_>, path: Path<'_>) -> bool {
    match path.split_last() {
        None => true,
        Some((_, Step::Index(_))) => !object.at(path).is_null(),
        Some((parent, Step::Key(_))) => has_room_for(object, parent),
    }
}

/// How many fields differ. A list or a scalar is one, however deep in new maps it lies.
pub fn count_fixes<'a>(arena: &'a Arena, old: Value<'a>, new: Value<'a>) -> usize {
    fn fields(value: Value<'_>) -> usize {
        value.entries().iter().map(|&(_, value)| fields(value)).sum::<usize>().max(1)
    }
    let count = |change| match change {
        Change::Add(_, value) | Change::Replace(_, value) => fields(value),
        Change::Remove(_) => 1,
    };
    diff(arena, old, new).into_iter().map(count).sum()
}
