//! A dry run through the API server, which shows whether its calls reach podgate.

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::api::{ListParams, PostParams};
use kube::{Api, Client, ResourceExt};
use podgate_cluster::install::{PROBE_ANSWER, PROBE_POD};
use podgate_cluster::{cause, in_time, plainly};
use serde_json::json;

/// Says what happened, as an error if the call did not get through.
pub async fn probe(
    client: &Client,
    namespace: Option<&str>,
    excluded: &[String],
) -> Result<String> {
    let namespace = match namespace {
        Some(name) => name.into(),
        None => covered_namespace(client, excluded).await?,
    };
    // It meets `restricted`, so that the API server's own admission lets it as far as podgate.
    let resources = json!({"cpu": "100m", "memory": "64Mi"});
    let pod: Pod = serde_json::from_value(json!({
        "metadata": {"name": PROBE_POD},
        "spec": {
            "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [{
                "name": "probe",
                "image": "registry.k8s.io/pause:3.10",
                "resources": {"requests": resources, "limits": resources},
                "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
            }],
        },
    }))?;
    let (api, params) = (
        Api::namespaced(client.clone(), &namespace),
        PostParams { dry_run: true, ..PostParams::default() },
    );
    let refusal = in_time(api.create(&params, &pod)).await?.err().map(cause);
    let refusal = refusal
        .with_context(|| format!("a pod in {namespace} was admitted without podgate's answer"))?;
    // A policy can also refuse the pod while it is being mutated.
    let has_answered =
        refusal.contains(PROBE_ANSWER) || refusal.contains(r#"podgate.dev" denied the request"#);
    anyhow::ensure!(
        has_answered,
        "a pod in {namespace} was refused before podgate answered: {refusal}"
    );
    Ok(format!("podgate answered for a pod in {namespace}"))
}

async fn covered_namespace(client: &Client, excluded: &[String]) -> Result<String> {
    let own = client.default_namespace().to_owned();
    if !excluded.contains(&own) {
        return Ok(own);
    }
    let listed =
        in_time(Api::<Namespace>::all(client.clone()).list(&ListParams::default())).await?;
    let mut names = listed.map_err(plainly)?.into_iter().map(|namespace| namespace.name_any());
    names.find(|name| !excluded.contains(name)).context("every namespace is excluded")
}
