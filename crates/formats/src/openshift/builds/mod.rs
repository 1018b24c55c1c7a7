//! OpenShift's build defaults and overrides, and the pod that a Build becomes.

mod build;
mod config;
mod defaults;
mod env;
mod overrides;
mod pod;
mod resolve;
mod volumes;

use podgate_document::{Invalid, Node, Value};
use podgate_engine::{Compiled, Loader, Policy, PolicySet, Stage};
use podgate_kubernetes::{Pod, api};

use self::build::BuildPod;
pub(super) use self::config::{CLUSTER_KIND, DEFAULTS_KIND, OVERRIDES_KIND};
use self::defaults::Defaults;
use self::overrides::Overrides;
pub use self::pod::{BUILDER_IMAGE, Options};

pub(super) fn compile(loader: &mut Loader<'_>) -> Vec<Compiled> {
    let (defaults, overrides) = config::take(loader);
    let defaults = defaults
        .into_iter()
        .map(|(name, rule)| Compiled::new(Policy::named(name), Stage::Defaults, rule));
    let overrides = overrides
        .into_iter()
        .map(|(name, rule)| Compiled::new(Policy::named(name), Stage::Overrides, rule));
    defaults.chain(overrides).collect()
}

/// The pod that OpenShift's build controller makes of a Build, under the loaded build settings.
pub fn pod_for<'a>(
    build: Node<'a>,
    policies: &'a PolicySet,
    options: &Options,
) -> Result<Value<'a>, Invalid<'a>> {
    let arena = build.arena();
    let mut pod = pod::from_strategy(build, options)?;
    let read =
        |pod| BuildPod::read(&Pod::new(Node::root(arena, pod))).map_err(|why| build.invalid(why));
    for defaults in policies.rules::<Defaults>() {
        pod = defaults.plan(&read(pod)?).applied_to(arena, pod);
    }
    pod = defaults::log_level(&read(pod)?).applied_to(arena, pod);
    for overrides in policies.rules::<Overrides>() {
        pod = overrides.plan(&read(pod)?).applied_to(arena, pod);
    }
    let resolving =
        resolve::plan(&read(pod)?, policies.loaded()).map_err(|why| build.invalid(why))?;
    pod = resolving.applied_to(arena, pod);
    // Resolved variables can have made the Build too large.
    read(pod)?;
    match api::type_errors(Node::root(arena, pod)).first() {
        Some(invalid) => Err(build.invalid(format_args!("its pod would be invalid: {invalid}"))),
        None => Ok(pod),
    }
}
