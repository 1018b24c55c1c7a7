//! The pods that real controllers make of workloads, or why they cannot.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use podgate_kubernetes::api::MadeUp;
use podgate_testbed::{Api, path_of};
use serde_json::{Value, json};

use super::generator::NODE;

/// A pod with stand-ins for what the cluster made up, or the words that it was refused in.
pub type Outcome = Result<Value, String>;

const PATIENCE: Duration = Duration::from_secs(300);

/// Creates the workloads, which have different names, and waits for what becomes of each.
pub fn run(api: &Api, workloads: &[Value]) -> Vec<Outcome> {
    let mut outcomes = HashMap::new();
    for workload in workloads {
        let reply = api.create(workload);
        if !reply.is_ok() {
            outcomes.insert(key(&workload["metadata"]), Err(reply.message().to_owned()));
        } else if workload["kind"] == "CronJob" {
            // A run that was missed is made up for at once.
            let missed = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * 400);
            let status = json!({"status": {"lastScheduleTime": format!("{missed:.0}")}});
            api.patch(&format!("{}/status", path_of(workload)), &status).ok();
        }
    }
    let deadline = Instant::now() + PATIENCE;
    loop {
        for event in api.list("/api/v1/events?fieldSelector=reason%3DFailedCreate") {
            let message = event["message"].as_str().unwrap_or_default().to_owned();
            outcomes.entry(key(&event["involvedObject"])).or_insert(Err(message));
        }
        for pod in api.list("/api/v1/pods") {
            outcomes.insert(key(&pod["metadata"]), Ok(pod));
        }
        let Some(late) = workloads.iter().find(|it| !outcomes.contains_key(&key(&it["metadata"])))
        else {
            break;
        };
        assert!(Instant::now() < deadline, "no pod and no refusal for {late}");
        std::thread::sleep(Duration::from_secs(2));
    }
    let outcome =
        |workload: &Value| outcomes[&key(&workload["metadata"])].clone().map(with_stand_ins);
    workloads.iter().map(outcome).collect()
}

/// The namespace and name of the workload that an object comes from.
fn key(metadata: &Value) -> (String, String) {
    let [namespace, name] =
        ["namespace", "name"].map(|key| metadata[key].as_str().unwrap_or_default());
    (namespace.into(), name.split('-').next().unwrap_or(name).into())
}

fn with_stand_ins(mut pod: Value) -> Value {
    let MadeUp { uid, time, suffix, hash, node, minute, .. } = MadeUp::USUAL;
    // The items of a list do not say what they are.
    (pod["apiVersion"], pod["kind"]) = (json!("v1"), json!("Pod"));
    let metadata = pod["metadata"].as_object_mut().unwrap();
    metadata.retain(|key, _| key != "managedFields" && key != "resourceVersion");
    let (metadata, spec) = (&pod["metadata"], &pod["spec"]);
    let (labels, owner) = (&metadata["labels"], &metadata["ownerReferences"][0]);
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let end = |value: &Value| text(value).rsplit('-').next().unwrap_or_default().to_owned();
    let mut pairs = vec![
        (text(&metadata["uid"]), uid.into()),
        (text(&owner["uid"]), uid.into()),
        (text(&metadata["creationTimestamp"]), time.into()),
        (NODE.into(), node.into()),
    ];
    if owner["kind"] != "StatefulSet" && owner.is_object() {
        let quoted = |name: String| format!("\"{name}\"");
        pairs.push((
            quoted(text(&metadata["name"])),
            quoted(text(&metadata["generateName"]) + suffix),
        ));
    }
    pairs.extend(
        ["pod-template-hash", "controller-revision-hash"]
            .map(|key| (end(&labels[key]), hash.into())),
    );
    if owner["kind"] == "Job" && text(&owner["name"]).contains('-') {
        pairs.push((end(&owner["name"]), minute.to_string()));
    }
    let volumes =
        spec["volumes"].as_array().into_iter().flatten().map(|volume| text(&volume["name"]));
    let token = volumes.filter(|name| name.starts_with("kube-api-access-"));
    pairs.extend(token.map(|name| (name, format!("kube-api-access-{suffix}"))));
    let pairs = pairs.iter().filter(|(made_up, _)| !made_up.is_empty());
    serde_json::from_str(&pairs.fold(pod.to_string(), |text, (from, to)| text.replace(from, to)))
        .unwrap()
}
