//! What podgate predicts of generated workloads, against a real API server and controller manager.
//!
//! `PODGATE_SEED` chooses other inputs.

mod cluster;
mod generator;

use cluster::Outcome;
use fastrand::Rng;
use generator::{Generator, NAMESPACES};
use podgate_document::{Arena, Node, Source, diff, read_json};
use podgate_engine::{LoadOptions, Manifest, Offline, Submitter, Timestamp};
use podgate_kubernetes::api::{MadeUp, prepared_for_create, with_defaults};
use podgate_kubernetes::{Controller, Release, Workloads};
use podgate_testbed::{
    ControlPlane, Program, eventually, json_lines, path_of, podgate, scenarios, seed,
};
use serde_json::{Value, json};

use crate::support::defaults::assert_none;

const WORKLOADS: usize = 1_000;
const RELEASE: Release = Release::v1(34);
const POLICIES: &str = include_str!("policies.yaml");
const CONTROLLERS: [&str; 7] = [
    "replicationcontroller",
    "replicaset",
    "deployment",
    "daemonset",
    "statefulset",
    "job",
    "cronjob",
];
/// The fixed files go to twins of the namespaces, whose names start with this.
const TWIN: &str = "fixed-";

struct Run {
    plane: ControlPlane,
    /// It has the policies, and the cluster's objects as `cluster.json`.
    podgate: Program,
    objects: Vec<Value>,
    workloads: Vec<Value>,
    /// What the cluster makes of each workload, with podgate as its webhook.
    outcomes: Vec<Outcome>,
}

#[test]
#[ignore = "needs a control plane"]
fn predictions_are_what_the_cluster_does() {
    let mut generator = Generator(Rng::with_seed(seed()));
    let mut objects = generator::cluster_objects();
    objects.extend((0..NAMESPACES).flat_map(|index| generator.namespace(index)));
    let workloads: Vec<_> = (0..WORKLOADS).map(|index| generator.workload(index)).collect();

    let plane = ControlPlane::builder().controllers(&CONTROLLERS).start();
    let (api, node) = (&plane.api, generator::node());
    let twins = objects.iter().filter(|object| object["apiVersion"] == "v1").map(in_twin);
    for object in objects.iter().cloned().chain(twins).chain([node.clone()]) {
        eventually("the object is created", || api.create(&object).is_ok());
    }
    api.patch(&path_of(&node), &json!({"spec": {"taints": null}})).ok();

    let podgate = podgate!()
        .kubeconfig(api)
        .file("policies.yaml", POLICIES)
        .file("cluster.json", json_lines(&objects));
    let server = podgate.serve(&["-p", "policies.yaml", "--kubeconfig", "kubeconfig"]);
    let registration = server.register(api, &["pods"]);
    let outcomes = cluster::run(api, &workloads);
    let admitted = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
    assert!((WORKLOADS / 2..WORKLOADS * 9 / 10).contains(&admitted), "{admitted} were admitted");

    let run = Run { plane, podgate, objects, workloads, outcomes };
    scenarios!(&run; check_gives_the_real_verdict, the_predicted_pod_is_the_real_one, a_fixed_file_gives_the_same_pod);
    registration.remove();
    defaults_never_stop_a_pod(&run);
}

fn in_twin(object: &Value) -> Value {
    let mut twin = object.clone();
    let name =
        &mut twin["metadata"][if object["kind"] == "Namespace" { "name" } else { "namespace" }];
    *name = json!(format!("{TWIN}{}", name.as_str().unwrap()));
    twin
}

fn check(run: &Run, more: &[&str]) -> podgate_testbed::Output {
    let flags = [
        "check",
        "-p",
        "policies.yaml",
        "--kubernetes-version",
        "1.34",
        "cluster.json",
        "workloads.json",
    ];
    run.podgate.file("workloads.json", json_lines(&run.workloads)).run(&[&flags, more].concat())
}

fn check_gives_the_real_verdict(run: &Run) {
    let results = check(run, &["-o", "json"]).exits(1).json()["results"].take();
    let results = results.as_array().unwrap();
    assert_eq!(results.len(), WORKLOADS);
    let mut differences = Vec::new();
    for ((workload, outcome), result) in run.workloads.iter().zip(&run.outcomes).zip(results) {
        let findings = result["findings"].as_array().unwrap().iter();
        let mut denials = findings.filter(|finding| finding["action"] == "deny");
        // The cluster stops at the first refusal, and podgate gives them all.
        let agrees = match outcome {
            Ok(_) => denials.next().is_none(),
            Err(words) => denials.any(|denial| {
                words.contains(denial["message"].as_str().unwrap().rsplit(": ").next().unwrap())
            }),
        };
        if !agrees {
            differences.push(format!(
                "{workload}\n  cluster: {:?}\n  podgate: {}",
                outcome.as_ref().err(),
                result["findings"]
            ));
        }
    }
    assert_none(&differences);
}

fn the_predicted_pod_is_the_real_one(run: &Run) {
    let (arena, source, submitter) = (Arena::new(), Source::new(POLICIES), Submitter::default());
    let read = |object: &Value| read_json(&arena, arena.format(object)).unwrap();
    let documents: Vec<_> = source.documents(&arena).unwrap().iter().map(|it| it.value).collect();
    let options = LoadOptions { release: RELEASE, ..LoadOptions::default() };
    let policies = podgate_formats::load(&arena, &documents, &options).unwrap();
    let policies = policies.with_checked(&arena, run.objects.iter().map(read));
    let facts = Offline { policies: &policies, now: Timestamp::now() };
    let mut differences = Vec::new();
    for (workload, outcome) in run.workloads.iter().zip(&run.outcomes) {
        let Ok(real) = outcome else { continue };
        let verdict =
            policies.judge(&arena, Manifest::of(read(workload)), &submitter, &facts).unwrap();
        differences.extend(difference(workload, &json!(verdict.pods().next()), real));
    }
    assert_none(&differences);
}

fn a_fixed_file_gives_the_same_pod(run: &Run) {
    check(run, &["--fix", "--unsafe-fixes"]).exits(1);
    let text = run.podgate.read("workloads.json");
    assert!(
        !text.contains(MadeUp::USUAL.suffix) && !text.contains(MadeUp::USUAL.uid),
        "a made-up value was written"
    );
    let all = serde_json::Deserializer::from_str(&text).into_iter::<Value>().map(Result::unwrap);
    let changed = all
        .zip(&run.workloads)
        .zip(&run.outcomes)
        .filter(|((fixed, written), _)| fixed != *written);
    let (fixed, pods): (Vec<_>, Vec<_>) = changed
        .filter_map(|((fixed, _), outcome)| Some((in_twin(&fixed), outcome.as_ref().ok()?)))
        .unzip();
    assert!(fixed.len() > WORKLOADS / 3, "only {} were fixed", fixed.len());

    let mut differences = Vec::new();
    for ((workload, outcome), unfixed) in
        fixed.iter().zip(cluster::run(&run.plane.api, &fixed)).zip(pods)
    {
        match outcome {
            Ok(pod) => differences.extend(difference(
                workload,
                &in_any_order(pod),
                &in_any_order(in_twin(unfixed)),
            )),
            Err(words) => differences.push(format!("{workload}\n  is refused: {words}")),
        }
    }
    assert_none(&differences);
}

/// Sorts the lists that the cluster adds to, and drops its note of who gave which default.
fn in_any_order(mut pod: Value) -> Value {
    let annotations = pod["metadata"]["annotations"].as_object().into_iter().flatten();
    pod["metadata"]["annotations"] = annotations
        .filter(|(key, _)| !key.ends_with("limit-ranger"))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    fn sort(value: &mut Value) {
        for (key, field) in value.as_object_mut().into_iter().flatten() {
            let Some(items) = field.as_array_mut() else { continue };
            items.iter_mut().for_each(sort);
            if ["tolerations", "volumes", "env"].contains(&key.as_str()) {
                items.sort_by_key(|item| {
                    ["name", "key", "effect", "value"].map(|key| item[key].to_string())
                });
            }
        }
    }
    sort(&mut pod["spec"]);
    pod
}

/// Each pod is submitted as its controller would submit it, with podgate and without.
fn defaults_never_stop_a_pod(run: &Run) {
    let (api, arena, kinds) = (run.plane.api.dry_run(), Arena::new(), Workloads::default());
    let submitted = |workload: &Value| {
        let (made_up, namespace) =
            (&MadeUp::USUAL, arena.str(workload["metadata"]["namespace"].as_str().unwrap()));
        let decoded =
            with_defaults(&arena, RELEASE, read_json(&arena, arena.format(workload)).unwrap());
        let stored = prepared_for_create(&arena, RELEASE, made_up, decoded);
        let template = kinds.pods(Node::root(&arena, stored)).next().unwrap().node.value();
        let controller =
            Controller { arena: &arena, release: RELEASE, made_up, workload: stored, namespace };
        let mut pod = json!(controller.pod(template, true));
        pod["metadata"]["name"] = json!("trial");
        pod["metadata"]["labels"]["defaults"] = json!("on");
        pod
    };
    let pods: Vec<_> =
        run.workloads.iter().map(submitted).filter(|pod| api.create(pod).is_ok()).collect();
    assert!(pods.len() > WORKLOADS / 2, "only {} run without podgate", pods.len());

    let podgate = run.podgate.file("defaults.yaml", POLICIES.split("---").next().unwrap());
    let server = podgate.serve(&["-p", "defaults.yaml", "--kubeconfig", "kubeconfig"]);
    server.register(&run.plane.api, &["pods"]);
    let refusal = |pod: &Value| {
        let reply = api.create(pod);
        (!reply.is_ok() || reply.body["metadata"]["labels"]["team"] != "shop")
            .then(|| format!("{pod}\n  {reply}"))
    };
    assert_none(&pods.iter().filter_map(refusal).collect::<Vec<_>>());
}

fn difference(workload: &Value, found: &Value, wanted: &Value) -> Option<String> {
    let arena = Arena::new();
    let [found, wanted] = [found, wanted].map(|pod| read_json(&arena, arena.format(pod)).unwrap());
    (found != wanted).then(|| format!("{workload}\n  needs {}", json!(diff(&arena, found, wanted))))
}
