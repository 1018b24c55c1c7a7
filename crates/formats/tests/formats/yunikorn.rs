//! YuniKorn admission. Unless a test says otherwise, `alice` of group `dev` asks in namespace `team`.

use std::io::Write;

use crate::support::{Outcome, Policies, deployment, pod_policy, yaml};
use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_engine::{Origin, Phase, Submitter};
use serde_json::{Value as Json, json};

const BARE: &str = "{containers: [{name: web, image: nginx}]}";
const APP_ID: &str = "yunikorn.apache.org/app-id";
const QUEUE: &str = "yunikorn.apache.org/queue";
const USER_INFO: &str = "yunikorn.apache.org/user.info";
const PREEMPTION: &str = "yunikorn.apache.org/allow-preemption";
const ALICE: &str = r#"{"user":"alice","groups":["dev"]}"#;
const BOB: &str = r#"{"user":"bob"}"#;
const CONTROLLER: &str = "system:serviceaccount:kube-system:job-controller";
const NOT_ALLOWED: &str = "user alice with groups [dev] is not allowed to set user annotation";
const NO_CHANGE: &str = "user info annotation change is not allowed";

fn given(objects: &[Json]) -> Policies {
    let objects = objects.iter().map(|object| format!("---\n{object}\n"));
    Policies::load(&(pod_policy("p", "{yunikorn: {}}") + &objects.collect::<String>()))
}

fn config_map(name: &str, settings: &[(&str, &str)]) -> Json {
    let data = settings.iter().map(|(key, value)| (format!("admissionController.{key}"), *value));
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data.collect::<Json>(),
           "metadata": {"namespace": "yunikorn", "name": name}})
}

fn configured(settings: &[(&str, &str)]) -> Policies {
    given(&[config_map("yunikorn-configs", settings)])
}

fn namespace(name: &str, key: &str, value: &str) -> Json {
    let annotations = json!({format!("yunikorn.apache.org/namespace.{key}"): value});
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "annotations": annotations}})
}

fn pod(labels: Json, annotations: Json) -> Json {
    let mut pod = crate::support::pod(BARE);
    (pod["metadata"]["labels"], pod["metadata"]["annotations"]) = (labels, annotations);
    pod
}

fn bare() -> Json {
    crate::support::pod(BARE)
}

fn claiming(identity: &str) -> Json {
    pod(json!({}), json!({USER_INFO: identity}))
}

fn workload(kind: &str, identity: Option<&str>) -> Json {
    let mut workload = deployment(BARE);
    workload["kind"] = json!(kind);
    if let Some(identity) = identity {
        workload["spec"]["template"]["metadata"]["annotations"] = json!({USER_INFO: identity});
    }
    workload
}

fn create(object: &Json) -> Json {
    by("alice", crate::support::create(object))
}

fn update(old: &Json, new: &Json) -> Json {
    by("alice", crate::support::update(old, new, ""))
}

fn by(user: &str, mut request: Json) -> Json {
    request["userInfo"] = json!({"username": user, "groups": ["dev"]});
    request
}

fn within(namespace: &str, mut request: Json) -> Json {
    request["namespace"] = json!(namespace);
    request
}

/// The admitted object, which a second call must admit and leave alone.
#[track_caller]
fn settled(policies: &Policies, mut request: Json) -> Json {
    request["object"] = policies.review(&request).assert_allowed().object.clone();
    policies.review(&request).assert_allowed().assert_unpatched();
    request["object"].take()
}

#[track_caller]
fn untouched(policies: &Policies, request: Json) -> Outcome {
    let outcome = policies.review(&request);
    outcome.assert_allowed().assert_unpatched();
    outcome
}

fn scheduled(id: &str) -> Json {
    let mut pod = pod(
        json!({APP_ID: id, "applicationId": id}),
        json!({USER_INFO: ALICE, PREEMPTION: "true"}),
    );
    pod["spec"]["schedulerName"] = json!("yunikorn");
    pod
}

#[test]
fn a_bare_pod_gets_the_scheduler_an_id_and_its_creator() {
    assert_eq!(settled(&given(&[]), create(&bare())), scheduled("yunikorn-team-autogen"));
}

#[test]
fn kube_system_and_yunikorns_own_pods_are_left_alone() {
    untouched(&given(&[]), within("kube-system", create(&bare())));
    untouched(&given(&[]), create(&pod(json!({"app": "yunikorn"}), Json::Null)));
}

#[test]
fn a_namespaces_annotation_comes_first_and_only_true_means_yes() {
    let policies = given(&[
        namespace("kube-system", "enableYuniKorn", "true"),
        namespace("team", "enableYuniKorn", "yes"),
        namespace("plain", "generateAppId", "True"),
    ]);
    let system = settled(&policies, within("kube-system", create(&bare())));
    assert_eq!(system, scheduled("yunikorn-kube-system-autogen"));
    untouched(&policies, create(&bare()));
    assert_eq!(
        settled(&policies, within("plain", create(&bare())))["metadata"].get("labels"),
        None
    );
}

#[test]
fn canonical_labels_overwrite_legacy_ones_and_any_id_is_kept() {
    let labels = |labels, annotations| {
        settled(&given(&[]), create(&pod(labels, annotations)))["metadata"]["labels"].take()
    };
    assert_eq!(
        labels(
            json!({APP_ID: "a", "applicationId": "b", QUEUE: "root.x", "queue": "root.y"}),
            Json::Null
        ),
        json!({APP_ID: "a", "applicationId": "a", QUEUE: "root.x", "queue": "root.x"})
    );
    for own in [json!({"spark-app-selector": "s1"}), json!({"applicationId": "b", "queue": "q"})] {
        assert_eq!(labels(own.clone(), Json::Null), own);
    }
    assert_eq!(labels(json!({}), json!({APP_ID: "a"})), json!({}));
    assert_eq!(labels(json!({APP_ID: ""}), Json::Null)[APP_ID], "yunikorn-team-autogen");
}

#[test]
fn generated_ids_are_shared_or_unique_and_always_valid_labels() {
    let id = |unique, namespace: &str, uid| {
        let mut pod = bare();
        pod["metadata"]["uid"] = json!(uid);
        let policies = configured(&[("filtering.generateUniqueAppId", unique)]);
        let labels =
            settled(&policies, within(namespace, create(&pod)))["metadata"]["labels"].take();
        assert_eq!(labels[APP_ID], labels["applicationId"]);
        labels[APP_ID].clone()
    };
    assert_eq!(id("true", "team", ""), "team-uniqueautogen");
    assert_eq!(id("T", "team", "1234-ab"), "team-1234-ab");
    assert_eq!(id("yes", "team", "1234-ab"), "yunikorn-team-autogen");
    assert_eq!(id("1", &"n".repeat(40), "u"), format!("{}-u", "n".repeat(26)));
    assert_eq!(id("0", &"n".repeat(50), ""), format!("yunikorn-{}-aut", "n".repeat(50)));
    assert_eq!(id("0", &"n".repeat(53), ""), format!("yunikorn-{}", "n".repeat(53)));
}

#[test]
fn filters_are_unanchored_and_replace_their_defaults() {
    let unlabelled =
        settled(&configured(&[("filtering.noLabelNamespaces", "^team$")]), create(&bare()));
    assert_eq!(unlabelled["metadata"], json!({"name": "web", "annotations": {USER_INFO: ALICE}}));
    assert_eq!(unlabelled["spec"]["schedulerName"], "yunikorn");

    let is_processed = |key, patterns, namespace| {
        let pod = settled(&configured(&[(key, patterns)]), within(namespace, create(&bare())));
        pod != bare()
    };
    assert!(!is_processed("filtering.bypassNamespaces", "ea", "team"));
    assert!(is_processed("filtering.bypassNamespaces", "ea", "kube-system"));
    assert!(is_processed("filtering.processNamespaces", r" x, ,^\Qte\E ", "team"));
    assert!(!is_processed("filtering.processNamespaces", "x", "team"));
    // One bad pattern sends the whole key back to its default.
    assert!(is_processed("filtering.bypassNamespaces", "team,(", "team"));
    assert!(!is_processed("filtering.bypassNamespaces", "team,(", "kube-system"));
}

#[test]
fn configs_beat_defaults_and_binary_data_beats_data() {
    let key = "filtering.bypassNamespaces";
    let is_bypassed = |binary: Json| {
        let mut configs = config_map("yunikorn-configs", &[(key, "^data$")]);
        configs["binaryData"] = binary;
        let policies = given(&[config_map("yunikorn-defaults", &[(key, "^defaults$")]), configs]);
        ["defaults", "data", "packed"]
            .map(|ns| settled(&policies, within(ns, create(&bare()))) == bare())
    };
    let packed = BASE64_STANDARD.encode(gzip(b"^packed$"));
    let binary =
        |suffix, value: &str| json!({format!("admissionController.{key}.{suffix}"): value});
    assert_eq!(is_bypassed(Json::Null), [false, true, false]);
    assert_eq!(is_bypassed(binary("GZ", &packed)), [false, false, true]);
    assert_eq!(is_bypassed(binary("gz", "Y29ycnVwdA==")), [false, true, false]);
    assert_eq!(is_bypassed(binary("zip", &packed)), [false, false, false]);
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_config_map_that_unpacks_past_the_limit_is_refused() {
    let mut map = config_map("yunikorn-configs", &[]);
    map["binaryData"] =
        json!({"queues.yaml.gz": BASE64_STANDARD.encode(gzip(&[b' '; 1 << 20]).repeat(33))});
    given(&[]).review(&within("yunikorn", create(&map))).assert_denied("unpacks to 32 MiB or more");
    untouched(&given(&[]), create(&map));
}

#[test]
fn only_listed_requesters_may_set_the_user_annotation() {
    for namespace in ["team", "kube-system"] {
        given(&[]).review(&within(namespace, create(&claiming(BOB)))).assert_denied(NOT_ALLOWED);
    }
    given(&[]).review(&within("kube-system", create(&claiming(ALICE)))).assert_denied(NOT_ALLOWED);
    given(&[]).review(&create(&claiming(""))).assert_denied(NOT_ALLOWED);
    for phase in [Phase::Mutate, Phase::Validate] {
        given(&[])
            .admit(&create(&claiming(BOB)), phase, Origin::Webhook)
            .assert_denied(NOT_ALLOWED);
    }

    let mut expected = scheduled("yunikorn-team-autogen");
    expected["metadata"]["annotations"][USER_INFO] = json!(BOB);
    assert_eq!(settled(&given(&[]), by(CONTROLLER, create(&claiming(BOB)))), expected);
    for setting in [("externalUsers", "^ali"), ("externalGroups", "dev"), ("bypassAuth", "true")] {
        let policies = configured(&[(&format!("accessControl.{}", setting.0), setting.1)]);
        assert_eq!(settled(&policies, create(&claiming(BOB))), expected);
    }
    let wary = configured(&[("accessControl.trustControllers", "false")]);
    wary.review(&by(CONTROLLER, create(&claiming(BOB))))
        .assert_denied("job-controller with groups");
    let open = settled(&configured(&[("accessControl.bypassAuth", "true")]), create(&bare()));
    assert_eq!(open["metadata"]["annotations"], json!({PREEMPTION: "true"}));
}

#[test]
fn the_user_annotation_is_read_and_written_as_go_would() {
    let review = |value| given(&[]).review(&by(CONTROLLER, create(&claiming(value))));
    for value in ["{}", "null", r#"{"USER": "a", "other": 1, "groups": [null]}"#] {
        review(value).assert_allowed();
    }
    review("").assert_denied("unexpected end of JSON input");
    review("xyz").assert_denied("invalid character 'x' looking for beginning of value");
    review(r#"{"User": 1}"#).assert_denied("cannot unmarshal number");
    review(r#"{"groups": "dev"}"#).assert_denied("cannot unmarshal string");

    let pod = settled(&given(&[]), by("a<\"&", create(&bare())));
    assert_eq!(
        pod["metadata"]["annotations"][USER_INFO],
        r#"{"user":"a\u003c\"\u0026","groups":["dev"]}"#
    );
}

#[test]
fn preemption_follows_the_priority_class_unless_the_pod_has_chosen() {
    let class = json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
                       "metadata": {"name": "calm", "annotations": {PREEMPTION: "false"}}});
    for (own, name, expected) in
        [("no", "calm", "false"), ("true", "calm", "true"), ("no", "x", "true")]
    {
        let mut pod = pod(Json::Null, json!({PREEMPTION: own}));
        pod["spec"]["priorityClassName"] = json!(name);
        let pod = settled(&given(std::slice::from_ref(&class)), create(&pod));
        assert_eq!(pod["metadata"]["annotations"][PREEMPTION], expected);
    }
}

#[test]
fn a_workloads_template_gets_its_creator_and_nothing_else() {
    assert_eq!(
        settled(&given(&[]), create(&workload("Deployment", None))),
        workload("Deployment", Some(ALICE))
    );

    let job = json!({"spec": {"template": {"metadata": {}, "spec": yaml(BARE)}}});
    let cron = json!({"apiVersion": "batch/v1", "kind": "CronJob", "spec": {"jobTemplate": job}});
    let patch = given(&[]).review(&create(&cron)).response["patch"].take();
    let patch: Json =
        serde_json::from_slice(&BASE64_STANDARD.decode(patch.as_str().unwrap()).unwrap()).unwrap();
    let path = "/spec/jobTemplate/spec/template/metadata/annotations";
    assert_eq!(patch, json!([{"op": "add", "path": path, "value": {USER_INFO: ALICE}}]));
}

#[test]
fn managed_replica_sets_other_kinds_and_workloads_out_of_scope_pass_untouched() {
    let wary = configured(&[("accessControl.trustControllers", "false")]);
    untouched(&wary, by(CONTROLLER, create(&workload("ReplicaSet", None))));
    let foreseen = untouched(&wary, by(CONTROLLER, create(&workload("ReplicaSet", Some(BOB)))));
    assert!(foreseen.findings[0].starts_with("warn yunikorn/user-info-forbidden"), "{foreseen:?}");
    untouched(&given(&[]), create(&workload("ReplicationController", None)));
    let unlabelled = configured(&[("filtering.noLabelNamespaces", "team")]);
    untouched(&unlabelled, create(&workload("Deployment", None)));
}

#[test]
fn no_update_changes_a_pods_identity() {
    let old = scheduled("a");
    let mut new = old.clone();
    new["metadata"]["labels"] = json!({"other": "label"});
    untouched(&given(&[]), update(&old, &new));
    new["metadata"]["annotations"] = json!({});
    let open = configured(&[("accessControl.bypassAuth", "true")]);
    open.review(&by(CONTROLLER, update(&old, &new))).assert_denied(NO_CHANGE);
    given(&[]).review(&crate::support::update(&old, &new, "status")).assert_denied(NO_CHANGE);
    untouched(&given(&[]), within("kube-system", update(&old, &new)));

    let disguised = pod(json!({"app": "yunikorn"}), json!({USER_INFO: BOB}));
    given(&[]).review(&update(&old, &disguised)).assert_denied(NO_CHANGE);
    given(&[]).review(&create(&disguised)).assert_denied(NOT_ALLOWED);
}

#[test]
fn no_template_borrows_an_identity() {
    let [none, alice, bob] = [None, Some(ALICE), Some(BOB)].map(|it| workload("Deployment", it));
    for request in
        [create(&bob), update(&alice, &bob), create(&workload("ReplicationController", Some(BOB)))]
    {
        given(&[]).review(&request).assert_denied(NOT_ALLOWED);
    }
    untouched(&given(&[]), update(&bob, &bob));
    untouched(&given(&[]), update(&none, &none));
    assert_eq!(settled(&given(&[]), update(&bob, &none)), bob);

    let mut labelled = bob.clone();
    labelled["spec"]["template"]["metadata"]["labels"][APP_ID] = json!("a");
    let unlabelled = configured(&[("filtering.noLabelNamespaces", "team")]);
    unlabelled.review(&update(&bob, &labelled)).assert_denied(NOT_ALLOWED);
}

#[test]
fn a_manifest_gets_an_identity_only_from_a_named_user() {
    let annotations = |outcome: Outcome| {
        outcome.assert_allowed().object["spec"]["template"]["metadata"]["annotations"].clone()
    };
    let (policies, bare) = (given(&[]), workload("Deployment", None));
    assert_eq!(annotations(policies.check(&bare)), json!({PREEMPTION: "true"}));
    let alice = Submitter { user: "alice".into(), ..Submitter::default() };
    let identity = r#"{"user":"alice","groups":["system:authenticated"]}"#;
    assert_eq!(annotations(policies.check_as(&bare, &alice))[USER_INFO], identity);

    let mut stored = claiming(BOB);
    policies.check(&stored).assert_denied("is not allowed to set user annotation");
    stored["metadata"]["resourceVersion"] = json!("7");
    policies.check(&stored).assert_allowed();
}
