//! The decision on a manifest, and the manifest with podgate's changes.

use foldhash::HashSet;
use podgate_document::{Arena, Draft, Node, Path, Value, rebase};
use podgate_kubernetes::api::MadeUp;
use podgate_kubernetes::pod_security::Level;
use podgate_kubernetes::{Kind, Pod, Request, User, in_written_order};

use super::{Discovered, Manifest};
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
#[derive(Clone)]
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
    pub(super) pods: Vec<Prediction<'a>>,
    pub(super) policies: &'a PolicySet,
    submitter: &'a Submitter,
    facts: &'a dyn Facts,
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
        self.judge_with(arena, manifest, submitter, facts, &MadeUp::USUAL)
    }

    fn judge_with<'a>(
        &'a self,
        arena: &'a Arena,
        manifest: Manifest<'a>,
        submitter: &'a Submitter,
        facts: &'a dyn Facts,
        made_up: &'static MadeUp,
    ) -> Result<Verdict<'a>, Pending> {
        let discovered = self.discover(arena, Kind::of(manifest.object));
        let written = submitter.request(arena, manifest.object, discovered, made_up);
        let start = |request| {
            let mut view = View::new(arena, self, facts, Origin::Manifest, request);
            view.made_up = made_up;
            Pipeline::new(view)
        };
        let mut pipeline = start(written)?;
        if discovered.is_doubtful && !facts.has_cluster() {
            pipeline.warn_of_guess();
        }
        pipeline.convert()?;
        let (converted, submitted) = (pipeline.view.request.object, pipeline.view.submitted);
        let templates = arena.collect(pipeline.view.templates().iter().map(|node| node.path()));
        let (request, pods, mut decision) = submit(pipeline)?;

        // Applied as it is, the manifest loses the annotation and keeps the field.
        let displaced = submitted.map(|pod| pod.spec.get("initContainers")).filter(|field| {
            !field.value().items().is_empty() && field.value() != converted.at(field.path())
        });
        if let Some(field) = displaced {
            let object = converted.with(arena, field.path(), field.value());
            let (.., as_applied) = submit(start(Request { object, ..written })?)?;
            add_new(&mut decision.findings, as_applied.findings);
        }
        Ok(Verdict {
            manifest,
            request,
            decision,
            template: templates.first().copied(),
            templates,
            converted,
            displaced: displaced.map(|field| field.path()),
            pods,
            policies: self,
            submitter,
            facts,
        })
    }
}

impl Submitter {
    fn request<'a>(
        &'a self,
        arena: &'a Arena,
        object: Value<'a>,
        discovered: Discovered<'a>,
        made_up: &'a MadeUp,
    ) -> Request<'a> {
        let metadata = object.get("metadata");
        let groups: Vec<_> = self.groups.iter().map(String::as_str).collect();
        // The empty name of somebody unknown is made up too.
        let user = if self.user.is_empty() && *made_up != MadeUp::USUAL {
            made_up.suffix
        } else {
            &self.user
        };
        Request {
            kind: Kind::of(object),
            resource: discovered.resource,
            name: metadata.get("name").text(),
            namespace: match metadata.get("namespace").text() {
                _ if !discovered.namespaced => "",
                "" => &self.namespace,
                written => written,
            },
            user: User::impersonated(arena, user, &groups),
            object,
            ..Request::default()
        }
    }
}

/// Decides the pipeline's object. Returns the request as admission received it, its pods and the answer.
fn submit(
    mut pipeline: Pipeline<'_>,
) -> Result<(Request<'_>, Vec<Prediction<'_>>, Decision<'_>), Pending> {
    let View { arena, request: written, .. } = pipeline.view;
    if !pipeline.is_well_formed() {
        return Ok((written, Vec::new(), pipeline.finish()));
    }
    pipeline.check_as_kubectl();
    pipeline.receive()?;
    let request = pipeline.view.request;
    let mut pods = pipeline.decide(Phase::Both)?;
    let own = (request.kind == Kind::POD).then(|| pipeline.prediction(Path::ROOT, request.object));
    let mut decision = pipeline.finish();
    if let Some(own) = own {
        own.place(arena, written.object, &mut decision.findings);
        pods.push(own);
    }
    Ok((request, pods, decision))
}

/// Adds those of `more` that say something new. Their fixes are for another object.
fn add_new<'a>(findings: &mut Vec<Finding<'a>>, more: Vec<Finding<'a>>) {
    let said: HashSet<_> = findings.iter().map(Finding::identity).collect();
    let new = more.into_iter().filter(|finding| !said.contains(&finding.identity()));
    findings.extend(new.map(|finding| Finding { fix: None, ..finding }));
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
        pods.map(|pod| {
            Level::met_by(&Pod::new(Node::root(arena, pod)), self.policies.release().into())
        })
        .min()
    }

    /// What each policy changed in the object and in its pods, with paths in the object.
    pub fn changes(&self) -> impl Iterator<Item = &Change<'a>> {
        self.decision.changes.iter().chain(self.pods.iter().flat_map(|pod| &pod.changes))
    }

    /// Each pod as the API server would store it, with stand-ins for the values that it makes up.
    pub fn pods(&self) -> impl Iterator<Item = Value<'a>> {
        self.pods.iter().map(|pod| pod.admitted)
    }

    /// The manifest as written, with all of podgate's changes to it and to its pods, and none of
    /// the cluster's. Not all of them [may go in a file](Self::without_made_up).
    pub fn edited(&self, arena: &'a Arena) -> Value<'a> {
        let mutated = match self.request.kind {
            Kind::POD => self.unchanged(arena),
            _ => rebase(arena, self.unchanged(arena), self.request.object, self.decision.object),
        };
        let mut draft = Draft::new(mutated);
        for pod in self.pods.iter().filter(|pod| pod.before != pod.after) {
            let template = Node::root(arena, mutated).at(pod.template);
            let [before, after] =
                in_written_order(arena, template.value(), [pod.before, pod.after]);
            set_template(
                &mut draft,
                template,
                rebase(arena, template.value(), before, after),
                mutated,
            );
        }
        draft.finish(arena)
    }

    /// The manifest as written, with only its legacy annotations converted.
    pub(super) fn unchanged(&self, arena: &'a Arena) -> Value<'a> {
        rebase(arena, self.manifest.written, self.manifest.object, self.converted)
    }

    /// The verdict on another manifest in the same cluster, unless that needs a further look-up.
    pub(super) fn again(
        &self,
        arena: &'a Arena,
        manifest: Manifest<'a>,
        made_up: &'static MadeUp,
    ) -> Option<Self> {
        self.policies.judge_with(arena, manifest, self.submitter, self.facts, made_up).ok()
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
