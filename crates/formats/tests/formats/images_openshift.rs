//! OpenShift's ImagePolicyConfig.

use crate::support::{NOW, Outcome, Policies, create, deployment, pod, pod_policy, update, yaml};
use podgate_document::{Arena, read_json};
use podgate_engine::{Manifest, Offline, Origin, Phase, Submitter};
use serde_json::{Value as Json, json};

const GOOD: &str = "sha256:1111111111111111111111111111111111111111111111111111111111111111";
const BAD: &str = "sha256:2222222222222222222222222222222222222222222222222222222222222222";
const INTEGRATED: &str = "image-registry.openshift-image-registry.svc:5000";
const PROHIBITED: &str = "spec.containers[0].image: Forbidden: this image is prohibited by policy";
const QUAY_ONLY: &str = "executionRules: [{name: quay, matchRegistries: [quay.io]}]";
const RESOLVE_NAMES: &str = "alpha.image.policy.openshift.io/resolve-names";

fn config_text(fields: &str) -> String {
    format!("---\n{{apiVersion: image.openshift.io/v1, kind: ImagePolicyConfig, {fields}}}\n")
}

/// The config, with two Images, the local stream `db` and the plain stream `app`.
fn config(fields: &str) -> Policies {
    config_with(fields, "")
}

fn config_with(fields: &str, more: &str) -> Policies {
    let stream = |name, local| {
        format!(
            "---\n{{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {{name: {name}, namespace: team}},
              spec: {{lookupPolicy: {{local: {local}}}, tags: [{{name: near, referencePolicy: {{type: Local}}}}]}},
              status: {{dockerImageRepository: '{INTEGRATED}/team/{name}', tags: [
                {{tag: '8', items: [{{image: '{GOOD}', dockerImageReference: 'r.io/p/{name}@{GOOD}'}}]}},
                {{tag: near, items: [{{image: '{GOOD}', dockerImageReference: 'r.io/p/{name}@{GOOD}'}}]}},
                {{tag: bad, items: [{{image: '{BAD}', dockerImageReference: 'r.io/p/{name}:old'}}]}}]}}}}\n"
        )
    };
    let images = format!(
        "---\n{{apiVersion: image.openshift.io/v1, kind: Image, metadata: {{name: '{GOOD}', labels: {{tier: gold}}}},
           dockerImageMetadata: {{Config: {{Labels: {{vendor: acme}}}}}}}}
---\n{{apiVersion: image.openshift.io/v1, kind: Image,
           metadata: {{name: '{BAD}', annotations: {{images.openshift.io/deny-execution: 'true'}}}}}}\n"
    );
    Policies::load(
        &[&config_text(fields), &stream("db", true), &stream("app", false), &images, more].concat(),
    )
}

fn running(image: &str) -> Json {
    pod(&json!({"containers": [{"name": "app", "image": image}]}).to_string())
}

fn review(policies: &Policies, image: &str) -> Outcome {
    policies.review(&create(&running(image)))
}

#[track_caller]
fn admitted_image(policies: &Policies, pod: &Json) -> String {
    let outcome = policies.review(&create(pod));
    policies.review(&create(&outcome.assert_allowed().object)).assert_allowed().assert_unpatched();
    outcome.object["spec"]["containers"][0]["image"].as_str().unwrap().into()
}

fn owned(mut object: Json) -> Json {
    object["metadata"]["ownerReferences"] =
        yaml("[{apiVersion: apps/v1, kind: Deployment, name: o, uid: '1', controller: true}]");
    object
}

#[test]
fn registries_are_matched_on_normalised_references() {
    let policies =
        config("executionRules: [{name: hub, reject: true, matchRegistries: [docker.io]}]");
    for image in ["docker.io/nginx", "nginx", "index.docker.io/me/app", "DOCKER.io/a/b", "my.app:1"]
    {
        let outcome = review(&policies, image);
        let status = &outcome.assert_denied(PROHIBITED).response["status"];
        assert_eq!((&status["code"], &status["reason"]), (&json!(422), &json!("Invalid")));
    }
    review(&policies, "quay.io/a/b").assert_allowed();
    review(&policies, "quay.io/A").assert_denied("prohibited by policy: invalid reference format");
}

#[test]
fn with_an_accepting_rule_one_must_match() {
    let policies = config(QUAY_ONLY);
    review(&policies, "quay.io/a/b").assert_allowed();
    let cause = "(ghcr.io/a/b) could not be resolved to an exact image reference";
    assert_eq!(review(&policies, "ghcr.io/a/b").message, format!("{PROHIBITED}: {cause}"));
}

#[test]
fn an_owner_waives_nothing_but_an_update_may_keep_its_image() {
    let (policies, offender) = (config(QUAY_ONLY), running("ghcr.io/a/b"));
    policies.review(&create(&owned(offender.clone()))).assert_denied(PROHIBITED);
    policies.review(&update(&offender, &offender, "")).assert_allowed();
}

#[test]
fn ephemeral_containers_and_image_volumes_are_judged() {
    let (policies, old) = (config(QUAY_ONLY), running("quay.io/a/b"));
    let mut new = old.clone();
    new["spec"]["ephemeralContainers"] = yaml("[{name: e, image: ghcr.io/a/b}]");
    policies
        .review(&update(&old, &new, "ephemeralcontainers"))
        .assert_denied("ephemeralContainers[0].image: Forbidden");
    let mut mounting = old;
    mounting["spec"]["volumes"] = yaml("[{name: v, image: {reference: ghcr.io/a/b}}]");
    policies.review(&create(&mounting)).assert_denied("volumes[0].image.reference: Forbidden");
}

#[test]
fn a_namespace_can_ignore_rules() {
    let namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: team,
        annotations: {alpha.image.policy.openshift.io/ignore-rules: 'quay,firm, spaced'}}}";
    let outcome = |rules| review(&config_with(rules, namespace), "quay.io/a/b");
    outcome(QUAY_ONLY).assert_denied(PROHIBITED);
    outcome("executionRules: [{name: quay, reject: true}]").assert_allowed();
    outcome("executionRules: [{name: spaced, reject: true}]").assert_denied(PROHIBITED);
    outcome("executionRules: [{name: firm, reject: true, ignoreNamespaceOverride: true}]")
        .assert_denied(PROHIBITED);
}

#[test]
fn local_names_resolve_through_streams_that_ask_for_it() {
    let policies = config("");
    for (written, expected) in [
        ("db:8", format!("r.io/p/db@{GOOD}")),
        ("db:bad", format!("r.io/p/db@{BAD}")),
        ("db:near", format!("{INTEGRATED}/team/db@{GOOD}")),
        ("db", format!("{INTEGRATED}/team/db:latest")),
        ("app:8", "app:8".into()),
        ("library/db:8", "library/db:8".into()),
        ("nginx", "nginx".into()),
    ] {
        assert_eq!(admitted_image(&policies, &running(written)), expected);
    }
    assert_eq!(admitted_image(&config("resolutionRules: []"), &running("db:8")), "db:8");
}

#[test]
fn resolve_names_makes_every_name_local_even_on_update() {
    let (policies, plain) = (config(""), running("quay.io/other/app:8"));
    let mut asking = plain.clone();
    asking["metadata"]["annotations"] = json!({RESOLVE_NAMES: "*"});
    let resolved = format!("r.io/p/app@{GOOD}");
    assert_eq!(admitted_image(&policies, &asking), resolved);
    let switched = policies.review(&update(&plain, &asking, ""));
    assert_eq!(switched.assert_allowed().object["spec"]["containers"][0]["image"], *resolved);
    policies.review(&update(&asking, &asking, "")).assert_allowed().assert_unpatched();
}

#[test]
fn only_the_global_mode_makes_resolution_required() {
    let required = config("resolveImages: Required");
    review(&required, "quay.io/a/b:1").assert_denied("(quay.io/a/b:1) could not be resolved");
    review(&required, "app:8").assert_denied("does not allow local references");
    review(&required, &format!("a@sha256:{}", "3".repeat(64))).assert_denied("not found");
    review(&required, &format!("quay.io/a/b@{GOOD}")).assert_allowed();
    let by_rule = config("resolutionRules: [{targetResource: {resource: pods}, policy: Required}]");
    review(&by_rule, "quay.io/a/b:1").assert_allowed();
}

#[test]
fn modes_and_rules_decide_what_is_rewritten() {
    let written = format!("{INTEGRATED}/team/app:8");
    let rule = "executionRules: [{name: all}]";
    for (fields, is_rewritten) in [
        (format!("resolveImages: Attempt, {rule}"), false),
        (format!("resolveImages: AttemptRewrite, {rule}"), true),
        (format!("resolveImages: RequiredRewrite, resolutionRules: [], {rule}"), true),
        ("resolveImages: RequiredRewrite".into(), false),
        (
            "resolutionRules: [{targetResource: {resource: '*'}, policy: AttemptRewrite}]".into(),
            true,
        ),
        (
            "resolveImages: AttemptRewrite, resolutionRules: [{targetResource: {resource: pods}}]"
                .into(),
            true,
        ),
    ] {
        let expected = if is_rewritten { format!("r.io/p/app@{GOOD}") } else { written.clone() };
        assert_eq!(admitted_image(&config(&fields), &running(&written)), expected, "{fields}");
    }
}

#[test]
fn conditions_read_the_image_object() {
    let (good, bad) = (format!("r.io/x@{GOOD}"), format!("r.io/x@{BAD}"));
    let flagged =
        "matchImageAnnotations: [{key: images.openshift.io/deny-execution, value: 'true'}]";
    for (rule, admitted, denied) in [
        (
            &*format!("reject: true, skipOnResolutionFailure: true, {flagged}"),
            vec![&*good, "nginx"],
            vec![&*bad, "db:bad"],
        ),
        ("matchImageLabels: [{matchLabels: {tier: gold}}]", vec![&good], vec![&bad, "nginx"]),
        ("matchDockerImageLabels: [{key: vendor, set: true}]", vec!["db:8"], vec![&bad]),
        ("matchDockerImageLabels: [{key: vendor, value: ''}]", vec![&bad], vec![&good]),
        (
            "reject: true, invertMatch: true, matchIntegratedRegistry: true",
            vec!["db:near"],
            vec!["nginx"],
        ),
        ("reject: true, matchIntegratedRegistry: true", vec!["nginx"], vec!["db:8"]),
    ] {
        let policies = config(&format!("executionRules: [{{name: r, {rule}}}]"));
        for image in admitted {
            assert!(review(&policies, image).allowed, "{rule}: {image}");
        }
        for image in denied {
            assert!(review(&policies, image).message.contains(PROHIBITED), "{rule}: {image}");
        }
    }
}

#[test]
fn a_workload_is_rewritten_unless_a_controller_compares_its_template() {
    let (policies, mut workload) =
        (config(""), deployment("{containers: [{name: a, image: 'db:8'}]}"));
    let object = policies.review(&create(&workload)).object;
    assert_eq!(
        object["spec"]["template"]["spec"]["containers"][0]["image"],
        *format!("r.io/p/db@{GOOD}")
    );
    workload["kind"] = json!("ReplicaSet");
    policies.review(&create(&owned(workload))).assert_allowed().assert_unpatched();
}

#[test]
fn a_refusal_is_reported_once() {
    let workload =
        deployment("{containers: [{name: a, image: ghcr.io/a/b}, {name: b, image: ghcr.io/a/b}]}");
    for resources in ["[]", "[{resource: pods}, {group: apps, resource: deployments}]"] {
        let policies = config(&format!(
            "executionRules: [{{name: r, reject: true, onResources: {resources}}}]"
        ));
        let findings = policies.review(&create(&workload)).findings;
        assert_eq!(
            findings,
            ["deny images/openshift-policy spec.template.spec.containers[0].image"]
        );
    }
}

#[test]
fn a_builds_stream_references_become_plain_ones_on_create() {
    let policies = config(
        "resolveImages: RequiredRewrite, resolutionRules: [{targetResource: {group: build.openshift.io, resource: builds}}]",
    );
    let build = |kind: &str, name: &str| {
        let from = json!({"kind": kind, "namespace": "team", "name": name});
        json!({"apiVersion": "build.openshift.io/v1", "kind": "Build", "metadata": {"name": "b"},
               "spec": {"strategy": {"dockerStrategy": {"from": from}}}})
    };
    let tagged = build("ImageStreamTag", "app:8");
    for written in [&tagged, &build("ImageStreamImage", &format!("app@{GOOD}"))] {
        let outcome = policies.review(&create(written));
        let from = &outcome.assert_allowed().object["spec"]["strategy"]["dockerStrategy"]["from"];
        assert_eq!(*from, json!({"kind": "DockerImage", "name": format!("r.io/p/app@{GOOD}")}));
    }
    policies
        .review(&update(&build("DockerImage", "a"), &tagged, ""))
        .assert_allowed()
        .assert_unpatched();
    policies.review(&create(&build("ImageStreamTag", "app"))).assert_denied("of the form NAME:TAG");
    policies.review(&create(&build("Other", "app"))).assert_denied("references of kind \"Other\"");
}

#[test]
fn a_name_put_back_after_mutation_is_refused() {
    let outcome = config("").admit(&create(&running("db:8")), Phase::Validate, Origin::Webhook);
    outcome.assert_denied("(changed after admission)");
}

#[test]
fn streams_come_before_mirrors_and_rules_see_the_mirror() {
    let mirror = pod_policy("m", "{images: {rewrite: [{from: docker.io, to: m.test}]}}");
    let policies = config_with(
        "executionRules: [{name: hub, reject: true, matchRegistries: [docker.io]}]",
        &mirror,
    );
    assert_eq!(admitted_image(&policies, &running("db:8")), format!("r.io/p/db@{GOOD}"));
    assert_eq!(admitted_image(&policies, &running("nginx")), "m.test/library/nginx");
}

#[test]
fn a_stream_is_read_once_for_all_of_its_tags() {
    let stream = json!({"apiVersion": "image.openshift.io/v1", "kind": "ImageStream",
        "metadata": {"name": "big", "annotations": {"note": "x".repeat(100_000)}},
        "spec": {"lookupPolicy": {"local": true}}, "status": {"dockerImageRepository": "r.io/big"}});
    let policies = Policies::load(&format!("{}---\n{stream}", config_text(""))).0;
    let container = |index| json!({"name": format!("c{index}"), "image": format!("big:{index}")});
    let mut pod = running("");
    pod["spec"]["containers"] = (0..1000).map(container).collect();

    let (arena, text, submitter) = (Arena::new(), pod.to_string(), Submitter::default());
    let facts = Offline { policies: &policies, now: NOW.parse().unwrap() };
    let manifest = Manifest::of(read_json(&arena, &text).unwrap());
    let verdict = policies.judge(&arena, manifest, &submitter, &facts).unwrap();
    assert_eq!(json!(verdict.edited(&arena))["spec"]["containers"][999]["image"], "r.io/big:999");
    assert!(arena.capacity() < 32 << 20, "{}", arena.capacity());
}

#[test]
fn an_invalid_config_is_refused_when_it_loads() {
    for (fields, expected) in [
        ("executionRules: [{name: a}, {name: a}]", "executionRules[1].name: Duplicate value"),
        ("resolutionRules: [{localNames: true}]", "a target resource name or '*' must be provided"),
        ("resolveImages: Always", "unknown variant `Always`"),
        (
            "executionRules: [{matchImageLabels: [{matchExpressions: [{key: a, operator: In}]}]}]",
            "need values",
        ),
        (
            "resolveImages: DoNotAttempt, executionRules: [{matchImageAnnotations: [{key: a}]}]",
            "always fail",
        ),
    ] {
        let error = Policies::load_error(&config_text(fields));
        assert!(error.contains(expected), "{fields}: {error}");
    }
}
