//! What no 1.34 API server can vouch for: later standards, and each finding's own path.

use crate::support::{Outcome, Policies, create, deployment, pod, pod_policy};

fn level(level: &str, version: &str) -> Policies {
    let spec = format!("{{podSecurity: {{level: {level}, version: {version}}}}}");
    Policies::load(&pod_policy("tenants", &spec))
}

/// A pod that meets `restricted` but for what `security` adds to its container.
fn in_user_namespace(standard: (&str, &str), security: &str) -> Outcome {
    let pod = pod(&format!(
        "{{hostUsers: false, containers: [{{name: app, image: app, securityContext: {{{security},
           allowPrivilegeEscalation: false, capabilities: {{drop: [ALL]}},
           seccompProfile: {{type: RuntimeDefault}}}}}}]}}"
    ));
    level(standard.0, standard.1).review(&create(&pod))
}

#[test]
fn from_v1_35_root_in_a_user_namespace_meets_restricted() {
    let root = "runAsUser: 0, runAsNonRoot: false";
    in_user_namespace(("restricted", "v1.34"), root)
        .assert_denied("must not set securityContext.runAsNonRoot=false")
        .assert_denied("must not set runAsUser=0");
    for version in ["v1.35", "v1.99", "latest"] {
        in_user_namespace(("restricted", version), root).assert_allowed();
    }
}

#[test]
fn from_v1_35_only_baseline_lets_a_user_namespace_unmask_proc() {
    const WHY: &str =
        r#"procMount (container "app" must not set securityContext.procMount to "Unmasked")"#;
    let unmasked = "runAsNonRoot: true, procMount: Unmasked";
    in_user_namespace(("baseline", "v1.34"), unmasked).assert_denied(WHY);
    in_user_namespace(("baseline", "v1.35"), unmasked).assert_allowed();
    let restricted = in_user_namespace(("restricted", "v1.35"), unmasked);
    assert_eq!(restricted.message, format!(r#"violates PodSecurity "restricted:v1.35": {WHY}"#));
}

#[test]
fn each_offence_has_its_own_path_in_the_workload() {
    let deployment = deployment(
        "{hostPID: true,
          securityContext: {seLinuxOptions: {user: system_u}, seccompProfile: {type: Unconfined},
                            sysctls: [{name: kernel.shm_rmid_forced, value: '1'}, {name: vm.swappiness, value: '1'}]},
          volumes: [{name: a}, {name: b, hostPath: {path: /}}],
          initContainers: [{name: setup, image: app, securityContext: {privileged: true}}],
          containers: [
            {name: app, image: app, ports: [{containerPort: 80}, {containerPort: 81, hostPort: 81}]},
            {name: db, image: db, livenessProbe: {tcpSocket: {host: db, port: 1}},
             securityContext: {capabilities: {add: [CHOWN, NET_RAW]}, appArmorProfile: {type: Unconfined}}}]}",
    );
    let expected = [
        ("apparmor-profile", "containers[1].securityContext.appArmorProfile.type"),
        ("capabilities", "containers[1].securityContext.capabilities.add[1]"),
        ("host-namespaces", "hostPID"),
        ("host-path-volumes", "volumes[1].hostPath"),
        ("host-ports", "containers[0].ports[1].hostPort"),
        ("host-probes", "containers[1].livenessProbe.tcpSocket.host"),
        ("privileged", "initContainers[0].securityContext.privileged"),
        ("selinux-options", "securityContext.seLinuxOptions.user"),
        ("seccomp-profile", "securityContext.seccompProfile.type"),
        ("sysctls", "securityContext.sysctls[1].name"),
    ];
    assert_eq!(
        level("baseline", "latest").check(&deployment).findings,
        expected.map(|(rule, path)| format!("deny pod-security/{rule} spec.template.spec.{path}"))
    );
}
