//! Where the programs and the data that tests need are installed.

use std::env::{home_dir, var_os};
use std::path::{Path, PathBuf};

/// The root of this checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("a crate of the workspace")
}

/// A path in the conformance data: `PODGATE_CONFORMANCE`, else `../shared/conformance`.
#[track_caller]
pub fn conformance(path: &str) -> PathBuf {
    let folder = var_os("PODGATE_CONFORMANCE")
        .map_or_else(|| workspace().join("../shared/conformance"), PathBuf::from);
    let path = folder.join(path);
    path.canonicalize().unwrap_or_else(|error| {
        panic!("{}: {error}; set PODGATE_CONFORMANCE to the conformance folder", path.display())
    })
}

/// Every file in a folder and its subfolders, in order.
#[track_caller]
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("an entry").path()).collect();
    paths.sort();
    let files = |path: PathBuf| if path.is_dir() { files_under(&path) } else { vec![path] };
    paths.into_iter().flat_map(files).collect()
}

/// A program such as `kubectl` or `conftest`: from `KUBEBUILDER_ASSETS` if it is there, else from
/// where `scripts/install-tools` puts it.
#[track_caller]
pub fn tool(name: &str) -> PathBuf {
    var_os("KUBEBUILDER_ASSETS")
        .map(|assets| Path::new(&assets).join(name))
        .filter(|path| path.exists())
        .unwrap_or_else(|| cached_tool("tools", name))
}

#[track_caller]
pub(crate) fn cached_tool(environment: &str, name: &str) -> PathBuf {
    let cache = var_os("XDG_CACHE_HOME")
        .filter(|cache| !cache.is_empty())
        .map_or_else(|| home_dir().expect("a home folder").join(".cache"), PathBuf::from);
    let path = cache.join("podgate").join(environment).join("bin").join(name);
    assert!(path.exists(), "{} is missing; run scripts/install-tools", path.display());
    path
}
