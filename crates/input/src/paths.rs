//! The several ways to spell one file's path.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::LazyLock;

/// The current folder.
pub fn current() -> &'static Path {
    static CURRENT: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    &CURRENT
}

/// `path` from the root, without `.` and `..`. Links are not followed.
pub fn absolute(path: &Path) -> PathBuf {
    let mut absolute = PathBuf::new();
    for component in current().join(path).components() {
        match component {
            Component::ParentDir => _ = absolute.pop(),
            other => absolute.push(other),
        }
    }
    absolute
}

/// Where `path` leads once links are followed or, if nothing is there, its [`absolute`] form.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| absolute(path))
}

/// The [`real`] path of a file's folder, then the file's own name, even if it is a link.
pub fn in_real_folder(file: &Path) -> PathBuf {
    real(folder_of(file)).join(file.file_name().unwrap_or_default())
}

/// The folder that holds `file`.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The way from `folder` to `path`. Both are absolute.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// `path` with `/` between its parts, on any system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The path as a repository knows it: from the current folder, if it lies under that.
pub fn portable(path: &Path) -> String {
    with_slashes(path.strip_prefix(".").or_else(|_| path.strip_prefix(current())).unwrap_or(path))
}

/// The same for a folder, where the current one is `.`.
pub fn folder_name(folder: &Path) -> String {
    Some(portable(folder)).filter(|name| !name.is_empty()).unwrap_or_else(|| ".".into())
}

/// The top of the Git repository that the absolute path `folder` is in. Outside Git it is the
/// current folder if that holds `folder`, and else the parent of `folder`.
pub fn repository(folder: &Path) -> &Path {
    let git = folder.ancestors().find(|above| above.join(".git").exists());
    let current = folder.ancestors().skip(1).find(|above| *above == current());
    git.or(current).or(folder.parent()).unwrap_or(folder)
}

/// Turns real paths back into what the user would type.
#[derive(Debug, Default)]
pub struct Spellings(Vec<(PathBuf, PathBuf)>);

impl Spellings {
    /// For a command that was given these paths.
    pub fn new(named: &[PathBuf]) -> Self {
        Self(named.iter().map(|path| (real(path), path.clone())).collect())
    }

    /// A real path, spelt from the named path that holds it, or else from the current folder.
    pub fn of(&self, path: &Path) -> PathBuf {
        let named =
            self.0.iter().find_map(|(real, spelt)| Some((spelt, path.strip_prefix(real).ok()?)));
        match named {
            Some((spelt, within)) if within.as_os_str().is_empty() => spelt.clone(),
            Some((spelt, within)) => spelt.join(within),
            None if self.0.iter().all(|(_, spelt)| spelt.is_absolute()) => path.into(),
            None => relative(current(), path),
        }
    }
}
