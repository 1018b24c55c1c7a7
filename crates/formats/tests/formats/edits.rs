//! `defaults`, `overrides` and `appArmor`.

use crate::support::{Outcome, Policies, create, deployment, pod, pod_policy, update, yaml};
use podgate_engine::{Origin, Phase};
use serde_json::{Value as Json, json};

const BARE: &str = "{containers: [{name: web, image: nginx}]}";
const WEB_PROFILE: &str = "container.apparmor.security.beta.kubernetes.io/web";

fn policy(spec: &str) -> Policies {
    Policies::load(&pod_policy("p", spec))
}

/// The admitted pod, which a second pass must leave alone.
#[track_caller]
fn settled(policies: &Policies, pod: &Json) -> Json {
    let once = policies.review(&create(pod)).assert_allowed().object.clone();
    policies.review(&create(&once)).assert_allowed().assert_unpatched();
    once
}

fn validated(policies: &Policies, request: &Json) -> Outcome {
    policies.admit(request, Phase::Validate, Origin::Webhook)
}

fn with(mut pod: Json, field: &str, value: &str) -> Json {
    pod["metadata"][field] = yaml(value);
    pod
}

#[test]
fn defaults_fill_what_is_unset_key_by_key() {
    let policies = policy(
        "{defaults: {labels: {a: x, b: x}, annotations: {a/b: x}, nodeSelector: {disk: x, zone: x},
          tolerations: [{key: a, operator: Exists}, {key: b, value: x, effect: NoSchedule}],
          env: [{name: A, value: x}, {name: B, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}],
          imagePullSecrets: [{name: a}, {name: b}]}}",
    );
    let written = pod(
        "{nodeSelector: {disk: ssd}, tolerations: [{key: a, value: own}], imagePullSecrets: [{name: a}],
          initContainers: [{name: setup}], containers: [{name: web, env: [{name: A}]}]}",
    );
    let pod = settled(&policies, &with(written, "labels", "{a: ''}"));
    assert_eq!(pod["metadata"], yaml("{name: web, labels: {a: '', b: x}, annotations: {a/b: x}}"));
    let b = "{name: B, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}";
    let expected = format!(
        "{{nodeSelector: {{disk: ssd, zone: x}}, imagePullSecrets: [{{name: a}}, {{name: b}}],
           tolerations: [{{key: a, value: own}}, {{key: b, value: x, effect: NoSchedule}}],
           initContainers: [{{name: setup, env: [{{name: A, value: x}}, {b}]}}],
           containers: [{{name: web, env: [{{name: A}}, {b}]}}]}}"
    );
    assert_eq!(pod["spec"], yaml(&expected));
}

#[test]
fn default_resources_never_contradict_the_pod() {
    let policies = policy(
        "{defaults: {resources: {requests: {cpu: 0.5, example.com/gpu: 1}, limits: {cpu: 1, example.com/gpu: 1}}}}",
    );
    let filled = |pod_level: &str, own: &str| {
        let spec =
            format!("{{resources: {pod_level}, containers: [{{name: a, resources: {own}}}]}}");
        settled(&policies, &pod(&spec))["spec"]["containers"][0]["resources"].clone()
    };
    let cpu = |resources: Json| json!([resources["requests"]["cpu"], resources["limits"]["cpu"]]);
    assert_eq!(cpu(filled("{}", "{}")), json!(["500m", "1"]));
    assert_eq!(cpu(filled("{}", "{limits: {cpu: 100m}}")), json!([null, "100m"]));
    assert_eq!(cpu(filled("{}", "{requests: {cpu: 1001m}}")), json!(["1001m", null]));
    assert_eq!(cpu(filled("{}", "{requests: {cpu: 1000m}}")), json!(["1000m", "1"]));
    assert_eq!(cpu(filled("{limits: {cpu: 200m}}", "{}")), json!([null, null]));
    assert_eq!(filled("{}", "{limits: {example.com/gpu: 2}}")["requests"], json!({"cpu": "500m"}));
}

#[test]
fn overrides_win_and_leave_the_rest() {
    let policies = policy(
        "{overrides: {labels: {a: x}, annotations: {a: x}, nodeSelector: {a: x}, imagePullPolicy: Always,
          tolerations: [{key: a, value: x}, {key: c, operator: Exists}]}}",
    );
    let written = pod(
        "{nodeSelector: {a: own, b: own}, tolerations: [{key: a}, {key: b}, {key: a, value: own}],
          volumes: [{name: v, image: {reference: data}}], containers: [{name: web, imagePullPolicy: Never}]}",
    );
    let pod = settled(&policies, &with(written, "labels", "{a: own, b: own}"));
    assert_eq!(pod["metadata"], yaml("{name: web, labels: {a: x, b: own}, annotations: {a: x}}"));
    let expected = "{nodeSelector: {a: x, b: own},
        tolerations: [{key: a, value: x}, {key: b}, {key: c, operator: Exists}],
        volumes: [{name: v, image: {reference: data, pullPolicy: Always}}],
        containers: [{name: web, imagePullPolicy: Always}]}";
    assert_eq!(pod["spec"], yaml(expected));
}

#[test]
fn the_first_default_and_the_last_override_win() {
    let section = |value| {
        format!(
            "{{defaults: {{labels: {{d: {value}, o: default}}}}, appArmor: {{profile: localhost/{value}}},
              overrides: {{labels: {{o: {value}}}, tolerations: [{{key: k, value: {value}}}]}}}}"
        )
    };
    let policies =
        Policies::load(&[pod_policy("b", &section("b")), pod_policy("a", &section("a"))].concat());
    let pod = settled(&policies, &pod(BARE));
    assert_eq!(pod["metadata"]["labels"], json!({"d": "a", "o": "b"}));
    assert_eq!(pod["spec"]["tolerations"], json!([{"key": "k", "value": "b"}]));
    let profile = &pod["spec"]["containers"][0]["securityContext"]["appArmorProfile"];
    assert_eq!(profile["localhostProfile"], "b");
}

#[test]
fn validation_confirms_overrides_on_the_final_pod() {
    let policies = policy(
        "{defaults: {labels: {d: x}}, appArmor: {profile: runtime/default},
          overrides: {labels: {a: x}, annotations: {a: x}, nodeSelector: {a: x},
                      tolerations: [{key: a}], imagePullPolicy: Always}}",
    );
    let outcome = validated(&policies, &create(&pod(BARE)));
    outcome.assert_denied(r#"metadata.labels.a must be "x""#);
    assert_eq!(
        outcome.findings,
        [
            "deny overrides/labels metadata.labels.a",
            "deny overrides/annotations metadata.annotations.a",
            "deny overrides/node-selector spec.nodeSelector.a",
            "deny overrides/tolerations spec.tolerations",
            "deny overrides/image-pull-policy spec.containers[0].imagePullPolicy",
            "deny apparmor/profile spec.containers[0].securityContext.appArmorProfile",
        ]
    );
}

#[test]
fn the_mirror_annotation_stops_the_patch_but_waives_nothing() {
    let mirror = pod("{nodeName: n1, containers: [{name: web}]}");
    let mirror = with(mirror, "annotations", "{kubernetes.io/config.mirror: x}");
    let defaulting = policy("{defaults: {imagePullSecrets: [{name: a}]}}");
    defaulting.review(&create(&mirror)).assert_allowed().assert_unpatched();
    policy("{overrides: {labels: {a: x}}}").review(&create(&mirror)).assert_denied("labels.a must");
}

#[test]
fn an_update_is_held_only_to_the_keys_that_it_changes() {
    let policies = policy(
        "{defaults: {labels: {d: x}}, overrides: {labels: {a: x}, nodeSelector: {a: x}, imagePullPolicy: Always}}",
    );
    let labelled = |labels| with(pod(BARE), "labels", labels);
    let relabelled = update(&labelled("{a: old}"), &labelled("{a: old, b: new}"), "");
    policies.review(&relabelled).assert_allowed().assert_unpatched();
    for subresource in ["", "status"] {
        let undone = update(&labelled("{a: x}"), &labelled("{b: new}"), subresource);
        assert_eq!(policies.review(&undone).assert_allowed().object, labelled("{a: x, b: new}"));
        validated(&policies, &undone).assert_denied("labels.a must be");
    }
}

#[test]
fn only_a_new_ephemeral_container_is_changed_and_it_gets_no_resources() {
    let policies = policy(
        "{defaults: {env: [{name: A, value: x}], resources: {limits: {cpu: 1}}},
          overrides: {imagePullPolicy: Always, labels: {a: x}}, appArmor: {profile: runtime/default}}",
    );
    let old = pod("{containers: [{name: web}], ephemeralContainers: [{name: old}]}");
    let mut new =
        pod("{containers: [{name: web}], ephemeralContainers: [{name: new}, {name: old}]}");
    let outcome = policies.review(&update(&old, &new, "ephemeralcontainers"));
    new["spec"]["ephemeralContainers"][0] = yaml(
        "{name: new, env: [{name: A, value: x}], imagePullPolicy: Always,
          securityContext: {appArmorProfile: {type: RuntimeDefault}}}",
    );
    assert_eq!(outcome.assert_allowed().object, new);
}

#[test]
fn a_workload_is_left_alone_by_the_webhook_and_changed_by_mutate() {
    let policies = policy("{defaults: {tolerations: [{key: a}]}, overrides: {labels: {a: x}}}");
    policies.review(&create(&deployment(BARE))).assert_allowed().assert_unpatched();
    let mut expected =
        deployment("{containers: [{name: web, image: nginx}], tolerations: [{key: a}]}");
    expected["spec"]["template"]["metadata"]["labels"]["a"] = json!("x");
    assert_eq!(policies.check(&deployment(BARE)).assert_allowed().object, expected);
}

#[test]
fn a_workload_that_would_disown_its_pods_is_denied() {
    let outcome = policy("{overrides: {labels: {app: other}}}").check(&deployment(BARE));
    outcome.assert_denied("selector would not match its pods");
    assert_eq!(outcome.findings, ["deny overrides/selector spec.template.metadata.labels.app"]);
    policy("{overrides: {labels: {app: web}}}").check(&deployment(BARE)).assert_allowed();
}

#[test]
fn a_policy_that_warns_reports_and_changes_nothing() {
    let policies =
        policy("{action: warn, defaults: {labels: {d: x}}, overrides: {labels: {o: x}}}");
    assert_eq!(
        policies.review(&create(&pod(BARE))).assert_allowed().assert_unpatched().findings,
        ["warn defaults/unset metadata.labels.d", "warn overrides/labels metadata.labels.o"]
    );
}

#[test]
fn an_exception_stops_the_change_for_its_container() {
    let exception = "---\n{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: e},
        spec: {rules: [apparmor/profile], match: {containers: [agent]}, reason: Traces}}";
    let policies =
        Policies::load(&(pod_policy("p", "{appArmor: {profile: runtime/default}}") + exception));
    let pod = settled(&policies, &pod("{containers: [{name: agent}, {name: web}]}"));
    let expected =
        "[{name: agent}, {name: web, securityContext: {appArmorProfile: {type: RuntimeDefault}}}]";
    assert_eq!(pod["spec"]["containers"], yaml(expected));
}

#[test]
fn annotations_are_not_taken_past_the_api_servers_limit() {
    let mut full = pod(BARE);
    full["metadata"]["annotations"] = json!({"a": "x".repeat((256 << 10) - 3)});
    let filled = settled(&policy("{defaults: {annotations: {b: long, c: x}}}"), &full);
    let keys: Vec<_> = filled["metadata"]["annotations"].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["a", "c"]);
    let overriding = policy("{overrides: {annotations: {b: long}}}");
    overriding.review(&create(&full)).assert_denied("annotations.b must be");
}

#[test]
fn apparmor_sets_the_field_and_keeps_an_annotation_in_agreement() {
    let policies =
        policy("{appArmor: {profile: runtime/default, containers: {web: localhost/web}}}");
    let mut written = pod("{initContainers: [{name: setup}], containers: [{name: web}]}");
    written["metadata"]["annotations"] = json!({WEB_PROFILE: "unconfined"});
    let pod = settled(&policies, &written);
    let profile = |list: &str| &pod["spec"][list][0]["securityContext"]["appArmorProfile"];
    assert_eq!(*profile("initContainers"), json!({"type": "RuntimeDefault"}));
    assert_eq!(*profile("containers"), json!({"type": "Localhost", "localhostProfile": "web"}));
    assert_eq!(pod["metadata"]["annotations"], json!({WEB_PROFILE: "localhost/web"}));
}

#[test]
fn each_of_many_containers_gets_its_own_profile_and_annotation() {
    let names = || (0..2000).map(|index| format!("c{index}"));
    let annotation = |name: &str| WEB_PROFILE.replace("web", name);
    let profiles: Json = names().map(|name| (name.clone(), format!("localhost/{name}"))).collect();
    let policies = policy(&json!({"appArmor": {"containers": profiles}}).to_string());
    let mut written = pod(BARE);
    written["spec"]["containers"] = names().map(|name| json!({"name": name})).collect();
    written["metadata"]["annotations"] = names().map(|n| (annotation(&n), "unconfined")).collect();

    let expected: Json = names().map(|n| (annotation(&n), format!("localhost/{n}"))).collect();
    assert_eq!(settled(&policies, &written)["metadata"]["annotations"], expected);
    assert_eq!(validated(&policies, &create(&written)).findings.len(), 2 * 2000);
}

#[test]
fn apparmor_leaves_windows_pods_and_inherited_profiles_alone() {
    let policies = policy("{appArmor: {profile: runtime/default}}");
    for field in
        ["os: {name: windows}", "securityContext: {appArmorProfile: {type: RuntimeDefault}}"]
    {
        let pod = pod(&format!("{{{field}, containers: [{{name: web}}]}}"));
        policies.review(&create(&pod)).assert_allowed().assert_unpatched();
    }
}

#[test]
fn a_setting_that_would_make_pods_invalid_fails_the_load() {
    for (section, fault) in [
        ("defaults: {labels: {'a b': x}}", "`a b` is not a valid key"),
        ("overrides: {nodeSelector: {a: '-x'}}", "nodeSelector.a: `-x` is not a valid value"),
        ("defaults: {annotations: {kubernetes.io/config.mirror: x}}", "mirror pods"),
        (&format!("overrides: {{annotations: {{{WEB_PROFILE}: unconfined}}}}"), "use `appArmor`"),
        ("defaults: {annotations: {controller.kubernetes.io/pod-deletion-cost: x}}", "32bit"),
        ("defaults: {tolerations: [{value: x}]}", "tolerations[0]: `operator` must be `Exists`"),
        ("defaults: {tolerations: [{key: a, tolerationSeconds: 1}]}", "must be `NoExecute`"),
        ("defaults: {env: [{name: A=B}]}", "printable ASCII"),
        ("defaults: {env: [{name: A}, {name: A}]}", "`A` is listed twice"),
        ("defaults: {env: [{name: A, valueFrom: {}}]}", "exactly one source"),
        ("defaults: {env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec}}}]}", "`spec` is not"),
        ("defaults: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}", "above its limit"),
        ("defaults: {resources: {limits: {cpu: lots}}}", "limits.cpu: expected a quantity"),
        ("defaults: {resources: {limits: {cpus: 1}}}", "`cpus` is not cpu"),
        ("defaults: {resources: {requests: {a.io/gpu: 1}}}", "needs a limit"),
        ("defaults: {resources: {limits: {a.io/gpu: 0.5}}}", "whole number"),
        ("overrides: {imagePullPolicy: always}", "expected one of `Always`"),
        ("appArmor: {profile: localhost/}", "invalid AppArmor profile name"),
    ] {
        let error = Policies::load_error(&pod_policy("p", &format!("{{{section}}}")));
        assert!(error.contains(fault), "{section}: {error}");
    }
}
