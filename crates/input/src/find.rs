use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::{Input, Problem};

/// With no paths: what is piped in or, at a terminal, the current folder.
pub fn or_default(paths: &[PathBuf]) -> Vec<PathBuf> {
    match paths {
        [] => vec![if std::io::stdin().is_terminal() { "." } else { "-" }.into()],
        paths => paths.to_vec(),
    }
}

/// The inputs that `paths` stand for, in a stable order.
pub fn find(paths: &[PathBuf]) -> Vec<Result<Input, Problem>> {
    search(paths, true)
}

/// The same, with what ignore files list: a line in one must not turn a policy off.
pub fn find_policies(paths: &[PathBuf]) -> Vec<Result<Input, Problem>> {
    search(paths, false)
}

fn search(paths: &[PathBuf], honours_ignores: bool) -> Vec<Result<Input, Problem>> {
    let inputs = |path: &PathBuf| match path {
        _ if path == Path::new("-") => vec![Ok(Input::Stdin)],
        _ if path.is_dir() => in_folder(path, honours_ignores),
        _ => vec![Ok(Input::Named(path.clone()))],
    };
    paths.iter().flat_map(inputs).collect()
}

fn in_folder(folder: &Path, honours_ignores: bool) -> Vec<Result<Input, Problem>> {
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
    let inputs = walk.filter_map(|entry| match entry {
        Ok(entry) => {
            let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
            (is_file && is_manifest(entry.path())).then(|| Ok(Input::Found(entry.into_path())))
        }
        Err(error) if is_harmless(&error) => None,
        Err(error) => Some(Err(Problem::of_file(folder.display().to_string(), error))),
    });
    inputs.collect()
}

pub(crate) fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|ending| {
        ["yaml", "yml", "json"].iter().any(|e| ending.eq_ignore_ascii_case(e))
    })
}

/// Git's own folder, the second copy of each file in a mounted ConfigMap, and macOS's metadata.
fn is_internal(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    name == b".git" || name.starts_with(b"..") || name.starts_with(b"._")
}

/// A link back up the tree, or a dangling one that could be no manifest, hides nothing.
fn is_harmless(error: &ignore::Error) -> bool {
    match error {
        ignore::Error::Loop { .. } => true,
        ignore::Error::WithDepth { err, .. } => is_harmless(err),
        ignore::Error::WithPath { path, .. } => !is_manifest(path) && !path.exists(),
        _ => false,
    }
}
