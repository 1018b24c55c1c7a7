//! Reading the settings, in the cluster's form and in the older one.

use podgate_document::{Arena, Invalid, Node, Value};
use podgate_engine::{Loader, PolicyKind, Role};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::build::named_value;
use super::{Defaults, Overrides};
use crate::common::edits::{Labels, Resources, Toleration, Variable, distinct};

const GROUP: &str = "config.openshift.io";
/// The only name under which OpenShift reads its cluster-wide settings.
const CLUSTER: &str = "cluster";

pub const CLUSTER_KIND: PolicyKind = PolicyKind::new(GROUP, "Build", Role::Policy);
pub const DEFAULTS_KIND: PolicyKind =
    PolicyKind::new("", "BuildDefaultsConfig", Role::Policy).in_any_group();
pub const OVERRIDES_KIND: PolicyKind =
    PolicyKind::new("", "BuildOverridesConfig", Role::Policy).in_any_group();

/// Settings, each with the policy name that its findings carry.
type Named<T> = Vec<(&'static str, T)>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ImageLabel {
    pub name: String,
    #[serde(default)]
    pub value: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Proxy {
    pub http_proxy: String,
    pub https_proxy: String,
    pub no_proxy: String,
    readiness_endpoints: IgnoredAny,
    #[serde(rename = "trustedCA")]
    trusted_ca: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ClusterSpec {
    build_defaults: Option<ClusterDefaults>,
    build_overrides: Option<ClusterOverrides>,
    #[serde(rename = "additionalTrustedCA")]
    additional_trusted_ca: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ClusterDefaults {
    default_proxy: Option<Proxy>,
    git_proxy: Option<Proxy>,
    #[serde(deserialize_with = "distinct")]
    env: Vec<Variable>,
    #[serde(deserialize_with = "distinct")]
    image_labels: Vec<ImageLabel>,
    resources: Resources,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ClusterOverrides {
    force_pull: Option<bool>,
    #[serde(deserialize_with = "distinct")]
    image_labels: Vec<ImageLabel>,
    node_selector: Labels,
    tolerations: Vec<Toleration>,
}

impl AsRef<str> for ImageLabel {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

/// Takes the settings from the loader, those in the cluster's form first.
pub(super) fn take(loader: &mut Loader<'_>) -> (Named<Defaults>, Named<Overrides>) {
    let is_cluster = |object: &Node| object.get("metadata").get("name").text() == CLUSTER;
    let proxy = loader.consult(|kind| kind.is(GROUP, "Proxy")).find(is_cluster);
    let proxy: Option<Proxy> = proxy.and_then(|proxy| proxy.get("status").decode().ok());

    let (mut defaults, mut overrides) = (Named::new(), Named::new());
    let clusters = loader.take(&CLUSTER_KIND, |object| match is_cluster(&object) {
        true => object.get("spec").decode::<ClusterSpec>(),
        false => Err(object.get("metadata").get("name").invalid("the name must be `cluster`")),
    });
    for ClusterSpec { build_defaults, build_overrides, .. } in clusters {
        let given = build_defaults.or_else(|| proxy.is_some().then(ClusterDefaults::default));
        defaults.extend(given.map(|given| (CLUSTER, given.translated(proxy.clone()))));
        overrides.extend(build_overrides.map(|given| (CLUSTER, given.translated())));
    }
    defaults.extend(loader.take(&DEFAULTS_KIND, |it| Ok((DEFAULTS_KIND.name, older(it)?))));
    overrides.extend(loader.take(&OVERRIDES_KIND, |it| Ok((OVERRIDES_KIND.name, older(it)?))));
    (defaults, overrides)
}

/// The older kinds keep their settings beside `kind`.
fn older<'a, T: Deserialize<'a>>(object: Node<'a>) -> Result<T, Invalid<'a>> {
    let arena = object.arena();
    Node::root(arena, object.without(arena, &["apiVersion", "kind", "metadata"])).decode()
}

impl ClusterDefaults {
    /// Proxies replace one another as whole triples.
    fn translated(self, cluster_proxy: Option<Proxy>) -> Defaults {
        let proxy = self.default_proxy.or(cluster_proxy).unwrap_or_default();
        let git = self.git_proxy.unwrap_or_else(|| proxy.clone());
        Defaults {
            env: self.env,
            image_labels: self.image_labels,
            resources: self.resources,
            git_http_proxy: git.http_proxy,
            git_https_proxy: git.https_proxy,
            git_no_proxy: git.no_proxy,
            proxy,
            ..Defaults::default()
        }
    }
}

impl ClusterOverrides {
    fn translated(self) -> Overrides {
        let Self { force_pull, image_labels, node_selector, tolerations } = self;
        Overrides { force_pull, image_labels, node_selector, tolerations, ..Overrides::default() }
    }
}

impl ImageLabel {
    pub fn values<'a>(all: &'a [Self], arena: &'a Arena) -> &'a [Value<'a>] {
        arena.collect(all.iter().map(|label| named_value(arena, &label.name, &label.value)))
    }
}
