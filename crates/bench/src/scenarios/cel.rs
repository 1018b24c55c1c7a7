//! Kubescape's public pod policies, run by the API server and by podgate.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use podgate_document::{Arena, Source};
use podgate_testbed::{Api, ControlPlane, conformance, eventually, json_lines};
use serde_json::{Value, json};

use crate::inputs::Size;
use crate::{Amount, Bench, Expect, Figure, Row, Target};

/// Pods created for each side in each round.
const CREATES: usize = 41;

pub fn rows() -> Vec<Row> {
    let creates = Size::ALL.map(|(name, size)| {
        Row::new(format!("cel/create-{name}"), move |bench| create(bench, size))
    });
    creates.into_iter().chain([Row::new("cel/policy", per_policy)]).collect()
}

/// The time to create a pod. The webhooks have an API server without the policies, as they would
/// after a move: even a policy that does not match takes some time.
fn create(bench: &Bench, size: Size) -> Vec<Figure> {
    let (with_webhooks, with_policies) = (ControlPlane::start(), ControlPlane::start());
    let (hooked, api) = (&with_webhooks.api, &with_policies.api);
    let sides = [(hooked, "podgate"), (api, "in-process"), (hooked, "noop")];
    sides.iter().for_each(|(api, namespace)| drop(api.namespace(namespace, &[])));

    let podgate =
        bench.podgate().file("policies.json", json_lines(controls("podgate").iter().flatten()));
    let (ours, noop) = (podgate.serve(&["-p", "policies.json"]), bench.noop_server());
    for (server, namespace) in [(&ours, "podgate"), (&noop, "noop")] {
        server.webhooks(&["pods"]).namespaces(&[namespace]).validate_only().register(hooked);
    }
    install(api, &controls("in-process"));

    let mut inputs = bench.inputs();
    // Until the API server has the parameters, it denies.
    let probe = placed("in-process", &inputs.pod(size));
    eventually("the parameters are loaded", || api.dry_run().create(&probe).is_ok());
    // The sides take turns at each pod, so that a busy moment slows them alike.
    let mut times = [const { Vec::new() }; 3];
    for count in 0..CREATES * bench.options.rounds.get() {
        let pod = inputs.pod(size);
        for side in if count % 2 == 0 { [0, 1, 2] } else { [2, 1, 0] } {
            let (api, namespace) = sides[side];
            times[side].push(time_to_create(api, namespace, &pod));
        }
    }
    let [ours, in_process, noop] = times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    });
    let figure = |baseline, beside: &str, target| Figure {
        measure: "time to create",
        ours: Amount::Time(ours),
        baseline: Amount::Time(baseline),
        beside: beside.into(),
        target,
    };
    vec![
        figure(in_process, "in the API server", Target::None),
        figure(noop, "Go no-op", Target::AtMost(1.15)),
    ]
}

fn placed(namespace: &str, pod: &Value) -> Value {
    let mut pod = pod.clone();
    pod["metadata"] = json!({"generateName": "web-", "namespace": namespace, "labels": pod["metadata"]["labels"]});
    pod
}

fn time_to_create(api: &Api, namespace: &str, pod: &Value) -> Duration {
    let (pod, started) = (placed(namespace, pod), Instant::now());
    let reply = api.create(&pod);
    let time = started.elapsed();
    reply.ok();
    time
}

/// The CPU that a small pod's request takes beyond one under no policy, for each policy.
fn per_policy(bench: &Bench) -> Vec<Figure> {
    let (controls, requests) =
        (controls(crate::inputs::NAMESPACE), bench.inputs().requests(Size::Small, |_| {}));
    let load =
        |policies: &str| bench.serve(&[policies]).load("/validate", &requests, Expect::Admitted);
    let (with, without) =
        (load(&json_lines(controls.iter().flatten())), load(&read(DEFINITION).to_string()));
    let time = Duration::from_secs(bench.options.round_time.get().into());
    let [with, without] =
        bench.alternate([&|| with.cpu_per_request(time), &|| without.cpu_per_request(time)]);
    vec![Figure {
        measure: "CPU a policy",
        ours: Amount::Time(with.saturating_sub(without) / controls.len() as u32),
        baseline: Amount::Time(without),
        beside: format!("a request without the {} policies", controls.len()),
        target: Target::Within(Amount::Time(Duration::from_micros(10))),
    }]
}

const DEFINITION: &str = "configuration/policy-configuration-definition.yaml";

fn read(path: &str) -> Value {
    let text =
        fs::read_to_string(conformance(&format!("vap/kubescape/{path}"))).expect("a policy file");
    json!(Source::new(text).documents(&Arena::new()).expect("YAML")[0].value)
}

/// The parameters, policy and binding of each control that matches pods, bound to one namespace.
/// They only audit, so that every pod is stored and every side does the same work.
fn controls(namespace: &str) -> Vec<Vec<Value>> {
    let cases = fs::read_to_string(conformance("vap/kubescape/cases.jsonl")).expect("the cases");
    let cases = cases.lines().rev().map(|line| serde_json::from_str::<Value>(line).expect("JSON"));
    let by_control: BTreeMap<_, _> =
        cases.map(|case| (case["control"].as_str().unwrap_or_default().to_owned(), case)).collect();
    let control = |(folder, case): (String, Value)| {
        let file = |name: &str| read(&format!("controls/{folder}/{name}"));
        let (policy, mut binding) = (file("policy.yaml"), file("binding.yaml"));
        binding["spec"]["validationActions"] = json!(["Audit"]);
        binding["spec"]["matchResources"] = json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}});
        let matches_pods = policy["spec"]["matchConstraints"].to_string().contains("\"pods\"");
        matches_pods.then(|| {
            case["params"].as_str().map(file).into_iter().chain([policy, binding]).collect()
        })
    };
    by_control.into_iter().filter_map(control).collect()
}

/// Returns once the API server runs every policy.
fn install(api: &Api, controls: &[Vec<Value>]) {
    api.create(&read(DEFINITION)).ok();
    for object in controls.iter().flatten() {
        let create = || match object["kind"].as_str() {
            Some("ControlConfiguration") => {
                api.post("/apis/kubescape.io/v1/controlconfigurations", object)
            }
            _ => api.create(object),
        };
        eventually("the object's kind is served", || create().is_ok());
    }
    // The API server loads policies in order, so this one is in force only once the others are.
    api.apply(
        "---\n{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: last},
          spec: {validations: [{expression: 'false'}], matchConstraints: {resourceRules:
            [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]}}}\n---\n\
         {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: last},
          spec: {policyName: last, validationActions: [Deny]}}",
    );
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "probe"}});
    eventually("the policies are in force", || !api.dry_run().create(&secret).is_ok());
}
