use foldhash::HashSet;
use podgate_document::{Arena, Draft, Node, Path, Value, rebase};
use podgate_kubernetes::pod_security::{Level, Version};
use podgate_kubernetes::{Kind, Pod, Request, User, api};

use super::Manifest;
use crate::admission::FuturePod;
use crate::context::Context;
use crate::{Decision, Facts, Finding, Origin, Pending, Phase, PolicySet};

/// Who applies a manifest, and where.
#[derive(Clone, Debug)]
pub struct Submitter {
    /// The namespace of objects that name none.
    pub namespace: String,
    /// Empty for somebody unknown, who is still authenticated.
    pub user: String,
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
    pub manifest: Manifest<'a>,
    /// The request that creating the object makes, as admission receives it.
    pub request: Request<'a>,
    pub decision: Decision<'a>,
    /// Where the object keeps its pod or pod template, if it has one.
    pub template: Option<Path<'a>>,
    /// The object with its legacy annotations in their fields.
    pub converted: Value<'a>,
    /// The field whose init containers an annotation's replaced, if it had others.
    pub displaced: Option<Path<'a>>,
    future_pod: Option<FuturePod<'a>>,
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
        let mut cx = Context::new(arena, self, facts, Origin::Manifest, written);
        cx.convert()?;
        let converted = cx.request.object;
        let (request, future_pod) = submit(&mut cx)?;
        let template = cx.template().map(|pod| pod.node.path());
        let mut decision = cx.decision;

        // Applied as it is, the manifest loses the annotation and keeps the field.
        let displaced = cx.submitted.map(|pod| pod.spec.get("initContainers")).filter(|field| {
            !field.value().items().is_empty() && field.value() != converted.at(field.path())
        });
        if let Some(field) = displaced {
            let mut draft = Draft::new(converted);
            draft.set(field.path(), field.value());
            let as_applied = Request { object: draft.finish(arena), ..written };
            let mut cx = Context::new(arena, self, facts, Origin::Manifest, as_applied);
            submit(&mut cx)?;
            add_new(&mut decision.findings, cx.decision.findings);
        }
        let displaced = displaced.map(|field| field.path());
        Ok(Verdict { manifest, request, decision, template, converted, displaced, future_pod })
    }

    fn request_for<'a>(
        &self,
        arena: &'a Arena,
        object: Value<'a>,
        submitter: &'a Submitter,
    ) -> Request<'a> {
        let (kind, metadata) = (Kind::of(object), object.get("metadata"));
        let discovered = self.given().discover(arena, kind);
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

/// Decides the context's object. Returns the request as admission received it, and its future pod.
fn submit<'a>(cx: &mut Context<'a>) -> Result<(Request<'a>, Option<FuturePod<'a>>), Pending> {
    if !cx.is_well_typed() {
        return Ok((cx.request, None));
    }
    cx.replace(as_received(cx.object(), &cx.request));
    Ok((cx.request, cx.decide(Phase::Both)?))
}

/// Adds those of `more` that say something new. Their fixes are for another object.
fn add_new<'a>(findings: &mut Vec<Finding<'a>>, more: Vec<Finding<'a>>) {
    let identity = |f: &Finding<'a>| (f.rule, f.policy, f.action, f.path, f.message);
    let said: HashSet<_> = findings.iter().map(identity).collect();
    let new = more.into_iter().filter(|finding| !said.contains(&identity(finding)));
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
    /// The tightest Pod Security level that the object's pod meets before podgate's changes.
    pub fn level(&self, arena: &'a Arena) -> Option<Level> {
        let pod = match self.future_pod {
            Some(pod) => pod.before,
            None => self.request.object.at(self.template?),
        };
        // A wrongly typed field would be read as unset.
        let is_malformed = self.decision.findings.iter().any(|f| f.rule == "request/malformed");
        let met_by = |pod| Level::met_by(&Pod::new(Node::root(arena, pod)), Version::Latest);
        let level = match self.displaced.and(self.template) {
            Some(template) => met_by(pod).min(met_by(self.manifest.object.at(template))),
            None => met_by(pod),
        };
        Some(if is_malformed { Level::Privileged } else { level })
    }

    /// The manifest as written, with podgate's changes to it and to its pod, and none of the API
    /// server's.
    pub fn edited(&self, arena: &'a Arena) -> Value<'a> {
        let converted = rebase(arena, self.manifest.written, self.manifest.object, self.converted);
        let mutated = rebase(arena, converted, self.request.object, self.decision.object);
        match self.future_pod {
            Some(FuturePod { template, before, after }) if before != after => {
                let changed = rebase(arena, mutated.at(template), before, after);
                with_selected_labels(Node::root(arena, mutated).at(template), changed, mutated)
            }
            _ => mutated,
        }
    }
}

/// `workload` with `changed` in place of `template`, but for the labels that the workload's selector
/// reads: a template that it does not select is invalid.
fn with_selected_labels<'a>(
    template: Node<'a>,
    changed: Value<'a>,
    workload: Value<'a>,
) -> Value<'a> {
    let mut draft = Draft::new(workload);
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
    draft.finish(template.arena())
}
