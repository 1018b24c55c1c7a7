//! Each policy of the library that needs only the object, on generated pods and workloads.
//!
//! `PODGATE_SEED` picks the objects, and `PODGATE_OBJECTS` says how many.

use fastrand::Rng;
use podgate_testbed::files_under;
use podgate_testbed::{Pods, seed, workload};
use serde_json::{Value, json};

use super::judge::{assert_none, compare, documents};

const KINDS: [&str; 7] = [
    "Deployment",
    "CronJob",
    "StatefulSet",
    "DaemonSet",
    "Job",
    "ReplicaSet",
    "ReplicationController",
];

/// Words that show a policy to need more than the object, or to be one that podgate refuses.
const NEEDS_MORE: &[&str] = &[
    "\"apiCall\"",
    "\"configMap\":{\"name\"",
    "\"imageRegistry\"",
    "\"generate\":{",
    "\"verifyImages\"",
    "\"targets\"",
    "\"manifests\"",
    "\"paramKind\"",
    "\"mutateExisting\":{\"enabled\":true",
    "resource.Get",
    "resource.List",
    "resource.Post",
    "GetMetadata",
    "http.",
    "namespaceObject",
    "namespaceSelector",
    "userInfo",
    "serviceAccountName}",
    "time_now",
    "time_since",
    "time.now",
    "random(",
];

/// The library's policies about pods or workloads, each named after its file, and its tests' pods.
fn library() -> (Vec<Value>, Vec<Value>) {
    let (library, mut policies, mut pods) = (super::unpacked(), Vec::new(), Vec::new());
    let root = library.path("kyverno");
    let mut files = files_under(&root);
    files.sort();
    for file in files.iter().filter(|file| file.extension().is_some_and(|ending| ending == "yaml"))
    {
        for mut document in documents(&std::fs::read_to_string(file).unwrap()) {
            let (spec, path) =
                (document["spec"].to_string(), file.strip_prefix(&root).unwrap().to_str().unwrap());
            let is_about_pods = [
                "Pod\"",
                "\"pods\"",
                "Deployment\"",
                "\"deployments\"",
                "Job\"",
                "jobs\"",
                "[\"*\"]",
            ]
            .iter()
            .any(|word| spec.contains(word));
            match document["kind"].as_str().unwrap_or_default() {
                "Pod" if document["spec"]["containers"].is_array() && !path.contains("patched") => {
                    pods.push(document)
                }
                "ClusterPolicy" | "ValidatingPolicy" | "MutatingPolicy"
                    if is_about_pods
                        && !path.contains("/.")
                        && !NEEDS_MORE.iter().any(|word| spec.contains(word)) =>
                {
                    let stem = file.file_stem().unwrap().to_str().unwrap().to_lowercase();
                    document["metadata"]["name"] = json!(format!("{stem:.50}-{}", policies.len()));
                    policies.push(document);
                }
                _ => {}
            }
        }
    }
    (policies, pods)
}

/// Generated pods, crossed with pods from the library's tests so that they have the labels, images
/// and settings that its policies look for. Half become workloads.
fn objects(samples: &[Value]) -> Vec<Value> {
    let count = std::env::var("PODGATE_OBJECTS").map_or(16, |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(seed());
    let objects = Pods::new(seed()).take(count).enumerate().map(|(index, mut pod)| {
        for _ in 0..rng.usize(..5) {
            let sample = rng.choice(samples).unwrap();
            cross(&mut pod, sample, &mut rng);
        }
        let mut metadata = json!({"name": format!("object-{index}"), "namespace": rng.choice(["default", "prod", "staging"])});
        for key in ["labels", "annotations"].into_iter().filter(|key| pod["metadata"][key].is_object()) {
            metadata[key] = pod["metadata"][key].clone();
        }
        // Of several keys that a wildcard covers, Kyverno tries one at random.
        if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
            let mut profiles = 0;
            annotations.retain(|key, _| !key.contains("apparmor") || std::mem::replace(&mut profiles, 1) == 0);
        }
        pod["metadata"] = metadata;
        if index % 2 == 0 { pod } else { workload(KINDS[index / 2 % KINDS.len()], &pod) }
    });
    objects.collect()
}

/// Takes some fields of `other` into `value`.
fn cross(value: &mut Value, other: &Value, rng: &mut Rng) {
    for (key, field) in
        other.as_object().into_iter().flatten().filter(|(_, field)| !field.is_null())
    {
        match (value.get_mut(key), field) {
            (Some(own @ Value::Object(_)), _) => cross(own, field, rng),
            (Some(Value::Array(own)), Value::Array(theirs)) if key.ends_with("ontainers") => {
                own.iter_mut().zip(theirs).for_each(|(own, theirs)| cross(own, theirs, rng));
            }
            _ if key != "name" && rng.u8(..4) > 0 => value[key] = field.clone(),
            _ => {}
        }
    }
}

fn mutates(policy: &Value) -> bool {
    policy["kind"] == "MutatingPolicy" || policy["spec"].to_string().contains("\"mutate\":")
}

#[test]
#[ignore = "needs the conformance data and Kyverno's CLI: run scripts/test-conformance"]
fn validations_agree_with_the_cli() {
    let (mut policies, samples) = library();
    policies.retain(|policy| !mutates(policy));
    let (differences, results) = compare(&policies, &objects(&samples), |policy| {
        policy.contains("podsecurity-subrule") || policy.starts_with("restricted-")
    });
    println!("{} policies, {results} results", policies.len());
    assert_none(&differences);
    assert!(
        policies.len() > 200 && results > 10 * policies.len(),
        "{} policies, {results} results",
        policies.len()
    );
}

#[test]
#[ignore = "needs the conformance data and Kyverno's CLI: run scripts/test-conformance"]
fn mutations_agree_with_the_cli() {
    let (mut policies, samples) = library();
    policies.retain(mutates);
    let objects = objects(&samples);
    // One at a time, so that each sees the generated object.
    let (differences, results): (Vec<_>, Vec<_>) =
        policies.chunks(1).map(|policy| compare(policy, &objects, |_| false)).unzip();
    let results: usize = results.into_iter().sum();
    println!("{} policies, {results} results", policies.len());
    assert_none(&differences.concat());
    assert!(
        policies.len() > 40 && results > 5 * policies.len(),
        "{} policies, {results} results",
        policies.len()
    );
}
