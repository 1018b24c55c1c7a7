//! What the API server enforces by itself. These rules are always on, and no exception waives them.

mod annotations;
mod catalog;
mod pod_security;

use podgate_engine::{
    Compiled, Format, FuturePod, Loader, Needs, Policy, PolicyKind, RuleInfo, Stage,
};
use podgate_kubernetes::MIRROR_ANNOTATION;
use podgate_kubernetes::profile::{APPARMOR_CONTAINER, SECCOMP_CONTAINER, SECCOMP_POD};

/// The API server's own checks.
pub(crate) struct ApiServer;

impl Format for ApiServer {
    fn name(&self) -> &'static str {
        "api-server"
    }

    fn kinds(&self) -> &'static [PolicyKind] {
        &[]
    }

    fn rules(&self) -> &'static [RuleInfo] {
        catalog::RULES
    }

    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled> {
        loader.count_as_policies(pod_security::has_labels);
        let built_in = |name| Policy { allows_exceptions: false, ..Policy::named(name) };
        let guards = vec![
            MIRROR_ANNOTATION.into(),
            SECCOMP_POD.into(),
            format!("{SECCOMP_CONTAINER}*"),
            format!("{APPARMOR_CONTAINER}*"),
        ];
        vec![
            // A workload's template is judged where it stands, as the API server judges it.
            Compiled::new(built_in(""), Stage::Api, annotations::Annotations).needing(Needs {
                guards,
                future_pod: FuturePod::Never,
                ..Needs::default()
            }),
            Compiled::new(
                built_in("namespace-labels"),
                Stage::Security,
                pod_security::NamespaceLabels,
            )
            .needing(Needs {
                predicts_api_server: true,
                future_pod: FuturePod::OnFiles,
                ..Needs::default()
            }),
        ]
    }
}
