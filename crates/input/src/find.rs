use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use ignore::{DirEntry, WalkBuilder};

use crate::intent::holds_workload;
use crate::{Exclusions, Input, Problem, paths};

/// The file that makes its folder a Helm chart.
pub const CHART: &str = "Chart.yaml";

/// The files that make their folder a Kustomize base or overlay.
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// With no paths: what is piped in or, at a terminal, the current folder.
pub fn or_default(paths: &[PathBuf]) -> Vec<PathBuf> {
    match paths {
        [] => vec![if std::io::stdin().is_terminal() { "." } else { "-" }.into()],
        paths => paths.to_vec(),
    }
}

/// The inputs that `paths` stand for, each once, in a stable order.
pub fn find(paths: &[PathBuf]) -> Vec<Result<Input, Problem>> {
    search(paths, true)
}

/// The same, with what ignore files list: a line in one must not turn a policy off.
pub fn find_policies(paths: &[PathBuf]) -> Vec<Result<Input, Problem>> {
    search(paths, false)
}

/// A file under `folder` that holds a workload, and that an ignore file hides from [`find`].
pub fn ignored_workload(folder: &Path, exclusions: &Exclusions) -> Option<Input> {
    let folder = [folder.to_path_buf()];
    let shown: HashSet<_> = find(&folder).into_iter().flatten().collect();
    let mut hidden = search(&folder, false).into_iter().flatten().filter(|i| !shown.contains(i));
    hidden.find(|input| {
        !input.path().is_some_and(|path| exclusions.covers(path))
            && input.read().is_ok_and(|file| holds_workload(file.source.text()))
    })
}

fn search(paths: &[PathBuf], honours_ignores: bool) -> Vec<Result<Input, Problem>> {
    let (mut inputs, mut may_repeat) = (Vec::new(), paths.len() > 1);
    for path in paths {
        match path {
            _ if path == Path::new("-") => inputs.push(Ok(Input::Stdin)),
            _ if path.is_dir() => may_repeat |= walk(path, honours_ignores, &mut inputs),
            _ => inputs.push(Ok(Input::Named(path.clone()))),
        }
    }
    if may_repeat { once_each(inputs) } else { inputs }
}

/// Adds the manifests under `folder` to `inputs`. Returns whether it followed a link.
fn walk(folder: &Path, honours_ignores: bool, inputs: &mut Vec<Result<Input, Problem>>) -> bool {
    let walk = WalkBuilder::new(folder)
        .standard_filters(honours_ignores)
        .hidden(false)
        .require_git(false)
        // A personal ignore file would make one machine's verdict differ from another's.
        .git_global(false)
        .follow_links(true)
        .filter_entry(|entry| entry.depth() == 0 || !is_internal(entry))
        // Within a folder this is the order of names, and spares taking each path apart.
        .sort_by_file_path(|a, b| a.as_os_str().cmp(b.as_os_str()))
        .build();
    let mut met_link = false;
    for entry in walk {
        match entry {
            Ok(entry) => {
                met_link |= entry.path_is_symlink();
                let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
                if is_file && is_manifest(entry.path()) {
                    inputs.push(Ok(Input::Found(entry.into_path())));
                }
            }
            Err(error) => inputs.extend(problem(folder, &error).map(Err)),
        }
    }
    met_link
}

/// Keeps one path to each file: the first that follows no link, if there is one.
fn once_each(inputs: Vec<Result<Input, Problem>>) -> Vec<Result<Input, Problem>> {
    let (mut kept, mut places) = (Vec::new(), HashMap::default());
    for input in inputs {
        let Ok(found) = &input else {
            kept.push(input);
            continue;
        };
        let path = found.path().unwrap_or(Path::new(""));
        // What these files mean depends on the folder that they are seen in.
        let is_marker = KUSTOMIZATIONS.iter().chain([&CHART]).any(|name| path.ends_with(name));
        let real = if is_marker { paths::in_real_folder(path) } else { paths::real(path) };
        let is_direct = real == paths::absolute(path);
        let (place, was_direct) = places.entry(real).or_insert((kept.len(), is_direct));
        match kept.get_mut(*place) {
            None => kept.push(input),
            Some(earlier) if is_direct && !*was_direct => (*earlier, *was_direct) = (input, true),
            Some(_) => {}
        }
    }
    kept
}

pub(crate) fn is_manifest(path: &Path) -> bool {
    match path.extension() {
        Some(ending) => ["yaml", "yml", "json"].iter().any(|e| ending.eq_ignore_ascii_case(e)),
        None => path.ends_with("Kustomization"),
    }
}

/// Git's own folder, the second copy of each file in a mounted ConfigMap, and macOS's metadata.
fn is_internal(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    name == b".git" || name.starts_with(b"..") || name.starts_with(b"._")
}

/// A link back up the tree, or a dangling one that could be no manifest, hides nothing.
fn problem(path: &Path, error: &ignore::Error) -> Option<Problem> {
    match error {
        ignore::Error::Loop { .. } => None,
        ignore::Error::WithDepth { err, .. } => problem(path, err),
        ignore::Error::WithPath { path, .. } if !is_manifest(path) && !path.exists() => None,
        ignore::Error::WithPath { path, err } => problem(path, err),
        _ => Some(Problem::of_file(path.display().to_string(), error)),
    }
}
