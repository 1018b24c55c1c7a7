//! Pairs each built object with the base that holds it and the patches that were laid over it.
//! This builds nothing: it follows only names, prefixes and namespaces through the overlays.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use podgate_document::{Arena, Document, Node, Value};
use podgate_engine::Manifest;
use podgate_input::File;

use super::origin::{Layer, Origin};
use super::{Graph, Kustomization};

/// The files that one overlay is made of.
pub struct Sources<'g> {
    graph: &'g Graph,
    folder: &'g Path,
    files: HashMap<&'g Path, Arc<File>>,
}

/// The objects that the files hold, by kind.
pub struct Origins<'a>(HashMap<&'a str, Vec<Origin<'a>>>);

impl<'g> Sources<'g> {
    pub fn new(graph: &'g Graph, folder: &'g Path) -> Self {
        let paths = graph.closure(folder).into_iter().flat_map(Kustomization::files);
        let files = paths.filter_map(|path| Some((&**path, graph.file(path).ok()?))).collect();
        Self { graph, folder, files }
    }

    /// The overlay's own kustomization file.
    pub fn kustomization(&self) -> Option<&Arc<File>> {
        self.files.get(&*self.graph.get(self.folder)?.path)
    }

    /// Call it only for an overlay that has been built, and so has no cycle.
    pub fn origins<'a>(&'a self, arena: &'a Arena) -> Origins<'a> {
        let (mut all, mut by_kind) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        self.gather(arena, self.folder, &mut all);
        all.into_iter().for_each(|it| by_kind.entry(it.kind()).or_default().push(it));
        Origins(by_kind)
    }

    /// Adds the objects of the kustomization in `folder`, and applies it to all of `objects`.
    fn gather<'a>(&'a self, arena: &'a Arena, folder: &Path, objects: &mut Vec<Origin<'a>>) {
        let Some(node) = self.graph.get(folder) else { return };
        let Some(&own) = self.layers(arena, &node.path).first() else { return };
        let listed = |key| own.node.get(key).items().map(|entry| node.locate(entry.text()));
        for path in listed("resources").chain(listed("bases")) {
            let mut added = self.objects_in(arena, path.clone());
            self.gather(arena, &path, &mut added);
            objects.extend(added);
        }
        listed("components").for_each(|component| self.gather(arena, &component, objects));

        let keys = ["patchesStrategicMerge", "patches", "patchesJson6902"];
        for entry in keys.into_iter().flat_map(|key| own.node.get(key).items()) {
            let written = [entry.get("path"), entry.get("patch"), entry];
            let Some(text) = written.into_iter().find(|it| it.as_str().is_some()) else { continue };
            let mut patches = self.layers(arena, &node.locate(text.text()));
            if patches.is_empty() {
                patches = own.inline(text);
            }
            for patch in patches {
                let targets =
                    objects.iter_mut().filter(|it| it.is_target(*entry.get("target"), patch));
                targets.for_each(|object| object.patches.push(patch));
            }
        }
        let [prefix, suffix, namespace] =
            ["namePrefix", "nameSuffix", "namespace"].map(|key| own.node.get(key).text());
        for object in objects {
            object.names.push(arena.join(&[prefix, object.name(), suffix]));
            object.namespace = if namespace.is_empty() { object.namespace } else { namespace };
            object.images.extend(own.node.get("images").items().map(|node| Layer { node, ..own }));
        }
    }

    fn objects_in<'a>(&'a self, arena: &'a Arena, path: PathBuf) -> Vec<Origin<'a>> {
        let Some((&path, _)) = self.files.get_key_value(&*path) else { return Vec::new() };
        let objects = self.layers(arena, path).into_iter().flat_map(|layer| {
            let manifests = Manifest::all_in(layer.node).unwrap_or_default().into_iter();
            manifests
                .map(move |it| Origin::new(path, Layer { node: layer.node.at(it.path), ..layer }))
        });
        objects.collect()
    }

    fn layers<'a>(&'a self, arena: &'a Arena, path: &Path) -> Vec<Layer<'a>> {
        let Some(file) = self.files.get(path) else { return Vec::new() };
        let layer = |document: Document<'a>| Layer {
            file,
            document,
            node: Node::root(arena, document.value),
            within: None,
        };
        file.source.documents(arena).unwrap_or_default().into_iter().map(layer).collect()
    }
}

impl<'a> Origins<'a> {
    /// Where a built object came from. None for one that was generated or fetched.
    pub fn of(&self, built: Value<'_>) -> Option<&Origin<'a>> {
        let [name, namespace] =
            ["name", "namespace"].map(|key| built.get("metadata").get(key).text());
        let candidates = self.0.get(built.get("kind").text())?;
        // A patch can rename an object or move it, so a near match will do.
        let likeness = |it: &Origin<'_>| {
            let shared = if name.contains(it.names[0]) { it.names[0].len() } else { 0 };
            (it.name() == name, shared, it.namespace == namespace)
        };
        let best = candidates.iter().rev().max_by_key(|it| likeness(it))?;
        let may_be_renamed = candidates.len() == 1 && !best.patches.is_empty();
        (likeness(best).1 > 0 || may_be_renamed).then_some(best)
    }
}
