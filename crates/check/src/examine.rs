//! From text to results, with each finding placed at the line that somebody wrote.

use std::sync::Arc;

use podgate_document::{Arena, Draft, Node, Path, Splice, Value};
use podgate_engine::Verdict;
use podgate_input::{File, Place, Problem, STDIN, Text};

use crate::batch::{Judge, Read, each_document_in};
use crate::fix::has_room_for;
use crate::helm::{Chart, Templates};
use crate::kustomize::{Graph, Sources};
use crate::report::{Judged, Unjudged, offered_fix};
use crate::select::Overlay;
use crate::unjudged;

/// What became of one document.
pub type Examined = Result<Objects, Problem>;

#[derive(Default)]
pub struct Objects {
    pub results: Vec<Judged>,
    pub unjudged: Vec<Unjudged>,
}

#[derive(Clone, Copy)]
pub struct Examiner<'a> {
    pub judge: &'a Judge,
    /// Whether to work out the text of each finding's fix.
    pub with_edits: bool,
    /// Whether a workload that lacks much may be a patch.
    pub may_be_patch: bool,
}

/// Where the field at a path of an object was written, given its place in the text in hand.
type Trace<'t> = &'t dyn for<'v> Fn(Value<'v>, Path<'v>, Place) -> Place;

impl Examiner<'_> {
    /// Plain manifests. Those that `helm template` pipes in are traced to their templates.
    pub fn file(self, file: &Arc<File>, traces_helm: bool) -> Vec<Examined> {
        if traces_helm && file.name == STDIN {
            return self.templated(file, &Templates::default());
        }
        each_document_in(file, &|read| self.document(read, None))
    }

    pub fn chart(self, chart: &Chart, rendered: &Arc<File>) -> Vec<Examined> {
        rendered_by(&chart.name(), self.templated(rendered, &Templates::of(&chart.folder)))
    }

    fn templated(self, file: &Arc<File>, templates: &Templates) -> Vec<Examined> {
        each_document_in(file, &|read| match templates.behind(read) {
            Some(template) => {
                self.document(read, Some(&|object, path, at| template.place(object, path, at)))
            }
            None => self.document(read, None),
        })
    }

    pub fn overlay(self, graph: &Graph, overlay: &Overlay, built: &Arc<File>) -> Vec<Examined> {
        let (sources, arena) = (Sources::new(graph, &overlay.folder), Arena::new());
        let origins = sources.origins(&arena);
        let mut examined = Vec::new();
        for document in built.all_documents(&arena).unwrap_or_else(|problem| {
            examined.push(Err(problem));
            Vec::new()
        }) {
            let origin = origins.of(document.value);
            if overlay
                .only
                .as_ref()
                .is_some_and(|only| origin.is_some_and(|it| !only.contains(it.path)))
            {
                continue;
            }
            let trace: Trace<'_> = &|object, path, at| match (origin, sources.kustomization()) {
                (Some(origin), _) => origin.place(object, path),
                (None, Some(kustomization)) => kustomization.place(0..0),
                (None, None) => at,
            };
            examined
                .push(self.document(Read { arena: &arena, file: built, document }, Some(trace)));
        }
        rendered_by(&graph.name(&overlay.folder), examined)
    }

    fn document(self, read: Read<'_>, trace: Option<Trace<'_>>) -> Examined {
        let manifests = read.applied().map_err(|problem| match (trace, problem.place.clone()) {
            (Some(trace), Some(at)) => {
                let kind = Path::ROOT.join(read.arena, "kind");
                Problem::at(trace(read.document.value, kind, at), problem.message)
            }
            _ => problem,
        })?;
        Ok(self.judge.verdicts(read.arena, &manifests, |verdicts| {
            let mut objects = Objects::default();
            verdicts.iter().for_each(|verdict| self.record(read, verdict, trace, &mut objects));
            objects
        }))
    }

    fn record<'a>(
        self,
        read: Read<'a>,
        verdict: &Verdict<'a>,
        trace: Option<Trace<'_>>,
        objects: &mut Objects,
    ) {
        let (arena, manifest) = (read.arena, verdict.manifest);
        let is_patch = self.may_be_patch && unjudged::is_patch(manifest.object, verdict.templates);
        let reason = match is_patch {
            true => Some("it looks like a patch, and no kustomization uses it".into()),
            false => unjudged::reason(Node::root(arena, manifest.object), verdict),
        };
        if !verdict.decision.judged && reason.is_none() {
            return;
        }
        let mut judged = Judged::new(verdict, Some(read));
        if let Some(trace) = trace {
            let name = Node::root(arena, manifest.written).get("metadata").get("name").path();
            judged.has_random_name = is_random(&trace(manifest.written, name, read.place(name)));
            judged.place = judged.place.map(|at| trace(manifest.written, Path::ROOT, at));
        }
        objects.unjudged.extend(reason.map(|reason| Unjudged::new(&judged, reason.into())));
        if !verdict.decision.judged || is_patch {
            return;
        }
        // Each edit reads the whole document again.
        const MOST_EDITS: usize = 64;
        for (index, (kept, finding)) in
            judged.findings.iter_mut().zip(&verdict.decision.findings).enumerate()
        {
            match (trace, offered_fix(finding)) {
                (Some(trace), _) => {
                    kept.place =
                        kept.place.take().map(|at| trace(manifest.written, finding.path, at))
                }
                (None, Some(fix))
                    if self.with_edits
                        && index < MOST_EDITS
                        && has_room_for(manifest.written, fix.path) =>
                {
                    kept.edit =
                        edit(read, manifest.path.concat(arena, fix.path), fix.value).map(Box::new);
                }
                (None, _) => {}
            }
        }
        objects.results.push(judged);
    }
}

/// Whether a template's line calls a function that gives something new each time. Charts name
/// their test pods and one-off Jobs so.
fn is_random(line: &Place) -> bool {
    let text = line.file.source.text().get(line.span.clone()).unwrap_or_default();
    let mut words =
        text.split("{{").skip(1).flat_map(|action| action.split([' ', '(', ')', '|', '}']));
    words.any(|word| word.starts_with("rand") || ["now", "uuidv4"].contains(&word))
}

fn rendered_by(name: &str, mut examined: Vec<Examined>) -> Vec<Examined> {
    let results = examined.iter_mut().flatten().flat_map(|objects| &mut objects.results);
    results.for_each(|result| result.rendered_by = vec![Text::from(name)]);
    examined
}

/// The least change to the text that sets one field.
fn edit<'a>(read: Read<'a>, path: Path<'a>, value: Value<'a>) -> Option<Splice> {
    let mut draft = Draft::new(read.document.value);
    draft.set(path, value);
    let source = &read.file.source;
    let Splice { range, text } =
        source.edit(read.arena, read.document, draft.finish(read.arena)).ok()?;
    let old = &source.text()[range.clone()];
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    };
    let start = shared(&mut old.chars().zip(text.chars()));
    let end = shared(&mut old[start..].chars().rev().zip(text[start..].chars().rev()));
    Some(Splice {
        range: range.start + start..range.end - end,
        text: text[start..text.len() - end].into(),
    })
}
