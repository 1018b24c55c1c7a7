//! Which version of each resource goes into the policy set.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use podgate_engine::Role;
use podgate_input::{File, Loaded, PolicyArgs, Problems};

use super::{PolicyResource, SourceArgs, Version};

/// What came of a resource's current spec.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// It is in force.
    Loaded,
    /// It is an exception from a namespace whose exceptions do not count.
    Untrusted,
    /// It has this fault, and an earlier version stays in force.
    KeptLastGood(String),
    /// It has this fault, and no version of it is in force.
    NeverLoaded(String),
    /// It has this fault, and so has the version that was denying pods. No new set is taken up.
    Blocking(String),
}

/// A policy set, and what went into it.
pub struct Resolved {
    /// None if the previous set must stay.
    pub loaded: Option<Loaded>,
    /// For each resource. None for one that is sound, but is held up with the rest.
    pub outcomes: Vec<Option<Outcome>>,
    /// What is wrong with the files, now that they stand beside the resources.
    pub fault: Option<Problems>,
}

/// Compiles files and resources together, so that no broken resource stops another.
pub struct Resolver {
    /// How to compile.
    pub args: PolicyArgs,
    /// Whose exceptions count.
    pub source: SourceArgs,
    /// The namespace of given objects that name none.
    pub namespace: String,
    /// The version of each resource in the last set. By uid, so that one that is deleted and made
    /// again starts afresh.
    pub in_force: BTreeMap<String, Version>,
}

struct Choice<'a> {
    resource: &'a PolicyResource,
    last_good: Option<Version>,
    version: Option<Version>,
    fault: Option<String>,
}

impl Outcome {
    /// Its name in a status.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Loaded => "Loaded",
            Self::Untrusted => "Untrusted",
            Self::KeptLastGood(_) => "KeptLastGood",
            Self::NeverLoaded(_) => "NeverLoaded",
            Self::Blocking(_) => "Blocking",
        }
    }

    /// What is wrong, and what follows from that.
    pub fn fault(&self) -> Option<String> {
        let (cause, effect) = match self {
            Self::Loaded | Self::Untrusted => return None,
            Self::KeptLastGood(cause) => (cause, "its last good version stays in force"),
            Self::NeverLoaded(cause) => (cause, "it is not in force"),
            Self::Blocking(cause) => (
                cause,
                "its last good version does not load either, so no policy change does until it is mended or deleted",
            ),
        };
        Some(format!("{cause} ({effect})"))
    }

    /// What an operator should know of a resource with this outcome.
    pub fn note(&self) -> Option<String> {
        let untrusted =
            "it waives nothing, since --exception-namespace does not name its namespace";
        self.fault().or_else(|| (*self == Self::Untrusted).then(|| untrusted.into()))
    }
}

impl Resolver {
    /// The newer of what was last in force here and what the status records.
    pub fn last_good(&self, resource: &PolicyResource) -> Option<Version> {
        let known =
            resource.recorded().into_iter().chain(self.in_force.get(&resource.uid).cloned());
        // A status restored from a backup counts the generations of an earlier object.
        known.max_by_key(|old| (old.generation <= resource.version.generation, old.generation))
    }

    /// Compiles `files` with the newest version of each resource that loads.
    pub fn resolve(&mut self, files: &[Arc<File>], resources: &[PolicyResource]) -> Resolved {
        let choices = resources.iter().map(|resource| {
            let version = self.source.trusts(resource).then(|| resource.version.clone());
            Choice { resource, last_good: self.last_good(resource), version, fault: None }
        });
        let mut choices: Vec<_> = choices.collect();
        let compiled = self.compile(files, &mut choices);
        let outcomes: Vec<_> = choices.iter().map(Choice::outcome).collect();
        let is_blocked = outcomes.iter().any(|outcome| matches!(outcome, Outcome::Blocking(_)));
        let (loaded, fault) = match compiled {
            Ok(loaded) => (Some(loaded).filter(|_| !is_blocked), None),
            Err(problems) => (None, Some(problems)),
        };
        if loaded.is_some() {
            let in_force = |choice: Choice| Some((choice.resource.uid.clone(), choice.version?));
            self.in_force = choices.into_iter().filter_map(in_force).collect();
        }
        let is_told = |outcome: &Outcome| loaded.is_some() || *outcome != Outcome::Loaded;
        let outcomes = outcomes.into_iter().map(|outcome| Some(outcome).filter(is_told)).collect();
        Resolved { loaded, outcomes, fault }
    }

    /// Steps each resource that is at fault back by a version, until the whole compiles.
    fn compile(&self, files: &[Arc<File>], choices: &mut [Choice]) -> Result<Loaded, Problems> {
        loop {
            let chosen = choices.iter().filter_map(|c| Some(c.resource.file(c.version.as_ref()?)));
            let all: Vec<_> = files.iter().cloned().chain(chosen).collect();
            let problems = match self.args.compile_with_sources(&all, &self.namespace) {
                Ok(loaded) => return Ok(loaded),
                Err(problems) => problems,
            };
            let first: HashMap<_, _> =
                problems.0.iter().rev().map(|p| (&p.file, &p.message)).collect();
            let mut is_changed = false;
            for choice in choices.iter_mut().filter(|choice| choice.version.is_some()) {
                if let Some(&message) = first.get(&choice.resource.id()) {
                    choice.version = choice.last_good.clone().filter(|_| choice.fault.is_none());
                    choice.fault.get_or_insert_with(|| message.clone());
                    is_changed = true;
                }
            }
            if !is_changed {
                return Err(problems);
            }
        }
    }
}

impl Choice<'_> {
    fn outcome(&self) -> Outcome {
        match (self.fault.clone(), &self.version) {
            (None, Some(_)) => Outcome::Loaded,
            (None, None) => Outcome::Untrusted,
            (Some(cause), Some(_)) => Outcome::KeptLastGood(cause),
            (Some(cause), None) if self.was_denying() => Outcome::Blocking(cause),
            (Some(cause), None) => Outcome::NeverLoaded(cause),
        }
    }

    /// Only a PodPolicy can hold the rest up: other kinds may be a tenant's.
    fn was_denying(&self) -> bool {
        let denies =
            |good: &Version| good.document["spec"]["action"].as_str().is_none_or(|a| a == "deny");
        self.resource.is_own()
            && self.resource.kind.role == Role::Policy
            && self.last_good.as_ref().is_some_and(denies)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::policies::OwnKind;

    fn resource(kind: OwnKind, generation: i64, spec: &Value, status: Value) -> PolicyResource {
        let metadata = json!({"name": "a", "uid": "1", "generation": generation});
        let object = json!({"metadata": metadata, "spec": spec, "status": status});
        PolicyResource::new(&kind.resource_kind(), serde_json::from_value(object).unwrap())
    }

    fn resolver() -> Resolver {
        let (args, source, in_force) = Default::default();
        Resolver { args, source, namespace: "default".into(), in_force }
    }

    /// The reason that a replica gives for a resource, and whether it has a set to serve.
    fn outcome(resolver: &mut Resolver, resource: PolicyResource) -> (&str, bool) {
        let resolved = resolver.resolve(&[], &[resource]);
        (resolved.outcomes[0].as_ref().unwrap().reason(), resolved.loaded.is_some())
    }

    #[test]
    fn a_broken_policy_holds_the_rest_up_only_if_it_was_denying() {
        let (good, bad) = (json!({}), json!({"podSecurity": {"version": "new"}}));
        let warning = json!({"action": "warn", "podSecurity": {"version": "new"}});
        let recorded = |spec| json!({"lastGood": {"generation": 1, "spec": spec}});
        for (status, expected) in [
            (json!({}), ("NeverLoaded", true)),
            (recorded(&good), ("KeptLastGood", true)),
            (recorded(&warning), ("NeverLoaded", true)),
            (recorded(&bad), ("Blocking", false)),
        ] {
            let broken = resource(OwnKind::PodPolicy, 4, &bad, status);
            assert_eq!(outcome(&mut resolver(), broken.clone()), expected, "{broken:?}");
        }
    }

    #[test]
    fn a_replica_remembers_a_good_version_until_the_resource_is_replaced() {
        let mut resolver = resolver();
        let good = resource(OwnKind::PodPolicy, 1, &json!({}), json!({}));
        let bad = resource(OwnKind::PodPolicy, 2, &json!({"action": "x"}), json!({}));
        let replaced = PolicyResource { uid: "2".into(), ..bad.clone() };
        assert_eq!(outcome(&mut resolver, good), ("Loaded", true));
        assert_eq!(outcome(&mut resolver, bad), ("KeptLastGood", true));
        assert_eq!(outcome(&mut resolver, replaced), ("NeverLoaded", true));
    }

    #[test]
    fn a_restored_status_gives_way_to_a_version_that_loads() {
        let status = json!({"lastGood": {"generation": 7, "spec": {"action": "warn"}}});
        let (restored, mut resolver) =
            (resource(OwnKind::PodPolicy, 1, &json!({}), status), resolver());
        assert_eq!(outcome(&mut resolver, restored.clone()), ("Loaded", true));
        assert_eq!(resolver.last_good(&restored), Some(restored.version));
    }

    #[test]
    fn an_exception_counts_only_from_a_named_namespace() {
        let spec = json!({"rules": ["pod-security/*"], "reason": "Mine"});
        let mut tenants = resource(OwnKind::PolicyException, 1, &spec, json!({}));
        tenants.namespace = "team".into();
        let mut resolver = resolver();
        assert_eq!(outcome(&mut resolver, tenants.clone()), ("Untrusted", true));
        resolver.source.exception_namespaces.push("team".into());
        assert_eq!(outcome(&mut resolver, tenants), ("Loaded", true));
    }
}
