//! The ImagePolicyConfig kind, and what it says of each resource.

use foldhash::HashSet;
use podgate_document::{Invalid, Node};
use podgate_kubernetes::Kind;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::execution::ExecutionRule;

/// The resources whose local names are resolved when a config has no `resolutionRules`.
const RESOLVED_BY_DEFAULT: &[(&str, &[&str])] = &[
    ("", &["pods", "replicationcontrollers"]),
    ("apps", &["daemonsets", "deployments", "replicasets", "statefulsets"]),
    ("apps.openshift.io", &["deploymentconfigs"]),
    ("batch", &["cronjobs", "jobs"]),
    ("build.openshift.io", &["builds"]),
    ("extensions", &["daemonsets", "deployments", "replicasets"]),
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Config {
    api_version: IgnoredAny,
    kind: IgnoredAny,
    metadata: IgnoredAny,
    resolve_images: Mode,
    resolution_rules: Option<Vec<ResolutionRule>>,
    execution_rules: Vec<ExecutionRule>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
enum Mode {
    RequiredRewrite,
    Required,
    AttemptRewrite,
    Attempt,
    DoNotAttempt,
    /// Go writes an unset mode so. It stands for `resolveImages` in a rule, and there for `Attempt`.
    #[default]
    #[serde(rename = "")]
    Unset,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ResolutionRule {
    target_resource: GroupResource,
    local_names: bool,
    policy: Mode,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GroupResource {
    group: String,
    resource: String,
}

/// How one resource is treated.
pub(super) struct Treatment<'a> {
    pub resolves: bool,
    pub must_resolve: bool,
    pub rewrites_all: bool,
    pub rewrites_local_names: bool,
    pub rules: Vec<&'a ExecutionRule>,
}

impl Config {
    pub fn read(object: Node<'_>) -> Result<Self, Invalid<'_>> {
        let mut config: Self = object.decode()?;
        let mut names = HashSet::default();
        let nodes = object.get("executionRules").items();
        for (rule, node) in config.execution_rules.iter().zip(nodes) {
            if !names.insert(&rule.name) {
                let problem = format_args!("Duplicate value: {:?}", rule.name);
                return Err(node.get("name").invalid(problem));
            }
            if config.resolve_images == Mode::DoNotAttempt
                && let Some(field) = rule.image_condition()
            {
                let problem = "images are not being resolved, this condition will always fail";
                return Err(node.get(field).invalid(problem));
            }
        }
        for rule in object.get("resolutionRules").items() {
            let resource = rule.get("targetResource").get("resource");
            if resource.text().is_empty() {
                return Err(resource.invalid("a target resource name or '*' must be provided"));
            }
        }
        if config.resolution_rules.is_none() {
            config.resolution_rules = Some(config.default_resolution_rules());
        }
        Ok(config)
    }

    fn default_resolution_rules(&self) -> Vec<ResolutionRule> {
        let rule = |group: &str, name: &str| {
            let resource = Kind { group, version: "", name };
            let is_named = self.execution_rules.iter().any(|rule| {
                rule.is_on(resource) || rule.on_resources.iter().any(|on| on.covers(resource))
            });
            ResolutionRule {
                target_resource: GroupResource { group: group.into(), resource: name.into() },
                local_names: true,
                policy: if is_named { Mode::Unset } else { Mode::DoNotAttempt },
            }
        };
        let groups = RESOLVED_BY_DEFAULT.iter();
        groups.flat_map(|(group, names)| names.iter().map(|name| rule(group, name))).collect()
    }

    /// None for a resource that no rule names.
    pub fn treatment(&self, resource: Kind<'_>) -> Option<Treatment<'_>> {
        let rules: Vec<_> = self.execution_rules.iter().filter(|r| r.is_on(resource)).collect();
        let resolving = self.resolution_rules.iter().flatten();
        let mut resolving = resolving.filter(|rule| rule.target_resource.covers(resource));
        let is_covered = resolving.clone().next().is_some();
        let rewrites = |mode| {
            let mode = if mode == Mode::Unset { self.resolve_images } else { mode };
            matches!(mode, Mode::RequiredRewrite | Mode::AttemptRewrite)
        };
        (is_covered || !rules.is_empty()).then(|| Treatment {
            resolves: is_covered || self.resolve_images != Mode::DoNotAttempt,
            must_resolve: matches!(self.resolve_images, Mode::Required | Mode::RequiredRewrite),
            rewrites_all: match is_covered {
                true => resolving.clone().any(|rule| rewrites(rule.policy)),
                false => rewrites(self.resolve_images),
            },
            rewrites_local_names: resolving.any(|rule| rule.local_names),
            rules,
        })
    }
}

impl GroupResource {
    pub fn is(&self, resource: Kind<'_>) -> bool {
        resource.is(&self.group, &self.resource)
    }

    fn covers(&self, resource: Kind<'_>) -> bool {
        self.is(resource) || self.resource == "*" && self.group == resource.group
    }
}
