//! What Gatekeeper's controllers write to a cluster: each template's CRD, and statuses.

use podgate_document::{Arena, Node, Value};
use podgate_engine::Companions;
use podgate_kubernetes::Kind;
use serde_json::json;

use super::template::schema::Schema;
use super::{ASSIGN, CONSTRAINT, EXPANSION, TEMPLATE};

/// Gatekeeper lists a status for each of its pods. podgate's replicas share one.
const ID: &str = "podgate";

pub(super) fn of(document: Value<'_>, error: Option<&str>) -> Companions {
    let (group, metadata) = (Kind::of(document).group, document.get("metadata"));
    let is_template = group == TEMPLATE.group;
    let (uid_key, error_kind) = match group {
        _ if is_template => ("templateUID", "code"),
        _ if group == CONSTRAINT.group => ("constraintUID", "code"),
        _ if group == ASSIGN.group => ("mutatorUID", "type"),
        _ if group == EXPANSION.group => ("templateUID", "type"),
        _ => return Companions::default(),
    };
    let mut entry = json!({"id": ID, uid_key: metadata.get("uid"), "observedGeneration": metadata.get("generation")});
    if let Some(message) = error {
        entry["errors"] = json!([{error_kind: "ingest_error", "message": message}]);
    }
    if uid_key != "templateUID" {
        entry["enforced"] = error.is_none().into();
    }
    let mut status = json!({"byPod": [entry]});
    if is_template {
        status["created"] = error.is_none().into();
    }
    let objects = (is_template && error.is_none()).then(|| definition(document)).flatten();
    Companions { objects: Vec::from_iter(objects), status: Some(status) }
}

/// The CustomResourceDefinition of a template's constraints.
fn definition(template: Value<'_>) -> Option<serde_json::Value> {
    let arena = Arena::new();
    let (metadata, crd) =
        (template.get("metadata"), Node::root(&arena, template).get("spec").get("crd").get("spec"));
    let Schema(parameters) =
        Schema::read(crd.get("validation"), Kind::of(template).version).ok()?;
    // podgate checks these itself. A pruned typo would widen or narrow the constraint in silence.
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let mut spec = json!({
        "match": open,
        "enforcementAction": {"type": "string", "default": "deny"},
        "scopedEnforcementActions": {"type": "array", "items": open},
    });
    if !parameters.is_null() {
        spec["parameters"] = json!(parameters);
    }
    let version = |name: &str| {
        json!({
            "name": name,
            "served": true,
            "storage": name == "v1beta1",
            "subresources": {"status": {}},
            "additionalPrinterColumns": [{"name": "enforcement-action", "type": "string", "jsonPath": ".spec.enforcementAction"}],
            "schema": {"openAPIV3Schema": {
                "type": "object",
                "properties": {"spec": {"type": "object", "properties": spec}, "status": open},
            }},
        })
    };
    let kind = crd.get("names").get("kind").text();
    let plural = kind.to_lowercase();
    Some(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{plural}.{}", CONSTRAINT.group),
            "labels": {"gatekeeper.sh/constraint": "yes"},
            "ownerReferences": [{
                "apiVersion": template.get("apiVersion"),
                "kind": TEMPLATE.name,
                "name": metadata.get("name"),
                "uid": metadata.get("uid"),
            }],
        },
        "spec": {
            "group": CONSTRAINT.group,
            "scope": "Cluster",
            "names": {
                "kind": kind,
                "plural": plural,
                "singular": plural,
                "shortNames": crd.get("names").get("shortNames").value().items(),
                "categories": ["constraint", "constraints"],
            },
            "versions": [version("v1beta1"), version("v1alpha1")],
        },
    }))
}
