//! The annotations that keep each changed image as its author wrote it.

use std::cell::OnceCell;

use foldhash::{HashMap, HashMapExt};
use podgate_document::{Draft, Node, Value};
use podgate_engine::View;
use podgate_kubernetes::image::{Holder, ImageField};
use podgate_kubernetes::names;

/// The API server refuses an object whose annotations pass 256 KiB. Other rules add theirs later,
/// so originals stop short of that.
const MAX_ANNOTATION_BYTES: usize = 240 << 10;

pub(super) struct Originals<'a> {
    annotations: Node<'a>,
    positions: OnceCell<HashMap<&'a str, usize>>,
    /// Keys, with the value to set or none to remove.
    edits: Vec<(&'a str, Option<&'a str>)>,
    /// False for a subresource, where the API server drops changes to metadata.
    is_stored: bool,
}

impl<'a> Originals<'a> {
    /// With room for this many fields' edits.
    pub fn new(view: &View<'a>, fields: usize) -> Self {
        Self {
            annotations: view.object().get("metadata").get("annotations"),
            positions: OnceCell::new(),
            edits: Vec::with_capacity(fields),
            is_stored: view.request.subresource.is_empty(),
        }
    }

    pub fn record(&mut self, field: &ImageField<'a>) {
        self.edits.extend(key(field).map(|key| (key, Some(field.image.text()))));
    }

    pub fn forget(&mut self, field: &ImageField<'a>) {
        self.edits.extend(key(field).map(|key| (key, None)));
    }

    pub fn recorded(&self, field: &ImageField<'a>) -> Option<&'a str> {
        let position = *self.positions.get_or_init(|| self.index(0)).get(key(field)?)?;
        self.annotations.value().entries()[position].1.as_str()
    }

    pub fn write(self, draft: &mut Draft<'a>) {
        if self.edits.is_empty() || !self.is_stored {
            return;
        }
        let old = self.annotations.value().entries();
        let mut used: usize = old.iter().map(|(key, value)| key.len() + value.text().len()).sum();
        let mut entries = Vec::with_capacity(old.len() + self.edits.len());
        entries.extend(old.iter().copied().map(Some));
        let mut positions = self.index(self.edits.len());
        for (key, value) in self.edits {
            used += value.map_or(0, |value| key.len() + value.len());
            let position = *positions.entry(key).or_insert_with(|| {
                entries.push(None);
                entries.len() - 1
            });
            let value = value.filter(|_| used <= MAX_ANNOTATION_BYTES);
            entries[position] = value.map(|value| (key, Value::Str(value)));
        }
        let annotations = self.annotations.arena().map(entries.into_iter().flatten());
        draft.set(self.annotations.path(), annotations);
    }

    /// The position of each annotation, with room for `more`.
    fn index(&self, more: usize) -> HashMap<&'a str, usize> {
        let entries = self.annotations.value().entries();
        let mut positions = HashMap::with_capacity(entries.len() + more);
        positions.extend(entries.iter().map(|entry| entry.0).zip(0..));
        positions
    }
}

/// None for a name that cannot end a key: Knative's containers need none, and a file may hold a
/// placeholder.
fn key<'a>(field: &ImageField<'a>) -> Option<&'a str> {
    const PREFIX: &str = "original-image.podgate.dev/";
    let arena = field.image.arena();
    Some(match field.holder {
        Holder::Container(_, name) | Holder::Volume(name) if !can_end_key(name) => return None,
        Holder::Container(_, name) => arena.join(&[PREFIX, name]),
        Holder::Volume(name) => arena.join(&["original-volume-image.podgate.dev/", name]),
        Holder::BuildSource(index, _) => arena.format(format_args!("{PREFIX}source-{index}")),
        Holder::BuildStrategy(_) => arena.join(&[PREFIX, "strategy"]),
    })
}

fn can_end_key(name: &str) -> bool {
    !name.is_empty() && names::label_value(name).is_empty()
}
