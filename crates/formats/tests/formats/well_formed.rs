//! What would be read as unset is refused, in policies and in the objects that they judge.

use crate::support::{Policies, create, deployment, pod_policy, yaml};
use serde_json::json;

const PRIVILEGED: &str = "containers: [{name: a, image: a, securityContext: {privileged: true}}]";

fn object(api_version: &str, kind: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, {rest}}}\n")
}

fn findings(policy: &str, object: &str) -> Vec<String> {
    Policies::load(&pod_policy("p", policy)).check(&yaml(object)).findings
}

#[test]
fn a_misspelt_policy_kind_fails_the_load() {
    let named = |api_version, kind| object(api_version, kind, "metadata: {name: a}");
    for (api_version, kind, meant) in [
        ("security.openshift.io/v1", "SecurityContextConstraint", "SecurityContextConstraints"),
        ("policy/v1beta1", "podsecuritypolicy", "PodSecurityPolicy"),
        ("policy/v1beta1", "PodSecurityPolicies", "PodSecurityPolicy"),
        (
            "admissionregistration.k8s.io/v1",
            "ValidatingAdmisionPolicy",
            "ValidatingAdmissionPolicy",
        ),
        ("v1", "namespace", "Namespace"),
    ] {
        assert_eq!(
            Policies::load_error(&named(api_version, kind)),
            format!("2: kind: unknown kind `{kind}`; the nearest is `{meant}`")
        );
    }
    assert_eq!(
        Policies::load_error(&named("admission.k8s.io/v1", "MutatingAdmissionPolicy")),
        "2: apiVersion: MutatingAdmissionPolicy belongs to admissionregistration.k8s.io"
    );
    Policies::load(&named("example.com/v1", "PodSecurityPolicies"));
    Policies::load(&named("audit.k8s.io/v1", "Policy"));
}

#[test]
fn a_namespace_must_be_well_typed_and_agree_with_its_twin() {
    let namespace = |rest| object("v1", "Namespace", &format!("metadata: {{name: a, {rest}}}"));
    let error = Policies::load_error(&namespace("labels: {strict: true}"));
    assert!(error.starts_with("2: metadata.labels.strict: expected a string"), "{error}");
    let error = Policies::load_error(&namespace("labels: [strict]"));
    assert_eq!(error, "2: metadata.labels: expected a map, found a list");

    let first = namespace("labels: {a: b, c: d}");
    Policies::load(&(first.clone() + &namespace("labels: {c: d, a: b}, annotations: {}")));
    for (rest, field) in
        [("labels: {a: b}", "labels"), ("labels: {a: b, c: d}, annotations: {e: f}", "annotations")]
    {
        assert_eq!(
            Policies::load_error(&(first.clone() + &namespace(rest))),
            format!("4: metadata.name: another Namespace is named `a`, with other {field}")
        );
    }
}

#[test]
fn a_workloads_own_metadata_must_be_well_typed() {
    let mut numbered = deployment("{containers: [{name: a, image: a}]}");
    numbered["metadata"]["namespace"] = json!(2024);
    let policies = Policies::load(&pod_policy("p", "{}"));
    for outcome in [policies.check(&numbered), policies.review(&create(&numbered))] {
        assert_eq!(outcome.findings, ["deny request/malformed metadata.namespace"]);
    }
}

#[test]
fn misplaced_containers_are_denied() {
    let policy = "{workloads: [{group: a.io, kind: Task, template: spec.template.spec}]}";
    for (api_version, kind, path) in [
        ("apps/v1", "Deployment", "spec.template"),
        ("apps/v1", "Deployment", "spec"),
        ("apps/v1", "Deployment", "spec.template.metadata.spec"),
        ("batch/v1", "CronJob", "spec.jobTemplate.template.spec"),
        ("v1", "Pod", "spec.template.spec"),
        ("a.io/v1", "Task", "spec.template.spec"),
    ] {
        let nested =
            path.rsplit('.').fold(PRIVILEGED.into(), |in_, key| format!("{key}: {{{in_}}}"));
        assert_eq!(
            findings(policy, &object(api_version, kind, &nested)),
            [format!("deny request/malformed {path}.containers")]
        );
    }
}

#[test]
fn misplaced_containers_are_denied_beside_well_placed_ones() {
    let policies = Policies::load(&pod_policy("p", "{}"));
    for (pointer, parent) in [
        ("", ""),
        ("/metadata", "metadata."),
        ("/spec", "spec."),
        ("/spec/template", "spec.template."),
        ("/spec/template/metadata", "spec.template.metadata."),
        ("/spec/template/spec/containers/0", "spec.template.spec.containers[0]."),
    ] {
        for list in ["initContainers", "containers", "ephemeralContainers"] {
            let mut slipped = deployment("{containers: [{name: a, image: a}]}");
            slipped.pointer_mut(pointer).unwrap()[list] = json!([{"name": "b", "image": "b"}]);
            for outcome in [policies.check(&slipped), policies.review(&create(&slipped))] {
                outcome.assert_denied("containers belong in `spec.template.spec`");
                assert_eq!(outcome.findings, [format!("deny request/malformed {parent}{list}")]);
            }
        }
    }
}

#[test]
fn containers_may_stand_in_settings_that_are_not_kubernetes_own() {
    let policy = "{workloads: [{group: a.io, kind: Task, template: spec.template}]}";
    let plugin =
        format!("strategy: {{canary: {{steps: [{{plugin: {{config: {{{PRIVILEGED}}}}}}}]}}}}");
    for (api_version, kind, field) in
        [("argoproj.io/v1alpha1", "Rollout", plugin.as_str()), ("a.io/v1", "Task", PRIVILEGED)]
    {
        let spec = format!("spec: {{template: {{spec: {{{PRIVILEGED}}}}}, {field}}}");
        assert_eq!(findings(policy, &object(api_version, kind, &spec)), [""; 0], "{kind}");
    }
}

#[test]
fn a_workload_with_no_containers_of_its_own_passes() {
    for (api_version, kind, spec) in [
        ("apps/v1", "Deployment", "replicas: 3"),
        ("apps/v1", "Deployment", "template: {spec: {initContainers: [{name: a, image: a}]}}"),
        ("argoproj.io/v1alpha1", "Rollout", "workloadRef: {kind: Deployment, name: a}"),
    ] {
        let patch = object(api_version, kind, &format!("spec: {{{spec}}}"));
        assert_eq!(findings("{podSecurity: {level: baseline}}", &patch), [""; 0], "{spec}");
    }
}

#[test]
fn a_builds_images_cannot_hide_behind_a_wrong_type() {
    for (spec, path) in [
        ("source: {images: {from: {kind: DockerImage, name: a}}}", "source.images"),
        ("source: {images: [a]}", "source.images[0]"),
        ("strategy: {dockerStrategy: {from: nginx}}", "strategy.dockerStrategy.from"),
        ("strategy: [{dockerStrategy: {}}]", "strategy"),
    ] {
        let build = object("build.openshift.io/v1", "BuildConfig", &format!("spec: {{{spec}}}"));
        assert_eq!(
            findings("{images: {allow: [quay.io]}}", &build),
            [format!("deny request/malformed spec.{path}")]
        );
    }
}

#[test]
fn a_workloads_entry_that_could_match_nothing_fails_the_load() {
    for (entry, field) in [
        ("group: a.io/v1, kind: Task, template: spec.template", "group"),
        ("group: a.io, kind: '*', template: spec.template", "kind"),
        ("group: a.io, kind: Task, template: 'spec.tasks[0].template'", "template"),
        ("group: a.io, kind: Task, template: spec.tasks.0.template", "template"),
    ] {
        let error =
            Policies::load_error(&pod_policy("p", &format!("{{workloads: [{{{entry}}}]}}")));
        assert!(error.starts_with(&format!("2: spec.workloads[0].{field}: expected ")), "{error}");
    }
}
