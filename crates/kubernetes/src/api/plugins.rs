//! The mutating admission plugins that every cluster runs on a new pod.

use std::sync::LazyLock;

use podgate_document::{Arena, Value, read_json};

use super::edit::Edit;
use super::resources::CONTAINER_LISTS;

const TOKEN_VOLUME_PREFIX: &str = "kube-api-access-";
const TOKEN_VOLUME_NAME: &str = "kube-api-access-xxxxx";
const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
static TOKEN_SOURCE: LazyLock<Value<'static>> = LazyLock::new(|| {
    let json = r#"{"defaultMode": 420, "sources": [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace",
            "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]}}]}"#;
    read_json(Box::leak(Box::default()), json).unwrap_or_default()
});

/// A new, defaulted pod as webhooks first see it: with a service account and its token, the two
/// default tolerations, and a priority. Lists only grow at their ends.
///
/// The service account is taken to have no settings of its own, and a priority class that is not
/// built in to have the value 0. A caller that knows better sets those fields first.
pub fn with_builtin_plugins<'a>(arena: &'a Arena, pod: Value<'a>) -> Value<'a> {
    let annotations = pod.get("metadata").get("annotations");
    let is_mirror = annotations.find("kubernetes.io/config.mirror").is_some();
    Edit::apply(arena, pod, |pod| {
        // A stored pod that has no token shows that its service account declines one.
        let is_stored = ["metadata.uid", "spec.serviceAccountName", "spec.priority"]
            .iter()
            .all(|path| pod.has(path));
        pod.within("spec", |spec| {
            if !is_mirror && !is_stored {
                service_account(spec);
            }
            priority(spec);
            tolerations(spec);
        });
    })
}

fn service_account(spec: &mut Edit<'_>) {
    spec.fill("serviceAccountName", "default");
    spec.fill("serviceAccount", "default");
    if spec.get("automountServiceAccountToken") == Value::Bool(false) {
        return;
    }
    let mut names = spec.get("volumes").items().iter().map(|volume| volume.get("name").text());
    let existing = names.find(|name| name.starts_with(TOKEN_VOLUME_PREFIX));
    let name = ("name", existing.unwrap_or(TOKEN_VOLUME_NAME).into());
    let mount = spec.arena.map([name, ("readOnly", true.into()), ("mountPath", TOKEN_PATH.into())]);
    let mut is_mounted = false;
    for list in CONTAINER_LISTS {
        spec.each(list, |container| {
            let mounts = container.get("volumeMounts").items();
            if !mounts.iter().any(|mount| mount.get("mountPath").text() == TOKEN_PATH) {
                container.append("volumeMounts", &[mount]);
                is_mounted = true;
            }
        });
    }
    if is_mounted && existing.is_none() {
        spec.append("volumes", &[spec.arena.map([name, ("projected", *TOKEN_SOURCE)])]);
    }
}

fn priority(spec: &mut Edit<'_>) {
    let value = match spec.get("priorityClassName").text() {
        "system-node-critical" => 2_000_001_000,
        "system-cluster-critical" => 2_000_000_000,
        _ => 0,
    };
    spec.fill("priority", value);
    spec.fill("preemptionPolicy", "PreemptLowerPriority");
}

fn tolerations(spec: &mut Edit<'_>) {
    for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let is_tolerated = spec.get("tolerations").items().iter().any(|toleration| {
            [taint, ""].contains(&toleration.get("key").text())
                && ["NoExecute", ""].contains(&toleration.get("effect").text())
        });
        if !is_tolerated {
            let toleration = spec.arena.map([
                ("key", taint.into()),
                ("operator", "Exists".into()),
                ("effect", "NoExecute".into()),
                ("tolerationSeconds", 300.into()),
            ]);
            spec.append("tolerations", &[toleration]);
        }
    }
}
