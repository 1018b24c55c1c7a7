//! The PolicyException kind: waives rules for some pods, for a reason and for a time.

mod spec;
mod values;

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use podgate_document::{Arena, Path};
use podgate_kubernetes::glob;
pub use spec::PolicyExceptionSpec;

use self::values::{Allowed, is_listed_image};
use super::index::Index;
use super::kinds::EXCEPTION;
use crate::pipeline::OF_KUBERNETES;
use crate::{Action, Compiled, Finding, Loader, Requests, Scope, Target, View};

/// From this long before its expiry, each use of an exception warns.
const NOTICE: SignedDuration = SignedDuration::from_hours(14 * 24);

/// A loaded PolicyException.
#[derive(Debug)]
pub struct Exception {
    /// Its name.
    pub name: String,
    /// Why its pods need it.
    pub reason: String,
    /// When it stops applying.
    pub expires: Option<Timestamp>,
    rules: Vec<String>,
    policies: Vec<String>,
    scope: Scope,
    containers: Vec<String>,
    images: Vec<String>,
    allow: Allowed,
    /// Whether it was written so that it waives nothing.
    is_idle: bool,
}

/// Every loaded PolicyException.
#[derive(Debug, Default)]
pub struct Exceptions {
    /// In order of name.
    all: Vec<Exception>,
    index: Index,
    reads_namespace: bool,
}

/// An exception that is about the request's pod, and what it makes of that pod.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waiver<'a> {
    pub exception: &'a Exception,
    pub is_in_force: bool,
    /// Whether `allow` lists all of the pod's values.
    allows_pod: bool,
    /// The names of the containers whose images `images` does not list, sorted.
    other_images: &'a [&'a str],
}

impl Exceptions {
    pub(super) fn load(loader: &mut Loader<'_>, compiled: &[Compiled]) -> Self {
        let formats = loader.formats;
        let read = loader.take(&EXCEPTION, |object| spec::read(formats, object));
        let has_policies = read.iter().any(|(exception, _)| !exception.policies.is_empty());
        let names: BTreeSet<_> =
            loader.names(compiled).filter(|_| has_policies).map(String::from).collect();
        let mut all = Vec::with_capacity(read.len());
        for (exception, why_idle) in read {
            let name = &exception.name;
            if let Some(why) = why_idle {
                loader.note(format!(
                    "PolicyException `{name}` waives nothing: {why}. To waive in every namespace, \
                     write `match: {{namespaces: [\"*\"]}}`"
                ));
            }
            for pattern in exception.policies.iter().filter(|pattern| !names_any(&names, pattern)) {
                loader.note(format!(
                    "PolicyException `{name}` names `{pattern}`, but no such policy is loaded"
                ));
            }
            all.push(exception);
        }
        let any_kind = [Requests::new(Target::kind("*", "*"), "*", &[])];
        Self {
            index: Index::new(all.iter().map(|exception| (&exception.scope, &any_kind[..]))),
            reads_namespace: all
                .iter()
                .any(|exception| !exception.scope.namespace_selector.is_everything()),
            all,
        }
    }

    /// Each exception, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = &Exception> {
        self.all.iter()
    }

    /// The exception of this name.
    pub fn get(&self, name: &str) -> Option<&Exception> {
        self.all.get(self.all.binary_search_by(|exception| exception.name.as_str().cmp(name)).ok()?)
    }

    /// Whether finding an exception can need the request's Namespace.
    pub(crate) fn reads_namespace(&self) -> bool {
        self.reads_namespace
    }

    /// Those that are about the request's pod, expired ones included.
    pub(crate) fn waivers<'a>(&'a self, view: &View<'a>) -> &'a [Waiver<'a>] {
        let candidates = self.index.candidates(view).unwrap_or_default().iter();
        view.arena.collect(candidates.filter_map(|&position| self.all[position].waiver(view)))
    }
}

fn names_any(names: &BTreeSet<String>, pattern: &str) -> bool {
    let prefix = pattern.split('*').next().unwrap_or_default();
    let mut alike = names.range(prefix.to_owned()..).take_while(|name| name.starts_with(prefix));
    alike.any(|name| glob::matches(pattern, name))
}

impl Exception {
    fn waiver<'a>(&'a self, view: &View<'a>) -> Option<Waiver<'a>> {
        let pod = view.template();
        let covers = !self.is_idle
            && self.scope.pod_selector.matches(view.labels())
            && self.scope.covers_namespace(view) == Ok(true)
            && (self.images.is_empty() || pod.is_some());
        covers.then(|| {
            let containers =
                pod.filter(|_| !self.images.is_empty()).map_or(&[][..], |pod| pod.containers);
            let others =
                containers.iter().filter(|it| !is_listed_image(&self.images, it.image().text()));
            let mut other_images: Vec<_> = others.map(|container| container.name).collect();
            other_images.sort_unstable();
            Waiver {
                exception: self,
                is_in_force: self.expires.is_none_or(|expires| view.facts.now() < expires),
                allows_pod: pod.is_none_or(|pod| self.allow.covers_pod(&pod)),
                other_images: view.arena.copy(&other_images),
            }
        })
    }

    /// A warning that it is about to expire, if it is.
    pub(crate) fn expiry_notice<'a>(
        &'a self,
        arena: &'a Arena,
        now: Timestamp,
    ) -> Option<Finding<'a>> {
        let expires = self.expires.filter(|expires| expires.duration_since(now) <= NOTICE)?;
        let message =
            arena.format(format_args!("PolicyException \"{}\" expires at {expires}", self.name));
        let notice = Finding::new("exception/expiring", Path::ROOT, message);
        Some(Finding { policy: &self.name, action: Action::Warn, ..notice })
    }
}

impl Waiver<'_> {
    /// Whether it is for this finding of the view's policy.
    pub fn waives(&self, view: &View<'_>, finding: &Finding<'_>) -> bool {
        let Exception { rules, policies, containers, allow, .. } = self.exception;
        let lists =
            |patterns: &[String], text| patterns.is_empty() || glob::any_matches(patterns, text);
        let has_rule = match finding.rule {
            // Too risky for a `*` to cover: the cluster would refuse the object all the same.
            rule if OF_KUBERNETES.contains(&rule) => rules.iter().any(|listed| listed == rule),
            rule => !rule.starts_with("request/") && lists(rules, rule),
        };
        has_rule
            && lists(
                policies,
                if finding.policy.is_empty() { &view.policy.name } else { finding.policy },
            )
            && match finding.container {
                Some(name) => {
                    lists(containers, name) && self.other_images.binary_search(&name).is_err()
                }
                None => containers.is_empty() && self.other_images.is_empty(),
            }
            && (self.allows_pod
                || finding.is_exact && allow.covers_field(view.request.object, finding.path))
    }
}
