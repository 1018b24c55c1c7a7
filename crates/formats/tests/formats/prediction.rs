//! The pod that a workload makes, the built-in plugins, and the objects among the checked files.

use podgate_document::{Arena, Source};
use serde_json::json;

use crate::support::{Policies, create, deployment, pod, pod_policy, with, yaml};

const APP: &str = "{containers: [{name: app, image: app}]}";
const RULES: &str = "apiVersions: ['*'], operations: [CREATE]";

/// A bound ValidatingAdmissionPolicy for a resource such as `pods` or `example.com/tasks`.
pub fn validating(resource: &str, expression: &str) -> String {
    let (group, resource) = resource.split_once('/').unwrap_or(("", resource));
    format!(
        "---
{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {{name: v}}, spec: {{
  matchConstraints: {{resourceRules: [{{apiGroups: ['{group}'], resources: [{resource}], {RULES}}}]}},
  validations: [{{expression: \"{expression}\"}}]}}}}
---
{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {{name: v}},
  spec: {{policyName: v, validationActions: [Deny]}}}}
"
    )
}

/// A bound MutatingAdmissionPolicy for pods, with one JSON Patch.
pub fn mutating(patch: &str) -> String {
    format!(
        "---
{{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {{name: m}}, spec: {{
  matchConstraints: {{resourceRules: [{{apiGroups: [''], resources: [pods], {RULES}}}]}},
  mutations: [{{patchType: JSONPatch, jsonPatch: {{expression: \"{patch}\"}}}}]}}}}
---
{{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, metadata: {{name: m}}, spec: {{policyName: m}}}}
"
    )
}

/// A document of a kind that the plugins read.
pub fn object(kind: &str, name: &str, fields: &str) -> String {
    let api_version = match kind {
        "PriorityClass" => "scheduling.k8s.io/v1",
        "RuntimeClass" => "node.k8s.io/v1",
        _ => "v1",
    };
    format!(
        "---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}}}, {fields}}}\n"
    )
}

fn with_checked(policies: &Policies, text: &str) -> Policies {
    let (arena, source) = (Arena::new(), Source::new(text));
    let documents = source.documents(&arena).unwrap();
    Policies(policies.0.with_checked(&arena, documents.iter().map(|document| document.value)))
}

fn namespace(labels: &str) -> String {
    let labels = labels.replace('~', "pod-security.kubernetes.io/");
    format!(
        "---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: default, labels: {{{labels}}}}}}}\n"
    )
}

#[test]
fn a_workloads_pod_has_an_owner_and_a_bare_pod_has_none() {
    let owned = "object.metadata.?ownerReferences[?0].?kind.orValue('') == 'ReplicaSet' && 'pod-template-hash' in object.metadata.labels";
    let policies = Policies::load(&validating("pods", owned));
    policies.check(&deployment(APP)).assert_allowed();
    policies.check(&pod(APP)).assert_denied("failed expression");
}

#[test]
fn findings_and_changes_land_on_the_templates_own_volumes() {
    let spec = "{containers: [{name: app, image: app}], volumes: [{name: data}, {name: host, hostPath: {path: /}}]}";
    let set = with(
        &deployment(spec),
        "{kind: StatefulSet, spec: {volumeClaimTemplates: [{metadata: {name: a}}, {metadata: {name: data}}]}}",
    );
    let patch = mutating(
        "[JSONPatch{op: 'add', path: '/spec/volumes/2/hostPath/type', value: 'Directory'}]",
    );
    let outcome =
        Policies::load(&(patch + &pod_policy("p", "{podSecurity: {level: baseline}}"))).check(&set);
    assert_eq!(
        outcome.findings,
        ["deny pod-security/host-path-volumes spec.template.spec.volumes[1].hostPath"]
    );
    let volumes = yaml("[{name: data}, {name: host, hostPath: {path: /, type: Directory}}]");
    assert_eq!(outcome.object["spec"]["template"]["spec"]["volumes"], volumes);
}

#[test]
fn the_built_in_plugins_refuse_in_their_own_words() {
    let limits = |item| object("LimitRange", "l", &format!("spec: {{limits: [{item}]}}"));
    let confining = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: default,
        annotations: {kubernetes.io/enforce-mountable-secrets: 'true'}}}\n";
    let hungry = "{containers: [{name: app, image: app, resources: {requests: {memory: 2Gi}}}]}";
    for (given, spec, rule, words) in [
        (
            limits("{type: Container, min: {memory: 3Gi}}"),
            hungry,
            "plugin/limit-ranger",
            "minimum memory usage per Container is 3Gi, but request is 2Gi",
        ),
        (
            limits("{type: Pod, max: {cpu: 1}}"),
            APP,
            "plugin/limit-ranger",
            "maximum cpu usage per Pod is 1.  No limit is specified",
        ),
        (
            limits("{type: Container, default: {memory: 1Gi}}"),
            hungry,
            "request/invalid",
            "must be less than or equal to memory limit of 1Gi",
        ),
        (
            confining.into(),
            "{volumes: [{name: a, secret: {secretName: b}}]}",
            "plugin/service-account",
            "does not reference that secret",
        ),
        (
            object("PriorityClass", "a", "value: 5"),
            "{priorityClassName: a, priority: 6}",
            "plugin/priority",
            "computed 5",
        ),
        (
            object("RuntimeClass", "a", "handler: a"),
            "{runtimeClassName: a, overhead: {cpu: 1}}",
            "plugin/runtime-class",
            "Overhead set without",
        ),
        (
            mutating("[JSONPatch{op: 'add', path: '/spec/hostname', value: 'a.b'}]"),
            APP,
            "request/invalid",
            "must not contain dots",
        ),
    ] {
        let policies = Policies::load(&given);
        for object in [pod(spec), deployment(spec)] {
            let outcome = policies.check(&object);
            assert!(outcome.assert_denied(words).findings[0].contains(rule), "{outcome:?}");
            // The API server admits the workload, and runs the plugins itself on the pod.
            policies.review(&create(&object)).assert_allowed();
        }
    }
}

#[test]
fn an_object_that_was_not_given_may_well_exist() {
    let spec = "{serviceAccountName: a, priorityClassName: b, priority: 7, runtimeClassName: c, overhead: {cpu: 1}}";
    Policies::load("").check(&deployment(spec)).assert_allowed();
}

#[test]
fn the_webhook_consults_the_service_account_before_it_denies_a_workload() {
    let scc = "{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints, metadata: {name: a},
        runAsUser: {type: RunAsAny}, seLinuxContext: {type: RunAsAny}, volumes: [none], groups: [system:authenticated]}\n";
    let request = create(&deployment(APP));
    Policies::load(scc).review(&request).assert_denied("projected volumes are not allowed");
    let account = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: team}, automountServiceAccountToken: false}";
    Policies::load(&format!("{scc}{account}")).review(&request).assert_allowed();
}

#[test]
fn a_checked_namespace_adds_modes_but_weakens_none_that_was_given() {
    let probing =
        pod("{containers: [{name: a, image: a, livenessProbe: {tcpSocket: {host: a, port: 1}}}]}");
    let enforcing = namespace("~enforce: baseline");
    with_checked(&Policies::load(""), &enforcing).check(&probing).assert_denied("baseline:latest");
    with_checked(&Policies::load(&namespace("team: a")), &enforcing)
        .check(&probing)
        .assert_denied("baseline:latest");
    for weaker in ["~enforce: privileged", "~enforce-version: v1.0", "team: a"] {
        with_checked(&Policies::load(&enforcing), &namespace(weaker))
            .check(&probing)
            .assert_denied("baseline:latest");
    }
    // An overlay's own Namespace takes the place of another checked one.
    let all = with_checked(&Policies::load(""), &enforcing);
    with_checked(&all, &namespace("team: a")).check(&probing).assert_allowed();
    all.check(&probing).assert_denied("baseline:latest");
}

#[test]
fn checked_objects_replace_no_given_one_and_waive_nothing() {
    let selecting = pod_policy(
        "p",
        "{podSecurity: {level: baseline}, match: {namespaceSelector: {matchLabels: {team: a}}}}",
    );
    let exception = "---\n{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: a},
        spec: {rules: ['*'], reason: a, match: {namespaces: ['*']}}}\n";
    let policies = Policies::load(&(selecting + &namespace("team: a")));
    with_checked(&policies, &(namespace("team: b") + exception))
        .check(&pod("{hostPID: true}"))
        .assert_denied("hostPID");

    let limits = |most| {
        object(
            "LimitRange",
            "l",
            &format!("spec: {{limits: [{{type: Container, max: {{cpu: {most}}}}}]}}"),
        )
    };
    let hungry = pod("{containers: [{name: app, image: app, resources: {limits: {cpu: 2}}}]}");
    with_checked(&Policies::load(""), &limits(1)).check(&hungry).assert_denied("maximum cpu");
    with_checked(&Policies::load(&limits(1)), &limits(9))
        .check(&hungry)
        .assert_denied("maximum cpu");
    let named = limits(9).replace("name: l", "name: l, namespace: default");
    with_checked(&Policies::load(&limits(1)), &named).check(&hungry).assert_denied("maximum cpu");
}

#[test]
fn a_custom_resource_does_not_slip_past_for_its_plural() {
    let custom =
        |kind| json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": "a"}});
    for (kind, plural) in [
        ("Elasticsearch", "elasticsearches"),
        ("Redis", "redis"),
        ("Index", "indices"),
        ("Goose", "geese"),
        ("Proxy", "proxys"),
    ] {
        let policies = Policies::load(&validating(&format!("example.com/{plural}"), "false"));
        policies.check(&custom(kind)).assert_denied("failed expression");
    }
    let policies = Policies::load(&validating("example.com/vms", "false"));
    assert_eq!(policies.check(&custom("Machine")).findings, ["warn request/unknown-resource kind"]);
    let definition = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: vms.example.com},
        spec: {group: example.com, scope: Namespaced, names: {kind: Machine, plural: vms}}}";
    with_checked(&policies, definition)
        .check(&custom("Machine"))
        .assert_denied("failed expression");
}

fn definition(plural: &str, spec: &str) -> String {
    format!(
        "---
{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.example.com}},
  spec: {{group: example.com, scope: Namespaced, names: {{kind: Task, plural: {plural}}},
    versions: [{{name: v1, schema: {{openAPIV3Schema: {{properties: {{spec: {spec}}}}}}}}}]}}}}
"
    )
}

fn task(spec: &str) -> serde_json::Value {
    yaml(&format!(
        "{{apiVersion: example.com/v1, kind: Task, metadata: {{name: a}}, spec: {spec}}}"
    ))
}

#[test]
fn a_checked_definition_cannot_take_a_kind_from_its_policy() {
    let policies = Policies::load(&validating("example.com/tasks", "false"));
    with_checked(&policies, &definition("chores", "{}"))
        .check(&task("{}"))
        .assert_denied("failed expression");

    let given =
        Policies::load(&(validating("example.com/jobs", "false") + &definition("jobs", "{}")));
    with_checked(&given, &definition("chores", "{}"))
        .check(&task("{}"))
        .assert_denied("failed expression");
}

#[test]
fn a_custom_resource_gets_the_defaults_of_its_definition() {
    let schema = "{properties: {root: {default: true}, note: {default: a, nullable: true},
        retry: {default: {}, properties: {times: {default: 3}}}, steps: {items: {properties: {shell: {default: sh}}}}}}";
    let has_defaults = "object.spec.root && object.spec.note == null && object.spec.retry.times == 3 \
        && object.spec.steps.map(s, s.shell) == ['sh', 'zsh']";
    let policy = validating("example.com/tasks", &format!("!({has_defaults})"));
    let policies = with_checked(&Policies::load(&policy), &definition("tasks", schema));
    let spec = |root| task(&format!("{{root: {root}, note: null, steps: [{{}}, {{shell: zsh}}]}}"));
    policies.check(&spec("null")).assert_denied("failed expression");
    assert_eq!(policies.check(&spec("false")).findings, [""; 0]);
}

#[test]
fn nested_defaults_stop_growing() {
    let level = |inner| {
        format!("{{properties: {{a: {{default: [{{}}, {{}}, {{}}, {{}}], items: {inner}}}}}}}")
    };
    let schema = (0..20).fold("{}".to_owned(), |inner, _| level(inner));
    let policies = Policies::load(&validating("example.com/tasks", "!has(object.spec.a)"));
    with_checked(&policies, &definition("tasks", &schema))
        .check(&task("{}"))
        .assert_denied("failed expression");
}

#[test]
fn a_default_pull_secret_is_left_out_where_the_account_forbids_it() {
    let account = "---
{apiVersion: v1, kind: ServiceAccount, imagePullSecrets: [{name: own}],
  metadata: {name: default, annotations: {kubernetes.io/enforce-mountable-secrets: 'true'}}}";
    let defaults = pod_policy("p", "{defaults: {imagePullSecrets: [{name: mirror}]}}");
    let only_own = validating("pods", "object.spec.imagePullSecrets.map(s, s.name) == ['own']");
    let policies = Policies::load(&(only_own + &defaults));
    assert_eq!(with_checked(&policies, account).check(&deployment(APP)).findings, [""; 0]);
    policies.check(&deployment(APP)).assert_denied("failed expression");
}
