//! The `images` section of a PodPolicy. Pinning is tested with the binary, which does the asking.

use crate::support::{Outcome, Policies, create, deployment, pod, pod_policy, update, yaml};
use podgate_engine::{Origin, Phase};
use serde_json::{Value as Json, json};

const DIGEST: &str = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const MIRROR: &str = "{rewrite: [{from: docker.io, to: m.test/hub}], allow: [m.test]}";
const EVERY_FIELD: &str =
    "{initContainers: [{name: i, image: a}], containers: [{name: c, image: b}],
    ephemeralContainers: [{name: e, image: c}],
    volumes: [{name: tmp, emptyDir: {}}, {name: c, image: {reference: d}}]}";

fn images(section: &str) -> Policies {
    Policies::load(&pod_policy("images", &format!("{{images: {section}}}")))
}

fn running(image: &str) -> Json {
    pod(&json!({"containers": [{"name": "app", "image": image}]}).to_string())
}

fn review(policies: &Policies, image: &str) -> Outcome {
    policies.review(&create(&running(image)))
}

/// The image that an admitted pod gets, which a second pass leaves alone.
#[track_caller]
fn rewritten(policies: &Policies, image: &str) -> String {
    let outcome = review(policies, image);
    policies.review(&create(&outcome.assert_allowed().object)).assert_allowed().assert_unpatched();
    outcome.object["spec"]["containers"][0]["image"].as_str().unwrap().into()
}

fn exception(rules: &str, r#match: &str) -> String {
    format!(
        "---\n{{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {{name: e}},
          spec: {{rules: [{rules}], match: {match}, reason: Needed}}}}\n"
    )
}

#[test]
fn the_longest_prefix_of_whole_segments_is_rewritten() {
    let policies = images(
        "{rewrite: [{from: docker.io, to: m.test/hub}, {from: docker.io/me, to: 'm.test:5000/own/'},
                    {from: docker.io/redis, to: m.test/cache}, {from: q.test, to: m.test},
                    {from: q.test/keep, to: q.test/keep}]}",
    );
    for (written, expected) in [
        ("nginx", "m.test/hub/library/nginx"),
        ("index.docker.io/nginx:1", "m.test/hub/library/nginx:1"),
        ("me/app:1", "m.test:5000/own/app:1"),
        ("me2/app:1", "m.test/hub/me2/app:1"),
        ("redis:7", "m.test/cache:7"),
        ("Q.TEST/a", "m.test/a"),
        ("q.test/keep/a", "q.test/keep/a"),
        ("q.test:5000/a", "q.test:5000/a"),
        ("q.test.evil.test/a", "q.test.evil.test/a"),
        (&format!("q.test/a:1@{DIGEST}"), &format!("m.test/a:1@{DIGEST}")),
    ] {
        assert_eq!(rewritten(&policies, written), expected);
    }
}

#[test]
fn a_target_under_its_source_is_not_doubled() {
    let policies = images("{rewrite: [{from: r.test, to: r.test/cache}]}");
    assert_eq!(rewritten(&policies, "r.test/app"), "r.test/cache/app");
    review(&policies, "r.test/cache/app").assert_unpatched();
}

#[test]
fn several_policies_act_as_one_whatever_their_names() {
    let rules = ["{from: old.test, to: new.test}", "{from: new.test, to: new.test/cache}"];
    for [a, b] in [["a", "b"], ["b", "a"]] {
        let policy = |name, rule| pod_policy(name, &format!("{{images: {{rewrite: [{rule}]}}}}"));
        let policies = Policies::load(&(policy(a, rules[0]) + &policy(b, rules[1])));
        assert_eq!(rewritten(&policies, "old.test/app:1"), "new.test/cache/app:1");
        let annotations = &review(&policies, "old.test/app:1").object["metadata"]["annotations"];
        assert_eq!(*annotations, json!({"original-image.podgate.dev/app": "old.test/app:1"}));
    }
}

#[test]
fn each_policy_judges_what_all_have_rewritten() {
    let policies = Policies::load(
        &(pod_policy("a", "{images: {allow: [m.test]}}")
            + &pod_policy("b", "{images: {rewrite: [{from: docker.io, to: m.test}]}}")
            + &pod_policy(
                "c",
                "{match: {namespaces: [other]}, images: {rewrite: [{from: docker.io/library, to: x.test}]}}",
            )),
    );
    assert_eq!(rewritten(&policies, "nginx:1"), "m.test/library/nginx:1");
}

#[test]
fn a_rewrite_that_cannot_end_well_denies() {
    let policy = |name, from, to| {
        pod_policy(name, &format!("{{images: {{rewrite: [{{from: {from}, to: {to}}}]}}}}"))
    };
    let circle =
        Policies::load(&(policy("a", "a.test", "b.test") + &policy("b", "b.test", "a.test")));
    review(&circle, "a.test/app").assert_denied("lead in a circle");
    let bare = Policies::load(&policy("a", "a.test/app", "m.test"));
    review(&bare, "a.test/app:1").assert_denied("a registry with no path");
    review(&images(MIRROR), &format!("me/{}", "z".repeat(250))).assert_denied("more than 255");
}

#[test]
fn allow_matches_whole_segments() {
    let policies = images("{allow: [registry.example, q.test/team, docker.io/nginx]}");
    for image in
        ["registry.example/a", "Registry.Example/a", "q.test/team:1", "q.test/team/a", "nginx"]
    {
        review(&policies, image).assert_allowed().assert_unpatched();
    }
    for image in [
        "registry.example.evil.test/a",
        "registry.example:5000/a",
        "registry.example",
        "evil.test/registry.example/a",
        "q.test/team-b/a",
        "q.test/a:team",
        "nginx2",
    ] {
        review(&policies, image).assert_denied("is not from an allowed registry");
    }
}

#[test]
fn no_tag_and_no_digest_means_latest() {
    let policies = images("{denyTags: [latest, '5000']}");
    for image in ["nginx", "nginx:latest", "r.test:1/a", &format!("nginx:latest@{DIGEST}")] {
        review(&policies, image).assert_denied("denied tag \"latest\"");
    }
    for image in ["nginx:1", "r.test:5000/a:1", "latest:1", &format!("nginx@{DIGEST}")] {
        review(&policies, image).assert_allowed();
    }
}

#[test]
fn a_digest_can_be_required() {
    let policies = images("{requireDigest: true}");
    review(&policies, "nginx:1").assert_denied("has no digest");
    review(&policies, &format!("nginx:1@{DIGEST}")).assert_allowed();
}

#[test]
fn any_image_rule_denies_what_cannot_be_parsed() {
    for section in
        [MIRROR, "{rewrite: [{from: a.test, to: b.test}]}", "{denyTags: [a]}", "{pin: true}"]
    {
        for image in ["UPPER/App::x", "", "m.test/a b"] {
            let outcome = review(&images(section), image);
            outcome.assert_denied("invalid reference format");
            assert_eq!(outcome.findings, ["deny images/invalid spec.containers[0].image"]);
        }
    }
}

#[test]
fn every_field_is_judged_and_rewritten() {
    let request = create(&pod(EVERY_FIELD));
    let paths = [
        "initContainers[0].image",
        "containers[0].image",
        "ephemeralContainers[0].image",
        "volumes[1].image.reference",
    ];
    let findings = images("{allow: [m.test]}").review(&request).findings;
    assert_eq!(findings, paths.map(|path| format!("deny images/allow spec.{path}")));

    let outcome = images(MIRROR).review(&request);
    let object = &outcome.assert_allowed().object;
    assert_eq!(object["spec"]["volumes"][1]["image"]["reference"], "m.test/hub/library/d");
    let originals = json!({
        "original-image.podgate.dev/i": "a",
        "original-image.podgate.dev/c": "b",
        "original-image.podgate.dev/e": "c",
        "original-volume-image.podgate.dev/c": "d",
    });
    assert_eq!(object["metadata"]["annotations"], originals);
}

#[test]
fn a_workload_is_judged_by_its_pods_and_stays_as_written() {
    let template = json!({"spec": running("nginx:1")["spec"]});
    let in_spec = json!({"spec": {"template": template}});
    for (api_version, kind, mut object, path) in [
        ("apps/v1", "DaemonSet", in_spec.clone(), "spec.template"),
        ("apps.openshift.io/v1", "DeploymentConfig", in_spec.clone(), "spec.template"),
        ("v1", "PodTemplate", json!({"template": template}), "template"),
        (
            "batch/v1",
            "CronJob",
            json!({"spec": {"jobTemplate": in_spec}}),
            "spec.jobTemplate.spec.template",
        ),
    ] {
        (object["apiVersion"], object["kind"]) = (json!(api_version), json!(kind));
        images(MIRROR).review(&create(&object)).assert_allowed().assert_unpatched();
        let findings = images("{allow: [m.test]}").review(&create(&object)).findings;
        assert_eq!(findings, [format!("deny images/allow {path}.spec.containers[0].image")]);
        let printed = images(MIRROR).check(&object).object;
        assert!(printed.to_string().contains("m.test/hub/library/nginx:1"), "{printed}");
        assert_eq!(images(MIRROR).check(&printed).object, printed);
    }
}

#[test]
fn an_update_leaves_unchanged_containers_alone() {
    let policies = images(MIRROR);
    let old = pod("{containers: [{name: a, image: x.test/a}, {name: b, image: nginx}, {name: c, image: 'A::'}],
                    volumes: [{name: v, image: {reference: data}}]}");
    let mut new = old.clone();
    new["metadata"]["labels"] = json!({"a": "b"});
    policies.review(&update(&old, &new, "")).assert_allowed().assert_unpatched();

    new["spec"]["containers"][0]["image"] = json!("redis");
    let outcome = policies.review(&update(&old, &new, ""));
    let containers = &outcome.assert_allowed().object["spec"]["containers"];
    assert_eq!(
        [&containers[0]["image"], &containers[1]["image"]],
        ["m.test/hub/library/redis", "nginx"]
    );
    policies.review(&update(&old, &new, "status")).assert_allowed().assert_unpatched();

    // Another container's old image is new to this one.
    new["spec"]["containers"][1]["image"] = json!("x.test/a");
    policies.review(&update(&old, &new, "")).assert_denied("container \"b\"");
}

#[test]
fn a_changed_template_is_judged_on_all_of_its_images() {
    let policies = images("{rewrite: [{from: docker.io, to: m.test}], denyTags: [latest]}");
    let with = |image| {
        deployment(&format!(
            "{{containers: [{{name: a, image: nginx}}, {{name: b, image: '{image}'}}]}}"
        ))
    };
    policies
        .review(&update(&with("redis:6"), &with("redis:6"), ""))
        .assert_allowed()
        .assert_unpatched();
    let findings = policies.review(&update(&with("redis:6"), &with("redis:7"), "")).findings;
    assert_eq!(findings, ["deny images/deny-tags spec.template.spec.containers[0].image"]);
}

#[test]
fn only_a_new_ephemeral_container_is_rewritten() {
    let old = pod(
        "{containers: [{name: a, image: nginx}], ephemeralContainers: [{name: old, image: x}]}",
    );
    let mut new = old.clone();
    new["spec"]["ephemeralContainers"] =
        yaml("[{name: new, image: busybox}, {name: old, image: x}]");
    let outcome = images(MIRROR).review(&update(&old, &new, "ephemeralcontainers"));
    new["spec"]["ephemeralContainers"][0]["image"] = json!("m.test/hub/library/busybox");
    assert_eq!(outcome.assert_allowed().object, new);
}

#[test]
fn the_recorded_original_follows_updates() {
    let policies = images(MIRROR);
    let old = review(&policies, "nginx:1").object;
    let updated = |from: &Json, image| {
        let mut new = from.clone();
        new["spec"]["containers"][0]["image"] = json!(image);
        policies.review(&update(&old, &new, "")).object
    };
    let new = updated(&old, "nginx:2");
    assert_eq!(
        new["metadata"]["annotations"],
        json!({"original-image.podgate.dev/app": "nginx:2"})
    );
    assert_eq!(updated(&new, "m.test/hub/library/nginx:2"), new);
    assert_eq!(updated(&old, "m.test/own:1")["metadata"]["annotations"], json!({}));
}

#[test]
fn validation_judges_the_image_that_will_run() {
    let validate =
        |policies: &Policies, pod| policies.admit(&create(pod), Phase::Validate, Origin::Webhook);
    let (mirror, undone) = (images(MIRROR), running("nginx:1"));
    let mutated = review(&mirror, "nginx:1").object;
    validate(&mirror, &mutated).assert_allowed();
    validate(&mirror, &undone).assert_denied("not from an allowed registry");

    let pinning = "{images: {allow: [docker.io], pin: true}}";
    let reporting = pod_policy("a", "{action: warn, images: {allow: [docker.io], pin: true}}");
    let pinning = Policies::load(&(reporting + &pod_policy("b", pinning)));
    validate(&pinning, &undone).assert_denied("is not pinned");
    validate(&pinning, &running(&format!("nginx:1@{DIGEST}"))).assert_allowed();
}

#[test]
fn a_mirror_pod_is_judged_and_not_rewritten() {
    let mut mirror = running("nginx:1");
    mirror["metadata"]["annotations"] = json!({"kubernetes.io/config.mirror": "1"});
    mirror["spec"]["nodeName"] = json!("node");
    images(MIRROR).review(&create(&mirror)).assert_denied("not from an allowed registry");
}

#[test]
fn a_policy_that_warns_reports_what_enforcing_it_would_deny() {
    let policies = Policies::load(&pod_policy("p", &format!("{{action: warn, images: {MIRROR}}}")));
    assert!(review(&policies, "nginx").assert_unpatched().findings.is_empty());
    assert_eq!(
        review(&policies, "x.test/a").findings,
        ["warn images/allow spec.containers[0].image"]
    );
}

#[test]
fn an_exception_spares_only_its_containers() {
    let text = pod_policy("p", &format!("{{images: {MIRROR}}}"))
        + &exception("'images/*'", "{containers: [own]}");
    let pod = pod("{containers: [{name: own, image: registry}, {name: other, image: registry}]}");
    let outcome = Policies::load(&text).review(&create(&pod));
    let containers = &outcome.assert_allowed().object["spec"]["containers"];
    assert_eq!(
        [&containers[0]["image"], &containers[1]["image"]],
        ["registry", "m.test/hub/library/registry"]
    );
}

#[test]
fn a_builds_plain_references_are_covered() {
    let build = |kind| {
        yaml(&format!(
            "{{apiVersion: build.openshift.io/v1, kind: {kind}, metadata: {{name: b}}, spec: {{
               source: {{images: [{{from: {{kind: ImageStreamTag, name: 'a:1'}}}}, {{from: {{kind: DockerImage, name: tools}}}}]}},
               strategy: {{sourceStrategy: {{from: {{kind: DockerImage, name: ruby}}}}}},
               output: {{to: {{kind: DockerImage, name: x.test/out}}}}}}}}"
        ))
    };
    let base =
        |outcome: &Outcome| outcome.object["spec"]["strategy"]["sourceStrategy"]["from"].clone();
    let mirrored = json!({"kind": "DockerImage", "name": "m.test/hub/library/ruby"});
    for kind in ["Build", "BuildConfig"] {
        let strict = images("{allow: [m.test]}");
        let paths = ["source.images[1]", "strategy.sourceStrategy"];
        let findings = strict.review(&create(&build(kind))).findings;
        assert_eq!(findings, paths.map(|path| format!("deny images/allow spec.{path}.from.name")));
        strict.review(&update(&build(kind), &build(kind), "")).assert_allowed();
        assert_eq!(base(images(MIRROR).check(&build(kind)).assert_allowed()), mirrored);
    }
    assert_eq!(base(images(MIRROR).review(&create(&build("Build"))).assert_allowed()), mirrored);
    images(MIRROR).review(&create(&build("BuildConfig"))).assert_allowed().assert_unpatched();
}

#[test]
fn an_image_left_for_a_trigger_is_judged_when_it_is_filled_in() {
    let mut config = deployment("{containers: [{name: app, image: ' '}]}");
    (config["apiVersion"], config["kind"]) =
        (json!("apps.openshift.io/v1"), json!("DeploymentConfig"));
    images(MIRROR).review(&create(&config)).assert_denied("invalid reference format");
    config["spec"]["triggers"] =
        yaml("[{type: ImageChange, imageChangeParams: {containerNames: [app]}}]");
    images(MIRROR).review(&create(&config)).assert_allowed();
    let mut filled = config.clone();
    filled["spec"]["template"]["spec"]["containers"][0]["image"] = json!("x.test/a");
    images(MIRROR).review(&update(&config, &filled, "")).assert_denied("not from an allowed");
}

#[test]
fn a_huge_pod_is_rewritten_and_its_annotations_stay_within_the_limit() {
    let container = |index| json!({"name": format!("c{index}"), "image": format!("app{index}")});
    let mut huge = running("");
    huge["spec"]["containers"] = (0..20_000).map(container).collect();
    let object = images(MIRROR).review(&create(&huge)).object;
    assert_eq!(object["spec"]["containers"][19_999]["image"], "m.test/hub/library/app19999");
    let annotations = object["metadata"]["annotations"].as_object().unwrap();
    let size: usize =
        annotations.iter().map(|(key, value)| key.len() + value.as_str().unwrap().len()).sum();
    assert!((1..256 << 10).contains(&size), "{size}");
}

#[test]
fn annotations_are_not_searched_for_each_container() {
    let container = |index| json!({"name": format!("c{index}"), "image": "app"});
    let mut huge = running("");
    huge["spec"]["containers"] = (0..20_000).map(container).collect();
    huge["metadata"]["annotations"] = (0..40_000).map(|index| (index.to_string(), "")).collect();
    let outcome = images(MIRROR).admit(&create(&huge), Phase::Mutate, Origin::Webhook);
    assert_eq!(outcome.object["spec"]["containers"][19_999]["image"], "m.test/hub/library/app");
}

#[test]
fn a_broken_section_is_refused_when_it_loads() {
    for (section, expected) in [
        (
            "{allow: [r.test, nginx]}",
            "allow[1]: `nginx` is not an image prefix: start with a registry",
        ),
        ("{allow: ['https://r.test']}", "leave out the scheme"),
        ("{allow: ['r.test/*']}", "takes no `*`"),
        ("{allow: ['r.test/a:1']}", "leave out the tag"),
        ("{allow: [r.test/A]}", "a path is lowercase"),
        ("{rewrite: [{from: a.test, to: mirror}]}", "rewrite[0].to: `mirror` is not"),
        ("{rewrite: [{from: a.test, to: b.test}, {from: a.test, to: c.test}]}", "two places"),
        ("{rewrite: [{from: a.test, to: b.test}, {from: b.test, to: a.test}]}", "in a circle"),
        ("{denyTags: ['*-dev']}", "denyTags[0]: `*-dev` is not a tag"),
        ("{denyTag: [a]}", "the nearest known field is `denyTags`"),
    ] {
        let error = Policies::load_error(&pod_policy("p", &format!("{{images: {section}}}")));
        assert!(error.contains(expected), "{section}: {error}");
    }
}

#[test]
fn a_container_with_no_name_is_rewritten_without_a_record() {
    let policy =
        crate::support::pod_policy("p", "{images: {rewrite: [{from: docker.io, to: m.io/hub}]}}");
    let service = crate::support::yaml(
        "{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: s},
          spec: {template: {spec: {containers: [{image: 'a:1'}]}}}}",
    );
    assert_eq!(
        Policies::load(&policy).check(&service).object["spec"]["template"],
        json!({"spec": {"containers": [{"image": "m.io/hub/library/a:1"}]}})
    );
}

#[test]
fn an_update_of_any_container_with_no_name_is_judged() {
    let service = |first: &str, second: &str| {
        let containers = json!([{"image": first}, {"image": second}]);
        json!({"apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": {"name": "s"},
               "spec": {"template": {"spec": {"containers": containers}}}})
    };
    let (policies, old) = (images("{allow: [m.test]}"), service("m.test/a", "m.test/b"));
    for new in [service("x.test/a", "m.test/b"), service("m.test/a", "x.test/a")] {
        policies.review(&update(&old, &new, "")).assert_denied("\"x.test/a\" is not from");
    }
}
