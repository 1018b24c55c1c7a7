//! What the API server does to an object, without one. `live_defaults` asks a real one.

use podgate_document::{Arena, Node, Source, Value};
use podgate_kubernetes::Quantity;
use podgate_kubernetes::api::{MAX_TYPE_ERRORS, type_errors, volume_source_keys};

use crate::steps::{prepared_for_create, with_builtin_plugins, with_defaults};

fn yaml<'a>(arena: &'a Arena, text: &str) -> Value<'a> {
    let source = Source::new(text);
    let json = source.documents(&Arena::new()).unwrap()[0].value.to_string();
    podgate_document::read_json(arena, arena.str(&json)).unwrap()
}

fn pod<'a>(arena: &'a Arena, fields: &str) -> Value<'a> {
    with_defaults(arena, yaml(arena, &format!("{{apiVersion: v1, kind: Pod, {fields}}}")))
}

/// Asserts the value at a path such as `spec.containers.0.name`.
#[track_caller]
fn assert_at(object: Value<'_>, path: &str, expected: &str) {
    let found = path.split('.').fold(object, |value, step| match step.parse::<usize>() {
        Ok(index) => value.items().get(index).copied().unwrap_or_default(),
        Err(_) => value.get(step),
    });
    let arena = Arena::new();
    assert_eq!(found, yaml(&arena, &format!("it: {expected}")).get("it"), "{path}");
}

fn errors(text: &str) -> Vec<String> {
    let arena = Arena::new();
    type_errors(Node::root(&arena, yaml(&arena, text))).iter().map(ToString::to_string).collect()
}

#[test]
fn a_wrong_type_is_named_with_its_place_and_cure() {
    let found = errors(
        r#"
metadata: {labels: {version: 1.5}, creationTimestamp: yesterday}
spec:
  priority: 2147483648
  activeDeadlineSeconds: 1.5
  initContainers: {name: a}
  containers:
  - securityContext: {privileged: "true", runAsUser: "0"}
    resources: {limits: {memory: 1GB}}
"#,
    );
    assert_eq!(
        found,
        [
            "metadata.labels.version: expected a string, found the number 1.5; put it in quotes",
            r#"metadata.creationTimestamp: expected a time such as 2006-01-02T15:04:05Z, found the string "yesterday""#,
            "spec.priority: expected an integer that fits 32 bits, found the number 2147483648",
            "spec.activeDeadlineSeconds: expected an integer, found the number 1.5",
            "spec.initContainers: expected a list, found a map; start each item with `- `",
            r#"spec.containers[0].securityContext.privileged: expected a boolean, found the string "true"; remove the quotes"#,
            r#"spec.containers[0].securityContext.runAsUser: expected an integer, found the string "0"; remove the quotes"#,
            r#"spec.containers[0].resources.limits.memory: expected a quantity such as 250m, 2 or 512Mi, found the string "1GB""#,
        ]
    );
}

#[test]
fn nulls_unknown_fields_and_placeholder_quantities_are_no_errors() {
    let found = errors(
        r#"
metadata: {annotations: null, managedFields: 1}
spec:
  future: 1
  containers: [null, {resources: {limits: {cpu: "${CPU}", memory: "{{ .Memory }}"}}}]
status: 1
"#,
    );
    assert_eq!(found, [""; 0]);
}

#[test]
fn errors_are_capped() {
    assert_eq!(
        errors(&format!("spec: {{containers: [{}]}}", "1,".repeat(500))).len(),
        MAX_TYPE_ERRORS
    );
}

#[test]
fn a_pod_is_defaulted_and_loses_its_zero_values() {
    let arena = Arena::new();
    let pod = pod(
        &arena,
        "metadata: {labels: {}, annotations: {pod.beta.kubernetes.io/init-containers: x}},
         spec: {hostNetwork: true, hostPID: false, hostUsers: false, serviceAccount: old,
           volumes: [{name: a}, {name: b, image: {reference: data}}],
           containers: [{name: a, image: 'web:1', ports: [{containerPort: 80}],
             resources: {limits: {cpu: 0.5}}}]}",
    );
    assert_at(pod, "metadata", "{}");
    assert_at(pod, "spec.hostPID", "null");
    assert_at(pod, "spec.hostUsers", "false");
    assert_at(pod, "spec.serviceAccountName", "old");
    assert_at(
        pod,
        "spec.volumes",
        "[{name: a, emptyDir: {}}, {name: b, image: {reference: data, pullPolicy: Always}}]",
    );
    assert_at(pod, "spec.containers.0.imagePullPolicy", "IfNotPresent");
    assert_at(pod, "spec.containers.0.ports", "[{containerPort: 80, hostPort: 80, protocol: TCP}]");
    assert_at(pod, "spec.containers.0.resources", "{limits: {cpu: 500m}, requests: {cpu: 500m}}");
    assert_eq!(with_defaults(&arena, pod), pod);
}

#[test]
fn what_is_unknown_or_wrongly_typed_is_left_alone() {
    let arena = Arena::new();
    let pod = pod(
        &arena,
        "spec: {future: {}, hostPID: 0, volumes: x, tolerations: {},
           containers: [1, {resources: {limits: {cpu: '${CPU}'}, requests: []}}]}",
    );
    let pod = prepared_for_create(&arena, with_builtin_plugins(&arena, pod));
    assert_at(pod, "spec.future", "{}");
    assert_at(pod, "spec.hostPID", "0");
    assert_at(pod, "spec.volumes", "x");
    assert_at(pod, "spec.tolerations", "{}");
    assert_at(pod, "spec.containers.0", "1");
    assert_at(pod, "spec.containers.1.resources", "{limits: {cpu: '${CPU}'}, requests: []}");

    let custom = yaml(&arena, "{apiVersion: serving.knative.dev/v1, kind: Service, spec: {}}");
    assert!(with_defaults(&arena, custom).is_shared_with(custom));
}

#[test]
fn a_removed_version_has_its_own_defaults() {
    let arena = Arena::new();
    let written = "{apiVersion: extensions/v1beta1, kind: Deployment, metadata: {labels: {}},
        spec: {template: {metadata: {labels: {a: b}}}}}";
    let deployment = with_defaults(&arena, yaml(&arena, written));
    assert_at(deployment, "metadata.labels", "{a: b}");
    assert_at(deployment, "spec.selector", "{matchLabels: {a: b}}");
    assert_at(deployment, "spec.strategy.rollingUpdate", "{maxUnavailable: 1, maxSurge: 1}");
    assert_at(deployment, "spec.template.spec.restartPolicy", "Always");
    assert_at(deployment, "spec.template.spec.enableServiceLinks", "null");
}

#[test]
fn plugins_add_a_token_once_and_only_where_it_is_wanted() {
    let arena = Arena::new();
    let admitted = |fields| with_builtin_plugins(&arena, pod(&arena, fields));

    let plain = admitted("spec: {containers: [{name: a}], volumes: [{name: own}]}");
    assert_at(plain, "spec.serviceAccountName", "default");
    assert_at(plain, "spec.volumes.1.name", "kube-api-access-xxxxx");
    assert_at(plain, "spec.containers.0.volumeMounts.0.name", "kube-api-access-xxxxx");
    assert_at(plain, "spec.tolerations.1.key", "node.kubernetes.io/unreachable");
    assert_eq!(with_builtin_plugins(&arena, plain), plain);

    let declined = admitted("spec: {containers: [{name: a}], automountServiceAccountToken: false}");
    assert_at(declined, "spec.serviceAccountName", "default");
    assert_at(declined, "spec.volumes", "null");

    let mirror = admitted(
        "metadata: {annotations: {kubernetes.io/config.mirror: ''}}, spec: {containers: [{name: a}]}",
    );
    assert_at(mirror, "spec.serviceAccountName", "null");
    assert_at(mirror, "spec.volumes", "null");
    assert_at(mirror, "spec.priority", "0");
}

#[test]
fn creation_names_a_pod_and_copies_its_apparmor_annotation() {
    let arena = Arena::new();
    let pod = pod(
        &arena,
        "metadata: {generateName: web-,
           annotations: {container.apparmor.security.beta.kubernetes.io/a: localhost/p}},
         spec: {containers: [{name: a}]}, status: {phase: Running, podIP: 10.0.0.1}",
    );
    let pod = prepared_for_create(&arena, pod);
    assert_at(pod, "metadata.name", "web-xxxxx");
    assert_at(pod, "metadata.generation", "1");
    assert_at(
        pod,
        "spec.containers.0.securityContext",
        "{appArmorProfile: {type: Localhost, localhostProfile: p}}",
    );
    assert_at(pod, "status", "{phase: Pending, qosClass: BestEffort}");
}

#[test]
fn a_pod_of_20_000_containers_is_handled_whole() {
    let arena = Arena::new();
    let each = |item: fn(usize) -> String| (0..20_000).map(item).collect::<Vec<_>>().join(",");
    let annotations =
        each(|n| format!("container.apparmor.security.beta.kubernetes.io/c{n}: unconfined"));
    let containers = each(|n| format!("{{name: c{n}, resources: {{limits: {{cpu: 1m}}}}}}"));
    let spec = format!("{{resources: {{limits: {{cpu: 30}}}}, containers: [{containers}]}}");
    let pod = pod(&arena, &format!("metadata: {{annotations: {{{annotations}}}}}, spec: {spec}"));
    let pod = prepared_for_create(&arena, with_builtin_plugins(&arena, pod));
    assert_at(pod, "spec.resources.requests.cpu", "'20'");
    assert_at(pod, "spec.containers.19999.securityContext.appArmorProfile.type", "Unconfined");
}

#[test]
fn quantities_are_exact() {
    let read = |text: &str| Quantity::parse(text).unwrap();
    for (written, printed) in [
        ("0.5", "500m"),
        ("1.5Gi", "1536Mi"),
        ("1024Mi", "1Gi"),
        ("0.1Ki", "102400m"),
        ("1000", "1k"),
        ("1e4", "10e3"),
        ("0.0000000001", "1n"),
        ("1.500", "1500m"),
        ("9Ei", "9223372036854775807"),
        ("-0Gi", "0"),
    ] {
        assert_eq!(read(written).to_string(), printed);
    }
    assert!(read("1.500").is_verbatim() && !read("1.5").is_verbatim());
    assert_eq!(read("1Ki"), read("1024"));
    assert!(read("9007199254740993") > read("9007199254740992"));
    assert!(read("1e2000000000") > read("1Ei") && read("-1e2000000000") < read("-1n"));
    for text in ["", "1GB", "1 Gi", "1e", "1.2.3", "1K", "１"] {
        assert!(Quantity::parse(text).is_err(), "{text}");
    }
}

#[test]
fn volume_sources_are_listed() {
    let keys: Vec<_> = volume_source_keys().collect();
    assert!(keys.contains(&"hostPath") && keys.contains(&"image") && !keys.contains(&"name"));
}
