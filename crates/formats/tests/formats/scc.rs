//! SecurityContextConstraints, mostly as a stock OpenShift cluster has them.

use crate::support::{Outcome, Policies, create, deployment, update, with, yaml};
use podgate_document::{Arena, read_json};
use podgate_engine::{Offline, Origin, Phase, Submitter, Timestamp};
use podgate_formats::psp_scc::{OPENSHIFT, answer_review};
use serde_json::{Value, json};

const DENIED: &str = "unable to validate against any security context constraint: ";
const CONTAINER_DEFAULTS: &str = "{runAsUser: 1000660000, runAsNonRoot: true,
    capabilities: {drop: [ALL]}, allowPrivilegeEscalation: false}";
const ANYUID: &str = "---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b, namespace: team},
 roleRef: {kind: ClusterRole, name: 'system:openshift:scc:anyuid'}, subjects: [{kind: ServiceAccount, name: app}]}
";

fn stock(more: &str) -> Policies {
    Policies::load(&format!("{OPENSHIFT}{more}"))
}

/// An SCC for everybody that fills in nothing, but for `fields`.
fn scc(name: &str, fields: &str) -> String {
    let any = json!({"type": "RunAsAny"});
    let own = json!({"apiVersion": "security.openshift.io/v1", "kind": "SecurityContextConstraints",
        "metadata": {"name": name}, "runAsUser": any, "seLinuxContext": any, "groups": ["system:authenticated"]});
    format!("---\n{}\n", with(&own, &format!("{{{fields}}}")))
}

/// A pod with more fields in its spec, and in its container's security context.
fn pod(spec: &str, container: &str) -> Value {
    let security = if container.is_empty() {
        String::new()
    } else {
        format!("securityContext: {{{container}}}")
    };
    crate::support::pod(&format!(
        "{{serviceAccountName: app, containers: [{{name: app, {security}}}], {spec}}}"
    ))
}

fn requiring(name: &str, pod: &Value) -> Value {
    with(pod, &format!("{{metadata: {{annotations: {{openshift.io/required-scc: {name}}}}}}}"))
}

fn by_master(mut request: Value) -> Value {
    request["userInfo"]["groups"] = json!(["system:masters", "system:authenticated"]);
    request
}

/// The SCC, and on whose account.
#[track_caller]
fn chosen(outcome: &Outcome) -> [&str; 2] {
    let annotations = &outcome.assert_allowed().object["metadata"]["annotations"];
    ["openshift.io/scc", "security.openshift.io/validated-scc-subject-type"]
        .map(|key| annotations[key].as_str().unwrap_or_default())
}

fn contexts(outcome: &Outcome) -> [Value; 2] {
    let spec = &outcome.object["spec"];
    [spec["securityContext"].clone(), spec["containers"][0]["securityContext"].clone()]
}

#[test]
fn a_bare_pod_gets_the_defaults_of_restricted_v2_once() {
    let (policies, bare) = (stock(""), pod("", ""));
    let outcome = policies.review(&create(&bare));
    assert_eq!(chosen(&outcome), ["restricted-v2", "user"]);
    let of_pod = "{fsGroup: 1000660000, seLinuxOptions: {level: 's0:c26,c5'}, seccompProfile: {type: RuntimeDefault}}";
    assert_eq!(contexts(&outcome), [of_pod, CONTAINER_DEFAULTS].map(yaml));
    let annotations = &outcome.object["metadata"]["annotations"];
    assert_eq!(annotations["seccomp.security.alpha.kubernetes.io/pod"], "runtime/default");
    policies.review(&create(&outcome.object)).assert_allowed().assert_unpatched();
}

#[test]
fn a_fixed_user_needs_a_user_namespace() {
    let outcome = stock("").review(&create(&pod("", "runAsUser: 1000")));
    outcome.assert_denied(&format!(
        "{DENIED}[provider \"anyuid\": Forbidden: not usable by user or serviceaccount, \
         provider restricted-v2: .containers[0].runAsUser: Invalid value: 1000: \
         must be in the ranges: [1000660000, 1000669999], provider restricted-v3: .spec.hostUsers"
    ));
    assert_eq!(
        outcome.findings,
        ["deny scc/run-as-user spec.containers[0].securityContext.runAsUser"]
    );

    let outcome = stock("").review(&create(&pod("hostUsers: false", "runAsUser: 1000")));
    assert_eq!(chosen(&outcome)[0], "restricted-v3");
    let [of_pod, _] = contexts(&outcome);
    assert_eq!([&of_pod["fsGroup"], &of_pod["supplementalGroups"]], [&json!(1000), &json!([1000])]);
}

#[test]
fn priority_comes_first_unless_the_pod_fails_it_or_requires_another() {
    let (policies, bare) = (stock(ANYUID), pod("", ""));
    let outcome = policies.review(&create(&bare));
    assert_eq!(chosen(&outcome), ["anyuid", "serviceaccount"]);
    let defaults = ["{seLinuxOptions: {level: 's0:c26,c5'}}", "{capabilities: {drop: [MKNOD]}}"];
    assert_eq!(contexts(&outcome), defaults.map(yaml));

    let confined = pod("securityContext: {seccompProfile: {type: RuntimeDefault}}", "");
    assert_eq!(chosen(&policies.review(&create(&confined)))[0], "restricted-v2");
    let pinned = policies.review(&create(&requiring("restricted-v2", &bare)));
    assert_eq!(chosen(&pinned), ["restricted-v2", "user"]);
    assert_eq!(contexts(&pinned), contexts(&stock("").review(&create(&bare))));
}

#[test]
fn denials_are_in_openshifts_words() {
    let review = |spec, container| stock("").review(&create(&pod(spec, container)));
    let escalating = review("", "allowPrivilegeEscalation: true");
    escalating.assert_denied("serviceaccount, no access to scc/restricted: Forbidden");
    assert!(escalating.message.ends_with("`restricted` security context constraint]"));
    review("securityContext: {fsGroup: 1000660001}", "")
        .assert_denied("1000660001 is not an allowed group");
    review("volumes: [{name: v, hostPath: {path: /}}]", "")
        .assert_denied(r#"provider restricted-v2: .spec.volumes[0]: Invalid value: "hostPath""#);

    let on_host = crate::support::pod(
        "{hostNetwork: true, containers: [{name: a, ports: [{hostPort: 80}]}]}",
    );
    let on_host = stock("").review(&create(&on_host));
    for path in
        [".spec.hostNetwork", ".containers[0].hostNetwork", ".containers[0].containers[0].hostPort"]
    {
        on_host.assert_denied(&format!("provider restricted-v2: {path}: Invalid value"));
    }
    let fields = [
        "deny scc/host-network spec.hostNetwork",
        "deny scc/host-ports spec.containers[0].ports[0].hostPort",
    ];
    assert_eq!(on_host.findings, fields);
}

#[test]
fn a_level_is_compared_without_order_and_kept_as_written() {
    let outcome = stock("")
        .review(&create(&pod("securityContext: {seLinuxOptions: {level: 's0:c5,c26'}}", "")));
    assert_eq!(chosen(&outcome)[0], "restricted-v2");
    assert_eq!(contexts(&outcome)[0]["seLinuxOptions"]["level"], "s0:c5,c26");
}

#[test]
fn a_privileged_pod_can_be_collected_by_anyone_but_changed_only_by_the_privileged() {
    let (policies, privileged) = (stock(""), pod("", "privileged: true"));
    let outcome = policies.review(&by_master(create(&privileged)));
    assert_eq!((chosen(&outcome)[0], &outcome.object["spec"]), ("privileged", &privileged["spec"]));

    let old = with(&outcome.object, "{spec: {schedulingGates: [{name: wait}]}}");
    let change =
        |patch, subresource| policies.review(&update(&old, &with(&old, patch), subresource));
    let relabel = "{metadata: {labels: {a: b}}}";
    change(relabel, "").assert_denied("Privileged containers are not allowed");
    change(relabel, "resize").assert_denied(DENIED);
    change(relabel, "status").assert_allowed();
    for patch in [
        "{metadata: {finalizers: [hold]}}",
        "{metadata: {annotations: {k8s.ovn.org/pod-networks: x}}}",
        "{metadata: {generation: 2}, spec: {schedulingGates: null}}",
    ] {
        change(patch, "").assert_allowed().assert_unpatched();
    }
}

#[test]
fn an_update_records_the_first_scc_that_the_pod_meets_as_it_is() {
    let old = stock("").review(&create(&pod("", ""))).object;
    let forged = with(&old, "{metadata: {annotations: {openshift.io/scc: privileged}}}");
    assert_eq!(stock("").review(&update(&old, &forged, "")).assert_allowed().object, old);
}

#[test]
fn a_namespace_annotation_is_needed_only_by_a_candidate_that_reads_it() {
    let namespace = |annotations: &str| {
        stock(&format!(
            "---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: team, annotations: {{{annotations}}}}}}}"
        ))
    };
    let no_level = namespace("openshift.io/sa.scc.uid-range: 5000/100");
    no_level.review(&create(&pod("", ""))).assert_denied(
        r#"error fetching namespace "team": unable to find annotation openshift.io/sa.scc.mcs"#,
    );
    assert_eq!(
        chosen(&no_level.review(&by_master(create(&pod("", "privileged: true")))))[0],
        "privileged"
    );

    let with_level = |more: &str| namespace(&format!("openshift.io/sa.scc.mcs: s0, {more}"));
    let ids = |annotations| {
        let [of_pod, container] =
            contexts(with_level(annotations).review(&create(&pod("", ""))).assert_allowed());
        json!([container["runAsUser"], of_pod["fsGroup"]])
    };
    assert_eq!(ids("openshift.io/sa.scc.uid-range: 5000-5099"), json!([5000, 5000]));
    let both = "openshift.io/sa.scc.uid-range: 5000/1, openshift.io/sa.scc.supplemental-groups: '7/2,20-30'";
    assert_eq!(ids(both), json!([5000, 7]));
    for bad in ["5000", "5/0", "9-1", "1/2,5/6", "4294967295/2"] {
        with_level(&format!("openshift.io/sa.scc.uid-range: '{bad}'"))
            .review(&create(&pod("", "")))
            .assert_denied("expected START/SIZE or START-END");
    }
}

#[test]
fn an_ephemeral_container_gets_the_defaults_and_nothing_else_changes() {
    let policies = stock(ANYUID);
    let old = stock("").review(&create(&pod("", ""))).object;
    let debug =
        |container: &str| with(&old, &format!("{{spec: {{ephemeralContainers: [{container}]}}}}"));
    let outcome = policies.review(&update(&old, &debug("{name: d}"), "ephemeralcontainers"));
    assert_eq!(
        outcome.assert_allowed().object,
        debug(&format!("{{name: d, securityContext: {CONTAINER_DEFAULTS}}}"))
    );
    let root = debug("{name: d, securityContext: {runAsUser: 0}}");
    policies
        .review(&update(&old, &root, "ephemeralcontainers"))
        .assert_denied(".ephemeralContainers[0].runAsUser");
}

#[test]
fn a_required_scc_must_exist_be_usable_stay_and_be_the_recorded_one() {
    let (policies, bare) = (stock(""), pod("", ""));
    let review = |name| policies.review(&create(&requiring(name, &bare)));
    review("absent").assert_denied(r#"failed to retrieve the required SCC "absent""#);
    review("anyuid").assert_denied(&format!(r#"{DENIED}provider "anyuid": Forbidden: not usable"#));
    let old = review("restricted-v2").object;
    policies
        .review(&update(&old, &requiring("restricted", &old), ""))
        .assert_denied("invalid change of required");
    let forged = with(&old, "{metadata: {annotations: {openshift.io/scc: anyuid}}}");
    policies
        .admit(&create(&forged), Phase::Validate, Origin::Webhook)
        .assert_denied("required scc/restricted-v2 does not match the suggested scc/anyuid");

    let waiver = "---\n{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: e},
        spec: {rules: [scc/required-scc], match: {namespaces: ['*']}, reason: needed}}";
    let waived = |pod| stock(waiver).review(&create(&requiring("absent", &pod)));
    assert_eq!(chosen(&waived(bare))[0], "restricted-v2");
    waived(pod("hostPID: true", "")).assert_denied("Host PID is not allowed");
}

#[test]
fn a_seccomp_annotation_overwrites_its_field() {
    let unconfined = "seccompProfile: {type: Unconfined}";
    let annotated = with(
        &pod("", unconfined),
        "{metadata: {annotations: {container.seccomp.security.alpha.kubernetes.io/app: docker/default}}}",
    );
    let outcome = stock("").review(&create(&annotated));
    assert_eq!(contexts(outcome.assert_allowed())[1]["seccompProfile"]["type"], "RuntimeDefault");
    stock("").review(&create(&pod("", unconfined))).assert_denied(
        "metadata.annotations[container.seccomp.security.alpha.kubernetes.io/app]: Forbidden: \
         unconfined is not an allowed seccomp profile. Valid values are [runtime/default]",
    );
}

#[test]
fn volumes_are_normalised_as_openshift_stores_them() {
    for (fields, source, allowed) in [
        ("", "nfs: {}", true),
        ("", "hostPath: {}", false),
        ("volumes: [hostPath]", "hostPath: {}", false),
        ("volumes: [], allowHostDirVolumePlugin: true", "hostPath: {}", true),
        ("volumes: []", "emptyDir: {}", false),
        ("volumes: [vsphere]", "vsphereVolume: {}", true),
        ("volumes: [secret]", "projected: {sources: [{serviceAccountToken: {path: token}}]}", true),
        (
            "volumes: [secret]",
            "projected: {sources: [{configMap: {name: kube-root-ca.crt}}]}",
            false,
        ),
        ("volumes: ['*']", "future: {}", false),
        ("volumes: ['*'], allowHostDirVolumePlugin: true", "future: {}", true),
    ] {
        let request = create(&pod(&format!("volumes: [{{name: v, {source}}}]"), ""));
        let outcome = Policies::load(&scc("a", fields)).review(&request);
        match allowed {
            true => outcome.assert_allowed(),
            false => outcome.assert_denied("volumes are not allowed to be used"),
        };
    }
}

#[test]
fn default_escalation_is_withheld_from_a_privileged_container() {
    let policies = Policies::load(&scc(
        "a",
        "allowPrivilegedContainer: true, defaultAllowPrivilegeEscalation: false",
    ));
    let container =
        |own| contexts(policies.review(&create(&pod("", own))).assert_allowed())[1].clone();
    assert_eq!(container("privileged: true"), yaml("{privileged: true}"));
    assert_eq!(
        container("runAsUser: 5"),
        yaml("{runAsUser: 5, runAsNonRoot: true, allowPrivilegeEscalation: false}")
    );
}

#[test]
fn windows_pods_are_passed_over_and_workloads_are_left_unchanged() {
    stock("").review(&create(&pod("os: {name: windows}", ""))).assert_allowed().assert_unpatched();
    let workload = |spec| stock("").review(&by_master(create(&deployment(spec))));
    workload("{containers: [{name: a}]}").assert_allowed().assert_unpatched();
    workload("{hostPID: true, containers: [{name: a}]}").assert_denied("Host PID is not allowed");
}

#[test]
fn exec_and_attach_need_the_right_to_create_the_pod() {
    let running = |name, container| {
        let metadata = format!("{{metadata: {{name: {name}, namespace: team}}}}");
        format!("---\n{}\n", with(&pod("", container), &metadata))
    };
    let policies = stock(&(running("plain", "") + &running("root", "privileged: true")));
    let connect = |name: &str, subresource: &str| {
        let mut request = create(&json!({"apiVersion": "v1", "kind": "PodExecOptions"}));
        let fields = json!({"operation": "CONNECT", "name": name, "subResource": subresource,
                            "resource": {"version": "v1", "resource": "pods"}});
        json_patch::merge(&mut request, &fields);
        request
    };
    for subresource in ["exec", "attach"] {
        policies.review(&connect("root", subresource)).assert_denied(&format!(
            "{subresource} operation is not allowed because the pod's security context exceeds your permissions"
        ));
    }
    for request in [
        connect("plain", "exec"),
        connect("root", "portforward"),
        by_master(connect("root", "exec")),
    ] {
        policies.review(&request).assert_allowed().assert_unpatched();
    }
    policies.review(&connect("absent", "exec")).assert_denied("not found");
}

#[test]
fn the_review_kinds_get_their_status() {
    let account =
        "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: team}}";
    let policies = stock(&format!("{ANYUID}{account}"));
    let ask = |kind: &str, fields: &str, pod: Value| {
        let review = json!({"kind": format!("PodSecurityPolicy{kind}Review"), "metadata": {"namespace": "team"},
                            "spec": with(&json!({"template": {"spec": pod["spec"]}}), fields)});
        let (arena, text, caller) = (Arena::new(), review.to_string(), Submitter::default());
        let facts = Offline { policies: &policies.0, now: Timestamp::UNIX_EPOCH };
        json!(
            answer_review(&arena, &policies.0, read_json(&arena, &text).unwrap(), &caller, &facts)
                .unwrap()
        )
    };
    let anonymous = |container| with(&pod("", container), "{spec: {serviceAccountName: null}}");

    let status = ask("Subject", "{}", pod("", ""))["status"].take();
    let reference =
        "{kind: SecurityContextConstraints, name: anyuid, apiVersion: security.openshift.io/v1}";
    assert_eq!(status["allowedBy"], yaml(reference));
    assert_eq!(
        status["template"]["spec"]["securityContext"]["seLinuxOptions"]["level"],
        "s0:c26,c5"
    );
    let status =
        ask("Subject", "{groups: ['system:masters']}", anonymous("privileged: true"))["status"]
            .take();
    let reason = json!("CantAssignSecurityContextConstraintProvider");
    assert_eq!(
        [&status["allowedBy"]["name"], &status["reason"], &status["template"]],
        [&json!("privileged"), &reason, &Value::Null]
    );
    assert_eq!(ask("Subject", "{user: bob}", anonymous(""))["status"], json!({}));
    assert_eq!(ask("Subject", "{}", anonymous(""))["code"], 422);

    assert_eq!(
        ask("SelfSubject", "{}", anonymous(""))["status"]["allowedBy"]["name"],
        "restricted-v2"
    );
    assert_eq!(
        ask("SelfSubject", "{}", anonymous("runAsUser: 0"))["status"],
        json!({"reason": reason})
    );
    assert_eq!(ask("SelfSubject", "{}", anonymous("privileged: 'true'"))["code"], 422);

    let status = ask("", "{serviceAccountNames: [default, app]}", anonymous(""))["status"].take();
    assert_eq!(
        status["allowedServiceAccounts"],
        json!([{"name": "app", "allowedBy": yaml(reference)}])
    );
    assert_eq!(ask("", "{serviceAccountNames: [absent]}", anonymous(""))["code"], 400);
}

#[test]
fn an_scc_that_is_invalid_or_cannot_be_applied_is_a_load_error() {
    for (fields, error) in [
        ("priority: -1", "priority: priority cannot be negative"),
        ("runAsUser: {type: MustRunAs}", "runAsUser.type: MustRunAs requires a `uid`"),
        ("runAsUser: {type: MustRunAsRange, uidRangeMin: 1}", "requires both"),
        ("seLinuxContext: null", "seLinuxContext.type: a type is required"),
        ("fsGroup: {type: MayRunAs}", "fsGroup.type: unknown variant"),
        ("fsGroup: {type: MustRunAs, ranges: [{min: 5}]}", "min cannot be greater than max"),
        ("allowedCapabilities: [KILL], requiredDropCapabilities: [KILL]", "allowedCapabilities[0]"),
        ("allowedCapabilities: ['*'], requiredDropCapabilities: [KILL]", "must be empty"),
        (
            "allowPrivilegeEscalation: false, defaultAllowPrivilegeEscalation: true",
            "cannot be true",
        ),
        ("volumes: [none, secret]", "volumes: `none` must stand alone"),
        ("volumes: [secret], allowedFlexVolumes: [{driver: a}]", "must hold `flexVolume`"),
        (
            "seccompProfiles: [RuntimeDefault]",
            "seccompProfiles[0]: `RuntimeDefault` is not a valid",
        ),
        ("spec: {}", "unknown field `spec`"),
    ] {
        let message = Policies::load_error(&scc("a", fields));
        assert!(message.starts_with("2: ") && message.contains(error), "{message}");
    }
}
