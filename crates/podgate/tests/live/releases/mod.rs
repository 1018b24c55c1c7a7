//! Each release that can be run here, against what podgate says of it.

use podgate_document::{Arena, Node, read_json};
use podgate_kubernetes::{Kind, Pod, Release, api, validation};
use podgate_testbed::{
    Api, ControlPlane, Pods, Program, Review, Version, eventually, json_lines, pod, podgate,
    scenarios, seed, workload,
};
use serde_json::{Value, json};

use crate::support::defaults::assert_none;

struct Cluster {
    plane: ControlPlane,
    name: &'static str,
    release: Release,
}

#[test]
#[ignore = "needs a control plane"]
fn v1_29_is_predicted() {
    compare(Version::V1_29);
}

#[test]
#[ignore = "needs a control plane"]
fn v1_32_is_predicted() {
    compare(Version::V1_32);
}

#[test]
#[ignore = "needs a control plane"]
fn v1_34_is_predicted() {
    compare(Version::V1_34);
}

fn compare(version: Version) {
    let (plane, name) = (ControlPlane::builder().version(version).start(), version.name());
    let cluster = Cluster { plane, name, release: name.parse().unwrap() };
    scenarios!(&cluster;
        generated_pods_get_the_servers_verdict,
        its_kinds_are_known,
        its_validation_is_podgates,
        connected_commands_ask_for_the_release
    );
}

/// As kubectl creates an object: an unknown field is refused.
fn create_strictly(api: &Api, pod: &Value) -> podgate_testbed::Reply {
    let namespace = pod["metadata"]["namespace"].as_str().unwrap();
    api.dry_run().post(&format!("/api/v1/namespaces/{namespace}/pods?fieldValidation=Strict"), pod)
}

fn generated_pods_get_the_servers_verdict(Cluster { plane, name, .. }: &Cluster) {
    let levels = ["baseline", "restricted"];
    let standards = levels
        .into_iter()
        .flat_map(|level| ["latest", "v1.30", "v1.99"].map(|version| (level, version)));
    let namespaces: Vec<_> = (standards.enumerate())
        .map(|(index, (level, version))| {
            let labels = [
                ("pod-security.kubernetes.io/enforce", level),
                ("pod-security.kubernetes.io/enforce-version", version),
            ];
            plane.api.namespace(&format!("level-{index}"), &labels)
        })
        .collect();
    let place = |(mut pod, namespace): (Value, &Value)| {
        pod["metadata"]["namespace"] = namespace["metadata"]["name"].clone();
        pod
    };
    let pods: Vec<_> =
        Pods::new(seed()).zip(namespaces.iter().cycle()).take(900).map(place).collect();
    let podgate =
        podgate!().file("namespaces.json", json_lines(&namespaces)).stdin(json_lines(&pods));
    let output = podgate.run(&[
        "check",
        "-p",
        "namespaces.json",
        "--kubernetes-version",
        name,
        "-o",
        "json",
        "-",
    ]);
    let results = output.exits(1).json()["results"].take();

    let (mut differences, mut admitted) = (Vec::new(), 0);
    for (index, pod) in pods.iter().enumerate() {
        let (reply, findings) = (create_strictly(&plane.api, pod), &results[index]["findings"]);
        let denials =
            findings.as_array().unwrap().iter().filter(|finding| finding["action"] == "deny");
        // The part of a message before its details names the check, or the unknown field.
        let said = |prefix: &str, words: &str| {
            let of_rule =
                denials.clone().filter(|it| it["rule"].as_str().unwrap().starts_with(prefix));
            let mut heads = of_rule
                .map(|it| it["message"].as_str().unwrap().split([':', '(']).next().unwrap())
                .peekable();
            heads.peek().is_some()
                && heads.all(|head| words.contains(head.trim_end_matches([' ', 's'])))
        };
        admitted += usize::from(reply.is_ok());
        let agrees = match reply.code {
            400 => said("request/unknown-field", reply.message()),
            403 => said("pod-security/", reply.message()),
            _ => reply.is_ok() && denials.count() == 0,
        };
        if !agrees {
            differences
                .push(format!("{pod}\n  podgate: {findings}\n  server: {}", reply.message()));
        }
    }
    assert_none(&differences);
    assert!((pods.len() / 10..pods.len() * 9 / 10).contains(&admitted), "{admitted} were admitted");
}

fn its_kinds_are_known(Cluster { plane, release, .. }: &Cluster) {
    let groups = plane.api.get("/apis").ok()["groups"].take();
    let versions =
        groups.as_array().unwrap().iter().flat_map(|group| group["versions"].as_array().unwrap());
    let mut count = 0;
    for version in versions.map(|version| version["groupVersion"].as_str().unwrap()).chain(["v1"]) {
        let served = plane
            .api
            .get(&format!("/{}/{version}", if version == "v1" { "api" } else { "apis" }))
            .ok();
        for resource in served["resources"].as_array().unwrap() {
            let [plural, kind] = ["name", "kind"].map(|key| resource[key].as_str().unwrap());
            if !plural.contains('/') {
                let namespaced = resource["namespaced"] == true;
                assert_eq!(
                    api::built_in_resource(Kind::new(version, kind)),
                    Some(api::Resource { plural, namespaced })
                );
                assert_eq!(api::why_not_served(*release, version, kind), None);
                count += 1;
            }
        }
    }
    assert!(count > 50, "{count} kinds");
    let policy = api::why_not_served(
        *release,
        "admissionregistration.k8s.io/v1",
        "ValidatingAdmissionPolicy",
    );
    assert_eq!(
        policy.is_none(),
        plane.api.get("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies").is_ok()
    );
}

/// Each line of `invalid.txt` is laid over a valid pod. podgate must refuse just what the server does.
fn its_validation_is_podgates(Cluster { plane, release, .. }: &Cluster) {
    let (arena, mut differences) = (Arena::new(), Vec::new());
    let broken =
        include_str!("invalid.txt").lines().filter(|line| !line.starts_with('#')).map(|line| {
            let mut pod = pod("default", "web");
            let (place, fields) = line.split_once(' ').unwrap();
            let fields =
                json!(podgate_document::Source::new(fields).documents(&arena).unwrap()[0].value);
            json_patch::merge(pod.pointer_mut(place).unwrap(), &fields);
            pod
        });
    let generated = Pods::new(seed()).take(200);
    for pod in broken.chain(generated) {
        let reply = plane.api.dry_run().create(&pod);
        let decoded =
            api::with_defaults(&arena, *release, read_json(&arena, arena.format(&pod)).unwrap());
        let faults = validation::faults(*release, &Pod::new(Node::root(&arena, decoded)));
        if faults.is_empty() != reply.is_ok() {
            differences
                .push(format!("{pod}\n  podgate: {faults:?}\n  server: {}", reply.message()));
        }
    }
    assert_none(&differences);
}

fn connected_commands_ask_for_the_release(Cluster { plane, name, release }: &Cluster) {
    let (api, podgate): (_, Program) = (&plane.api, podgate!().kubeconfig(&plane.api));
    api.namespace("asked", &[]);
    // Only from 1.34 does `baseline` read probes.
    let mut probing = pod("asked", "probing");
    probing["spec"]["containers"][0]["livenessProbe"] =
        json!({"tcpSocket": {"host": "10.0.0.1", "port": 80}});
    api.create(&workload("Deployment", &probing)).ok();
    let is_denied = *release >= Release::v1(34);
    let audit =
        podgate.run(&["audit", "-n", "asked", "--level", "baseline"]).exits(is_denied.into());
    assert_eq!(audit.stdout.contains("pod-security/host-probes"), is_denied, "{audit}");

    let profile = "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: a}, spec: {appArmor: {profile: runtime/default}}}";
    let server = podgate.file("a.yaml", profile).serve(&[
        "-p",
        "a.yaml",
        "--level",
        "baseline",
        "--kubeconfig",
        "kubeconfig",
    ]);
    assert_eq!(
        server.validate(&Review::create(&probing)).message.contains("probe or lifecycle host"),
        is_denied
    );
    server.webhooks(&["pods"]).namespaces(&["asked"]).register(api);
    eventually("a pod gets its profile", || {
        let stored = api.dry_run().create(&pod("asked", "confined")).ok().to_string();
        stored.contains(if *name == "1.29" { "runtime/default" } else { "RuntimeDefault" })
    });
}
