//! The edits that a rule wants. One plan serves to change a pod and to say where it falls short.

use podgate_document::{Arena, Draft, Node, Path, Step, Value, bulk};
use podgate_engine::{Change, Edits, Finding, Findings, View};
use podgate_kubernetes::Pod;
use podgate_kubernetes::patch::merge;
use podgate_kubernetes::words::{clipped, listed};

use super::Variable;

/// The API server's limit on the keys and values of one object's annotations.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug)]
struct Edit<'a> {
    rule: &'static str,
    /// Empty for the policy of the rule being run.
    policy: &'a str,
    container: Option<&'a str>,
    path: Path<'a>,
    old: Value<'a>,
    new: Value<'a>,
    /// False if it would make the pod invalid. Such an edit is reported, and never made.
    is_possible: bool,
}

/// Edits of one object, each a real change. Two to one place set the same value.
#[derive(Debug, Default)]
pub(crate) struct Plan<'a> {
    edits: Vec<Edit<'a>>,
    rule: &'static str,
    policy: &'a str,
    container: Option<&'a str>,
    /// The size of the object's annotations, with the edits to them.
    annotation_bytes: Option<usize>,
}

impl<'a> Plan<'a> {
    /// The next edits are those of `rule`, to the pod as a whole.
    pub fn under(&mut self, rule: &'static str) -> &mut Self {
        (self.rule, self.container) = (rule, None);
        self
    }

    /// The next edits are this policy's.
    pub fn by(&mut self, policy: &'a str) -> &mut Self {
        self.policy = policy;
        self
    }

    pub fn len(&self) -> usize {
        self.edits.len()
    }

    /// The place and new value of each edit from the `first` on.
    pub fn edits_from(&self, first: usize) -> impl Iterator<Item = (Path<'a>, Value<'a>)> {
        self.edits[first..].iter().map(|edit| (edit.path, edit.new))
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
            let Self { rule, policy, container, .. } = *self;
            self.edits.push(Edit { rule, policy, container, path, old, new, is_possible: true });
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
        let own = || map.value().entries().iter().map(|&(k, v)| weight(k, v)).sum();
        let size = self.annotation_bytes.get_or_insert_with(own);
        for edit in &mut self.edits[first..] {
            let Some((_, Step::Key(key))) = edit.path.split_last() else {
                continue;
            };
            let grown = *size + weight(key, edit.new) - weight(key, edit.old);
            edit.is_possible = grown <= MAX_ANNOTATION_BYTES;
            *size = if edit.is_possible { grown } else { *size };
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

    /// The same, for items that each come with their policy.
    pub fn fill_from(&mut self, list: Node<'a>, field: &str, items: &[(&'a str, Value<'a>)]) {
        let missing = missing_items(list.value(), field, items);
        let added = missing.iter().map(|&(_, item)| item);
        self.set_by_all(list, &missing, || {
            list.arena().list(list.value().items().iter().copied().chain(added))
        });
    }

    /// The same for a container's `env`, where order matters.
    pub fn fill_variables(&mut self, env: Node<'a>, variables: &[(&'a str, Value<'a>)]) {
        let missing = missing_items(env.value(), "name", variables);
        self.set_by_all(env, &missing, || {
            Variable::added_to(env, missing.iter().map(|&(_, item)| item))
        });
    }

    /// One edit for each policy that has a part in the list's new value.
    fn set_by_all(
        &mut self,
        list: Node<'a>,
        parts: &[(&'a str, Value<'a>)],
        new: impl FnOnce() -> Value<'a>,
    ) {
        if !parts.is_empty() {
            let new = new();
            parts.chunk_by(|a, b| a.0 == b.0).for_each(|own| self.by(own[0].0).set(list, new));
        }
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
    pub fn apply(mut self, view: &View<'a>, edits: &mut Edits<'a>) {
        self.edits.retain(|edit| view.exception(edit.rule, edit.container).is_none());
        self.apply_all(edits);
    }

    /// Makes the edits.
    pub fn apply_all(self, edits: &mut Edits<'a>) {
        let possible = self.edits.into_iter().filter(|edit| edit.is_possible);
        edits.set_all(possible.map(|Edit { policy, path, old, new, .. }| Change {
            policy,
            path,
            before: old,
            after: new,
        }));
    }

    /// Reports each edit as one that the object lacks.
    pub fn report(self, view: &View<'a>, findings: &mut Findings<'a>) {
        findings.extend(self.edits.iter().map(|edit| edit.finding(view)));
    }

    /// The same for overrides, of which a later one may yet have the last word.
    pub fn require(self, view: &View<'a>, findings: &mut Findings<'a>) {
        for edit in self.edits {
            match edit.is_possible {
                true => findings.report_missing(edit.finding(view), edit.new),
                false => findings.report(edit.finding(view)),
            }
        }
    }
}

impl<'a> Edit<'a> {
    fn finding(&self, view: &View<'a>) -> Finding<'a> {
        const MOST_SHOWN: usize = 200;
        // The new value of these lists repeats the pod's own, which may be secret.
        let wanted = match self.path.split_last().map(|(_, last)| last) {
            Some(Step::Key("env")) => {
                let old = bulk::finder(
                    self.old.items().iter().map(|&item| (item.get("name").text(), item)),
                );
                let names = self.new.items().iter().map(|&item| (item.get("name").text(), item));
                let changed: Vec<_> =
                    names.filter(|&(name, item)| old(name) != Some(item)).map(|it| it.0).collect();
                format!("set {}", listed(&changed))
            }
            Some(Step::Key("args" | "command")) => "be as the policy sets it".into(),
            _ => format!("be {}", self.new),
        };
        let help = match self.is_possible {
            true => view
                .template()
                .filter(Pod::is_mirror)
                .map(|_| "a mirror pod is never changed; set it there"),
            false => Some("the pod's annotations would pass 256 KiB"),
        };
        let message = format_args!("{} must {}", self.path, clipped(&wanted, MOST_SHOWN));
        Finding { container: self.container, help, ..view.finding(self.rule, self.path, message) }
    }
}

fn missing_items<'a>(
    list: Value<'a>,
    field: &str,
    items: &[(&'a str, Value<'a>)],
) -> Vec<(&'a str, Value<'a>)> {
    let mut is_missing = merge::lacks(list, field);
    items.iter().copied().filter(|(_, item)| is_missing(item.get(field).text())).collect()
}

fn missing_from<'a>(
    map: Value<'a>,
    pairs: impl Iterator<Item = (&'a str, &'a str)>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let find = bulk::key_finder(map);
    pairs.filter(move |(key, _)| find(key).is_none())
}
