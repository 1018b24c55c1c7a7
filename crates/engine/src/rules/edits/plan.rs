//! The edits that a rule wants. One plan serves to change a pod and to say where it falls short.

use podgate_document::{Arena, Draft, Node, Path, Step, Value, bulk};
use podgate_kubernetes::patch::merge;
use podgate_kubernetes::words::clipped;

use crate::context::Context;
use crate::facts::Answer;
use crate::rules::{Rule, Stage};
use crate::{Action, Finding};

/// The API server's limit on the keys and values of one object's annotations.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug)]
struct Edit<'a> {
    rule: &'static str,
    container: Option<&'a str>,
    path: Path<'a>,
    old: Value<'a>,
    new: Value<'a>,
    /// False if it would make the pod invalid. Such an edit is reported, and never made.
    is_possible: bool,
}

/// Edits of one object, each to a different place and each a real change.
#[derive(Debug, Default)]
pub(crate) struct Plan<'a> {
    edits: Vec<Edit<'a>>,
    rule: &'static str,
    container: Option<&'a str>,
}

impl<'a> Plan<'a> {
    /// The next edits are those of `rule`, to the pod as a whole.
    pub fn under(&mut self, rule: &'static str) -> &mut Self {
        (self.rule, self.container) = (rule, None);
        self
    }

    /// The next edits are to this container.
    pub fn within(&mut self, container: &'a str) -> &mut Self {
        self.container = Some(container);
        self
    }

    pub fn set(&mut self, place: Node<'a>, value: impl Into<Value<'a>>) {
        self.change(place.path(), place.value(), value.into());
    }

    fn change(&mut self, path: Path<'a>, old: Value<'a>, new: Value<'a>) {
        if old != new {
            let (rule, container) = (self.rule, self.container);
            self.edits.push(Edit { rule, container, path, old, new, is_possible: true });
        }
    }

    pub fn fill(&mut self, place: Node<'a>, value: impl Into<Value<'a>>) {
        if place.is_null() {
            self.set(place, value);
        }
    }

    pub fn set_keys(&mut self, map: Node<'a>, pairs: impl Iterator<Item = (&'a str, &'a str)>) {
        let find = bulk::key_finder(map.value());
        for (key, value) in pairs {
            self.change(
                map.path().join(map.arena(), key),
                find(key).unwrap_or_default(),
                value.into(),
            );
        }
    }

    pub fn fill_keys(&mut self, map: Node<'a>, pairs: impl Iterator<Item = (&'a str, &'a str)>) {
        self.set_keys(map, missing_from(map.value(), pairs));
    }

    /// Sets annotations, as far as the API server has room for them.
    pub fn annotate(&mut self, map: Node<'a>, pairs: impl Iterator<Item = (&'a str, &'a str)>) {
        let first = self.edits.len();
        self.set_keys(map, pairs);
        let weight = |key: &str, value: Value| value.as_str().map_or(0, |v| key.len() + v.len());
        let mut size: usize = map.value().entries().iter().map(|&(k, v)| weight(k, v)).sum();
        for edit in &mut self.edits[first..] {
            let Some((_, Step::Key(key))) = edit.path.split_last() else {
                continue;
            };
            let grown = size + weight(key, edit.new) - weight(key, edit.old);
            edit.is_possible = grown <= MAX_ANNOTATION_BYTES;
            size = if edit.is_possible { grown } else { size };
        }
    }

    pub fn fill_annotations(
        &mut self,
        map: Node<'a>,
        pairs: impl Iterator<Item = (&'a str, &'a str)>,
    ) {
        self.annotate(map, missing_from(map.value(), pairs));
    }

    /// See [`merge::filled`].
    pub fn fill_items(&mut self, list: Node<'a>, field: &str, items: &[Value<'a>]) {
        self.set(list, merge::filled(list.arena(), list.value(), field, items.iter().copied()));
    }

    /// See [`merge::overridden`].
    pub fn set_items(&mut self, list: Node<'a>, field: &str, items: &[Value<'a>]) {
        self.set(list, merge::overridden(list.arena(), list.value(), field, items));
    }

    /// `object` with the edits made.
    pub fn applied_to(&self, arena: &'a Arena, object: Value<'a>) -> Value<'a> {
        let mut draft = Draft::new(object);
        let possible = self.edits.iter().filter(|edit| edit.is_possible);
        bulk::set_all(&mut draft, possible.map(|edit| (edit.path, edit.new)));
        draft.finish(arena)
    }

    /// Makes the edits that no exception waives.
    pub fn apply(mut self, cx: &mut Context<'a>) {
        self.edits.retain(|edit| cx.exception(edit.rule, edit.container).is_none());
        cx.replace(self.applied_to(cx.arena, cx.request.object));
    }

    /// Reports each edit as one that the object lacks.
    pub fn report(self, cx: &mut Context<'a>) {
        const MOST_SHOWN: usize = 200;
        let is_mirror = !self.edits.is_empty() && cx.template().is_some_and(|pod| pod.is_mirror());
        for edit in self.edits {
            let wanted = edit.new.to_string();
            let message = format_args!("{} must be {}", edit.path, clipped(&wanted, MOST_SHOWN));
            let help = if edit.is_possible {
                is_mirror.then_some("a mirror pod is never changed; set it there")
            } else {
                Some("the pod's annotations would pass 256 KiB")
            };
            let finding = cx.finding(edit.rule, edit.path, message);
            cx.report(Finding { container: edit.container, help, ..finding });
        }
    }

    /// Reports where the final object falls short of `rule`'s overrides, unless the overrides
    /// that run after it would put that place back as it is.
    pub fn confirm(mut self, cx: &mut Context<'a>, rule: &dyn Rule) -> Answer<()> {
        if self.edits.is_empty() {
            return Ok(());
        }
        let mut trial = Context::new(cx.arena, cx.policies, cx.facts, cx.origin, cx.request);
        (trial.owner, trial.submitted, trial.previous) = (cx.owner, cx.submitted, cx.previous);
        trial.replace(self.applied_to(cx.arena, cx.request.object));
        let entries = cx.policies.entries().iter();
        let later = entries.skip_while(|entry| !std::ptr::addr_eq(&*entry.rule, rule)).skip(1);
        for entry in later.take_while(|entry| entry.stage == Stage::Overrides) {
            trial.policy = &entry.policy;
            if entry.policy.action == Action::Deny && entry.policy.covers(&trial)? {
                entry.rule.mutate(&mut trial)?;
            }
        }
        let mut settled = bulk::path_finder(trial.request.object);
        self.edits.retain(|edit| !edit.is_possible || settled(edit.path) != edit.old);
        self.report(cx);
        Ok(())
    }
}

fn missing_from<'a>(
    map: Value<'a>,
    pairs: impl Iterator<Item = (&'a str, &'a str)>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let find = bulk::key_finder(map);
    pairs.filter(move |(key, _)| find(key).is_none())
}
