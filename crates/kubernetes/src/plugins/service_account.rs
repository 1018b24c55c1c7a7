//! The ServiceAccount plugin: an account, its token and its pull secrets.

use std::sync::LazyLock;

use foldhash::HashSet;
use podgate_document::{Invalid, Node, Value, read_json};

use super::Lookup;
use crate::Pod;
use crate::api::MadeUp;
use crate::api::edit::Edit;
use crate::api::resources::CONTAINER_LISTS;
use crate::go::{Quoted, parse_bool};

const TOKEN_VOLUME_PREFIX: &str = "kube-api-access-";
const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
static TOKEN_SOURCE: LazyLock<Value<'static>> = LazyLock::new(|| {
    let json = r#"{"defaultMode": 420, "sources": [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace",
            "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]}}]}"#;
    read_json(Box::leak(Box::default()), json).unwrap_or_default()
});

pub(super) fn name(spec: Value<'_>) -> &str {
    spec.get("serviceAccountName").as_str().unwrap_or("default")
}

pub(super) fn mutate<'a>(spec: &mut Edit<'a>, account: Lookup<'a>, made_up: &MadeUp) {
    let account = if let Lookup::Found(account) = account { account } else { Value::Null };
    spec.fill("serviceAccountName", "default");
    spec.fill("serviceAccount", "default");
    spec.fill("imagePullSecrets", account.get("imagePullSecrets"));
    let wishes = [spec.value, account].map(|it| it.get("automountServiceAccountToken").as_bool());
    if wishes[0].or(wishes[1]) != Some(false) {
        mount_token(spec, made_up);
    }
}

fn mount_token(spec: &mut Edit<'_>, made_up: &MadeUp) {
    let mut names = spec.get("volumes").items().iter().map(|volume| volume.get("name").text());
    let existing = names.find(|name| name.starts_with(TOKEN_VOLUME_PREFIX));
    let name = existing.unwrap_or_else(|| spec.arena.join(&[TOKEN_VOLUME_PREFIX, made_up.suffix]));
    let name = ("name", name.into());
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

pub(super) fn validate<'a>(pod: Node<'a>, account: Lookup<'a>) -> Option<Invalid<'a>> {
    let name = name(pod.get("spec").value());
    match account {
        Lookup::Unknown => None,
        Lookup::Found(account) => unlisted_secret(pod, account),
        // A controller gives each namespace this one.
        Lookup::Missing if name == "default" => None,
        Lookup::Missing => Some(pod.get("spec").get("serviceAccountName").invalid(format_args!(
            "error looking up service account {}/{name}: serviceaccount {} not found",
            pod.get("metadata").get("namespace").text(),
            Quoted(name)
        ))),
    }
}

/// Whether an account confines its pods to the Secrets that it lists.
fn confines(account: Value<'_>) -> bool {
    let annotations = account.get("metadata").get("annotations");
    parse_bool(annotations.get("kubernetes.io/enforce-mountable-secrets").text()) == Some(true)
}

/// Whether a ServiceAccount lets its pods name this pull secret.
pub fn may_pull_with(account: Value<'_>, secret: &str) -> bool {
    let mut listed = account.get("imagePullSecrets").items().iter();
    !confines(account) || listed.any(|listed| listed.get("name").text() == secret)
}

fn unlisted_secret<'a>(pod: Node<'a>, account: Value<'a>) -> Option<Invalid<'a>> {
    let metadata = confines(account).then(|| account.get("metadata"))?;
    let names = |list| -> HashSet<_> {
        account.get(list).items().iter().map(|secret| secret.get("name").text()).collect()
    };
    let (pod, secrets, pull_secrets) = (Pod::new(pod), names("secrets"), names("imagePullSecrets"));
    let refuse = |name: Node<'a>, listed: &HashSet<_>, user: String, what| {
        let (secret, account) =
            (name.as_str().filter(|it| !listed.contains(it))?, metadata.get("name").text());
        Some(name.invalid(format_args!(
            "{user}={} is not allowed because service account {account} does not reference that {what}",
            Quoted(secret)
        )))
    };
    let in_volume = pod.volumes().find_map(|volume| {
        let name = volume.get("secret").get("secretName");
        refuse(name, &secrets, "volume with secret.secretName".into(), "secret")
    });
    let in_container = pod.containers.iter().find_map(|container| {
        let user = container
            .kind
            .field()
            .replace("Containers", " container")
            .replace("containers", "container");
        let user = format!("{user} {}", container.name);
        let in_variable = container.node.get("env").items().find_map(|variable| {
            let name = variable.get("valueFrom").get("secretKeyRef").get("name");
            let variable = variable.get("name").text();
            refuse(
                name,
                &secrets,
                format!("{user} with envVar {variable} referencing secret.secretName"),
                "secret",
            )
        });
        in_variable.or_else(|| {
            container.node.get("envFrom").items().find_map(|source| {
                let name = source.get("secretRef").get("name");
                refuse(
                    name,
                    &secrets,
                    format!("{user} with envFrom referencing secret.secretName"),
                    "secret",
                )
            })
        })
    });
    let pulled =
        pod.spec.get("imagePullSecrets").items().enumerate().find_map(|(index, secret)| {
            refuse(
                secret.get("name"),
                &pull_secrets,
                format!("imagePullSecrets[{index}].name"),
                "imagePullSecret",
            )
        });
    in_volume.or(in_container).or(pulled)
}
