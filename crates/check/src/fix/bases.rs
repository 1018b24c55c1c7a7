//! Fixing Kustomize's bases. What is wrong shows only in the built objects, so those are mended,
//! and each changed field is carried back to the base if every overlay on that base can take it.

use std::collections::BTreeMap;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use podgate_document::{Arena, Draft, Path, Step, Value};
use podgate_input::{File, Problem};

use super::mend::Mender;
use super::{Fixed, Reach, proof};
use crate::batch::{Judge, Read};
use crate::kustomize::{Graph, Origin, Sources, same_field};
use crate::renderer::RenderArgs;
use crate::select::Overlay;

/// An overlay, and what Kustomize built from it.
pub struct Built<'a> {
    pub overlay: &'a Overlay,
    pub judge: &'a Judge,
    pub file: &'a Result<Arc<File>, Problem>,
    /// False for one that is built only to see that it comes to no harm.
    pub is_checked: bool,
}

/// One built object.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub built: Value<'a>,
    pub is_allowed: bool,
    /// With the fixes that were asked for.
    within_reach: Value<'a>,
    /// With every fix.
    wholly: Value<'a>,
}

/// The objects that one object of a base becomes, by its file, its document and its own offset.
type Uses<'a> = BTreeMap<(&'a FilePath, usize), BTreeMap<usize, (&'a Origin<'a>, Vec<Object<'a>>)>>;

/// The edits to the bases of `overlays`, by real path. Each has been proved by building again.
pub fn fix_bases(
    graph: &Graph,
    overlays: &[Built<'_>],
    reach: Reach,
    args: &RenderArgs,
) -> BTreeMap<PathBuf, Fixed> {
    let sources: Vec<_> =
        overlays.iter().map(|it| Sources::new(graph, &it.overlay.folder)).collect();
    let arena = Arena::new();
    let origins =
        sources.iter().zip(overlays).map(|(own, it)| it.file.is_ok().then(|| own.origins(&arena)));
    let origins: Vec<_> = origins.collect();
    let mut fixed = BTreeMap::new();
    let (mut uses, mut objects) = (Uses::new(), Vec::new());
    for (built, origins) in overlays.iter().zip(&origins) {
        let own = mended(&arena, built, reach);
        for &(mut object, ref refusal) in &own {
            let Some(origin) = origins.as_ref().and_then(|it| it.of(object.built)) else {
                continue;
            };
            let is_asked_for =
                built.overlay.only.as_ref().is_none_or(|only| only.contains(origin.path));
            let (base, spans) = (origin.base, origin.base.document.spans);
            let file = fixed.entry(origin.path.into()).or_insert_with(|| Fixed::new(base.file));
            if !built.is_checked || !is_asked_for {
                object.within_reach = object.built;
            } else if let Some(reason) = refusal {
                let place = origin.place(object.built, Path::ROOT);
                file.tally.refusals.push(Problem::at(place, format_args!("not fixed: {reason}")));
            }
            let document = uses.entry((origin.path, spans.value().start)).or_default();
            let offset = spans.closest(base.node.path()).value().start;
            document.entry(offset).or_insert((origin, Vec::new())).1.push(object);
        }
        objects.push(Vec::from_iter(own.into_iter().map(|(object, _)| object)));
    }
    for ((path, _), document) in &uses {
        if let Some(file) = fixed.get_mut(*path) {
            edit_document(&arena, file, document.values());
        }
    }
    proof::keep_proved(graph, overlays, &objects, &mut fixed, args);
    fixed
}

/// Each object that an overlay built, and why it is better left alone if it is.
pub fn mended<'a>(
    arena: &'a Arena,
    built: &Built<'_>,
    reach: Reach,
) -> Vec<(Object<'a>, Option<String>)> {
    let (Ok(file), judge, scratch) = (built.file, built.judge, Arena::new()) else {
        return Vec::new();
    };
    let documents = file.source.documents(&scratch).unwrap_or_default().into_iter();
    let manifests =
        documents.flat_map(|document| Read { arena: &scratch, file, document }.applied());
    let keep = |value: Value<'_>| podgate_document::Stored::new(value).open(arena);
    let mend = |manifest| {
        let facts = judge.facts();
        let verdict = judge.verdict(&scratch, manifest, &facts);
        let (built, is_allowed) = (keep(verdict.manifest.written), verdict.decision.allowed());
        let object = Object { built, is_allowed, within_reach: built, wholly: built };
        match (Mender { judge, arena: &scratch, facts: &facts }).mend(&verdict, reach) {
            Ok(Some(it)) => (
                Object { within_reach: keep(it.within_reach), wholly: keep(it.wholly), ..object },
                None,
            ),
            other => (object, other.err()),
        }
    };
    manifests.flatten().map(mend).collect()
}

fn edit_document<'a>(
    arena: &'a Arena,
    file: &mut Fixed,
    objects: impl Iterator<Item = &'a (&'a Origin<'a>, Vec<Object<'a>>)>,
) {
    let (mut edited, mut made) = (None, 0);
    for (origin, uses) in objects {
        let (base, mut seen) = (origin.base, HashSet::default());
        let read = Read { arena, file: base.file, document: base.document };
        let (_, draft) = edited.get_or_insert_with(|| (read, Draft::new(base.document.value)));
        let asked = uses.iter().flat_map(|it| it.wishes(arena, *base.node, it.within_reach));
        for (path, value) in asked.filter(|(path, _)| seen.insert(*path)) {
            let field = base.node.path().concat(arena, path);
            if !uses.iter().all(|it| it.can_take(arena, *base.node, path, value)) {
                let reason =
                    format_args!("not fixed: `{path}` does not suit every overlay on this base");
                file.tally.refusals.push(Problem::at(read.place(field), reason));
                continue;
            }
            if value.is_null() {
                draft.remove(field)
            } else {
                draft.set(field, value)
            }
            made += 1;
        }
        let all = uses.iter().flat_map(|it| it.wishes(arena, *base.node, it.wholly));
        file.tally.waiting += all.filter(|(path, _)| seen.insert(*path)).count();
    }
    if let Some((read, draft)) = edited {
        file.edit(read, &draft, made);
    }
}

impl<'a> Object<'a> {
    /// The fields of `base` to set for this object to become `mended`. What a patch or a
    /// transformer set is not the base's to mend.
    fn wishes(
        self,
        arena: &'a Arena,
        base: Value<'a>,
        mended: Value<'a>,
    ) -> Vec<(Path<'a>, Value<'a>)> {
        let in_base = |path| {
            let own = same_field(arena, self.built, path, base)?;
            (base.at(own) == self.built.at(path)).then(|| (own, mended.at(path)))
        };
        changed_fields(arena, self.built, mended).into_iter().filter_map(in_base).collect()
    }

    /// Whether setting a field of `base` would leave this object no worse.
    fn can_take(self, arena: &'a Arena, base: Value<'a>, path: Path<'a>, value: Value<'a>) -> bool {
        same_field(arena, base, path, self.built).is_none_or(|own| {
            let is_patched = self.built.at(own) != base.at(path);
            is_patched || self.welcomes(arena, own, value)
        })
    }

    /// Whether a field's new value is what the policies ask of this object, or changes nothing.
    pub fn welcomes(self, arena: &'a Arena, path: Path<'a>, value: Value<'a>) -> bool {
        // A container's security context overrides the pod's, field by field.
        let mut steps = path.steps();
        let is_container =
            |pair: &[Step]| matches!(pair, [Step::Index(_), Step::Key("securityContext")]);
        let inherited = steps.windows(2).rposition(is_container).filter(|&at| at > 0).map(|at| {
            steps.drain(at - 1..=at);
            self.built.at(steps.iter().fold(Path::ROOT, |path, &step| path.join(arena, step)))
        });
        self.wholly.at(path) == value || (self.built.at(path).is_null() && inherited == Some(value))
    }
}

/// The fields in which two objects differ. A list that gains or loses items is one field.
pub fn changed_fields<'a>(arena: &'a Arena, old: Value<'a>, new: Value<'a>) -> Vec<Path<'a>> {
    let (mut fields, mut open) = (Vec::new(), vec![(Path::ROOT, old, new)]);
    while let Some((path, old, new)) = open.pop() {
        let is_same_item =
            |(a, b): (&Value, &Value)| a.find("name").is_some() && a.get("name") == b.get("name");
        match (old, new) {
            _ if old == new => {}
            (Value::Map(_) | Value::Null, Value::Map(entries @ [_, ..])) => {
                let gone = old.entries().iter().filter(|(key, _)| new.find(key).is_none());
                let keys = entries.iter().chain(gone).map(|&(key, _)| key).rev();
                open.extend(keys.map(|key| (path.join(arena, key), old.get(key), new.get(key))));
            }
            (Value::List(a), Value::List(b))
                if a.len() == b.len() && a.iter().zip(b).all(is_same_item) =>
            {
                open.extend(
                    (0..a.len()).rev().map(|index| (path.join(arena, index), a[index], b[index])),
                );
            }
            _ => fields.push(path),
        }
    }
    fields
}
