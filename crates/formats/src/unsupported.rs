//! Other admission controllers' policies. Loaded as mere objects, they would let everything pass.

use podgate_engine::{Compiled, Format, Loader, PolicyKind, RuleInfo};
use podgate_kubernetes::{Kind, glob};

/// Each system's API groups, and its name.
const SYSTEMS: &[(&str, &str)] = &[
    ("kyverno.io", "Kyverno"),
    ("policies.kyverno.io", "Kyverno"),
    ("json.kyverno.io", "Kyverno"),
    ("config.gatekeeper.sh", "Gatekeeper"),
    ("connection.gatekeeper.sh", "Gatekeeper"),
    ("expansion.gatekeeper.sh", "Gatekeeper"),
    ("externaldata.gatekeeper.sh", "Gatekeeper"),
    ("mutations.gatekeeper.sh", "Gatekeeper"),
    ("syncset.gatekeeper.sh", "Gatekeeper"),
    ("templates.gatekeeper.sh", "Gatekeeper"),
    ("policies.kubewarden.io", "Kubewarden"),
    ("policy.jspolicy.com", "jsPolicy"),
    ("policy.sigstore.dev", "Sigstore"),
    ("cosigned.sigstore.dev", "Sigstore"),
    ("pac.weave.works", "Weave Policy"),
    ("portieris.cloud.ibm.com", "Portieris"),
    ("config.ratify.deislabs.io", "Ratify"),
];

/// Refuses, by name, each policy that no other format has taken.
pub(crate) struct Unsupported;

impl Format for Unsupported {
    fn name(&self) -> &'static str {
        "unsupported"
    }

    fn kinds(&self) -> &'static [PolicyKind] {
        &[]
    }

    fn rules(&self) -> &'static [RuleInfo] {
        &[]
    }

    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled> {
        loader.refuse(|object| {
            let kind = Kind::of(object.value());
            let (_, system) = SYSTEMS.iter().find(|(group, _)| glob::matches(group, kind.group))?;
            let name = object.get("metadata").get("name").text();
            Some(format!("{} `{name}` cannot be enforced: podgate does not run this kind of {system} resource", kind.name))
        });
        Vec::new()
    }
}
