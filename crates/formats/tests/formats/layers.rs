//! The architecture's rules that the compiler does not keep.

use std::fs;
use std::path::{Path, PathBuf};

pub fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

#[test]
fn no_format_imports_another() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let modules: Vec<_> = fs::read_dir(&root).unwrap().map(|entry| entry.unwrap().path()).collect();
    let name = |path: &PathBuf| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let formats: Vec<_> =
        modules.iter().map(name).filter(|name| name != "common" && name != "lib").collect();
    assert!(formats.len() >= podgate_formats::ALL.len());
    for module in modules.iter().filter(|module| name(module) != "lib") {
        for file in sources(module) {
            let text = fs::read_to_string(&file).unwrap();
            for other in formats.iter().filter(|other| **other != name(module)) {
                assert!(
                    !text.contains(&format!("crate::{other}")),
                    "{} imports {other}",
                    file.display()
                );
            }
        }
    }
}
