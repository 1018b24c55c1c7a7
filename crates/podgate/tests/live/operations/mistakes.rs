//! A mistake in a policy is refused as it is applied, and never locks the cluster out later.

use podgate_testbed::{eventually, pod, scenarios};
use serde_json::json;

use super::install::Install;
use super::{create_resource, on_host, pod_policy, resource};

const FILES: &str = "/api/v1/namespaces/podgate/configmaps/podgate-policies";
const TYPO: &str = r#"--set-json policies.more={"apiVersion":"podgate.dev/v1","kind":"PodPolicy","metadata":{"name":"more"},"spec":{"podSecurty":{}}}"#;
const UPGRADE: &str = "upgrade podgate deploy/chart --namespace podgate --reset-then-reuse-values";

#[test]
#[ignore = "needs a control plane and helm"]
fn mistakes_are_refused_and_survived() {
    let install = Install::prepare();
    install.helm(
        "install podgate deploy/chart --namespace podgate --create-namespace \
         --set-file policies.tenants=examples/operations/tenants.yaml",
    );
    scenarios!(&install;
        a_broken_resource_is_refused_and_can_be_deleted_while_podgate_is_down,
        a_typo_fails_the_upgrade_and_a_restart_on_it_goes_on_enforcing,
    );
}

fn a_broken_resource_is_refused_and_can_be_deleted_while_podgate_is_down(install: &Install) {
    let (api, [mut replica]) = (&install.api, install.start());
    let waiver = |spec| resource("PolicyException", "waiver", spec);
    let mut misplaced = pod_policy("misplaced", json!({}));
    misplaced["sepc"] = json!({"podSecurity": {"level": "baseline"}});
    for (broken, why) in [
        (
            pod_policy("old", json!({"podSecurity": {"version": "newest"}})),
            "spec.podSecurity.version: ",
        ),
        (pod_policy("tenants", json!({})), "another PodPolicy is named `tenants`"),
        (misplaced, "sepc"),
        (waiver(json!({"rules": ["pod-security/hostpid"], "reason": "a"})), "unknown rule"),
        (
            waiver(
                json!({"rules": ["pod-security/*"], "reason": "a", "match": {"namespace": ["a"]}}),
            ),
            "`namespace`",
        ),
    ] {
        // With no validation asked for, the API server would prune an unknown field.
        let reply = api.create(&broken);
        assert!(reply.code == 422 && reply.message().contains(why), "{reply}");
    }
    let path = "/apis/podgate.dev/v1/podpolicies/sound";
    create_resource(api, &pod_policy("sound", json!({})));
    assert_eq!(api.patch(path, &json!({"spec": {"actoin": "warn"}})).code, 422);

    replica.process.signal("INT");
    replica.process.wait();
    install.kill(replica);
    api.patch(path, &json!({"spec": {"action": "warn"}})).ok();
    api.delete(path).ok();
}

fn a_typo_fails_the_upgrade_and_a_restart_on_it_goes_on_enforcing(install: &Install) {
    let (api, [replica]) = (&install.api, install.start());
    let working = install.pod_template();
    eventually("the policies are recorded", || install.podgate(&["audit"]).code == 0);
    let reply = api.patch(FILES, &json!({"data": {"more": "kind: PodPolicy"}}));
    assert!(reply.message().contains("more: is mounted, but not read"), "{reply}");
    install.kill(replica);

    // With no replica to refuse it, the typo is stored. The new revision then does not start.
    install.helm(&format!("{UPGRADE} {TYPO}"));
    assert_ne!(install.pod_template(), working);
    let mut new = install.spawn();
    assert_eq!(new.process.wait().code(), Some(2));
    assert!(new.process.log().contains("podSecurty"), "{}", new.process.log());

    let restarted = install.admit(install.spawn_from(&working));
    assert!(restarted.denies(&on_host("team"), "hostPID"));
    eventually("it tells", || restarted.metric(r#"podgate_policy_broken{source="files"}"#) == 1.0);
    eventually("status tells", || install.podgate(&["status"]).stdout.contains("podSecurty"));
    api.create(&pod("team", "web")).ok();

    api.patch(FILES, &json!({"data": {"more.yaml": null}})).ok();
    install.mount_policies();
    eventually("it is mended", || restarted.metric("podgate_policy_broken") == 0.0);
    let refused = install.try_helm(&format!("{UPGRADE} {TYPO}")).exits(1);
    assert!(refused.stderr.contains("podgate cannot load this: more.yaml:"), "{refused}");
}
