//! ClusterImagePolicy, run as Sigstore's policy-controller runs it.

mod authority;
mod images;
mod no_match;
mod policy;
mod spec;

use std::fmt::Display;
use std::sync::Arc;

use podgate_engine::{
    Action, Compiled, Finding, Format, Heading, Loader, LookUp, Needs, Policy, PolicyKind, Role,
    Rule, RuleInfo, Stage, View,
};
use podgate_kubernetes::image::ImageField;
use podgate_kubernetes::{Kind, Selector};

use self::no_match::NoMatch;
use self::policy::ImagePolicy;

const KIND: PolicyKind = PolicyKind::new("policy.sigstore.dev", "ClusterImagePolicy", Role::Policy);
const OPT_IN_LABEL: &str = "policy.sigstore.dev/include";
/// Where policy-controller keeps its settings, and the Secrets that hold keys.
const HOME: &str = "cosign-system";

const POLICY: &str = "sigstore/policy";
const NO_MATCH: &str = "sigstore/no-match";
const RULES: &[RuleInfo] = &[
    RuleInfo {
        id: POLICY,
        summary: "No authority of a ClusterImagePolicy vouches for an image that it matches.",
        details: "\
            The message says, for each authority, which signer was wanted and what the registry \
            has. Commands on files ask registries only with `--resolve-tags`.",
    },
    RuleInfo {
        id: NO_MATCH,
        summary: "No ClusterImagePolicy matches an image, in a namespace that has opted in.",
        details: "\
            Globs match `index.docker.io/library/nginx@sha256:...`, so `*` and `docker.io/**` \
            match less than they seem to. Add a policy for the image, or set `no-match-policy` to \
            `warn` or `allow` in the ConfigMap `config-policy-controller`.",
    },
];

/// The format of Sigstore's policy-controller.
pub(crate) struct Sigstore;

impl Format for Sigstore {
    fn name(&self) -> &'static str {
        "sigstore"
    }

    fn kinds(&self) -> &'static [PolicyKind] {
        &[KIND]
    }

    fn rules(&self) -> &'static [RuleInfo] {
        RULES
    }

    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled> {
        let mut read = loader.take(&KIND, spec::read);
        read.iter_mut().for_each(|read| loader.apply_options(&mut read.policy));
        // While every policy is on trial, so is the denial of what none of them matches.
        let Some(is_on_trial) = read.iter().map(|read| read.policy.is_on_trial).min() else {
            return Vec::new();
        };
        let has_opted_in = (loader.consult(|kind| kind == Kind::core("Namespace")))
            .any(|it| it.get("metadata").get("labels").get(OPT_IN_LABEL).text() == "true");
        if !has_opted_in {
            loader.note(format!(
                "ClusterImagePolicies apply only in namespaces with the label {OPT_IN_LABEL}=true"
            ));
        }
        let no_match = NoMatch::new(read.iter().map(|read| Arc::clone(&read.spec)), loader);
        let action = if is_on_trial { Action::Warn } else { Action::Deny };
        let policy = Policy { action, is_on_trial, ..Policy::named("no-match-policy") };
        let no_match = compiled(policy, no_match, "ConfigMap", vec![no_match::CONFIG_MAP.into()]);
        let policies = read.into_iter().map(|spec::Read { policy, spec }| {
            spec.images.notes(&policy.name).for_each(|note| loader.note(note));
            let secrets = spec.authorities.iter().filter_map(|it| it.secret()).map(Into::into);
            compiled(policy, ImagePolicy(Arc::clone(&spec)), "Secret", secrets.collect())
        });
        policies.chain([no_match]).collect()
    }
}

/// A rule for the namespaces that have opted in, which reads these objects of policy-controller's.
fn compiled(mut policy: Policy, rule: impl Rule, kind: &str, names: Vec<String>) -> Compiled {
    policy.scope.namespace_selector = Selector::label(OPT_IN_LABEL, "true");
    let look_up = (!names.is_empty()).then(|| LookUp {
        namespace: Some(HOME.into()),
        names,
        ..LookUp::watch("", kind)
    });
    Compiled::new(policy, Stage::Images, rule)
        .needing(Needs { look_ups: look_up.into_iter().collect(), ..Needs::default() })
}

/// A finding in policy-controller's words: `SUMMARY: PATH DETAILS`.
fn finding<'a>(
    view: &View<'a>,
    rule: &'a str,
    field: &ImageField<'a>,
    summary: impl Display,
    details: impl Display,
) -> Finding<'a> {
    const HEADING: Heading<'static> =
        Heading { text: "validation failed: ", separator: "\n", sorts: false };
    let path = field.image.path();
    Finding {
        container: field.container(),
        heading: Some(&HEADING),
        ..view.finding(rule, path, format_args!("{summary}: {path} {details}"))
    }
}
