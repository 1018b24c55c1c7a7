//! The annotation rules that are always on, with the errors that kube-apiserver 1.34 gives.

use crate::support::{Policies, create, deployment, pod, pod_policy, update};
use serde_json::{Value as Json, json};

const MIRROR: &str = "kubernetes.io/config.mirror";
const APPARMOR: &str = "container.apparmor.security.beta.kubernetes.io/web";
const SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
const BOUND: &str = "{nodeName: a, containers: [{name: web, image: web}]}";

fn always_on() -> Policies {
    Policies::load(&pod_policy("empty", "{}"))
}

fn annotated(mut object: Json, key: &str, value: &str) -> Json {
    let holder = if object["kind"] == "Pod" { "" } else { "/spec/template" };
    object.pointer_mut(holder).unwrap()["metadata"]["annotations"] = json!({key: value});
    object
}

#[test]
fn a_mirror_pod_needs_a_node_even_if_the_annotation_is_empty() {
    let unbound = annotated(pod("{containers: [{name: web, image: web}]}"), MIRROR, "");
    always_on().review(&create(&unbound)).assert_denied("must set spec.nodeName if mirror pod");
    always_on().review(&create(&annotated(pod(BOUND), MIRROR, ""))).assert_allowed();
}

#[test]
fn mirror_and_apparmor_annotations_are_fixed_for_a_pods_life() {
    for (key, name) in [(MIRROR, "mirror pod annotation"), (APPARMOR, "AppArmor annotations")] {
        let (without, empty) = (pod(BOUND), annotated(pod(BOUND), key, ""));
        let changed = annotated(pod(BOUND), key, "runtime/default");
        for subresource in ["", "status"] {
            let review = |old, new| always_on().review(&update(old, new, subresource));
            review(&without, &empty).assert_denied(&format!("may not add {name}"));
            review(&empty, &without).assert_denied(&format!("may not remove or update {name}"));
            review(&empty, &changed).assert_denied(&format!("may not remove or update {name}"));
            review(&changed, &changed).assert_allowed();
        }
    }
}

#[test]
fn an_error_has_the_servers_name_for_a_field_and_the_finding_its_true_path() {
    let outcome = always_on().check(&annotated(deployment(BOUND), SECCOMP, "strict"));
    let error = r#"Invalid value: "strict": must be a valid seccomp profile"#;
    assert_eq!(outcome.message, format!("spec.template.annotations.{SECCOMP}: {error}"));
    let path = format!("spec.template.metadata.annotations[{SECCOMP}]");
    assert_eq!(outcome.findings, [format!("deny annotations/seccomp {path}")]);
}

#[test]
fn only_a_pods_apparmor_annotation_overrides_an_inherited_profile() {
    let spec = "{securityContext: {appArmorProfile: {type: RuntimeDefault}},
                 containers: [{name: web, image: web}]}";
    let review = |object, value| always_on().review(&create(&annotated(object, APPARMOR, value)));
    let error = "spec.containers[0].securityContext.appArmorProfile.type: Forbidden: \
                 apparmor type in annotation and field must match";
    review(pod(spec), "localhost/p").assert_allowed();
    review(pod(spec), "localhost/ padded").assert_denied(error);
    let template = review(deployment(spec), "localhost/p");
    let path = "spec.template.spec.securityContext.appArmorProfile.type";
    assert_eq!(
        template.assert_denied(error).findings,
        [format!("deny annotations/apparmor {path}")]
    );
}
