//! ClusterPolicy: words, actions, workloads, filters and exceptions.

use serde_json::json;

use super::{NO_LATEST, PODS, WEB, in_team, policy, policy_with, says};
use crate::support::{Policies, create, deployment, pod, update, with};

#[test]
fn a_denial_has_kyvernos_words_and_the_field_at_fault() {
    let second =
        policy("validate: {message: \"It's wrong\", deny: {}}").replace("name: p}", "name: q}");
    let outcome = Policies::load(&(policy(NO_LATEST) + &second)).review(&create(&pod(WEB)));
    assert_eq!(
        outcome.message,
        "\n\nresource Pod/team/web was blocked due to the following policies \n\n\
         p:\n  r: 'validation error: No latest. rule r failed at path /spec/containers/0/image/'\n\
         q:\n  r: It's wrong\n\
         [policy p, rule kyverno/r; policy q, rule kyverno/r]"
    );
    assert_eq!(outcome.findings, ["deny kyverno/r spec.containers[0].image", "deny kyverno/r "]);
}

#[test]
fn a_condition_in_a_loop_points_at_the_field_that_it_reads() {
    let policies = Policies::load(&policy(
        "validate: {foreach: [{list: 'request.object.spec.containers[]', deny: {conditions:
           [{key: '{{ element.securityContext.runAsUser || `1` }}', operator: Equals, value: 0}]}}]}",
    ));
    let spec =
        "{containers: [{name: a, image: a}, {name: b, image: b, securityContext: {runAsUser: 0}}]}";
    assert_eq!(
        policies.check(&pod(spec)).findings,
        ["deny kyverno/r spec.containers[1].securityContext.runAsUser"]
    );
}

#[test]
fn a_condition_on_a_list_points_at_the_item_that_decided() {
    let key = "{{ request.object.spec.[initContainers, containers][].securityContext.capabilities.add[] }}";
    let condition = json!({"key": key, "operator": "AnyNotIn", "value": ["KILL"]});
    let policies =
        Policies::load(&policy(&format!("validate: {{deny: {{conditions: [{condition}]}}}}")));
    let spec =
        "{containers: [{name: a, image: a, securityContext: {capabilities: {add: [KILL, BPF]}}}]}";
    assert_eq!(
        policies.check(&pod(spec)).findings,
        ["deny kyverno/r spec.containers[0].securityContext.capabilities.add[1]"]
    );
}

#[test]
fn the_action_comes_from_overrides_then_the_rule_then_the_policy() {
    for (settings, own, action) in [
        ("background: true", "", "audit"),
        ("emitWarning: true", "", "warn"),
        ("validationFailureAction: enforce", "", "deny"),
        ("validationFailureAction: Enforce", "failureAction: Audit,", "audit"),
        ("validationFailureActionOverrides: [{action: Enforce, namespaces: ['te*']}]", "", "deny"),
        ("validationFailureActionOverrides: [{action: Enforce, namespaces: [other]}]", "", "audit"),
        (
            "validationFailureActionOverrides: [{action: Audit, namespaces: [team]}]",
            "failureActionOverrides: [{action: Enforce, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team}}}],",
            "deny",
        ),
    ] {
        let policies = Policies::load(&policy_with(
            settings,
            &format!("{PODS}, validate: {{{own} deny: {{}}}}"),
        ));
        assert_eq!(
            policies.review(&create(&pod(WEB))).findings,
            [format!("{action} kyverno/r ")],
            "{settings} {own}"
        );
    }
}

#[test]
fn an_error_denies_unless_the_policy_ignores_failures() {
    let mutation =
        "mutate: {patchStrategicMerge: {metadata: {labels: {a: '{{ request.object.spec.no }}'}}}}";
    for rule in [says("{{ request.object.spec.no }}"), mutation.into()] {
        let run = |text: &str| Policies::load(text).review(&create(&pod(WEB)));
        run(&policy(&rule)).assert_denied("Unknown key \"no\" in path");
        let ignored = run(&policy(&rule).replace("rules:", "failurePolicy: Ignore, rules:"));
        assert_eq!(ignored.assert_unpatched().findings, ["warn kyverno/r "]);
    }
}

#[test]
fn a_workload_is_faulted_once_by_its_copy_of_the_rule_or_else_by_its_pod() {
    let (with_copy, field) = (policy(NO_LATEST), "spec.template.spec.containers[0].image");
    let policies = Policies::load(&with_copy);
    assert_eq!(
        policies.check(&deployment(WEB)).findings,
        [format!("deny kyverno/autogen-r {field}")]
    );
    policies
        .review(&create(&deployment(WEB)))
        .assert_denied("failed at path /spec/template/spec/containers/0/image/");

    let none = "name: p, annotations: {pod-policies.kyverno.io/autogen-controllers: none}}";
    let policies = Policies::load(&with_copy.replace("name: p}", none));
    assert_eq!(policies.check(&deployment(WEB)).findings, [format!("deny kyverno/r {field}")]);
    policies.review(&create(&deployment(WEB))).assert_allowed();
}

#[test]
fn an_update_may_keep_a_violation_but_not_bring_one() {
    let (bad, good) = (pod(WEB), pod("{containers: [{name: web, image: 'nginx:1'}]}"));
    let relabelled = update(&bad, &with(&bad, "{metadata: {labels: {a: b}}}"), "");
    let policies = Policies::load(&policy(NO_LATEST));
    policies.review(&relabelled).assert_allowed();
    policies.review(&update(&good, &bad, "")).assert_denied("No latest");
    let strict = policy(&NO_LATEST.replace("message:", "allowExistingViolations: false, message:"));
    Policies::load(&strict).review(&relabelled).assert_denied("No latest");
}

#[test]
fn a_delete_is_judged_by_conditions_on_the_old_object_but_not_by_patterns() {
    let request =
        json!({"uid": "1", "operation": "DELETE", "namespace": "team", "oldObject": pod(WEB)});
    Policies::load(&policy(NO_LATEST)).review(&request).assert_allowed();
    Policies::load(&policy(&says("{{ request.object.metadata.name }}")))
        .review(&request)
        .assert_denied("=web");
}

#[test]
fn a_subresource_goes_by_the_kind_of_its_parent() {
    let request = |group, resource, subresource, kind, operation| {
        json!({"uid": "1", "operation": operation, "namespace": "team", "name": "web", "subResource": subresource,
               "resource": {"group": group, "version": "v1", "resource": resource}, "object": kind})
    };
    let exec = request(
        "",
        "pods",
        "exec",
        json!({"apiVersion": "v1", "kind": "PodExecOptions"}),
        "CONNECT",
    );
    let scale = request(
        "apps",
        "deployments",
        "scale",
        json!({"apiVersion": "autoscaling/v1", "kind": "Scale"}),
        "UPDATE",
    );
    for (kind, denies) in [
        ("Pod", [false, false]),
        ("Pod/exec", [true, false]),
        ("v1/Pod.exec", [true, false]),
        ("apps/v1/Deployment/scale", [false, true]),
        ("*/scale", [false, true]),
        ("*/*", [true, true]),
        ("*", [false, false]),
    ] {
        let text = policy("validate: {allowExistingViolations: false, deny: {}}")
            .replace("[Pod]", &format!("['{kind}'], names: [web]"));
        let policies = Policies::load(&text);
        assert_eq!(
            [&exec, &scale].map(|request| !policies.review(request).allowed),
            denies,
            "{kind}"
        );
    }
}

#[test]
fn a_variable_that_nothing_defines_draws_a_note() {
    let rule = "context: [{name: own, variable: {value: {a: 1}, jmesPath: a}}],
        validate: {message: '{{ own }} {{ element0 }}', foreach: [{list: requset.object.spec.containers, deny: {}}]}";
    assert_eq!(
        Policies::load(&policy(rule)).0.notes(),
        ["the policy `p` reads the variable `requset`, which nothing defines"]
    );
}

#[test]
fn the_default_resource_filters_hold_unless_a_policy_lifts_them() {
    let system = with(&create(&pod(WEB)), "{namespace: kube-system}");
    let node = with(&create(&pod(WEB)), "{userInfo: {groups: ['system:nodes']}}");
    let lifted = policy(NO_LATEST)
        .replace("name: p}", "name: p, annotations: {podgate.dev/resource-filters: none}}");
    for request in [system, node] {
        Policies::load(&policy(NO_LATEST)).review(&request).assert_allowed();
        Policies::load(&lifted).review(&request).assert_denied("No latest");
    }
    let about_nodes = Policies::load(&policy(NO_LATEST).replace("[Pod]", "[Node]"));
    assert!(
        about_nodes.0.notes()[0].contains("hide `nodes` from the policy `p`"),
        "{:?}",
        about_nodes.0.notes()
    );
}

#[test]
fn a_filter_can_name_the_requester_and_its_roles() {
    let binding = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b},
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}, subjects: [{kind: Group, name: dev}]}";
    for (exclude, is_spared) in [
        ("subjects: [{kind: User, name: 'ali*'}]", true),
        ("subjects: [{kind: Group, name: ops}]", false),
        ("clusterRoles: [admin]", true),
        ("clusterRoles: [view]", false),
        ("resources: {names: ['w?b']}", true),
        ("resources: {selector: {matchLabels: {'*': '*'}}}", false),
    ] {
        let text = policy(&format!("exclude: {{any: [{{{exclude}}}]}}, {NO_LATEST}")) + binding;
        assert_eq!(
            Policies::load(&text).review(&create(&pod(WEB))).allowed,
            is_spared,
            "{exclude}"
        );
    }
}

fn exception(rules: &str, rest: &str) -> String {
    format!(
        "---\n{{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {{name: e, namespace: ops}},
          spec: {{exceptions: [{{policyName: p, ruleNames: [{rules}]}}], match: {{any: [{{resources: {{names: ['web*']}}}}]}}, {rest}}}}}\n"
    )
}

#[test]
fn an_exception_waives_the_rules_that_it_names() {
    let load = |rules, rest| Policies::load(&(policy(NO_LATEST) + &exception(rules, rest)));
    let waived = load("r", "").check(&pod(WEB));
    assert_eq!(waived.findings, ["audit kyverno/r spec.containers[0].image"]);
    assert_eq!(waived.response["auditAnnotations"]["exceptions"], "ops/e");
    load("r", "").check(&deployment(WEB)).assert_denied("autogen-r");
    assert_eq!(
        load("r, 'autogen-*'", "").check(&deployment(WEB)).assert_allowed().findings.len(),
        1
    );
    let unmet =
        "conditions: {all: [{key: '{{ request.namespace }}', operator: Equals, value: other}]}";
    load("r", unmet).check(&pod(WEB)).assert_denied("No latest");
}

#[test]
fn an_exception_can_waive_single_controls_of_pod_security() {
    let text = policy("validate: {podSecurity: {level: baseline, version: latest}}")
        + &exception("r", "podSecurity: [{controlName: Host Namespaces}]");
    let (policies, on_host) = (Policies::load(&text), with(&pod(WEB), "{spec: {hostPID: true}}"));
    policies.check(&on_host).assert_allowed();
    policies.check(&with(&on_host, "{spec: {volumes: [{name: v, hostPath: {path: /x}}]}}")).assert_denied(
        "It violates PodSecurity \"baseline:latest\": (Forbidden reason: hostPath volumes, field error list: \
         [spec.volumes[0].hostPath is forbidden, forbidden values found: /x])",
    );
}

#[test]
fn podgates_own_exception_covers_a_rule_and_its_copies() {
    let own = "---\n{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: e},
        spec: {reason: test, rules: [kyverno/r], match: {namespaces: [default]}}}";
    let policies = Policies::load(&(policy(NO_LATEST) + own));
    assert_eq!(
        policies.check(&deployment(WEB)).findings,
        ["audit kyverno/autogen-r spec.template.spec.containers[0].image"]
    );
}

#[test]
fn a_namespaced_policy_stays_in_its_namespace() {
    let policies = Policies::load(&in_team(&policy(NO_LATEST)));
    policies.review(&create(&pod(WEB))).assert_denied("No latest");
    policies.review(&with(&create(&pod(WEB)), "{namespace: other}")).assert_allowed();
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}});
    let about_all = in_team(&policy("validate: {deny: {}}").replace("[Pod]", "['*']"));
    Policies::load(&about_all).review(&create(&namespace)).assert_allowed();
}

#[test]
fn what_podgate_cannot_run_is_refused_by_policy_and_rule() {
    let with_context = |entry: &str| format!("context: [{{name: c, {entry}}}], {NO_LATEST}");
    for (rule, cause) in [
        ("generate: {kind: Secret}".into(), "generating objects"),
        ("verifyImages: [{imageReferences: ['*'], type: Notary}]".into(), "Notation"),
        (
            "mutate: {targets: [{kind: Pod}], patchStrategicMerge: {}}".into(),
            "mutating existing objects",
        ),
        (with_context("apiCall: {service: {url: 'https://a.example'}}"), "calls to services"),
        (with_context("apiCall: {urlPath: /api/v1/pods, method: POST}"), "other than GET"),
        (with_context("apiCall: {urlPath: /version}"), "other than for an object or a list"),
        (with_context("globalReference: {name: a}"), "global context"),
        (with_context("imageRegistry: {reference: a}"), "from a registry"),
        ("validate: {patern: {}}".into(), "the nearest known field is `pattern`"),
        ("validate: {foreach: [{list: '{{ request.object }}'}]}".into(), "without braces"),
        ("validate: {message: only}".into(), "expected `pattern`"),
        (says("{{ lenght(request) }}"), "the nearest is `length`"),
        (
            "validate: {deny: {conditions: [{key: a, operator: Equalz, value: b}]}}".into(),
            "unknown operator `Equalz`",
        ),
    ] {
        let error = Policies::load_error(&policy(&rule));
        assert!(
            error.contains("ClusterPolicy `p`: rule `r`: ") && error.contains(cause),
            "{error}"
        );
    }
    let cleanup = "{apiVersion: kyverno.io/v2, kind: ClusterCleanupPolicy, metadata: {name: old}}";
    assert!(
        Policies::load_error(cleanup).contains("ClusterCleanupPolicy `old` cannot be enforced")
    );
}
