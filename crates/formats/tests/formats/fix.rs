//! `podSecurity.fix` fills in what is unset, with patches that apply and settle.

use crate::support::{Policies, create, pod, pod_policy, update};
use proptest::option::of;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use podgate_engine::{Origin, Phase};

fn fixing() -> Policies {
    Policies::load(&pod_policy("p", "{podSecurity: {level: restricted, fix: true}}"))
}

fn mutated(request: &Json) -> crate::support::Outcome {
    fixing().admit(request, Phase::Mutate, Origin::Webhook)
}

/// A map with any of these fields, each with one of its values.
fn any_of(fields: Json) -> impl Strategy<Value = Json> {
    let field = |(key, values): (&String, &Json)| {
        (Just(key.clone()), of(select(values.as_array().unwrap().clone())))
    };
    let fields: Vec<_> = fields.as_object().unwrap().iter().map(field).collect();
    fields.prop_map(|fields| {
        fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    })
}

fn any_pod() -> impl Strategy<Value = Json> {
    let security = || {
        any_of(json!({
            "runAsNonRoot": [true, false, null], "runAsUser": [0, 1000], "allowPrivilegeEscalation": [true, false],
            "seccompProfile": [{"type": "RuntimeDefault"}, {"type": "Unconfined"}, null],
            "capabilities": [{}, null, {"drop": ["KILL"]}, {"drop": null, "add": ["CAP_SYS_ADMIN"], "a/b~": 1}],
            "futureField": [{"deep": [1.5]}],
        }))
    };
    let container = || {
        (
            any_of(
                json!({"restartPolicy": ["Always"], "securityContext": [null], "future": [[{}]]}),
            ),
            of(security()),
        )
    };
    let containers = || prop::collection::vec(container(), 0..3);
    (containers(), containers(), of(security())).prop_map(|(init, regular, security)| {
        let named = |prefix, containers: Vec<(Json, Option<Json>)>| -> Json {
            let name = |(index, (mut container, security)): (usize, (Json, Option<Json>))| {
                container["name"] = json!(format!("{prefix}{index}"));
                security.into_iter().for_each(|security| container["securityContext"] = security);
                container
            };
            containers.into_iter().enumerate().map(name).collect()
        };
        json!({"apiVersion": "v1", "kind": "Pod", "future": "kept", "spec": {
            "initContainers": named("init", init), "containers": named("main", regular), "securityContext": security,
        }})
    })
}

/// Whether all that `written` says is still in `result`.
fn is_kept(written: &Json, result: &Json) -> bool {
    match written {
        Json::Null => true,
        Json::Object(fields) => {
            result.is_object() && fields.iter().all(|(key, value)| is_kept(value, &result[key]))
        }
        Json::Array(items) => {
            result.is_array() && items.iter().enumerate().all(|(i, item)| is_kept(item, &result[i]))
        }
        scalar => scalar == result,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_patch_applies_keeps_what_was_written_and_leaves_nothing_to_do(pod in any_pod()) {
        let once = mutated(&create(&pod));
        prop_assert!(is_kept(&pod, &once.assert_allowed().object), "{}", once.object);
        mutated(&create(&once.object)).assert_unpatched();
    }
}

#[test]
fn what_the_author_wrote_is_denied_rather_than_overridden() {
    let written = pod(
        "{containers: [{name: a, image: a, securityContext: {allowPrivilegeEscalation: true, runAsUser: 1}}]}",
    );
    let outcome = fixing().review(&create(&written));
    assert_eq!(
        outcome.findings,
        [
            "deny pod-security/allow-privilege-escalation spec.containers[0].securityContext.allowPrivilegeEscalation"
        ]
    );
}

#[test]
fn no_fix_makes_a_pod_invalid_or_unable_to_start() {
    let security = |spec| {
        mutated(&create(&pod(spec))).object["spec"]["containers"][0]["securityContext"].clone()
    };
    assert_eq!(
        security("{os: {name: windows}, containers: [{name: a}]}"),
        json!({"runAsNonRoot": true})
    );
    assert_eq!(
        security("{containers: [{name: a, securityContext: {privileged: true}}]}")
            .get("allowPrivilegeEscalation"),
        None
    );
    assert_eq!(
        security("{securityContext: {runAsUser: 0}, containers: [{name: a}]}").get("runAsNonRoot"),
        None
    );

    let mut annotated = pod("{containers: [{name: a}]}");
    annotated["metadata"]["annotations"] =
        json!({"container.seccomp.security.alpha.kubernetes.io/a": "localhost/p"});
    let profile = &fixing().review(&create(&annotated)).object["spec"]["containers"][0]["securityContext"]
        ["seccompProfile"];
    assert_eq!(*profile, json!({"type": "Localhost", "localhostProfile": "p"}));
}

#[test]
fn a_running_pod_has_only_its_new_ephemeral_container_fixed() {
    let old = pod("{containers: [{name: a}], ephemeralContainers: [{name: old}]}");
    mutated(&update(&old, &old, "")).assert_unpatched();
    let new = pod("{containers: [{name: a}], ephemeralContainers: [{name: new}, {name: old}]}");
    let mut fixed = mutated(&update(&old, &new, "ephemeralcontainers")).object;
    let added =
        fixed["spec"]["ephemeralContainers"][0].as_object_mut().unwrap().remove("securityContext");
    assert_eq!((added.unwrap()["runAsNonRoot"].as_bool(), fixed), (Some(true), new));
}
