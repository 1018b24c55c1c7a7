//! Compares `podgate_kubernetes::api` with what a real API server hands to its webhooks.

use std::collections::HashSet;

use podgate_document::{Arena, Change, diff, read_json};
use podgate_kubernetes::api::{
    MadeUp, prepared_for_create, with_defaults, without_disabled_fields,
};
use podgate_kubernetes::{Release, plugins};
use podgate_testbed::{ControlPlane, Reply, Version, path_of};
use serde_json::{Value, json};

use super::echo::{self, Phase};

pub struct Oracle {
    pub cluster: ControlPlane,
    pub release: Release,
    has_plugins: bool,
}

impl Oracle {
    /// Without the built-in plugins, any object that decodes reaches the mutating phase.
    pub fn start(version: Version, has_plugins: bool) -> Self {
        let disabled = match has_plugins {
            true => "",
            false => {
                "ServiceAccount,Priority,DefaultTolerationSeconds,RuntimeClass,LimitRanger,StorageObjectInUseProtection"
            }
        };
        let disabled = format!("--disable-admission-plugins={disabled}");
        let release: Release = version.name().parse().unwrap();
        // podgate keeps an `image` volume whatever its gate.
        let gates = if release >= Release::v1(31) { "ImageVolume=true" } else { "" };
        let builder = ControlPlane::builder().version(version).flag(&disabled);
        let cluster = builder.flag(&format!("--feature-gates={gates}")).start();
        echo::register(&cluster.api);
        Self { cluster, release, has_plugins }
    }

    /// How podgate's idea of `object` in `phase` differs from the server's, or the server's refusal.
    pub fn differences(&self, phase: Phase, object: &Value) -> Result<Vec<String>, Box<Reply>> {
        let (mut seen, warnings) = echo::ask(&self.cluster.api, phase, object)?;
        seen["metadata"].as_object_mut().expect("metadata").remove("managedFields");
        let (written, seen) = (object.to_string(), with_stand_ins(object, seen));

        let (arena, release, made_up) = (Arena::new(), self.release, &MadeUp::USUAL);
        let steps = |object| {
            let mut object = with_defaults(&arena, release, object);
            if self.has_plugins && object.get("kind").text() == "Pod" {
                object = plugins::mutate(&arena, release, made_up, &Default::default(), object);
            }
            if phase == Phase::Mutating {
                return object;
            }
            prepared_for_create(
                &arena,
                release,
                made_up,
                without_disabled_fields(&arena, release, object),
            )
        };
        let ours = steps(read_json(&arena, &written).unwrap());
        let theirs = read_json(&arena, &seen).unwrap();
        let describe = |change: &Change<'_>| {
            let change = json!(change);
            let own = json!(ours).pointer(change["path"].as_str().unwrap()).cloned();
            format!("{}: {change}, where we have {}", object["kind"], own.unwrap_or_default())
        };
        if phase == Phase::Mutating {
            assert_eq!(steps(ours), ours, "not idempotent");
        }
        // podgate keeps the fields that the server drops as unknown.
        let unknown: Vec<_> = (warnings.iter())
            .filter_map(|warning| warning.strip_prefix("unknown field "))
            .map(|path| format!("/{}", path.replace(['.', '['], "/").replace(['"', '\\', ']'], "")))
            .collect();
        let mut changes = diff(&arena, ours, theirs);
        changes.retain(|change| !unknown.contains(&change.path().pointer()));
        Ok(changes.iter().map(describe).collect())
    }
}

/// The server's object as JSON, with podgate's fixed values for those that the server made up.
fn with_stand_ins(written: &Value, mut seen: Value) -> String {
    let ports = seen["spec"]["ports"].as_array().map_or(0, Vec::len);
    let node_ports = (0..ports).map(|n| (format!("/spec/ports/{n}/nodePort"), json!(30_000 + n)));
    let fixed = [
        ("/metadata/creationTimestamp", json!("2000-01-01T00:00:00Z")),
        ("/status/conditions/0/lastTransitionTime", json!("2000-01-01T00:00:00Z")),
        ("/status/lastPhaseTransitionTime", json!("2000-01-01T00:00:00Z")),
        ("/spec/healthCheckNodePort", json!(30_000 + ports)),
    ];
    let is_unwritten =
        |pointer: &str| written.pointer(pointer).is_none_or(|v| v.is_null() || v == "");
    for (pointer, value) in node_ports.chain(fixed.map(|(at, value)| (at.to_owned(), value))) {
        if let Some(slot) =
            seen.pointer_mut(&pointer).filter(|it| !it.is_null() && is_unwritten(&pointer))
        {
            *slot = value;
        }
    }

    // These recur in other fields.
    let prefix = written["metadata"]["generateName"].as_str().unwrap_or_default();
    let volumes = seen["spec"]["volumes"].as_array().map_or(0, Vec::len);
    let mut text = seen.to_string();
    for (pointer, value) in [
        ("/metadata/uid", "00000000-0000-4000-8000-000000000000"),
        ("/metadata/name", &format!("{prefix:.58}xxxxx")),
        ("/spec/clusterIP", "10.96.0.100"),
        (&format!("/spec/volumes/{}/name", volumes.saturating_sub(1)), "kube-api-access-xxxxx"),
    ] {
        if let Some(made_up) = seen.pointer(pointer).filter(|v| is_unwritten(pointer) && *v != "") {
            text = text.replace(&made_up.to_string(), &json!(value).to_string());
        }
    }
    text
}

/// Puts an object in the namespace `default`, or in none, as its request's path would.
pub fn set_namespace(object: &mut Value) {
    let is_namespaced =
        path_of(&json!({"apiVersion": "v1", "kind": object["kind"], "metadata": {"name": "a"}}))
            .contains("/namespaces/default/");
    object["metadata"]["namespace"] = if is_namespaced { json!("default") } else { Value::Null };
}

#[track_caller]
pub fn assert_none(differences: &[String]) {
    // One of each sort says enough.
    let mut sorts = HashSet::new();
    let sort =
        |text: &str| text.replace(char::is_numeric, "").rsplit('/').next().map(str::to_owned);
    let shown = differences.iter().filter(|text| sorts.insert(sort(text))).take(60);
    let shown = shown.cloned().collect::<Vec<_>>().join("\n");
    assert!(differences.is_empty(), "{} differences:\n{shown}", differences.len());
}
