//! Building every overlay again from a copy with the mended bases, before any file is written.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use podgate_document::Arena;
use podgate_input::{File, Problem};
use rayon::prelude::*;

use super::bases::{Built, Object, changed_fields, mended};
use super::{Fixed, Reach};
use crate::kustomize::{Graph, Kustomization};
use crate::renderer::RenderArgs;

/// Gives up the edits to each file that some overlay would be the worse for. `objects` are those
/// of each overlay as it is now.
pub fn keep_proved(
    graph: &Graph,
    overlays: &[Built<'_>],
    objects: &[Vec<Object<'_>>],
    fixed: &mut BTreeMap<PathBuf, Fixed>,
    args: &RenderArgs,
) {
    // Giving up one file's edits changes what the other overlays build, so those are proved anew.
    loop {
        let edited_in = |built: &Built<'_>| -> Vec<PathBuf> {
            let files =
                graph.closure(&built.overlay.folder).into_iter().flat_map(|it| &it.resources);
            files
                .filter(|it| fixed.get(*it).is_some_and(|it| !it.splices.is_empty()))
                .cloned()
                .collect()
        };
        let edited: Vec<_> = overlays.iter().map(edited_in).collect();
        let rebuilt = overlays.par_iter().zip(&edited).map(|(built, edited)| {
            (!edited.is_empty()).then(|| rebuild(graph, built, fixed, args))
        });
        let rebuilt: Vec<_> = rebuilt.collect();
        let mut is_proved = true;
        for (index, file) in rebuilt.iter().enumerate() {
            let built = &overlays[index];
            let Some(harm) =
                file.as_ref().and_then(|file| harm(&objects[index], &Built { file, ..*built }))
            else {
                continue;
            };
            is_proved = false;
            let reason = format!("the overlay {} {harm}", graph.name(&built.overlay.folder));
            let files = fixed
                .iter_mut()
                .filter(|(path, it)| edited[index].contains(path) && !it.splices.is_empty());
            files.for_each(|(_, file)| file.refuse(&reason));
        }
        if is_proved {
            return;
        }
    }
}

fn rebuild(
    graph: &Graph,
    built: &Built<'_>,
    fixed: &BTreeMap<PathBuf, Fixed>,
    args: &RenderArgs,
) -> Result<Arc<File>, Problem> {
    built.file.as_ref().map_err(Problem::clone)?;
    let folder = &built.overlay.folder;
    let failed = |error: io::Error| Problem::of_file(graph.name(folder), error);
    let scratch = tempfile::Builder::new().prefix("podgate-").tempdir().map_err(failed)?;
    let copy_of = |path: &Path| {
        let within = path.components().filter(|part| matches!(part, Component::Normal(_)));
        scratch.path().join(PathBuf::from_iter(within))
    };
    for path in graph.closure(folder).into_iter().flat_map(Kustomization::files) {
        let copy = copy_of(path);
        let bytes = fixed.get(path).map_or_else(|| fs::read(path), |file| Ok(file.text().into()));
        fs::create_dir_all(copy.parent().unwrap_or(&copy))
            .and_then(|()| fs::write(&copy, bytes?))
            .map_err(failed)?;
    }
    graph.build_copy(folder, &copy_of(folder), args)
}

/// What the edits would do to an overlay that it did not ask for.
fn harm(before: &[Object<'_>], rebuilt: &Built<'_>) -> Option<String> {
    if rebuilt.file.is_err() {
        return Some("uses this file, and could not be built to prove the fix".into());
    }
    let arena = Arena::new();
    let after = mended(&arena, rebuilt, Reach::Safe);
    if before.len() != after.len() {
        return Some("would gain or lose an object".into());
    }
    before.iter().zip(&after).find_map(|(old, (new, _))| {
        let mut fields = changed_fields(&arena, old.built, new.built).into_iter();
        match fields.find(|&path| !old.welcomes(&arena, path, new.built.at(path))) {
            Some(path) => Some(format!("would have `{path}` changed")),
            None => (old.is_allowed && !new.is_allowed).then(|| "would then be denied".into()),
        }
    })
}
