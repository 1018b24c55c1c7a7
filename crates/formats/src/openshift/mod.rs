//! OpenShift's image policy and build settings.

use podgate_engine::{Compiled, Format, Loader, PolicyKind, Requests, RuleInfo, Target};

pub mod builds;
mod catalog;
mod image_policy;

const OWN_WORKLOADS: [(&str, &str); 3] = [
    ("apps.openshift.io", "deploymentconfigs"),
    ("build.openshift.io", "buildconfigs"),
    ("build.openshift.io", "builds"),
];

/// OpenShift's own admission plugins, other than SecurityContextConstraints.
pub(crate) struct OpenShift;

impl Format for OpenShift {
    fn name(&self) -> &'static str {
        "openshift"
    }

    fn kinds(&self) -> &'static [PolicyKind] {
        &[image_policy::KIND, builds::CLUSTER_KIND, builds::DEFAULTS_KIND, builds::OVERRIDES_KIND]
    }

    fn rules(&self) -> &'static [RuleInfo] {
        catalog::RULES
    }

    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled> {
        // These run before a PodPolicy's: a local name means a stream before it can mean Docker Hub.
        let mut rules: Vec<_> =
            builds::compile(loader).into_iter().chain(image_policy::compile(loader)).collect();
        for rule in &mut rules {
            let own =
                OWN_WORKLOADS.map(|(group, name)| Requests::writes(Target::resource(group, name)));
            // A finished Build is history, and its pod is audited if it still runs.
            rule.needs.audits_other_kinds = false;
            rule.needs.requests.extend(own.into_iter().chain(Requests::to_change_workloads()));
        }
        rules
    }
}
