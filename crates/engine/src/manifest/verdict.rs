//! The decision on a manifest, and the manifest with podgate's changes.

use foldhash::HashSet;
use podgate_document::{Arena, Draft, Node, Path, Value, rebase};
use podgate_kubernetes::pod_security::{Level, Version};
use podgate_kubernetes::{Kind, Pod, Request, User, api};

use super::Manifest;
use crate::pipeline::{MALFORMED, Pipeline, Prediction};
use crate::{Change, Decision, Facts, Finding, Origin, Pending, Phase, PolicySet, View};

/// Who applies a manifest, and where.
#[derive(Clone, Debug)]
pub struct Submitter {
    /// The namespace of objects that name none.
    pub namespace: String,
    /// Empty for somebody unknown, who is still authenticated.
    pub user: String,
    /// That user's groups.
    pub groups: Vec<String>,
}

impl Default for Submitter {
    fn default() -> Self {
        Self { namespace: "default".into(), user: String::new(), groups: Vec::new() }
    }
}

/// The decision on a manifest.
#[derive(Clone, Debug)]
pub struct Verdict<'a> {
    /// What was judged.
    pub manifest: Manifest<'a>,
    /// The request that creating the object makes, as admission receives it.
    pub request: Request<'a>,
    /// What admission answers.
    pub decision: Decision<'a>,
    /// Where the object keeps its pod, or its first pod template.
    pub template: Option<Path<'a>>,
    /// Where it keeps each of them.
    pub templates: &'a [Path<'a>],
    /// The object with its legacy annotations in their fields.
    pub converted: Value<'a>,
    /// The field whose init containers an annotation's replaced, if it had others.
    pub displaced: Option<Path<'a>>,
    pods: Vec<Prediction<'a>>,
}

impl PolicySet {
    /// Decides whether a manifest, and the pods that it would make, would be admitted.
    pub fn judge<'a>(
        &'a self,
        arena: &'a Arena,
        manifest: Manifest<'a>,
        submitter: &'a Submitter,
        facts: &'a dyn Facts,
    ) -> Result<Verdict<'a>, Pending> {
        let written = self.request_for(arena, manifest.object, submitter);
        let start =
            |request| Pipeline::new(View::new(arena, self, facts, Origin::Manifest, request));
        let mut pipeline = start(written)?;
        pipeline.convert()?;
        let (converted, submitted) = (pipeline.view.request.object, pipeline.view.submitted);
        let templates = arena.collect(pipeline.view.templates().iter().map(|node| node.path()));
        let (request, pods) = submit(&mut pipeline)?;
        let mut decision = pipeline.finish();

        // Applied as it is, the manifest loses the annotation and keeps the field.
        let displaced = submitted.map(|pod| pod.spec.get("initContainers")).filter(|field| {
            !field.value().items().is_empty() && field.value() != converted.at(field.path())
        });
        if let Some(field) = displaced {
            let object = converted.with(arena, field.path(), field.value());
            let mut as_applied = start(Request { object, ..written })?;
            submit(&mut as_applied)?;
            add_new(&mut decision.findings, as_applied.finish().findings);
        }
        let (template, displaced) =
            (templates.first().copied(), displaced.map(|field| field.path()));
        Ok(Verdict { manifest, request, decision, template, templates, converted, displaced, pods })
    }

    fn request_for<'a>(
        &self,
        arena: &'a Arena,
        object: Value<'a>,
        submitter: &'a Submitter,
    ) -> Request<'a> {
        let (kind, metadata) = (Kind::of(object), object.get("metadata"));
        let discovered = self.loaded().discover(arena, kind);
        let groups: Vec<_> = submitter.groups.iter().map(String::as_str).collect();
        Request {
            kind,
            resource: discovered.resource,
            name: metadata.get("name").text(),
            namespace: match metadata.get("namespace").text() {
                _ if !discovered.namespaced => "",
                "" => &submitter.namespace,
                written => written,
            },
            user: User::impersonated(arena, &submitter.user, &groups),
            object,
            ..Request::default()
        }
    }
}

/// Decides the pipeline's object. Returns the request as admission received it, and its pods.
fn submit<'a>(pipeline: &mut Pipeline<'a>) -> Result<(Request<'a>, Vec<Prediction<'a>>), Pending> {
    if !pipeline.is_well_formed() {
        return Ok((pipeline.view.request, Vec::new()));
    }
    pipeline.set_object(as_received(pipeline.view.object(), &pipeline.view.request));
    Ok((pipeline.view.request, pipeline.decide(Phase::Both)?))
}

/// Adds those of `more` that say something new. Their fixes are for another object.
fn add_new<'a>(findings: &mut Vec<Finding<'a>>, more: Vec<Finding<'a>>) {
    let said: HashSet<_> = findings.iter().map(Finding::identity).collect();
    let new = more.into_iter().filter(|finding| !said.contains(&finding.identity()));
    findings.extend(new.map(|finding| Finding { fix: None, ..finding }));
}

/// The object as the API server hands it to the first webhook.
fn as_received<'a>(object: Node<'a>, request: &Request<'a>) -> Value<'a> {
    let arena = object.arena();
    let placed = match request.namespace {
        "" => object.value(),
        namespace => object.with(arena, object.get("metadata").get("namespace").path(), namespace),
    };
    let defaulted = api::with_defaults(arena, placed);
    if request.kind == Kind::POD { api::with_builtin_plugins(arena, defaulted) } else { defaulted }
}

impl<'a> Verdict<'a> {
    /// The tightest Pod Security level that all of the object's pods meet before podgate's changes.
    pub fn level(&self, arena: &'a Arena) -> Option<Level> {
        let template = self.template?;
        // A wrongly typed field would be read as unset.
        if self.decision.findings.iter().any(|finding| finding.rule == MALFORMED) {
            return Some(Level::Privileged);
        }
        let own = self.pods.is_empty().then(|| self.request.object.at(template));
        let as_written = self.displaced.map(|_| self.manifest.object.at(template));
        let pods = self.pods.iter().map(|pod| pod.before).chain(own).chain(as_written);
        pods.map(|pod| Level::met_by(&Pod::new(Node::root(arena, pod)), Version::Latest)).min()
    }

    /// What each policy changed in the object and in its pods, with paths in the object.
    pub fn changes(&self) -> impl Iterator<Item = &Change<'a>> {
        self.decision.changes.iter().chain(self.pods.iter().flat_map(|pod| &pod.changes))
    }

    /// The manifest as written, with podgate's changes to it and to its pod, and none of the API
    /// server's.
    pub fn edited(&self, arena: &'a Arena) -> Value<'a> {
        let converted = rebase(arena, self.manifest.written, self.manifest.object, self.converted);
        let mutated = rebase(arena, converted, self.request.object, self.decision.object);
        let mut draft = Draft::new(mutated);
        for pod in self.pods.iter().filter(|pod| pod.before != pod.after) {
            let changed = rebase(arena, mutated.at(pod.template), pod.before, pod.after);
            set_template(&mut draft, Node::root(arena, mutated).at(pod.template), changed, mutated);
        }
        draft.finish(arena)
    }
}

/// Puts `changed` in place of `template`, but for the labels that the workload's selector reads: a
/// template that it does not select is invalid.
fn set_template<'a>(
    draft: &mut Draft<'a>,
    template: Node<'a>,
    changed: Value<'a>,
    workload: Value<'a>,
) {
    draft.set(template.path(), changed);
    let selector = workload.get("spec").get("selector");
    let by_label =
        selector.find("matchLabels").unwrap_or(selector).entries().iter().map(|entry| entry.0);
    let by_expression =
        selector.get("matchExpressions").items().iter().map(|e| e.get("key").text());
    for key in by_label.chain(by_expression) {
        let label = template.get("metadata").get("labels").get(key);
        match label.value() {
            written if written == changed.get("metadata").get("labels").get(key) => {}
            Value::Null => draft.remove(label.path()),
            written => draft.set(label.path(), written),
        }
    }
}
