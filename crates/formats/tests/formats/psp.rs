//! PodSecurityPolicy: its choice, its phases, and where podgate departs from Kubernetes 1.24.

use crate::support::{Outcome, Policies, create, deployment, pod, update, with, yaml};
use podgate_engine::{Action, LoadOptions, Origin, Phase};
use serde_json::{Value, json};

const BARE: &str = "{containers: [{name: app, image: app}]}";
const UID: &str = "runAsUser: {rule: MustRunAs, ranges: [{min: 100, max: 200}]}";
const FS_GROUP: &str = "fsGroup: {rule: MustRunAs, ranges: [{min: 7, max: 9}]}";
const SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/allowedProfileNames: runtime/default,
    seccomp.security.alpha.kubernetes.io/defaultProfileName: runtime/default";

/// A policy that fills in nothing, but for `fields`.
fn psp(name: &str, fields: &str) -> String {
    annotated(name, "", fields)
}

fn annotated(name: &str, annotations: &str, fields: &str) -> String {
    let any = json!({"rule": "RunAsAny"});
    let mut spec = json!({"runAsUser": any, "fsGroup": any, "supplementalGroups": any, "seLinux": any, "volumes": ["*"]});
    json_patch::merge(&mut spec, &yaml(&format!("{{{fields}}}")));
    let metadata = json!({"name": name, "annotations": yaml(&format!("{{{annotations}}}"))});
    format!(
        "---\n{{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {metadata}, spec: {spec}}}\n"
    )
}

fn grant(subject: &str, names: &str) -> String {
    format!(
        "---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: r}},
  rules: [{{apiGroups: [policy], resources: [podsecuritypolicies], verbs: [use], resourceNames: [{names}]}}]}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: b}},
  roleRef: {{kind: ClusterRole, name: r}}, subjects: [{subject}]}}
"
    )
}

fn for_all(policies: &str) -> Policies {
    Policies::load(&(grant("{kind: Group, name: 'system:authenticated'}", "") + policies))
}

fn exception(rules: &str, scope: &str) -> String {
    format!(
        "---\n{{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {{name: e}},
           spec: {{rules: [{rules}], match: {{{scope}}}, reason: needed}}}}\n"
    )
}

#[track_caller]
fn chosen(outcome: &Outcome) -> &Value {
    &outcome.assert_allowed().object["metadata"]["annotations"]["kubernetes.io/psp"]
}

#[test]
fn a_policy_that_changes_nothing_wins() {
    let outcome = for_all(&(psp("a", UID) + &psp("b", ""))).review(&create(&pod(BARE)));
    assert_eq!((chosen(&outcome), &outcome.object["spec"]), (&json!("b"), &yaml(BARE)));
}

#[test]
fn otherwise_the_first_by_name_wins_and_failed_ones_leave_no_trace() {
    let failing = psp("0", &format!("{FS_GROUP}, readOnlyRootFilesystem: true"));
    let policies = for_all(&(psp("b", FS_GROUP) + &psp("a", UID) + &failing));
    let spec = "{containers: [{name: app, securityContext: {readOnlyRootFilesystem: false}}]}";
    let outcome = policies.review(&create(&pod(spec)));
    assert_eq!(chosen(&outcome), "a");
    assert_eq!(outcome.object["spec"], yaml(&spec.replace("false", "false, runAsUser: 100")));
    policies.review(&create(&outcome.object)).assert_allowed().assert_unpatched();
}

/// kube-apiserver 1.24 also records `b`, then `a`.
#[test]
fn a_second_pass_can_record_an_earlier_policy_and_changes_nothing_else() {
    let no_default = "seccomp.security.alpha.kubernetes.io/allowedProfileNames: runtime/default";
    let policies = for_all(&(annotated("a", no_default, "") + &annotated("b", SECCOMP, "")));
    let once = policies.review(&create(&pod(BARE)));
    assert_eq!(chosen(&once), "b");
    let twice = policies.review(&create(&once.object));
    let recorded = with(&once.object, "{metadata: {annotations: {kubernetes.io/psp: a}}}");
    assert_eq!(twice.assert_allowed().object, recorded);
    policies.review(&create(&recorded)).assert_allowed().assert_unpatched();
}

#[test]
fn host_path_prefixes_match_whole_segments() {
    let policies = for_all(&psp("a", "allowedHostPaths: [{pathPrefix: /var/log}]"));
    let review = |path| {
        let volumes = format!("{{spec: {{volumes: [{{name: v, hostPath: {{path: {path}}}}}]}}}}");
        policies.review(&create(&with(&pod(BARE), &volumes)))
    };
    review("/var/log/x").assert_allowed();
    review("/var/logs").assert_denied(r#""/var/logs": is not allowed to be used"#);
    review("/var/log/../../etc").assert_denied("is not allowed to be used");
}

#[test]
fn an_update_is_never_changed_and_garbage_collection_is_never_judged() {
    let (policies, old) = (for_all(&psp("a", FS_GROUP)), pod(BARE));
    let relabelled = with(&old, "{metadata: {labels: {a: b}}}");
    let outcome = policies.review(&update(&old, &relabelled, ""));
    outcome.assert_denied("PodSecurityPolicy: unable to validate pod: []");
    outcome.assert_denied("psp/a needs spec.securityContext.fsGroup set to 7");
    let collected = with(&old, "{metadata: {finalizers: [a], ownerReferences: [{name: o}]}}");
    for request in [
        update(&old, &collected, ""),
        update(&old, &relabelled, "status"),
        update(&old, &relabelled, "resize"),
    ] {
        policies.review(&request).assert_allowed().assert_unpatched();
    }
}

#[test]
fn one_policy_must_pass_every_container() {
    let policies =
        for_all(&(psp("a", "privileged: true") + &psp("b", "allowedCapabilities: [KILL]")));
    let spec = "{initContainers: [{name: i, securityContext: {privileged: true}}],
                 containers: [{name: c, securityContext: {capabilities: {add: [KILL]}}}]}";
    let outcome = policies.review(&create(&pod(spec)));
    outcome
        .assert_denied("Privileged containers are not allowed")
        .assert_denied("may not be added");
    assert_eq!(
        outcome.findings,
        ["deny psp/capabilities spec.containers[0].securityContext.capabilities.add[0]"]
    );
}

#[test]
fn ephemeral_containers_are_defaulted_and_checked() {
    let apparmor = "apparmor.security.beta.kubernetes.io/defaultProfileName: runtime/default";
    let policies = for_all(&annotated("a", apparmor, UID));
    let old = policies.review(&create(&pod(BARE))).object;
    let debug = |container| {
        let new = with(&old, &format!("{{spec: {{ephemeralContainers: [{container}]}}}}"));
        policies.review(&update(&old, &new, "ephemeralcontainers"))
    };
    let mut object = debug("{name: d}").assert_allowed().object.clone();
    let added = object["spec"].as_object_mut().unwrap().remove("ephemeralContainers").unwrap();
    assert_eq!(
        added[0]["securityContext"],
        yaml("{runAsUser: 100, appArmorProfile: {type: RuntimeDefault}}")
    );
    assert_eq!(object, old);
    debug("{name: d, securityContext: {privileged: true}}")
        .assert_denied("spec.ephemeralContainers[0].securityContext.privileged");
}

#[test]
fn validation_catches_what_a_later_webhook_does() {
    let policies = for_all(&annotated("a", SECCOMP, UID));
    let run = |pod: &Value, phase| policies.admit(&create(pod), phase, Origin::Webhook);
    let mutated = run(&pod(BARE), Phase::Mutate).object;
    assert_eq!(
        mutated["spec"]["securityContext"],
        yaml("{seccompProfile: {type: RuntimeDefault}}")
    );
    run(&with(&mutated, "{metadata: {labels: {a: b}}}"), Phase::Validate).assert_allowed();
    run(&with(&mutated, "{spec: {hostPID: true}}"), Phase::Validate).assert_denied("Host PID");
    run(&with(&mutated, "{spec: {securityContext: null}}"), Phase::Validate)
        .assert_denied("seccompProfile");

    let mut injected = mutated;
    injected["spec"]["containers"].as_array_mut().unwrap().push(json!({"name": "proxy"}));
    run(&injected, Phase::Validate).assert_denied("reinvocationPolicy");
    run(&run(&injected, Phase::Mutate).object, Phase::Validate).assert_allowed();
}

#[test]
fn a_running_pod_needs_its_seccomp_profile_in_only_one_place() {
    let policies = for_all(&annotated("a", SECCOMP, ""));
    for profile in [
        "{spec: {securityContext: {seccompProfile: {type: RuntimeDefault}}}}",
        "{metadata: {annotations: {seccomp.security.alpha.kubernetes.io/pod: runtime/default}}}",
    ] {
        let old = with(&pod(BARE), profile);
        policies
            .review(&update(&old, &with(&old, "{metadata: {labels: {a: b}}}"), ""))
            .assert_allowed();
    }
}

#[test]
fn an_apparmor_field_does_not_get_round_the_annotation() {
    let annotations = "apparmor.security.beta.kubernetes.io/allowedProfileNames: runtime/default,
        apparmor.security.beta.kubernetes.io/defaultProfileName: runtime/default";
    let policies = for_all(&annotated("a", annotations, ""));
    let unconfined =
        with(&pod(BARE), "{spec: {securityContext: {appArmorProfile: {type: Unconfined}}}}");
    let outcome = policies.check(&unconfined);
    outcome.assert_denied("unconfined is not an allowed profile");
    assert_eq!(outcome.findings, ["deny psp/apparmor spec.securityContext.appArmorProfile"]);
    policies.check(&deployment(BARE)).assert_allowed();
}

#[test]
fn a_default_that_would_make_the_pod_invalid_is_a_denial() {
    let policies = for_all(&psp(
        "a",
        &format!("privileged: true, defaultAllowPrivilegeEscalation: false, {UID}"),
    ));
    let privileged = pod("{containers: [{name: app, securityContext: {privileged: true}}]}");
    policies.check(&privileged).assert_denied("cannot set `allowPrivilegeEscalation` to false");
    let windows = with(&pod(BARE), "{spec: {os: {name: windows}}}");
    policies.check(&windows).assert_denied("cannot be set for a windows pod");
}

#[test]
fn what_the_author_writes_waives_nothing() {
    let policies = Policies::load(
        &(grant("{kind: User, name: alice}", "a") + &psp("a", "") + &psp("root", "hostPID: true")),
    );
    for annotation in ["kubernetes.io/psp: root", "kubernetes.io/config.mirror: x"] {
        let patch = format!(
            "{{metadata: {{annotations: {{{annotation}}}}}, spec: {{hostPID: true, nodeName: node}}}}"
        );
        let request = create(&with(&pod(BARE), &patch));
        policies.review(&request).assert_denied("Host PID is not allowed");
        policies.admit(&request, Phase::Validate, Origin::Webhook).assert_denied("Host PID");
    }
}

#[test]
fn a_workload_is_judged_for_its_service_account_and_not_its_author() {
    let workload = create(&deployment("{serviceAccountName: app, containers: [{name: app}]}"));
    let granted =
        |subject| Policies::load(&(grant(subject, "a") + &psp("a", UID))).review(&workload);
    granted("{kind: ServiceAccount, name: app, namespace: team}")
        .assert_allowed()
        .assert_unpatched();
    let outcome = granted("{kind: User, name: alice}");
    outcome.assert_denied(r#"unable to admit pod: []; neither service account "app" nor"#);
    outcome.assert_denied("--serviceaccount team:app");
    assert_eq!(outcome.findings, ["deny psp/no-grant spec.template.spec.serviceAccountName"]);
}

#[test]
fn policies_without_grants_and_incomplete_policies_are_noted() {
    let notes = |text: &str| Policies::load(text).0.notes().join("\n");
    assert!(
        notes(&psp("a", "")).contains("no loaded object grants the use of any PodSecurityPolicy")
    );
    assert_eq!(for_all(&psp("a", "")).0.notes(), [""; 0]);
    let incomplete = psp("a", "runAsUser: {rule: MustRunAs}");
    assert!(notes(&incomplete).contains("its rule needs `spec.runAsUser.ranges`"));
    for_all(&incomplete)
        .check(&pod(BARE))
        .assert_denied("no providers available to validate pod request");
    assert_eq!(chosen(&for_all(&(incomplete + &psp("b", UID))).check(&pod(BARE))), "b");
}

#[test]
fn an_exception_waives_one_rule_of_one_container_and_the_rest_of_the_policy_holds() {
    let waiver = exception("psp/run-as-user", "containers: [legacy]");
    let policies = for_all(&(psp("a", &format!("{UID}, {FS_GROUP}")) + &waiver));
    let review = |legacy, app| {
        let spec = format!(
            "{{containers: [{{name: legacy, securityContext: {{{legacy}}}}}, {{name: app, securityContext: {{{app}}}}}]}}"
        );
        policies.review(&create(&pod(&spec)))
    };
    let outcome = review("runAsUser: 0", "");
    assert_eq!(
        outcome.findings,
        ["audit psp/run-as-user spec.containers[0].securityContext.runAsUser"]
    );
    assert_eq!(outcome.object["spec"]["securityContext"]["fsGroup"], 7);
    let unset = review("", "").assert_allowed().object["spec"]["containers"].clone();
    assert_eq!(
        [&unset[0]["securityContext"], &unset[1]["securityContext"]],
        [&json!({}), &json!({"runAsUser": 100})]
    );
    review("runAsUser: 0", "runAsUser: 0")
        .assert_denied("spec.containers[1].securityContext.runAsUser");
    review("runAsUser: 0, privileged: true", "").assert_denied("Privileged containers");
}

#[test]
fn an_exception_is_no_grant_but_can_exempt_a_namespace() {
    let request = create(&with(&pod(BARE), "{spec: {hostPID: true}}"));
    let ungranted = |waiver: String| Policies::load(&(psp("a", UID) + &waiver)).review(&request);
    ungranted(exception("psp/host-pid", "")).assert_denied("has a grant");
    ungranted(exception("'psp/*'", "namespaces: [other]")).assert_denied("has a grant");
    ungranted(exception("'psp/*'", "namespaces: [team]")).assert_allowed().assert_unpatched();
    let granted =
        for_all(&(psp("a", UID) + &exception("'psp/*'", "namespaces: ['*']"))).review(&request);
    assert_eq!(granted.assert_allowed().object["spec"], request["object"]["spec"]);
}

#[test]
fn a_rollout_reports_only_what_would_be_denied_and_changes_nothing() {
    let text = grant("{kind: User, name: alice}", "") + &psp("a", UID);
    for action in [Action::Warn, Action::Audit] {
        let policies =
            Policies::try_load(&text, &LoadOptions { action, ..Default::default() }).unwrap();
        for phase in [Phase::Mutate, Phase::Validate, Phase::Both] {
            let run = |pod: &Value| policies.admit(&create(pod), phase, Origin::Webhook);
            assert_eq!(run(&pod(BARE)).assert_allowed().assert_unpatched().findings, [""; 0]);
            let outcome = run(&with(&pod(BARE), "{spec: {hostPID: true}}"));
            let response = outcome.assert_allowed().assert_unpatched().response.to_string();
            assert_eq!(
                response.contains("Host PID is not allowed"),
                phase != Phase::Mutate,
                "{response}"
            );
            assert_eq!(
                response.contains("warnings"),
                phase != Phase::Mutate && action == Action::Warn
            );
        }
    }
}

#[test]
fn findings_grow_with_the_pod_and_not_with_the_candidates() {
    let policies: String = (0..50).map(|index| psp(&format!("p{index}"), UID)).collect();
    let container =
        |index| json!({"name": format!("c{index}"), "securityContext": {"runAsUser": 0}});
    let mut large = pod(BARE);
    large["spec"]["containers"] = (0..20_000).map(container).collect();
    let outcome = for_all(&policies).review(&create(&large));
    outcome.assert_denied("and 19968 more");
    assert_eq!(outcome.findings.len(), 20_000);
}

#[test]
fn an_invalid_policy_is_a_load_error_at_its_field() {
    for (fields, error) in [
        ("readOnlyRootFileSystem: true", "the nearest known field is `readOnlyRootFilesystem`"),
        ("privileged: 'true'", "spec.privileged: invalid type"),
        ("fsGroup: null", "spec.fsGroup.rule: a rule is required"),
        ("runAsUser: {rule: MayRunAs}", "spec.runAsUser.rule: unknown variant `MayRunAs`"),
        (
            "fsGroup: {ranges: [{min: 2, max: 1}]}",
            "spec.fsGroup.ranges[0].min: min cannot be greater",
        ),
        (
            "volumes: [secrets]",
            "spec.volumes[0]: unknown volume type `secrets`; the nearest is `secret`",
        ),
        ("allowedUnsafeSysctls: [net.*], forbiddenSysctls: ['*']", "overlaps with `*`"),
    ] {
        let message = Policies::load_error(&psp("a", fields));
        assert!(message.starts_with("2: ") && message.contains(error), "{message}");
    }
}

#[test]
fn a_pod_that_names_no_service_account_is_told_so() {
    let account = "{kind: ServiceAccount, name: default, namespace: team}";
    let policies = Policies::load(&(grant(account, "a") + &psp("a", UID)));
    policies.review(&create(&pod(BARE))).assert_denied(
        r#"the pod names no service account, and user "alice" has no grant to use psp/a: set serviceAccountName"#,
    );
}
