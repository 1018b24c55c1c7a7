//! Offline defaulting, type checks and merge rules, against a real API server.

mod openapi;
use fastrand::Rng;
use openapi::{KINDS, OpenApi, Place};
use podgate_document::{Arena, Node, Source, read_json};
use podgate_kubernetes::Release;
use podgate_kubernetes::api::{Merge, Schema, type_errors};
use podgate_testbed::{Pods, Version, workload};
use serde_json::{Value, json};

use crate::support::defaults::{Oracle, assert_none, set_namespace};
use crate::support::echo::Phase;

/// One value of each shape that a field could be given.
const SAMPLES: [&str; 13] = [
    "true",
    "1",
    "2147483648",
    "1.5",
    "1e30",
    r#""""#,
    r#""1""#,
    r#""x y""#,
    r#""YQ==""#,
    r#""2020-01-02T03:04:05Z""#,
    "[]",
    "{}",
    "null",
];

/// One test of each kind for each release, so that a failure in one hides no other.
macro_rules! for_each_release {
    ($($module:ident: $version:ident,)*) => {$(
        mod $module {
            #[test]
            #[ignore = "needs etcd and kube-apiserver"]
            fn decoding_agrees_with_the_api_server() {
                super::compare_decoding(super::Version::$version);
            }

            #[test]
            #[ignore = "needs etcd and kube-apiserver"]
            fn creation_agrees_with_the_api_server() {
                super::compare_creation(super::Version::$version);
            }
        }
    )*};
}

for_each_release! {
    v1_29: V1_29,
    v1_32: V1_32,
    v1_34: V1_34,
}

fn compare_decoding(version: Version) {
    let oracle = Oracle::start(version, false);
    let mut rng = Rng::with_seed(1);
    let mut differences = Vec::new();
    for (version, kinds) in KINDS {
        let described = OpenApi::fetch(&oracle.cluster.api, version);
        for kind in kinds.split(' ') {
            let place = described.kind(kind);
            let ours = Schema::of(version, kind).expect(kind).in_release(oracle.release);
            compare_schemas(oracle.release, kind, place, ours, &mut differences);
            for _ in 0..if kind == "Pod" { 500 } else { 30 } {
                let object = random_object(&mut rng, place, version, kind);
                let found = oracle.differences(Phase::Mutating, &object);
                differences.extend(found.unwrap_or_else(|refusal| panic!("{refusal}\n{object}")));
            }
        }
        if version == "v1" {
            differences.extend(compare_type_errors(&oracle, &mut rng, described.kind("Pod")));
        }
    }
    assert_none(&differences);
}

fn compare_creation(version: Version) {
    let oracle = Oracle::start(version, true);
    oracle.cluster.api.service_account("default", "own");
    let pods = Pods::new(1).take(400).map(|mut pod| {
        set_namespace(&mut pod);
        pod
    });
    let mut objects: Vec<_> = pods.collect();
    let kinds =
        "PodTemplate ReplicationController Deployment ReplicaSet DaemonSet StatefulSet Job CronJob";
    let workloads =
        kinds.split(' ').map(|kind| workload(kind, &podgate_testbed::pod("default", "web")));
    objects.extend(workloads);
    let (arena, cases) = (Arena::new(), Source::new(include_str!("created.yaml")));
    objects.extend(cases.documents(&arena).unwrap().iter().map(|case| json!(case.value)));

    // An older release refuses some of these objects, which is for its validation to say.
    let compared: Vec<_> =
        objects.iter().map(|object| oracle.differences(Phase::Validating, object)).collect();
    let refusals: Vec<_> =
        compared.iter().filter_map(|found| found.as_ref().err()).map(|it| it.to_string()).collect();
    let most = if version == Version::V1_34 { 0 } else { objects.len() / 4 };
    assert!(refusals.len() <= most, "{} were refused: {}", refusals.len(), refusals[0]);
    assert_none(&compared.into_iter().flatten().flatten().collect::<Vec<_>>());
}

fn random_object(rng: &mut Rng, place: Place<'_>, version: &str, kind: &str) -> Value {
    let mut object = place.random_struct(rng);
    (object["apiVersion"], object["kind"]) = (json!(version), json!(kind));
    // Creation wipes much of the rest.
    let (labels, annotations) = (&object["metadata"]["labels"], &object["metadata"]["annotations"]);
    object["metadata"] = json!({"name": "a", "labels": labels, "annotations": annotations});
    set_namespace(&mut object);
    if kind == "Pod" && object["spec"].is_object() {
        if rng.bool() {
            make_amounts_plain(rng, &mut object["spec"]);
        } else {
            object["spec"]["resources"].take();
        }
    }
    object
}

/// For sums: podgate rounds each amount to thousandths before adding, and the server after.
fn make_amounts_plain(rng: &mut Rng, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| make_amounts_plain(rng, item)),
        Value::Object(fields) => {
            for (name, field) in fields {
                match name.as_str() {
                    "cpu" | "memory" | "hugepages-2Mi" => {
                        *field =
                            json!(rng.choice(["250m", "2", "1.5", "1G", "512Mi", "1Gi", "3e3"]));
                    }
                    _ => make_amounts_plain(rng, field),
                }
            }
        }
        _ => {}
    }
}

fn compare_schemas(
    release: Release,
    path: &str,
    theirs: Place<'_>,
    ours: Schema,
    differences: &mut Vec<String>,
) {
    let arena = Arena::new();
    let taken = SAMPLES.iter().filter(|sample| ours.accepts(read_json(&arena, sample).unwrap()));
    let taken = taken.copied().collect::<Vec<_>>().join(" ");
    let expected = match theirs.name {
        "boolean" => "true null",
        "int32" => "1 null",
        "int64" => "1 2147483648 null",
        "string" => r#""" "1" "x y" "YQ==" "2020-01-02T03:04:05Z" null"#,
        "IntOrString" => r#"1 "" "1" "x y" "YQ==" "2020-01-02T03:04:05Z" null"#,
        "byte" => r#""" "YQ==" null"#,
        "Time" => r#""2020-01-02T03:04:05Z" null"#,
        "Quantity" => r#"1 2147483648 1.5 1e30 "1" null"#,
        "array" => "[] null",
        _ => "{} null",
    };
    if taken != expected {
        differences.push(format!("{path} is {}, and we take {taken}", theirs.name));
    }

    let marker = |name| theirs.marker(name);
    let merge = match ours.merge() {
        Merge::Keyed(keys) => *marker("list-map-keys") == json!(keys),
        Merge::Set => marker("list-type") == "set",
        Merge::Granular => marker("map-type") != "atomic",
        Merge::Atomic if theirs.name == "array" => marker("list-type") == "atomic",
        Merge::Atomic => marker("map-type") == "atomic" || expected != "{} null",
    };
    // Earlier documents lack most of these marks.
    if !merge && release >= Release::v1(34) {
        differences.push(format!("{path} does not merge as {:?}", ours.merge()));
    }

    let is_known = |name: &str| theirs.schema["properties"].get(name).is_some();
    differences.extend(
        ours.field_names().filter(|n| !is_known(n)).map(|n| format!("{path}.{n} is made up")),
    );
    let content = theirs.content().map(|content| ("*", content));
    for (name, theirs) in theirs.fields().chain(content) {
        let path = format!("{path}.{name}");
        match ours.item().or(ours.field(name)) {
            Some(ours) => compare_schemas(release, &path, theirs, ours, differences),
            None => differences.push(format!("{path} is missing")),
        }
    }
}

/// Puts samples at random places of a pod: the server must refuse to decode just those that we do.
fn compare_type_errors(oracle: &Oracle, rng: &mut Rng, pod: Place<'_>) -> Vec<String> {
    fn sample_in(place: Place<'_>, rng: &mut Rng) -> Value {
        let inner: Vec<_> =
            place.fields().chain(place.content().map(|each| ("key", each))).collect();
        match rng.choice(inner).filter(|_| rng.u8(..8) > 0) {
            Some((_, item)) if place.name == "array" => json!([sample_in(item, rng)]),
            Some((key, field)) => json!({key: sample_in(field, rng)}),
            None => serde_json::from_str(rng.choice(SAMPLES).unwrap()).unwrap(),
        }
    }
    let (_, spec) = pod.fields().find(|(name, _)| *name == "spec").unwrap();
    let mut specs: Vec<_> = (0..1000).map(|_| sample_in(spec, rng)).collect();
    let quantities = "+|.|-.|m|Ki|Ei|.Pi|e-12|e3|1e|1e+|1E|1Ee3|1e3m|1K|1ki|1i|1 Gi| 1Gi |1Gi\n|1..|--1|1e1.5|0x1|1_0|1e99999999999999999999";
    specs.extend(quantities.split('|').map(|text| json!({"overhead": {"cpu": text}})));

    let disagreement = |spec| {
        let pod =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec});
        let reply = oracle.cluster.api.dry_run().create(&pod);
        let (arena, text) = (Arena::new(), pod.to_string());
        let errors = type_errors(Node::root(&arena, read_json(&arena, &text).unwrap()));
        let decoded = !reply.message().contains("cannot be handled as a Pod");
        (decoded != errors.is_empty()).then(|| format!("{pod}: {reply}, and we find {errors:?}"))
    };
    specs.into_iter().filter_map(disagreement).collect()
}
