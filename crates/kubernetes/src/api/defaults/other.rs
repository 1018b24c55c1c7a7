//! The defaults of the kinds that make no pods.

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_document::Value;

use crate::NAME_LABEL;
use crate::api::edit::Edit;

pub const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

/// Until 1.34, Go's JSON wrote a time that is not set.
pub fn metadata(metadata: &mut Edit<'_>) {
    if !metadata.since(34) {
        metadata.fill_all(&[("creationTimestamp", Value::Null)]);
    }
}

pub fn service(spec: &mut Edit<'_>) {
    match spec.get("sessionAffinity").text() {
        "None" => spec.remove("sessionAffinityConfig"),
        "ClientIP" => spec.within("sessionAffinityConfig.clientIP", |affinity| {
            affinity.fill("timeoutSeconds", 3 * 60 * 60);
        }),
        _ => {}
    }
    let kind = spec.get("type").text();
    if matches!(kind, "NodePort" | "LoadBalancer") || kind == "ClusterIP" && spec.has("externalIPs")
    {
        spec.fill("externalTrafficPolicy", "Cluster");
    }
    if matches!(kind, "ClusterIP" | "NodePort" | "LoadBalancer") {
        spec.fill("internalTrafficPolicy", "Cluster");
    }
    if kind == "LoadBalancer" {
        spec.fill("allocateLoadBalancerNodePorts", true);
    }
}

pub fn service_port(port: &mut Edit<'_>) {
    if let number @ Value::Int(_) = port.get("port") {
        port.fill("targetPort", number);
    }
}

pub fn network_policy(spec: &mut Edit<'_>) {
    let types = if spec.has("egress") { r#"["Ingress", "Egress"]"# } else { r#"["Ingress"]"# };
    spec.fill("policyTypes", spec.json(types));
}

/// Moves `stringData` into `data`, over what is there.
pub fn secret<'a>(secret: &mut Edit<'a>) {
    let arena = secret.arena;
    let (plain, data) = (secret.get("stringData").entries(), secret.get("data"));
    let encode = |&(key, value): &(&'a str, Value<'a>)| {
        Some((key, arena.str(&BASE64_STANDARD.encode(value.as_str()?)).into()))
    };
    if let Some(encoded) = plain.iter().map(encode).collect::<Option<Vec<_>>>()
        && !encoded.is_empty()
        && matches!(data, Value::Map(_) | Value::Null)
    {
        secret.remove("stringData");
        secret.set("data", arena.map(encoded));
        secret.fill_map("data", data.entries());
    }
}

pub fn namespace(namespace: &mut Edit<'_>) {
    if let name @ Value::Str(_) = namespace.get("metadata.name") {
        namespace.within("metadata.labels", |labels| labels.set(NAME_LABEL, name));
    }
}

pub fn subject(subject: &mut Edit<'_>) {
    if matches!(subject.get("kind").text(), "User" | "Group") {
        subject.fill("apiGroup", RBAC_GROUP);
    }
}

pub fn limit(limit: &mut Edit<'_>) {
    if limit.get("type").text() == "Container" {
        for (to, from) in
            [("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")]
        {
            limit.fill_map(to, limit.get(from).entries());
        }
    }
}

pub fn autoscaler(spec: &mut Edit<'_>) {
    const CPU: &str = r#"[{"type": "Resource", "resource":
        {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}}}]"#;
    const UP: &str = r#"[{"type": "Pods", "value": 4, "periodSeconds": 15},
        {"type": "Percent", "value": 100, "periodSeconds": 15}]"#;
    const DOWN: &str = r#"[{"type": "Percent", "value": 100, "periodSeconds": 15}]"#;

    spec.fill("metrics", spec.json(CPU));
    if spec.has("behavior") {
        spec.within("behavior.scaleUp", |rules| {
            rules.fill("stabilizationWindowSeconds", 0);
            rules.fill("policies", rules.json(UP));
        });
        spec.within("behavior.scaleDown", |rules| rules.fill("policies", rules.json(DOWN)));
    }
}
