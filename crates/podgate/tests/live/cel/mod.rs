//! The same policies give the same answers in kube-apiserver, in `podgate serve` and on files.

use podgate_document::{Arena, Source};
use podgate_testbed::{Api, ControlPlane, Program, Reply, eventually, json_lines, podgate};
use serde_json::{Value, json};

fn yaml(text: &str) -> Value {
    json!(Source::new(text).documents(&Arena::new()).unwrap()[0].value)
}

/// `base`, changed by a JSON merge patch that may be absent.
fn merged(mut base: Value, patch: &Value) -> Value {
    if !patch.is_null() {
        json_patch::merge(&mut base, patch);
    }
    base
}

/// A policy and its binding, which select one pod.
struct Case {
    name: String,
    definitions: [Value; 2],
    pod: Value,
    written: Value,
}

impl Case {
    fn all(kind: &str, file: &str) -> Vec<Self> {
        yaml(file)
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, written)| Self::new(kind, name, written))
            .collect()
    }

    fn new(kind: &str, name: &str, written: &Value) -> Self {
        let mut policy = yaml(
            "matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}",
        );
        let mut binding = json!({"policyName": name, "matchResources": {"objectSelector": {"matchLabels": {"case": name}}}});
        let version = if kind == "Validating" {
            binding["validationActions"] = json!(["Deny"]);
            "v1"
        } else {
            policy["reinvocationPolicy"] = json!("Never");
            policy["mutations"] = match written.get("patch") {
                Some(patch) => {
                    json!([{"patchType": "JSONPatch", "jsonPatch": {"expression": patch}}])
                }
                None => {
                    json!([{"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": written["apply"]}}])
                }
            };
            "v1beta1"
        };
        let define = |suffix, spec| {
            let (api, kind) = (
                format!("admissionregistration.k8s.io/{version}"),
                format!("{kind}AdmissionPolicy{suffix}"),
            );
            json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec})
        };
        let mut pod = yaml(
            "{apiVersion: v1, kind: Pod, spec: {containers: [
               {name: app, image: 'nginx:1', args: [a, b], ports: [{containerPort: 80}],
                env: [{name: A, value: old}, {name: B, value: old}, {name: C, value: old}]},
               {name: side, image: 'busybox:1'}]}}",
        );
        pod["metadata"] = json!({"name": name, "namespace": "team", "labels": {"case": name}});
        Self {
            name: name.into(),
            definitions: [
                define("", merged(policy, &written["policy"])),
                define("Binding", merged(binding, &written["binding"])),
            ],
            pod: merged(pod, &written["pod"]),
            written: written.clone(),
        }
    }

    /// How a client's answer through podgate differs from the API server's own.
    fn webhook_difference(&self, ours: &Reply, theirs: &Reply) -> Option<String> {
        let sorted = |reply: &Reply| {
            reply.warnings.iter().cloned().collect::<std::collections::BTreeSet<_>>()
        };
        let agrees = match theirs.is_ok() {
            true => {
                ours.is_ok()
                    && !ours.text.contains("00000000-0000")
                    && stable(&ours.body) == stable(&theirs.body)
            }
            false => {
                !ours.is_ok()
                    && self.has_words(ours.message(), theirs)
                    && self.has_status(ours, theirs)
            }
        };
        let show =
            |reply: &Reply| format!("{} {:?} {}", reply.code, reply.warnings, stable(&reply.body));
        (!agrees || sorted(ours) != sorted(theirs))
            .then(|| format!("{}\n  podgate {}\n  server  {}", self.name, show(ours), show(theirs)))
    }

    /// Codes are left out: the API server sends a mutation's `Invalid` as a 403.
    fn has_status(&self, ours: &Reply, theirs: &Reply) -> bool {
        self.written["words"] == "differ" || ours.body["reason"] == theirs.body["reason"]
    }

    fn has_words(&self, ours: &str, theirs: &Reply) -> bool {
        let sentence = theirs
            .message()
            .split_once(" is forbidden: ")
            .map_or(theirs.message(), |(_, sentence)| sentence);
        self.written["words"] == "differ" || ours.contains(sentence)
    }

    /// How `check`'s result for the pod's file differs from the API server's answer.
    fn file_difference(&self, result: &Value, theirs: &Reply) -> Option<String> {
        let messages = |action: &'static str| {
            let findings = result["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter(move |finding| finding["action"] == action);
            findings.map(|finding| finding["message"].as_str().unwrap())
        };
        let agrees = result["allowed"] == theirs.is_ok()
            && messages("warn").count() == theirs.warnings.len()
            && messages("warn")
                .all(|message| theirs.warnings.iter().any(|warning| warning.ends_with(message)))
            && messages("deny").take(1).all(|message| {
                self.written["words"] == "differ" || theirs.message().ends_with(message)
            });
        (!agrees && self.written["online"] != true)
            .then(|| format!("{}\n  check  {result}\n  server {theirs}", self.name))
    }
}

/// An object without what differs from one creation to the next.
fn stable(object: &Value) -> Value {
    let made_up =
        json!({"metadata": {"uid": null, "creationTimestamp": null, "managedFields": null}});
    let text = merged(object.clone(), &made_up).to_string();
    let token_volume =
        text.find("kube-api-access-").map_or("kube-api-access-", |start| &text[start..start + 21]);
    serde_json::from_str(&text.replace(token_volume, "token")).unwrap()
}

/// Creates the objects that the cases consult, and returns them as written.
fn consulted(api: &Api) -> Vec<Value> {
    api.namespace("team", &[("tier", "gold")]);
    let namespace =
        yaml("{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {tier: gold}}}");
    let limits = [("small", "1"), ("large", "9")].map(|(name, most)| {
        let metadata = json!({"name": name, "namespace": "team", "labels": {"limits": "yes"}});
        let limit = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"most": most}});
        api.create(&limit).ok();
        limit
    });
    limits.into_iter().chain([namespace]).collect()
}

fn compare(kind: &str, file: &str, last: &Value) {
    let cluster = ControlPlane::builder().mutating_admission_policy().start();
    let (api, cases) = (&cluster.api, Case::all(kind, file));
    let podgate: Program = podgate!()
        .kubeconfig(api)
        .file("policies.json", json_lines(cases.iter().flat_map(|case| &case.definitions)))
        .file("consulted.json", json_lines(&consulted(api)))
        .file("pods.json", json_lines(cases.iter().map(|case| &case.pod)));
    let create_all =
        || cases.iter().map(|case| api.dry_run().create(&case.pod)).collect::<Vec<_>>();

    // The webhook finds its parameters in the cluster.
    let server = podgate.serve(&["-p", "policies.json", "--kubeconfig", "kubeconfig"]);
    let registration = server.register(api, &["pods"]);
    let through_podgate = create_all();
    registration.remove();
    let checked = podgate
        .arg("--kubernetes-version=1.34")
        .run(&["check", "-p", "policies.json", "-p", "consulted.json", "-o", "json", "pods.json"])
        .json();

    let last = Case::new(kind, "last", last);
    for definition in cases.iter().chain([&last]).flat_map(|case| &case.definitions) {
        api.create(definition).ok();
    }
    eventually("the policies are in force", || {
        api.dry_run().create(&last.pod).message().contains("no such key: loaded")
    });
    let in_process = create_all();

    let differences: Vec<_> = (cases.iter().enumerate())
        .flat_map(|(n, case)| {
            [
                case.webhook_difference(&through_podgate[n], &in_process[n]),
                case.file_difference(&checked["results"][n], &in_process[n]),
            ]
        })
        .flatten()
        .collect();
    assert!(
        differences.is_empty(),
        "{} differences in {} cases:\n{}",
        differences.len(),
        cases.len(),
        differences.join("\n")
    );
    let admitted = in_process.iter().filter(|reply| reply.is_ok()).count();
    assert!(
        admitted > cases.len() / 4 && admitted < cases.len(),
        "{admitted} of {} are admitted",
        cases.len()
    );
}

#[test]
#[ignore = "needs kube-apiserver"]
fn validating_policies_agree_with_the_api_server() {
    compare(
        "Validating",
        include_str!("validating.yaml"),
        &yaml("policy: {validations: [{expression: object.loaded == 1}]}"),
    );
}

#[test]
#[ignore = "needs kube-apiserver"]
fn mutating_policies_agree_with_the_api_server() {
    compare(
        "Mutating",
        include_str!("mutating.yaml"),
        &json!({"apply": "Object{spec: object.loaded}"}),
    );
}
