//! The files and folders that one kustomization file names.

use std::path::PathBuf;
use std::sync::Arc;

use podgate_document::{Arena, Document, Node};
use podgate_input::{File, Problem, paths};

use super::Graph;

/// Every path is a real one.
#[derive(Debug, Default)]
pub struct Kustomization {
    /// The kustomization file.
    pub path: PathBuf,
    pub folder: PathBuf,
    /// A component cannot be built alone.
    pub is_component: bool,
    /// The other kustomizations that it uses.
    pub folders: Vec<PathBuf>,
    /// The files that hold its own objects.
    pub resources: Vec<PathBuf>,
    /// Its patches, and the other files that are not manifests.
    pub parts: Vec<PathBuf>,
    /// The files and folders that it reaches through a link.
    pub linked: Vec<PathBuf>,
    /// Why it cannot be built.
    pub fault: Option<Problem>,
    /// The first thing that building it would fetch.
    pub remote: Option<Problem>,
}

impl Kustomization {
    /// None if the file only has the name of one, as Flux's own Kustomization objects often do.
    pub fn read(graph: &Graph, path: PathBuf) -> Option<Self> {
        let mut own = Self { folder: path.parent()?.into(), path, ..Self::default() };
        let (arena, file) = (Arena::new(), graph.file(&own.path));
        let read = file.as_ref().map_err(Problem::clone);
        let (file, documents) = match read.and_then(|file| Ok((file, file.all_documents(&arena)?)))
        {
            Ok(read) => read,
            Err(problem) => return Some(Self { fault: Some(problem), ..own }),
        };
        let Some(&document) = documents.first() else { return Some(own) };
        let root = Node::root(&arena, document.value);
        if root.get("apiVersion").as_str().is_some_and(|it| !it.starts_with("kustomize.config.")) {
            return None;
        }
        own.is_component = root.get("kind").text() == "Component";

        let list = |key| root.get(key).items();
        for entry in ["resources", "bases", "components"].into_iter().flat_map(list) {
            let files = own.resolve(file, document, entry);
            own.resources.extend(files);
        }
        for entry in ["generators", "transformers", "validators"].into_iter().flat_map(list) {
            let Some(plugin) = own.resolve(file, document, entry) else { continue };
            if let Ok(file) = graph.file(&plugin) {
                // To some other plugin, a `path` may be no file at all.
                let (arena, fault) = (Arena::new(), own.fault.take());
                for document in file.all_documents(&arena).unwrap_or_default() {
                    own.add_parts(&file, document, Node::root(&arena, document.value));
                }
                own.fault = fault;
            }
            own.parts.push(plugin);
        }
        for entry in ["patchesStrategicMerge", "configurations", "crds"].into_iter().flat_map(list)
        {
            let part = own.resolve(file, document, entry);
            own.parts.extend(part);
        }
        let keys = ["patches", "patchesJson6902", "replacements", "helmCharts"];
        let generators = ["configMapGenerator", "secretGenerator"];
        for entry in keys.into_iter().chain(generators).flat_map(list).chain([root.get("openapi")])
        {
            own.add_parts(file, document, entry);
        }
        Some(own)
    }

    /// Every file that it reads.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(&self.resources).chain(&self.parts)
    }

    /// The real path of something that it names.
    pub fn locate(&self, entry: &str) -> PathBuf {
        paths::real(&self.folder.join(entry))
    }

    /// Adds the files that a patch, a generator or a plugin's settings name.
    fn add_parts(&mut self, file: &Arc<File>, document: Document<'_>, settings: Node<'_>) {
        let single = ["path", "env", "valuesFile"].map(|key| settings.get(key));
        let lists =
            ["paths", "files", "envs", "additionalValuesFiles"].map(|key| settings.get(key));
        for entry in single.into_iter().chain(lists.into_iter().flat_map(Node::items)) {
            let part = self.resolve(file, document, entry);
            self.parts.extend(part);
        }
    }

    /// The file that `entry` names. A folder, a remote address or a missing file is recorded.
    fn resolve(
        &mut self,
        file: &Arc<File>,
        document: Document<'_>,
        entry: Node<'_>,
    ) -> Option<PathBuf> {
        // A patch or a plugin's settings may be written in place of a file's name.
        let name = entry.as_str().filter(|name| !name.contains(['\n', '{']))?;
        let problem =
            |cause| Problem::at(file.place(document.spans.closest(entry.path()).focus()), cause);
        // A generator's file may be given a key, as in `settings.json=prod.json`.
        let unkeyed = name.split_once('=').map_or(name, |(_, path)| path);
        if is_remote(name) {
            // The address can hold a token.
            let remote =
                problem("it uses a remote file or base; pass --allow-network, or keep a copy here");
            self.remote.get_or_insert(Problem { shows_line: false, ..remote });
            return None;
        }
        let path =
            [name, unkeyed].into_iter().map(|name| self.locate(name)).find(|path| path.exists());
        if self.locate(name) != paths::absolute(&self.folder.join(name)) {
            self.linked.extend(path.clone());
        }
        match path {
            Some(file) if !file.is_dir() => return Some(file),
            Some(folder) => self.folders.push(folder),
            None => _ = self.fault.get_or_insert(problem("no such file or folder")),
        }
        None
    }
}

/// Whether Kustomize would take `name` for an address.
fn is_remote(name: &str) -> bool {
    let first = name.split(['/', ':']).next().unwrap_or_default();
    name.contains("://")
        || name.starts_with("git::")
        || first.eq_ignore_ascii_case("github.com")
        || (first.contains('@') && first.len() < name.len())
}
