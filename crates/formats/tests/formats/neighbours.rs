//! Living beside controllers, kubelets, built-in admission and other webhooks.

use podgate_engine::{Action, LoadOptions, Origin, Phase};
use serde_json::{Value as Json, json};

use crate::support::{Policies, create, deployment, pod, pod_policy, with, yaml};

const BARE: &str = "{containers: [{name: a, image: 'app:1'}]}";

fn policy(spec: &str) -> Policies {
    Policies::load(&pod_policy("p", spec))
}

fn created_by(user: &str, group: &str, object: &Json) -> Json {
    with(&create(object), &format!("{{userInfo: {{username: '{user}', groups: ['{group}']}}}}"))
}

#[test]
fn default_resources_yield_to_a_limit_range() {
    let defaults = pod_policy(
        "p",
        "{defaults: {resources: {requests: {memory: 256Mi, cpu: 100m}, limits: {cpu: 200m}}}}",
    );
    let filled = |limit: &str| {
        let range = format!(
            "---\n{{apiVersion: v1, kind: LimitRange, metadata: {{name: l, namespace: team}}, spec: {{limits: [{limit}]}}}}"
        );
        let outcome = Policies::load(&(defaults.clone() + &range)).admit(
            &create(&pod(BARE)),
            Phase::Mutate,
            Origin::Webhook,
        );
        outcome.object["spec"]["containers"][0]["resources"].clone()
    };
    let only_cpu = yaml("{requests: {cpu: 100m}, limits: {cpu: 200m}}");
    for limit in [
        "{type: Container, default: {memory: 128Mi}}",
        "{type: Container, max: {memory: 128Mi}}",
        "{type: Pod, max: {memory: 300Mi}}",
    ] {
        assert_eq!(filled(limit), only_cpu, "{limit}");
    }
    assert_eq!(filled("{type: Container, min: {cpu: 500m}}"), yaml("{requests: {memory: 256Mi}}"));
    assert_eq!(
        filled("{type: Container, min: {cpu: 50m}}"),
        yaml("{requests: {memory: 256Mi}, limits: {cpu: 200m}}")
    );

    let note =
        "LimitRanger plugin set: memory request for container x; memory limit for container x";
    let noted = with(
        &pod(BARE),
        &format!("{{metadata: {{annotations: {{kubernetes.io/limit-ranger: '{note}'}}}}}}"),
    );
    let outcome = Policies::load(&defaults).review(&create(&noted));
    assert_eq!(outcome.object["spec"]["containers"][0]["resources"], only_cpu);
}

#[test]
fn only_its_own_node_may_publish_a_mirror_pod_that_lacks_podgates_changes() {
    let policies = policy(
        "{overrides: {nodeSelector: {pool: a}}, podSecurity: {level: restricted, fix: true},
          images: {rewrite: [{from: docker.io, to: m.test}], allow: [m.test], pin: true}}",
    );
    let mirror = with(
        &pod(BARE),
        "{metadata: {annotations: {kubernetes.io/config.mirror: x}}, spec: {nodeName: one}}",
    );
    for phase in [Phase::Mutate, Phase::Validate, Phase::Both] {
        policies
            .admit(&created_by("system:node:one", "system:nodes", &mirror), phase, Origin::Webhook)
            .assert_allowed()
            .assert_unpatched();
    }
    for (user, group) in [
        ("system:node:other", "system:nodes"),
        ("system:node:one", "dev"),
        ("alice", "system:nodes"),
    ] {
        policies
            .review(&created_by(user, group, &mirror))
            .assert_denied("spec.nodeSelector.pool must be");
    }
    let offender = with(&mirror, "{spec: {hostPID: true}}");
    policies
        .review(&created_by("system:node:one", "system:nodes", &offender))
        .assert_denied("hostPID=true");
}

#[test]
fn a_daemons_pod_keeps_its_controllers_tolerations_and_a_forged_one_does_not() {
    let endless = "{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}";
    let policies = policy(&format!(
        "{{overrides: {{tolerations: [{}]}}}}",
        endless.replace('}', ", tolerationSeconds: 3}")
    ));
    let owned = with(
        &pod(BARE),
        &format!(
            "{{metadata: {{ownerReferences: [{{kind: DaemonSet, name: d, controller: true}}]}}, spec: {{tolerations: [{endless}]}}}}"
        ),
    );
    let controller = "system:serviceaccount:kube-system:daemon-set-controller";
    policies
        .review(&created_by(controller, "system:serviceaccounts", &owned))
        .assert_allowed()
        .assert_unpatched();
    assert_eq!(
        policies.review(&create(&owned)).object["spec"]["tolerations"][0]["tolerationSeconds"],
        3
    );
}

#[test]
fn a_daemon_sets_author_is_warned_of_a_selector_that_its_template_lacks() {
    for section in ["defaults", "overrides"] {
        let policies = policy(&format!("{{{section}: {{nodeSelector: {{pool: tenants}}}}}}"));
        let daemons = with(&deployment(BARE), "{kind: DaemonSet}");
        let outcome = policies.review(&create(&daemons));
        assert!(
            outcome.assert_allowed().response["warnings"][0]
                .as_str()
                .unwrap()
                .contains("will stay Pending")
        );
        let selecting =
            with(&daemons, "{spec: {template: {spec: {nodeSelector: {pool: tenants}}}}}");
        assert_eq!(policies.review(&create(&selecting)).findings, [""; 0]);
        assert_eq!(policies.review(&create(&deployment(BARE))).findings, [""; 0]);
    }
}

#[test]
fn istios_placeholder_is_left_for_istio() {
    let policies = policy(
        "{images: {rewrite: [{from: docker.io/library, to: m.test/hub}], allow: [quay.io]}}",
    );
    let spec = "{containers: [{name: istio-proxy, image: auto}]}";
    assert_eq!(policies.check(&deployment(spec)).assert_allowed().object, deployment(spec));
    policies.admit(&create(&pod(spec)), Phase::Mutate, Origin::Webhook).assert_unpatched();
    policies
        .admit(&create(&pod(spec)), Phase::Validate, Origin::Webhook)
        .assert_denied("not from an allowed registry");
}

#[test]
fn an_image_that_is_never_pulled_keeps_its_name_and_is_still_judged() {
    let local =
        create(&pod("{containers: [{name: a, image: 'local:dev', imagePullPolicy: Never}]}"));
    let changes = "rewrite: [{from: docker.io, to: m.test}], pin: true";
    policy(&format!("{{images: {{{changes}}}}}"))
        .review(&local)
        .assert_allowed()
        .assert_unpatched();
    policy(&format!("{{images: {{{changes}, allow: [m.test]}}}}"))
        .review(&local)
        .assert_denied("not from an allowed registry");
}

#[test]
fn a_default_variable_comes_before_the_first_that_refers_to_it() {
    let policies = policy(
        "{defaults: {env: [{name: TZ, value: UTC}, {name: ZONE, value: a}, {name: REGION, value: 'eu-$(ZONE)'}]}}",
    );
    let own = "[{name: A, value: '$$(TZ)'}, {name: URL, value: 'https://$(REGION).test'}]";
    let outcome = policies
        .review(&create(&pod(&format!("{{containers: [{{name: a, image: a, env: {own}}}]}}"))));
    let env = outcome.object["spec"]["containers"][0]["env"].as_array().unwrap();
    assert_eq!(
        env.iter().map(|it| it["name"].clone()).collect::<Json>(),
        json!(["A", "ZONE", "REGION", "URL", "TZ"])
    );
}

#[test]
fn filling_in_run_as_non_root_without_a_user_warns_in_a_rollout_too() {
    let text = pod_policy("p", "{podSecurity: {level: restricted, fix: true}}");
    for (action, phase) in [(Action::Deny, Phase::Mutate), (Action::Warn, Phase::Validate)] {
        let policies =
            Policies::try_load(&text, &LoadOptions { action, ..LoadOptions::default() }).unwrap();
        let warnings = |pod| {
            policies.admit(&create(&pod), phase, Origin::Webhook).response["warnings"].to_string()
        };
        assert!(
            warnings(pod(BARE)).contains("an image that runs as root will not start"),
            "{action:?}"
        );
        assert_eq!(
            warnings(with(&pod(BARE), "{spec: {securityContext: {runAsUser: 1000}}}")),
            "null"
        );
    }
}
