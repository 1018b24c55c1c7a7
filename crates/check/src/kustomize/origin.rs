//! Which of an object's base and patches set a field.

use std::ops::Range;
use std::sync::Arc;

use podgate_document::{Arena, Document, Node, Path, Source, Step, Value};
use podgate_input::{File, Place};

/// An object of a base, and what the overlays above it did.
pub struct Origin<'a> {
    /// The real path of the base's file.
    pub path: &'a std::path::Path,
    pub base: Layer<'a>,
    /// Each name that it has had, from the base's on.
    pub(super) names: Vec<&'a str>,
    pub(super) namespace: &'a str,
    /// In the order that they were applied.
    pub(super) patches: Vec<Layer<'a>>,
    /// The `images` entries of its overlays.
    pub(super) images: Vec<Layer<'a>>,
}

/// A part of a document: an object, a patch, or an entry of a kustomization.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub file: &'a Arc<File>,
    pub document: Document<'a>,
    pub node: Node<'a>,
    /// For a patch in quotes, which has no lines of its own: where the quotes are.
    pub(super) within: Option<(usize, usize)>,
}

/// How near a layer comes to writing a field.
struct Reach<'a> {
    layer: Layer<'a>,
    node: Node<'a>,
    /// How many steps of the field's path it does not write.
    missing: usize,
}

impl<'a> Origin<'a> {
    pub(super) fn new(path: &'a std::path::Path, base: Layer<'a>) -> Self {
        let [name, namespace] =
            ["name", "namespace"].map(|key| base.node.get("metadata").get(key).text());
        Self { path, base, names: vec![name], namespace, patches: Vec::new(), images: Vec::new() }
    }

    pub(super) fn kind(&self) -> &'a str {
        self.base.node.get("kind").text()
    }

    pub(super) fn name(&self) -> &'a str {
        self.names.last().copied().unwrap_or_default()
    }

    /// Whether a patch may be meant for this object. Patterns and selectors are taken to match,
    /// since a patch is blamed only for a value that it holds.
    pub(super) fn is_target(&self, target: Value<'_>, patch: Layer<'_>) -> bool {
        let (kind, name) = match target {
            Value::Null => (*patch.node.get("kind"), *patch.node.get("metadata").get("name")),
            _ => (target.get("kind"), target.get("name")),
        };
        let is_open = |pattern: Value<'_>| {
            pattern.as_str().is_none_or(|it| it.contains(['*', '|', '(', '[', '+', '^', '$']))
        };
        (is_open(kind) || kind.text() == self.kind())
            && (is_open(name) || self.names.contains(&name.text()))
    }

    /// The line that set the field at `path` of the `built` object. For a field that nothing
    /// sets, the first line that gave its closest ancestor.
    pub fn place<'v>(&'v self, built: Value<'v>, path: Path<'v>) -> Place {
        let (steps, value) = (path.steps(), built.at(path));
        let mut reaches = vec![Reach::of(self.base, self.base.node, built, &steps)];
        for &patch in &self.patches {
            match patch.node.value() {
                Value::List(_) => reaches.extend(
                    patch
                        .node
                        .items()
                        .filter_map(|it| Reach::of_operation(patch, it, built, &steps)),
                ),
                _ => reaches.push(Reach::of(patch, patch.node, built, &steps)),
            }
        }
        let sets_it = |reach: &&Reach| reach.missing == 0 && reach.node.value() == value;
        if let Some(reach) = reaches.iter().rev().find(sets_it) {
            return reach.layer.place(reach.node.path());
        }
        let mut images =
            self.images.iter().rev().filter(|_| steps.last() == Some(&Step::Key("image")));
        let gives_it = |entry: &&Layer| {
            let name = entry.node.find("newName").unwrap_or(*entry.node.get("name"));
            name.as_str().is_some_and(|name| value.text().starts_with(name))
        };
        match (images.find(gives_it), reaches.iter().min_by_key(|reach| reach.missing)) {
            (Some(entry), _) => entry.place(entry.node.path()),
            (None, Some(reach)) => reach.layer.place(reach.node.path()),
            (None, None) => self.base.place(self.base.node.path()),
        }
    }
}

impl<'a> Layer<'a> {
    fn place(self, path: Path<'_>) -> Place {
        let own = || self.document.spans.closest(path).focus();
        self.file.place(self.within.map_or_else(own, |(start, end)| start..end))
    }

    /// The patch that is written as the string `text` of this kustomization.
    pub(super) fn inline(self, text: Node<'a>) -> Vec<Self> {
        let (arena, source) = (text.arena(), &self.file.source);
        let Range { start, end } = self.document.spans.closest(text.path()).value();
        let line = source.line(source.position(start).line).unwrap_or(start..end).start;
        // The lines of a `|` block are YAML as they stand.
        let is_block = source.text()[line..start].trim().is_empty();
        let (documents, within) = match source.read(arena, line..end) {
            Ok(documents) if is_block => (documents, None),
            _ => (Source::read_str(arena, text.text()).unwrap_or_default(), Some((start, end))),
        };
        let layer = |document: Document<'a>| Self {
            document,
            node: Node::root(arena, document.value),
            within,
            ..self
        };
        documents.into_iter().map(layer).collect()
    }
}

impl<'a> Reach<'a> {
    /// Follows `steps` from `node`, which stands where `built` does.
    fn of(
        layer: Layer<'a>,
        mut node: Node<'a>,
        mut built: Value<'a>,
        mut steps: &[Step<'a>],
    ) -> Self {
        while let Some((&step, rest)) = steps.split_first()
            && let Some(child) = counterpart(node, built, step).and_then(Node::present)
        {
            (node, built, steps) = (child, child_of(built, step), rest);
        }
        Self { layer, node, missing: steps.len() }
    }

    /// The same for a JSON Patch operation, if it writes on the way.
    fn of_operation(
        layer: Layer<'a>,
        operation: Node<'a>,
        mut built: Value<'a>,
        mut steps: &[Step<'a>],
    ) -> Option<Self> {
        let value =
            operation.get("value").present().filter(|_| operation.get("op").text() != "test")?;
        let mut tokens = operation.get("path").text().split('/').skip(1).peekable();
        while let Some(token) = tokens.next() {
            let (&step, rest) = steps.split_first()?;
            (built, steps) = (child_of(built, step), rest);
            let is_on_the_way = match step {
                Step::Key(key) => token.replace("~1", "/").replace("~0", "~") == key,
                // An added item can have moved since.
                Step::Index(_) if tokens.peek().is_none() => is_same_item(value.value(), built),
                Step::Index(index) => token.parse() == Ok(index),
            };
            is_on_the_way.then_some(())?;
        }
        let reach = Self::of(layer, value, built, steps);
        // The operation's own `path` says more than a bare `value` does.
        let shown = (reach.node.path() == value.path()).then(|| operation.get("path").path());
        let span = shown.map(|path| layer.place(path).span);
        let within = span.map(|span| (span.start, span.end)).or(layer.within);
        Some(Self { layer: Layer { within, ..layer }, ..reach })
    }
}

/// The path in `to` of the field that is at `path` in `from`, where list items may have moved.
/// None if `to` lacks an item on the way.
pub fn same_field<'a>(
    arena: &'a Arena,
    from: Value<'a>,
    path: Path<'a>,
    to: Value<'a>,
) -> Option<Path<'a>> {
    let follow = |(node, from), step| Some((counterpart(node, from, step)?, child_of(from, step)));
    let (node, _) = path.steps().into_iter().try_fold((Node::root(arena, to), from), follow)?;
    Some(node.path())
}

/// The child of `node` that stands for the one at `step` of `built`.
fn counterpart<'a>(node: Node<'a>, built: Value<'a>, step: Step<'a>) -> Option<Node<'a>> {
    let index = match step {
        Step::Key(key) => return Some(node.get(key)),
        Step::Index(index) => index,
    };
    let (item, own) = (child_of(built, step), node.value().items());
    let in_place = Some(index).filter(|&index| index < own.len());
    let same = in_place.into_iter().chain(0..own.len()).find(|&at| is_same_item(own[at], item));
    let at = same.or(in_place.filter(|_| item.find("name").is_none()))?;
    Some(node.at(Path::ROOT.join(node.arena(), at)))
}

fn is_same_item(a: Value<'_>, b: Value<'_>) -> bool {
    a.find("name").map_or_else(|| a == b, |name| name == b.get("name"))
}

fn child_of<'a>(value: Value<'a>, step: Step<'_>) -> Value<'a> {
    match step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.items().get(index).copied().unwrap_or_default(),
    }
}
