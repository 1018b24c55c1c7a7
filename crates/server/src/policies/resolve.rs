//! Which version of each resource goes into the policy set.

use std::sync::Arc;

use foldhash::HashMap;
use podgate_engine::PolicySet;

use super::NAMESPACE;
use podgate_cluster::policies::{OwnKind, PolicyResource, Version};
use podgate_input::PolicyArgs;
use podgate_input::{File, Problems};

const NEVER_LOADED: &str = "NeverLoaded";

/// What came of a resource's current spec. All but `Loaded` hold what is wrong with it.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Loaded,
    KeptLastGood(String),
    /// No version of it is in force, and none ever was.
    NeverLoaded(String),
    /// Leaving it out could enforce less than before, so no new set is taken up until it is mended.
    Blocking(String),
}

pub struct Resolved {
    /// None if the previous set must stay.
    pub set: Option<PolicySet>,
    /// For each resource. None for one that is sound, but is held up with the rest.
    pub standings: Vec<Option<Standing>>,
    /// What is wrong with the files, now that they stand beside the resources.
    pub fault: Option<String>,
}

pub struct Resolver {
    args: PolicyArgs,
    /// By uid, so that a resource that is deleted and made again starts afresh.
    last_good: HashMap<String, Version>,
}

struct Choice<'a> {
    resource: &'a PolicyResource,
    last_good: Option<&'a Version>,
    version: Option<&'a Version>,
    fault: Option<String>,
}

impl Standing {
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Loaded => "Loaded",
            Self::KeptLastGood(_) => "KeptLastGood",
            Self::NeverLoaded(_) => NEVER_LOADED,
            Self::Blocking(_) => "Blocking",
        }
    }

    pub fn fault(&self) -> Option<String> {
        let (cause, effect) = match self {
            Self::Loaded => return None,
            Self::KeptLastGood(cause) => (cause, "its last good version stays in force"),
            Self::NeverLoaded(cause) => (cause, "it is not in force"),
            Self::Blocking(cause) => (
                cause,
                "it has no usable earlier version, so no policy change loads and no replica starts \
                 until it is mended or deleted",
            ),
        };
        Some(format!("{cause} ({effect})"))
    }
}

impl Resolver {
    pub fn new(args: PolicyArgs) -> Self {
        Self { args, last_good: HashMap::default() }
    }

    /// The newer of what this replica remembers and what the status records.
    pub fn last_good<'a>(&'a self, resource: &'a PolicyResource) -> Option<&'a Version> {
        let known = resource.status.last_good.iter().chain(self.last_good.get(&resource.uid));
        // A status restored from a backup counts the generations of an earlier object.
        known.max_by_key(|old| (old.generation <= resource.version.generation, old.generation))
    }

    pub fn resolve(
        &mut self,
        files: &[Arc<File>],
        resources: &[PolicyResource],
        is_starting: bool,
    ) -> Resolved {
        let choices = resources.iter().map(|resource| {
            let (last_good, version) = (self.last_good(resource), Some(&resource.version));
            Choice { resource, last_good, version, fault: None }
        });
        let mut choices: Vec<_> = choices.collect();
        let compiled = self.compile(files, &mut choices);
        let standings: Vec<_> = choices.iter().map(|choice| choice.standing(is_starting)).collect();
        let fault = compiled.as_ref().err().map(Problems::to_string);
        let is_blocked = standings.iter().any(|standing| matches!(standing, Standing::Blocking(_)));
        let set = compiled.ok().filter(|_| !is_blocked);
        if set.is_some() {
            let in_force = |c: &Choice| Some((c.resource.uid.clone(), c.version?.clone()));
            self.last_good = choices.iter().filter_map(in_force).collect();
        }
        let is_told = |standing: &Standing| set.is_some() || *standing != Standing::Loaded;
        let standings = standings.into_iter().map(|s| Some(s).filter(is_told)).collect();
        Resolved { set, standings, fault }
    }

    /// Steps each resource that is at fault back by a version, until the whole compiles.
    fn compile(&self, files: &[Arc<File>], choices: &mut [Choice]) -> Result<PolicySet, Problems> {
        loop {
            let chosen = choices.iter().filter_map(|c| Some(c.resource.file(c.version?)));
            let all: Vec<_> = files.iter().cloned().chain(chosen).collect();
            let problems = match self.args.compile(&all, NAMESPACE) {
                Ok(set) => return Ok(set),
                Err(problems) => problems,
            };
            let mut is_changed = false;
            for choice in choices.iter_mut().filter(|choice| choice.version.is_some()) {
                let id = choice.resource.id();
                if let Some(problem) = problems.0.iter().find(|problem| problem.file == id) {
                    choice.version = choice.last_good.filter(|_| choice.fault.is_none());
                    choice.fault.get_or_insert_with(|| problem.message.clone());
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
    fn standing(&self, is_starting: bool) -> Standing {
        let Some(cause) = self.fault.clone() else { return Standing::Loaded };
        let may_be_in_force = self.last_good.is_some() || (is_starting && self.has_unknown_past());
        match self.version {
            Some(_) => Standing::KeptLastGood(cause),
            // Leaving an exception out only enforces more.
            None if self.resource.kind == OwnKind::PodPolicy && may_be_in_force => {
                Standing::Blocking(cause)
            }
            None => Standing::NeverLoaded(cause),
        }
    }

    /// Whether it has an earlier generation that no status accounts for, which may have been good.
    fn has_unknown_past(&self) -> bool {
        let never = self.resource.status.conditions.iter().find(|c| c.reason == NEVER_LOADED);
        self.resource.version.generation > never.map_or(0, |c| c.observed_generation) + 1
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn resource(kind: OwnKind, generation: i64, spec: &Value, status: Value) -> PolicyResource {
        let metadata = json!({"name": "a", "uid": "1", "generation": generation});
        let object = json!({"metadata": metadata, "spec": spec, "status": status});
        PolicyResource::new(kind, serde_json::from_value(object).unwrap())
    }

    /// The reason that a replica gives for a resource, and whether it has a set to serve.
    fn outcome(resolver: &mut Resolver, resource: PolicyResource, starts: bool) -> (&str, bool) {
        let resolved = resolver.resolve(&[], &[resource], starts);
        (resolved.standings[0].as_ref().unwrap().reason(), resolved.set.is_some())
    }

    #[test]
    fn a_broken_policy_is_left_out_only_if_it_was_never_in_force() {
        let (good, bad) = (json!({}), json!({"podSecurity": {"version": "new"}}));
        let never = json!({"conditions": [{"reason": "NeverLoaded", "observedGeneration": 2}]});
        let recorded = |spec| json!({"lastGood": {"generation": 1, "spec": spec}});
        for (generation, status, starts, expected) in [
            (1, json!({}), true, ("NeverLoaded", true)),
            (2, json!({}), true, ("Blocking", false)),
            (2, json!({}), false, ("NeverLoaded", true)),
            (3, never.clone(), true, ("NeverLoaded", true)),
            (4, never, true, ("Blocking", false)),
            (2, recorded(&good), true, ("KeptLastGood", true)),
            (2, recorded(&bad), false, ("Blocking", false)),
        ] {
            let broken = resource(OwnKind::PodPolicy, generation, &bad, status);
            let mut resolver = Resolver::new(PolicyArgs::default());
            assert_eq!(outcome(&mut resolver, broken.clone(), starts), expected, "{broken:?}");
        }
    }

    #[test]
    fn a_replica_remembers_a_good_version_until_the_resource_is_replaced() {
        let mut resolver = Resolver::new(PolicyArgs::default());
        let good = resource(OwnKind::PodPolicy, 1, &json!({}), json!({}));
        let bad = resource(OwnKind::PodPolicy, 2, &json!({"action": "x"}), json!({}));
        let replaced = PolicyResource { uid: "2".into(), ..bad.clone() };
        assert_eq!(outcome(&mut resolver, good, true), ("Loaded", true));
        assert_eq!(outcome(&mut resolver, bad, false), ("KeptLastGood", true));
        assert_eq!(outcome(&mut resolver, replaced, false), ("NeverLoaded", true));
    }

    #[test]
    fn a_restored_status_gives_way_to_a_version_that_loads() {
        let status = json!({"lastGood": {"generation": 7, "spec": {"action": "warn"}}});
        let restored = resource(OwnKind::PodPolicy, 1, &json!({}), status);
        let mut resolver = Resolver::new(PolicyArgs::default());
        assert_eq!(outcome(&mut resolver, restored.clone(), true), ("Loaded", true));
        assert_eq!(resolver.last_good(&restored), Some(&restored.version));
    }

    #[test]
    fn a_broken_exception_never_holds_a_replica_up() {
        let broken = resource(OwnKind::PolicyException, 5, &json!({}), json!({}));
        let mut resolver = Resolver::new(PolicyArgs::default());
        assert_eq!(outcome(&mut resolver, broken, true), ("NeverLoaded", true));
    }
}
