//! Finding a template's items in its pod. Most of a pod's lists only grow at their ends, but a
//! StatefulSet puts its claims before the template's volumes, and a RuntimeClass drops tolerations.

use foldhash::HashMap;
use podgate_document::{Arena, Node, Path, Step, Value};

const LISTS: [&str; 2] = ["volumes", "tolerations"];

type Identity<'a> = [&'a str; 5];

fn identity(item: Value<'_>) -> Identity<'_> {
    ["name", "key", "operator", "value", "effect"].map(|field| item.get(field).text())
}

/// The template's and the pod's list, unless the pod's starts with the template's.
fn if_moved<'a>(template: Value<'a>, pod: Value<'a>, list: &str) -> Option<[&'a [Value<'a>]; 2]> {
    let [own, all] = [template, pod].map(|it| it.get("spec").get(list).items());
    let is_in_place =
        own.len() <= all.len() && own.iter().zip(all).all(|(&a, &b)| identity(a) == identity(b));
    (!is_in_place).then_some([own, all])
}

/// The first position of each identity.
fn positions<'a>(items: &[Value<'a>]) -> HashMap<Identity<'a>, usize> {
    items.iter().enumerate().rev().map(|(index, &item)| (identity(item), index)).collect()
}

/// Where each volume and toleration of a pod stands in its template.
pub struct Positions([Vec<usize>; 2]);

impl Positions {
    /// An item that the template lacks is given a place past the end of the template's list.
    pub fn new(template: Value<'_>, pod: Value<'_>) -> Self {
        Self(LISTS.map(|list| {
            let Some([own, all]) = if_moved(template, pod, list) else { return Vec::new() };
            let known = positions(own);
            let place =
                |(index, &item)| known.get(&identity(item)).copied().unwrap_or(own.len() + index);
            all.iter().enumerate().map(place).collect()
        }))
    }

    /// The path in the template that `path` in the pod stands for.
    pub fn in_template<'a>(&self, arena: &'a Arena, path: Path<'a>) -> Path<'a> {
        if self.0.iter().all(Vec::is_empty) {
            return path;
        }
        let mut steps = path.steps();
        if let [Step::Key("spec"), Step::Key(list), Step::Index(index), ..] = &mut steps[..]
            && let Some(list) = LISTS.iter().position(|known| known == list)
        {
            *index = self.0[list].get(*index).copied().unwrap_or(*index);
        }
        steps.into_iter().fold(Path::ROOT, |path, step| path.join(arena, step))
    }
}

/// A pod before and after some changes, with the template's items first and in the template's
/// order, as [`podgate_document::rebase`] needs them. An item that the pod never had is put in both.
pub fn in_written_order<'a>(
    arena: &'a Arena,
    template: Value<'a>,
    mut pods: [Value<'a>; 2],
) -> [Value<'a>; 2] {
    for list in LISTS {
        let Some([own, before]) = if_moved(template, pods[0], list) else { continue };
        let (is_own, had) = (positions(own), positions(before));
        pods = pods.map(|pod| {
            let list = Node::root(arena, pod).get("spec").get(list);
            let (all, places) = (list.value().items(), positions(list.value().items()));
            let first = own.iter().filter_map(|&item| match places.get(&identity(item)) {
                Some(&place) => Some(all[place]),
                None => (!had.contains_key(&identity(item))).then_some(item),
            });
            let rest = all.iter().copied().filter(|&item| !is_own.contains_key(&identity(item)));
            pod.with(arena, list.path(), arena.list(first.chain(rest)))
        });
    }
    pods
}
