//! What is in force, and what is refused, once documents are loaded.

use podgate_engine::{Action, LoadOptions, Origin, Phase};
use serde_json::json;

use crate::support::{Policies, create, pod, pod_policy, with, yaml};

const HOST_PID: &str = "{hostPID: true, containers: [{name: web, image: a}]}";

#[test]
fn the_default_policy_stays_until_a_policy_is_loaded() {
    let namespace = |labels| {
        format!(
            "{{apiVersion: v1, kind: Namespace, metadata: {{name: other, labels: {{{labels}}}}}}}"
        )
    };
    let review = |text: &str| {
        Policies::try_load(text, &LoadOptions::default()).unwrap().review(&create(&pod(HOST_PID)))
    };
    let exception = "{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: e},
        spec: {rules: ['*'], match: {namespaces: [other]}, reason: r}}";
    for text in ["", exception, &namespace("a: b")] {
        review(text).assert_denied("[policy default-baseline, rule pod-security/host-namespaces]");
    }
    review(&pod_policy("p", "{}")).assert_allowed();
    review(&namespace("pod-security.kubernetes.io/enforce: baseline")).assert_allowed();
}

#[test]
fn a_policy_that_podgate_cannot_run_is_refused_by_name() {
    for (api_version, kind) in [
        ("policies.kubewarden.io/v1", "ClusterAdmissionPolicy"),
        ("policy.jspolicy.com/v1beta1", "JsPolicy"),
        ("kyverno.io/v2", "ClusterCleanupPolicy"),
        ("externaldata.gatekeeper.sh/v1beta1", "Provider"),
    ] {
        let error = Policies::load_error(&format!(
            "{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: theirs}}}}"
        ));
        assert!(error.contains(kind) && error.contains("theirs"), "{error}");
    }
}

#[test]
fn one_policy_can_be_put_in_warn_while_the_others_enforce() {
    let text = pod_policy("pods", "{podSecurity: {level: baseline}}")
        + &pod_policy("images", "{images: {allow: [quay.io]}}")
        + &pod_policy("advice", "{action: warn, podSecurity: {level: restricted}}");
    let by_flag = Policies::try_load(
        &text,
        &LoadOptions { warn: vec!["pod*".into()], ..LoadOptions::default() },
    )
    .unwrap();
    let by_annotation = Policies::load(
        &text.replace("{name: pods}", "{name: pods, annotations: {podgate.dev/action: warn}}"),
    );
    for policies in [by_flag, by_annotation] {
        let outcome = policies.review(&create(&pod(HOST_PID)));
        outcome.assert_denied("(quay.io) [policy images, rule images/allow]");
        let warnings = outcome.response["warnings"].as_array().unwrap().iter();
        let leads: Vec<_> = warnings.map(|warning| &warning.as_str().unwrap()[..15]).collect();
        assert_eq!(leads, ["would violate P", "would be denied"]);
    }
}

#[test]
fn a_policy_in_warn_reports_only_what_it_would_deny_after_its_own_changes() {
    let spec = "{podSecurity: {level: restricted, fix: true}, defaults: {labels: {a: b}}, overrides: {nodeSelector: {a: b}}}";
    let options = LoadOptions { warn: vec!["p".into()], ..LoadOptions::default() };
    let policies = Policies::try_load(&pod_policy("p", spec), &options).unwrap();
    let outcome = policies
        .review(&create(&with(&pod(HOST_PID), "{spec: {securityContext: {runAsUser: 1}}}")));
    assert_eq!(
        outcome.assert_allowed().assert_unpatched().findings,
        ["warn pod-security/host-namespaces spec.hostPID"]
    );
}

#[test]
fn every_template_of_a_custom_kind_is_judged_and_a_wrong_path_denies() {
    let template = |privileged| {
        format!(
            "{{template: {{spec: {{containers: [{{name: a, image: a, securityContext: {{privileged: {privileged}}}}}]}}}}}}"
        )
    };
    let train = yaml(&format!(
        "{{apiVersion: a.io/v1, kind: Train, metadata: {{name: t}}, spec: {{head: {}, workers: [{}, {}]}}}}",
        template(false),
        template(false),
        template(true)
    ));
    let under = |paths: &[&str]| {
        let entries: Vec<_> = paths
            .iter()
            .map(|path| json!({"group": "a.io", "kind": "Train", "template": path}))
            .collect();
        Policies::load(&pod_policy(
            "p",
            &format!("{{podSecurity: {{level: baseline}}, workloads: {}}}", json!(entries)),
        ))
    };
    let both = under(&["spec.head.template", "spec.workers[*].template"]);
    for outcome in [both.check(&train), both.review(&create(&train))] {
        assert_eq!(
            outcome.findings,
            [
                "deny pod-security/privileged spec.workers[1].template.spec.containers[0].securityContext.privileged"
            ]
        );
    }
    under(&["spec.head.template", "spec.worker[*].template"])
        .check(&train)
        .assert_denied("`spec.worker[*].template` does not");
    under(&["spec.template"]).check(&train).assert_denied("no policy would judge these containers");
    assert_eq!(both.check(&with(&train, "{spec: null}")).findings, ["warn request/no-template "]);
}

/// With more than a few policies, an index picks those to try.
#[test]
fn many_policies_cover_what_each_would_alone() {
    let scopes = [
        "namespaces: [team]",
        "namespaces: [other, 'te*']",
        "namespaces: ['*am']",
        "namespaces: ['*ea*']",
        "namespaces: [teams, 't*x']",
        "excludeNamespaces: [team]",
        "podSelector: {matchLabels: {app: web}}",
        "podSelector: {matchLabels: {app: db}}",
        "podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}",
        "podSelector: {matchExpressions: [{key: app, operator: In, values: [db, web]}]}",
        "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team}}",
        "namespaceSelector: {matchLabels: {a: b}}",
    ];
    let request = create(&with(&pod(HOST_PID), "{metadata: {labels: {app: web}}}"));
    let labelling = |(index, scope)| {
        pod_policy(
            &format!("p{index:02}"),
            &format!("{{match: {{{scope}}}, defaults: {{annotations: {{p{index}: x}}}}}}"),
        )
    };
    let each: Vec<_> = scopes.iter().enumerate().map(labelling).collect();
    let marks = |text: &str| {
        Policies::load(text).review(&request).object["metadata"]["annotations"]
            .as_object()
            .cloned()
            .unwrap_or_default()
    };
    let alone: serde_json::Map<_, _> = each.iter().flat_map(|text| marks(text)).collect();
    assert_eq!((marks(&each.concat()), alone.len()), (alone, 8));
}

#[test]
fn of_many_defaults_the_first_wins_and_each_sees_the_earlier_ones() {
    let text = pod_policy(
        "a",
        "{defaults: {labels: {tier: web}, resources: {limits: {cpu: 100m}}, env: [{name: X, value: a}]}}",
    ) + &pod_policy(
        "b",
        "{defaults: {labels: {tier: db}, resources: {requests: {cpu: 200m}}, env: [{name: X, value: b}, {name: Z, value: b}]}}",
    ) + &pod_policy(
        "c",
        "{match: {podSelector: {matchLabels: {tier: web}}}, defaults: {labels: {size: c}}}",
    ) + &pod_policy("d", "{defaults: {labels: {size: d}}}");
    let outcome =
        Policies::load(&text).admit(&create(&pod(HOST_PID)), Phase::Mutate, Origin::Webhook);
    assert_eq!(outcome.object["metadata"]["labels"], yaml("{tier: web, size: c}"));
    let container = &outcome.object["spec"]["containers"][0];
    assert_eq!(container["resources"], yaml("{limits: {cpu: 100m}}"));
    assert_eq!(container["env"], yaml("[{name: X, value: a}, {name: Z, value: b}]"));
    assert_eq!(outcome.response["auditAnnotations"]["mutated-by"], "a, b, c");
}

#[test]
fn a_reported_default_names_the_variable_and_none_of_the_pods_values() {
    for action in [Action::Warn, Action::Audit] {
        let policies = Policies::load(&pod_policy(
            "p",
            &format!(
                "{{action: {}, defaults: {{env: [{{name: TZ, value: UTC}}]}}}}",
                action.as_str()
            ),
        ));
        let outcome = policies.review(&create(&pod(
            "{containers: [{name: a, image: a, env: [{name: KEY, value: hunter2}]}]}",
        )));
        let response = outcome.response.to_string();
        assert!(
            response.contains("spec.containers[0].env must set TZ")
                && !response.contains("hunter2"),
            "{response}"
        );
    }
}

#[test]
fn mutation_stops_before_it_builds_what_no_api_server_would_store() {
    let containers: Vec<_> =
        (0..2000).map(|index| json!({"name": format!("c{index}"), "image": "a"})).collect();
    let mut large = pod("{}");
    large["spec"]["containers"] = json!(containers);
    let policies = |bytes| {
        Policies::load(&pod_policy(
            "p",
            &format!("{{defaults: {{env: [{{name: A, value: {}}}]}}}}", "x".repeat(bytes)),
        ))
    };
    policies(100).review(&create(&large)).assert_allowed();
    policies(4000)
        .review(&create(&large))
        .assert_denied("would add more than 6 MiB")
        .assert_unpatched();
}
