//! Registering a webhook with an API server.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use crate::{Api, Https, eventually, path_of};

const CANARY: &str = "canary.podgate.dev";

/// A mutating and a validating webhook that fail closed, on create, update and connect.
#[must_use]
pub struct Webhooks {
    server: Https,
    rule: Value,
    namespace_selector: Value,
    mutate: bool,
}

impl Webhooks {
    /// For resources of any API group, such as `pods/status` and `deployments`.
    pub fn new(server: &Https, resources: &[&str]) -> Self {
        let rule = rule(resources, &["CREATE", "UPDATE", "CONNECT"]);
        Self { server: server.clone(), rule, namespace_selector: json!({}), mutate: true }
    }

    /// Only in these namespaces, so that several servers can share a control plane.
    pub fn namespaces(mut self, names: &[&str]) -> Self {
        let named =
            json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": names});
        self.namespace_selector = json!({"matchExpressions": [named]});
        self
    }

    pub fn operations(mut self, operations: &[&str]) -> Self {
        self.rule["operations"] = json!(operations);
        self
    }

    pub fn validate_only(mut self) -> Self {
        self.mutate = false;
        self
    }

    /// Returns once the API server has loaded the configurations.
    pub fn register(self, api: &Api) -> Registration {
        let mut configurations = vec![self.configuration("Validating", "validate")];
        if self.mutate {
            let mut mutating = self.configuration("Mutating", "mutate");
            mutating["webhooks"][0]["reinvocationPolicy"] = json!("IfNeeded");
            configurations.push(mutating);
        }
        for configuration in &configurations {
            api.create(configuration).ok();
            eventually("the webhook is in effect", || in_effect(api, configuration));
        }
        Registration { api: api.clone(), configurations }
    }

    /// Holds the real webhook and a canary. The canary names a Service that does not exist and
    /// selects only our probe, so the probe fails exactly while the configuration is in effect.
    fn configuration(&self, phase: &str, endpoint: &str) -> Value {
        let name = format!("{endpoint}-{:08x}", fastrand::u32(..));
        let url = format!("{}/{endpoint}", self.server.url);
        let mut webhooks = [
            json!({
                "name": format!("{endpoint}.podgate.dev"),
                "clientConfig": {"url": url, "caBundle": BASE64_STANDARD.encode(&self.server.ca)},
                "rules": [self.rule],
                "namespaceSelector": self.namespace_selector,
            }),
            json!({
                "name": CANARY,
                "clientConfig": {"service": {"namespace": "default", "name": "absent"}},
                "rules": [rule(&["limitranges"], &["CREATE"])],
                "objectSelector": {"matchLabels": {CANARY: name}},
            }),
        ];
        for webhook in &mut webhooks {
            webhook["admissionReviewVersions"] = json!(["v1"]);
            webhook["sideEffects"] = json!("None");
            webhook["failurePolicy"] = json!("Fail");
            webhook["timeoutSeconds"] = json!(30);
        }
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": format!("{phase}WebhookConfiguration"),
            "metadata": {"name": name},
            "webhooks": webhooks,
        })
    }
}

fn rule(resources: &[&str], operations: &[&str]) -> Value {
    json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": resources, "operations": operations})
}

fn in_effect(api: &Api, configuration: &Value) -> bool {
    let metadata = json!({"name": "probe", "labels": {CANARY: configuration["metadata"]["name"]}});
    let probe = json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata});
    let reply = api.dry_run().create(&probe);
    !reply.is_ok() && reply.message().contains(CANARY)
}

/// Registered webhooks. They stay until [`Registration::remove`], even if this is dropped.
pub struct Registration {
    api: Api,
    configurations: Vec<Value>,
}

impl Registration {
    /// Returns once the API server has stopped calling the webhooks.
    pub fn remove(self) {
        for configuration in &self.configurations {
            self.api.delete(&path_of(configuration)).ok();
            eventually("the webhook is gone", || !in_effect(&self.api, configuration));
        }
    }
}
