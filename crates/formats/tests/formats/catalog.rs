//! Every rule id has a page, and a test that needs no server.

use std::fs;
use std::path::Path;

use podgate_engine::{Origin, Phase};
use serde_json::Value as Json;

use crate::layers::sources;
use crate::support::{Outcome, Policies, create, deployment, pod, pod_policy, update, with, yaml};

const BARE: &str = "{containers: [{name: a, image: a}]}";
/// A pod that breaks nearly all that Pod Security, a PSP or an SCC can ask.
const WORST: &str = "{hostNetwork: true, hostPID: true, hostIPC: true, runtimeClassName: other,
    securityContext: {fsGroup: 0, supplementalGroups: [0], sysctls: [{name: kernel.msgmax, value: '1'}],
        windowsOptions: {hostProcess: true}},
    volumes: [{name: h, hostPath: {path: /}}, {name: nfs, nfs: {server: s, path: /}}],
    containers: [{name: a, image: a, ports: [{containerPort: 22, hostPort: 22}],
        livenessProbe: {tcpSocket: {host: node, port: 22}},
        securityContext: {privileged: true, allowPrivilegeEscalation: true, runAsUser: 0, runAsGroup: 0,
            readOnlyRootFilesystem: false, procMount: Unmasked, capabilities: {add: [SYS_ADMIN]},
            seLinuxOptions: {type: spc_t}, seccompProfile: {type: Unconfined}, appArmorProfile: {type: Unconfined}}}]}";

/// Asserts that each of `rules`, which have spaces between them, is found and has a page.
#[track_caller]
fn assert_finds(outcome: Outcome, rules: &str) {
    for rule in rules.split_whitespace() {
        let is_found =
            outcome.findings.iter().any(|finding| finding.split(' ').nth(1) == Some(rule));
        assert!(
            is_found && podgate_formats::rule(rule).is_some(),
            "{rule}: {:#?}",
            outcome.findings
        );
    }
}

fn own(spec: &str) -> Policies {
    Policies::load(&pod_policy("p", spec))
}

fn annotated(annotations: &str) -> Json {
    with(&pod(BARE), &format!("{{metadata: {{annotations: {{{annotations}}}}}}}"))
}

fn as_admin(object: &Json) -> Json {
    with(&create(object), "{userInfo: {groups: ['system:masters']}}")
}

#[test]
fn each_rule_id_is_named_in_a_test_that_needs_no_server() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let files =
        ["formats/tests", "podgate/tests/cli"].map(|folder| sources(&crates.join(folder))).concat();
    let tests: String = files.iter().filter_map(|file| fs::read_to_string(file).ok()).collect();
    let ids = podgate_formats::rules().map(|rule| rule.id.trim_end_matches('*'));
    assert_eq!(ids.filter(|id| !tests.contains(id)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn pod_securitys_rules() {
    let under =
        |level| own(&format!("{{podSecurity: {{level: {level}}}}}")).review(&create(&pod(WORST)));
    assert_finds(
        under("baseline"),
        "pod-security/host-path-volumes pod-security/host-ports pod-security/host-probes
         pod-security/capabilities pod-security/apparmor-profile pod-security/selinux-options
         pod-security/proc-mount pod-security/seccomp-profile pod-security/windows-host-process",
    );
    assert_finds(under("restricted"), "pod-security/restricted-volumes pod-security/run-as-user");
}

#[test]
fn the_rules_of_psp_and_scc() {
    let ranges = "ranges: [{min: 1, max: 9}]";
    let psp = Policies::load(&format!(
        "{{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {{name: p}}, spec: {{
            runAsUser: {{rule: MustRunAsNonRoot}}, runAsGroup: {{rule: MustRunAs, {ranges}}},
            fsGroup: {{rule: MustRunAs, {ranges}}}, supplementalGroups: {{rule: MustRunAs, {ranges}}},
            seLinux: {{rule: MustRunAs, seLinuxOptions: {{type: a}}}}, allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true, runtimeClass: {{allowedRuntimeClassNames: [one]}}}}}}"
    ));
    assert_finds(
        psp.review(&as_admin(&pod(WORST))),
        "psp/fs-group psp/supplemental-groups psp/selinux psp/seccomp psp/privileged psp/volumes
         psp/privilege-escalation psp/read-only-root psp/host-network psp/host-ipc psp/host-ports
         psp/sysctls psp/run-as-group psp/proc-mount psp/runtime-class",
    );
    let scc = Policies::load(&format!(
        "{{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints, metadata: {{name: s}},
          runAsUser: {{type: MustRunAsNonRoot}}, fsGroup: {{type: MustRunAs, {ranges}}},
          supplementalGroups: {{type: MustRunAs, {ranges}}}, allowPrivilegeEscalation: false,
          seLinuxContext: {{type: MustRunAs, seLinuxOptions: {{type: a, level: s0}}}}, volumes: [secret],
          readOnlyRootFilesystem: true, userNamespaceLevel: RequirePodLevel}}"
    ));
    assert_finds(
        scc.review(&as_admin(&pod(WORST))),
        "scc/fs-group scc/supplemental-groups scc/selinux scc/seccomp scc/privileged scc/volumes
         scc/privilege-escalation scc/capabilities scc/read-only-root scc/host-pid scc/host-ipc
         scc/sysctls scc/host-users",
    );
    assert_finds(scc.review(&create(&pod(BARE))), "scc/no-grant");
}

#[test]
fn the_api_servers_and_the_engines_own_rules() {
    let none = Policies::load("");
    assert_finds(
        none.review(&create(&annotated("kubernetes.io/config.mirror: x"))),
        "annotations/mirror-pod",
    );
    let moved = with(&pod(BARE), "{spec: {nodeName: other}}");
    assert_finds(none.review(&update(&pod(BARE), &moved, "status")), "annotations/node-name");
    let expiring = "---\n{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: e},
        spec: {rules: ['*'], match: {namespaces: [team]}, reason: r, expires: 2030-01-02}}";
    let policies =
        Policies::load(&(pod_policy("p", "{podSecurity: {level: restricted}}") + expiring));
    assert_finds(policies.review(&create(&pod(BARE))), "exception/expiring");
    let long = format!("{{defaults: {{env: [{{name: A, value: {}}}]}}}}", "x".repeat(7 << 20));
    assert_finds(own(&long).review(&create(&pod(BARE))), "request/too-large");
}

#[test]
fn a_look_up_that_fails_denies() {
    let scc = Policies::load(podgate_formats::psp_scc::OPENSHIFT);
    let exec = yaml(
        "{uid: '1', operation: CONNECT, namespace: team, name: absent, subResource: exec,
          resource: {version: v1, resource: pods}, object: {apiVersion: v1, kind: PodExecOptions}}",
    );
    assert_finds(scc.review(&exec), "request/look-up-failed");
}

#[test]
fn a_pod_policys_rules() {
    let found = |spec, object: Json| own(spec).review(&create(&object));
    let term = "{affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}}";
    assert_finds(
        found("{antiAffinity: {}}", with(&pod(BARE), &format!("{{spec: {term}}}"))),
        "anti-affinity/topology-key",
    );
    assert_finds(found("{images: {requireDigest: true}}", pod(BARE)), "images/require-digest");
    assert_finds(found("{images: {pin: true}}", pod(BARE)), "images/pin");
    assert_finds(
        found("{images: {rewrite: [{from: docker.io/library/a, to: m.test}]}}", pod(BARE)),
        "images/rewrite",
    );
    let daemons = with(&deployment(BARE), "{kind: DaemonSet}");
    assert_finds(found("{defaults: {nodeSelector: {a: b}}}", daemons), "scheduling/daemon-set");
    assert_finds(
        found("{podSecurity: {level: restricted, fix: true}}", pod(BARE)),
        "pod-security/root-image",
    );
    let unreadable = annotated("scheduler.alpha.kubernetes.io/affinity: nonsense");
    assert_finds(found("{legacyAnnotations: convert}", unreadable), "legacy/unreadable");
    let binding =
        yaml("{apiVersion: v1, kind: Binding, metadata: {name: web}, target: {name: node}}");
    assert_finds(
        own("{binding: {}}").admit(&create(&binding), Phase::Validate, Origin::Webhook),
        "binding/annotations",
    );

    let (yunikorn, forged) =
        (own("{yunikorn: {}}"), annotated("yunikorn.apache.org/user.info: '[]'"));
    let controller = with(
        &create(&forged),
        "{userInfo: {username: 'system:serviceaccount:kube-system:job-controller'}}",
    );
    assert_finds(yunikorn.review(&controller), "yunikorn/user-info-invalid");
    assert_finds(yunikorn.review(&update(&pod(BARE), &forged, "")), "yunikorn/user-info-changed");
}

#[test]
fn the_rules_of_cel_policies_and_build_settings() {
    let bound = |kind: &str, body: &str, actions: &str| {
        let rule = "{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}";
        let head = format!(
            "---\n{{apiVersion: admissionregistration.k8s.io/v1, metadata: {{name: p}}, kind: {kind}AdmissionPolicy"
        );
        let text = format!(
            "{head}, spec: {{matchConstraints: {{resourceRules: [{rule}]}}, {body}}}}}\n{head}Binding, spec: {{policyName: p, {actions}}}}}\n"
        );
        Policies::load(&text).review(&create(&pod(BARE)))
    };
    assert_finds(
        bound(
            "Validating",
            "validations: [{expression: object.absent == 1}]",
            "validationActions: [Deny]",
        ),
        "cel/error",
    );
    let patch = r#"mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/absent'}]"}}]"#;
    assert_finds(bound("Mutating", patch, ""), "cel/mutation");

    let overrides =
        Policies::load("{apiVersion: v1, kind: BuildOverridesConfig, nodeSelector: {a: b}}");
    assert_finds(
        overrides.review(&create(&annotated("openshift.io/build.name: b"))),
        "builds/unreadable",
    );
    assert_finds(
        overrides.admit(&create(&build_pod()), Phase::Validate, Origin::Webhook),
        "builds/overrides",
    );
}

/// These rules only change a pod, so their ids show only in exceptions.
#[test]
fn an_exception_stops_the_change_of_a_rule_that_finds_nothing() {
    for (rule, policy) in [
        (
            "builds/defaults",
            "{apiVersion: v1, kind: BuildDefaultsConfig, nodeSelector: {a: b}}\n".into(),
        ),
        ("yunikorn/scheduling", pod_policy("p", "{yunikorn: {}}")),
    ] {
        let exception = format!(
            "---\n{{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {{name: e}},
              spec: {{rules: [{rule}], match: {{namespaces: [team]}}, reason: r}}}}"
        );
        assert_ne!(
            Policies::load(&policy).review(&create(&build_pod())).object,
            build_pod(),
            "{rule}"
        );
        Policies::load(&(policy + &exception)).review(&create(&build_pod())).assert_unpatched();
    }
}

fn build_pod() -> Json {
    let containers =
        "{spec: {containers: [{name: a, image: a, env: [{name: BUILD, value: '{}'}]}]}}";
    with(&annotated("openshift.io/build.name: b"), containers)
}
