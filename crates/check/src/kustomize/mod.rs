//! Kustomize: which files each overlay is made of, building one, and tracing a built field back
//! to the base or patch that set it.

mod kustomization;
mod origin;
mod sources;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use podgate_cluster::lock;
use podgate_input::paths::{self, Spellings};
use podgate_input::{File, Input, KUSTOMIZATIONS, Problem};

pub use self::kustomization::Kustomization;
pub use self::origin::{Origin, same_field};
pub use self::sources::Sources;
use crate::renderer::{Failure, RenderArgs};

/// Kustomizations by their real folders, with all that they use.
#[derive(Default)]
pub struct Graph {
    pub spellings: Spellings,
    nodes: BTreeMap<PathBuf, Kustomization>,
    /// Many overlays share one base, which is read once.
    files: Mutex<HashMap<PathBuf, Result<Arc<File>, Problem>>>,
}

impl Graph {
    pub fn new(spellings: Spellings) -> Self {
        Self { spellings, ..Self::default() }
    }

    /// Adds the kustomization in `folder`, if there is one, and those that it uses.
    pub fn load(&mut self, folder: &Path) {
        let mut queue = vec![folder.to_path_buf()];
        while let Some(folder) = queue.pop() {
            if self.nodes.contains_key(&folder) {
                continue;
            }
            let path = KUSTOMIZATIONS.iter().map(|name| folder.join(name)).find(|it| it.is_file());
            if let Some(node) = path.and_then(|path| Kustomization::read(self, path)) {
                queue.extend(node.folders.iter().cloned());
                self.nodes.insert(folder, node);
            }
        }
    }

    pub fn get(&self, folder: &Path) -> Option<&Kustomization> {
        self.nodes.get(folder)
    }

    pub fn all(&self) -> impl Iterator<Item = &Kustomization> {
        self.nodes.values()
    }

    /// The kustomization in `folder`, then each that it uses, however indirectly.
    pub fn closure(&self, folder: &Path) -> Vec<&Kustomization> {
        let (mut found, mut seen) = (Vec::from_iter(self.get(folder)), HashSet::default());
        seen.insert(folder);
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            let new = node.folders.iter().filter(|used| seen.insert(used));
            found.extend(new.filter_map(|used| self.get(used)));
            next += 1;
        }
        found
    }

    /// Those of `folders` that can be built, and that no other of them uses.
    pub fn final_overlays<'a>(&'a self, folders: impl Iterator<Item = &'a Path>) -> Vec<&'a Path> {
        let nodes = folders.filter_map(|folder| self.get(folder)).filter(|it| !it.is_component);
        let closures: BTreeMap<_, _> =
            nodes.map(|it| (&*it.folder, self.closure(&it.folder))).collect();
        let mut used = HashSet::default();
        for (&user, closure) in &closures {
            // Two that use each other are both built, so that Kustomize reports the cycle.
            let uses_back = |folder: &Path| {
                closures.get(folder).is_some_and(|back| back.iter().any(|it| it.folder == user))
            };
            used.extend(closure.iter().map(|it| &*it.folder).filter(|folder| !uses_back(folder)));
        }
        closures.into_keys().filter(|folder| !used.contains(folder)).collect()
    }

    /// The file at a real path, under the name that the user would give it.
    pub fn file(&self, path: &Path) -> Result<Arc<File>, Problem> {
        let read = || Input::Named(self.spellings.of(path)).read();
        lock(&self.files).entry(path.into()).or_insert_with(read).clone()
    }

    /// Whether some kustomization reaches the file at this real path through a link.
    pub fn is_behind_link(&self, path: &Path) -> bool {
        self.all().flat_map(|it| &it.linked).any(|linked| path.starts_with(linked))
    }

    /// Reads a file anew when it is next asked for.
    pub fn forget(&self, path: &Path) {
        lock(&self.files).remove(path);
    }

    /// What to call the overlay in `folder`.
    pub fn name(&self, folder: &Path) -> String {
        paths::folder_name(&self.spellings.of(folder))
    }

    /// What Kustomize builds from the overlay in `folder`.
    pub fn build(&self, folder: &Path, args: &RenderArgs) -> Result<Arc<File>, Problem> {
        self.build_copy(folder, folder, args)
    }

    /// The same from `copy`, which is laid out as `folder` is.
    pub fn build_copy(
        &self,
        folder: &Path,
        copy: &Path,
        args: &RenderArgs,
    ) -> Result<Arc<File>, Problem> {
        let (closure, name) = (self.closure(folder), self.name(folder));
        let cannot = |cause: &str| format!("cannot build {name}: {cause}");
        let remote = closure.iter().filter(|_| !args.allow_network).flat_map(|it| &it.remote);
        if let Some(problem) = closure.iter().flat_map(|it| &it.fault).chain(remote).next() {
            return Err(Problem { message: cannot(&problem.message), ..problem.clone() });
        }
        let run = |program: &str, verb: &str| {
            let mut command = Command::new(program);
            command.arg(verb).arg(copy).args(&args.kustomize_flags);
            if reaches_across_repository(folder, &closure) {
                command.arg("--load-restrictor=LoadRestrictionsNone");
            }
            args.run(&mut command)
        };
        let built = match run("kustomize", "build") {
            Err(Failure::NotInstalled) => run("kubectl", "kustomize"),
            built => built,
        };
        let cause = match built {
            Ok(source) => return Ok(File::new(format!("<{name}>"), source, false)),
            Err(Failure::NotInstalled) => {
                "install `kustomize` or `kubectl`, or leave the overlay out with --exclude".into()
            }
            Err(Failure::Said(error)) => error,
        };
        let file = closure.first().map_or(folder, |own| &own.path);
        Err(Problem::of_file(self.spellings.of(file).display().to_string(), cannot(&cause)))
    }
}

/// Whether a kustomization names files outside its own folder, and all within the repository.
/// Flux builds those, and Kustomize does only when told to.
fn reaches_across_repository(overlay: &Path, closure: &[&Kustomization]) -> bool {
    let outside =
        closure.iter().flat_map(|it| it.files().filter(|file| !file.starts_with(&it.folder)));
    let outside: Vec<_> = outside.collect();
    !outside.is_empty() && outside.iter().all(|file| file.starts_with(paths::repository(overlay)))
}
