//! Reading what `-p` names. A slip that would leave a policy out is an error.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;
use podgate_document::Arena;

use crate::{File, Input, Problem, Problems, find_policies};

/// The link through which a kubelet shows the keys of a mounted ConfigMap or Secret.
const MOUNT_LINK: &str = "..data";
const HOLDS_NOTHING: &str = "holds no policy or object";

/// The files of each source. Every source must hold something, whatever the others hold.
pub fn read(sources: &[PathBuf]) -> Result<Vec<Arc<File>>, Problems> {
    let (mut files, mut problems) = (Vec::new(), Vec::new());
    for source in sources {
        let (files_before, problems_before) = (files.len(), problems.len());
        let mut unread_keys = mounted_keys(source);
        for input in find_policies(std::slice::from_ref(source)) {
            match input.and_then(|input| read_one(input, &mut unread_keys)) {
                Ok(file) => files.push(file),
                Err(problem) => problems.push(problem),
            }
        }
        problems.extend(unread_keys.iter().map(|key| unread(key)));
        if problems.len() == problems_before && !files[files_before..].iter().any(holds_something) {
            problems.push(Problem::of_file(source.display().to_string(), HOLDS_NOTHING));
        }
    }
    if problems.is_empty() { Ok(files) } else { Err(Problems(problems)) }
}

/// Fails if a ConfigMap's key of this name would not be read once it is mounted.
pub fn check_mounted_key(key: &Path) -> Result<(), Problem> {
    let is_hidden = key.as_os_str().as_encoded_bytes().starts_with(b"._");
    if crate::find::is_manifest(key) && !is_hidden { Ok(()) } else { Err(unread(key)) }
}

fn unread(key: &Path) -> Problem {
    let why = "is mounted, but not read: a key must end in .yaml, .yml or .json";
    Problem::of_file(key.display().to_string(), why)
}

/// A mounted key was put there for podgate, so it is read as strictly as a named file.
fn read_one(input: Input, unread_keys: &mut Vec<PathBuf>) -> Result<Arc<File>, Problem> {
    let file = match unread_keys.iter().position(|key| input.path() == Some(key)) {
        Some(index) => Input::Named(unread_keys.remove(index)).read()?,
        None => input.read()?,
    };
    // A failed export or download leaves such a file where a policy should be.
    match file.source.text().trim_start_matches('\u{feff}').trim() {
        "" => Err(Problem::of_file(file.name.clone(), HOLDS_NOTHING)),
        _ => Ok(file),
    }
}

/// Text that cannot be read counts, since loading it gives the better error.
fn holds_something(file: &Arc<File>) -> bool {
    let arena = Arena::new();
    file.source.parts().into_iter().any(|part| {
        let documents = file.documents_where(&arena, part, podgate_formats::is_intended_as_policy);
        !documents.is_ok_and(|documents| documents.is_empty())
    })
}

/// The path of each key of each volume that is mounted at or below `folder`.
fn mounted_keys(folder: &Path) -> Vec<PathBuf> {
    let walk = |folder: &Path| {
        let entries = WalkBuilder::new(folder).standard_filters(false).build().flatten();
        entries.map(ignore::DirEntry::into_path)
    };
    let keys = |link: PathBuf| {
        let key = |path: PathBuf| Some(link.parent()?.join(path.strip_prefix(&link).ok()?));
        walk(&link).filter(|path| path.is_file()).filter_map(key).collect::<Vec<_>>()
    };
    match folder.is_dir() {
        true => walk(folder).filter(|path| path.ends_with(MOUNT_LINK)).flat_map(keys).collect(),
        false => Vec::new(),
    }
}
