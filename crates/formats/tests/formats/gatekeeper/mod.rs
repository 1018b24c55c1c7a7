//! Gatekeeper's templates and constraints.

mod loading;
mod mutators;

use serde_json::{Value as Json, json};

use crate::support::{Policies, create, deployment, pod, update, with, yaml};

const CONTAINERS: &str = "{containers: [{name: app, image: nginx}, {name: log, image: busybox}]}";
const ALWAYS: &str = r#"violation[{"msg": "no"}] { true }"#;
const EACH_CONTAINER: &str = r#"violation[{"msg": sprintf("container <%v> is bad", [c.name])}] {
    c := input.review.object.spec.containers[_] }"#;

fn document(group: &str, kind: &str, name: &str, spec: Json) -> String {
    let version = if group == "constraints" { "v1beta1" } else { "v1" };
    let api_version = format!("{group}.gatekeeper.sh/{version}");
    format!(
        "---\n{}\n",
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    )
}

/// The template of kind `T`, with more fields for its target and a schema for its parameters.
fn template_with(target: &Json, schema: &str) -> String {
    let target = with(target, "{target: admission.k8s.gatekeeper.sh}");
    let crd =
        json!({"spec": {"names": {"kind": "T"}, "validation": {"openAPIV3Schema": yaml(schema)}}});
    document("templates", "ConstraintTemplate", "t", json!({"crd": crd, "targets": [target]}))
}

fn template(rules: &str) -> String {
    template_with(&json!({"rego": format!("package t\n{rules}")}), "{type: object}")
}

fn cel_template(source: &str) -> String {
    let code = json!([{"engine": "K8sNativeValidation", "source": yaml(source)}]);
    let schema = "{type: object, properties: {most: {type: integer, default: 1}}}";
    template_with(&json!({"rego": format!("package t\n{ALWAYS}"), "code": code}), schema)
}

fn constraint(name: &str, spec: &str) -> String {
    document("constraints", "T", name, yaml(spec))
}

fn policies(rules: &str, spec: &str) -> Policies {
    Policies::load(&(template(rules) + &constraint("c", spec)))
}

fn delete(object: &Json) -> Json {
    json!({"uid": "1", "operation": "DELETE", "namespace": "team", "oldObject": object})
}

const EXPANSION: &str = "{applyTo: [{groups: [apps], versions: [v1], kinds: [Deployment]}],
    templateSource: spec.template, generatedGVK: {version: v1, kind: Pod}}";
const PODS: &str = "{match: {kinds: [{apiGroups: [''], kinds: [Pod]}]}}";

#[test]
fn violations_are_lines_in_the_order_of_their_messages() {
    let constraints = [
        ("b", "{}"),
        ("a", "{}"),
        ("w", "{enforcementAction: warn}"),
        ("d", "{enforcementAction: dryrun}"),
    ];
    let constraints: String = constraints.map(|(name, spec)| constraint(name, spec)).concat();
    let outcome = Policies::load(&(template(EACH_CONTAINER) + &constraints))
        .review(&create(&pod(CONTAINERS)));
    let lines = "[a] container <app> is bad\n[b] container <app> is bad\n[a] container <log> is bad\n[b] container <log> is bad";
    assert_eq!(outcome.message, lines);
    assert_eq!(outcome.response["status"]["code"], 403);
    assert_eq!(
        outcome.response["warnings"],
        json!(["[w] container <app> is bad", "[w] container <log> is bad"])
    );
    assert!(
        outcome.findings.contains(&"audit gatekeeper/T spec.containers[1]".into()),
        "{outcome:?}"
    );
}

#[test]
fn every_field_of_match_narrows() {
    let team =
        "---\n{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {tier: gold}}}\n";
    let web =
        with(&pod(CONTAINERS), "{metadata: {name: '', generateName: web-, labels: {app: web}}}");
    let role = yaml(
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: web-role}}",
    );
    let requests = [create(&web), create(&yaml(team)), with(&create(&role), "{namespace: null}")];
    // Whether it matches a Pod, its Namespace, and a ClusterRole.
    let cases = [
        ("{}", [true, true, true]),
        (
            "{kinds: [{kinds: [Pod]}, {apiGroups: [rbac.authorization.k8s.io]}]}",
            [true, false, true],
        ),
        ("{kinds: [{apiGroups: [apps], kinds: ['*']}]}", [false, false, false]),
        ("{scope: Cluster}", [false, true, true]),
        ("{scope: Namespaced, namespaces: ['*ea*']}", [true, false, false]),
        ("{namespaces: [other]}", [false, false, true]),
        ("{excludedNamespaces: ['te*']}", [false, false, true]),
        ("{namespaceSelector: {matchLabels: {tier: gold}}}", [true, true, true]),
        ("{namespaceSelector: {matchLabels: {tier: iron}}}", [false, false, true]),
        (
            "{labelSelector: {matchExpressions: [{key: app, operator: Exists}]}}",
            [true, false, false],
        ),
        ("{name: 'web-*'}", [true, false, true]),
        ("{name: web-}", [false, false, false]),
        ("{source: Generated}", [false, false, false]),
    ];
    for (matcher, expected) in cases {
        let policies = Policies::load(
            &[team, &template(ALWAYS), &constraint("c", &format!("{{match: {matcher}}}"))].concat(),
        );
        assert_eq!(
            requests.each_ref().map(|it| policies.review(it).message == "[c] no"),
            expected,
            "{matcher}"
        );
    }
    let labelled = policies(ALWAYS, "{match: {labelSelector: {matchLabels: {app: web}}}}");
    labelled.review(&update(&web, &pod(CONTAINERS), "")).assert_denied("[c] no");
}

#[test]
fn a_scoped_action_depends_on_who_asks() {
    let scoped = |actions: &[(&str, &str)]| {
        let actions = actions.iter().map(|(action, point)| json!({"action": action, "enforcementPoints": [{"name": format!("{point}.gatekeeper.sh")}]}));
        let spec = json!({"enforcementAction": "scoped", "scopedEnforcementActions": Vec::from_iter(actions)});
        let (policies, pod) = (policies(ALWAYS, &spec.to_string()), pod(CONTAINERS));
        let audit = Policies(policies.0.clone().auditing());
        let outcomes = [policies.review(&create(&pod)), policies.check(&pod), audit.check(&pod)];
        outcomes.map(|it| it.findings.concat().split(' ').next().unwrap().to_owned())
    };
    assert_eq!(
        scoped(&[("deny", "validation"), ("warn", "gator"), ("dryrun", "audit")]),
        ["deny", "warn", "audit"]
    );
    assert_eq!(scoped(&[("warn", "validation")]), ["warn", "warn", ""]);
    assert_eq!(scoped(&[("deny", "audit")]), ["", "", "deny"]);
}

#[test]
fn rego_reads_the_request_its_parameters_and_its_libraries() {
    let rego = r#"package t
        import data.lib.say
        violation contains {"msg": say.all([r.operation, r.userInfo.username, r.kind.kind, r.oldObject, input.parameters])} if r := input.review
        violation contains {"details": "no message, so no violation"}"#;
    let library = "package lib.say\nall(values) := sprintf(\"%v\", [values])";
    let target = json!({"code": [{"engine": "Rego", "source": {"version": "v1", "rego": rego, "libs": [library]}}]});
    let template =
        template_with(&target, "{type: object, properties: {a: {type: integer, default: 1}}}");
    for (spec, parameters) in
        [("{}", "{}"), ("{parameters: {}}", r#"{"a": 1}"#), ("{parameters: {a: 2}}", r#"{"a": 2}"#)]
    {
        let outcome = Policies::load(&(template.clone() + &constraint("c", spec)))
            .review(&create(&pod(CONTAINERS)));
        assert_eq!(
            outcome.message,
            format!(r#"[c] ["CREATE", "alice", "Pod", null, {parameters}]"#)
        );
    }
}

#[test]
fn cel_wins_and_each_failed_validation_is_a_violation() {
    let source = r#"{variables: [{name: count, expression: "size(variables.anyObject.spec.containers)"}],
        matchCondition: [{name: a, expression: "object.metadata.name != 'spared'"}],
        validations: [{expression: "variables.count <= variables.params.most", messageExpression: "'has ' + string(variables.count)"},
                      {expression: "object.spec.hostPID == true"}]}"#;
    let load = |source: &str| {
        Policies::load(&(cel_template(source) + &constraint("c", "{parameters: {}}")))
    };
    let request = create(&pod(CONTAINERS));
    assert_eq!(
        load(source).review(&request).message,
        "[c] expression 'object.spec.hostPID == true' resulted in error: no such key: hostPID\n[c] has 2"
    );
    load(source).review(&with(&request, "{object: {metadata: {name: spared}}}")).assert_allowed();
    assert_eq!(
        load(&source.replacen('{', "{failurePolicy: Ignore, ", 1)).review(&request).message,
        "[c] has 2"
    );
}

#[test]
fn an_error_or_running_out_is_a_violation() {
    let request = create(&pod(CONTAINERS));
    let conflict = "name = c.name { c := input.review.object.spec.containers[_] }\nviolation[{\"msg\": name}] { true }";
    policies(conflict, "{}")
        .review(&request)
        .assert_denied("[c] eval_conflict_error: complete rules must not");
    policies("violation = true", "{}").review(&request).assert_denied("`violation` is not a set");
    let keyed = "import future.keywords.if\nviolation[{\"msg\": \"a key\"}] if true";
    policies(keyed, "{}").review(&request).assert_denied("[c] a key");
    let greedy = r#"violation[{"msg": "x"}] { numbers.range(1, 1000000000)[_] < 0 }"#;
    policies(greedy, "{}")
        .review(&request)
        .assert_denied("[c] the template was stopped: the evaluation takes too much memory");
    let loops = (0..7).fold("true".to_owned(), |inner, n| {
        format!("[0,1,2,3,4,5,6,7,8,9].all(x{n}, x{n} >= 0 && {inner})")
    });
    let costly = cel_template(&format!(
        "{{failurePolicy: Ignore, validations: [{{expression: '{loops}'}}]}}"
    ));
    Policies::load(&(costly + &constraint("c", "{}")))
        .review(&request)
        .assert_denied("[c] validation failed due to running out of cost budget");
}

#[test]
fn only_a_template_that_asks_is_run_on_deletions() {
    let pod = pod(CONTAINERS);
    policies(ALWAYS, "{}").review(&delete(&pod)).assert_allowed();
    let guard = r#"violation[{"msg": input.review.object.metadata.name}] { input.review.operation == "DELETE" }"#;
    policies(guard, "{}").review(&delete(&pod)).assert_denied("[c] web");
    let listed = template_with(
        &json!({"rego": format!("package t\n{ALWAYS}"), "operations": ["DELETE"]}),
        "{}",
    );
    let listed = Policies::load(&(listed + &constraint("c", "{}")));
    listed.review(&delete(&pod)).assert_denied("[c] no");
    listed.review(&create(&pod)).assert_allowed();
}

#[test]
fn an_old_offender_can_lose_a_finalizer_unless_that_is_the_offence() {
    let (new, old) =
        (pod(CONTAINERS), with(&pod(CONTAINERS), "{metadata: {finalizers: [a.example/b]}}"));
    policies(ALWAYS, "{}").review(&update(&old, &new, "")).assert_allowed();
    policies(ALWAYS, "{}")
        .review(&update(&old, &with(&new, "{metadata: {labels: {a: b}}}"), ""))
        .assert_denied("[c] no");
    let guard = r#"violation[{"msg": "keep it"}] { not input.review.object.metadata.finalizers }"#;
    policies(guard, "{}").review(&update(&old, &new, "")).assert_denied("[c] keep it");
}

#[test]
fn a_workloads_pod_is_judged_on_files_and_in_the_webhook_once_expanded() {
    let (workload, plain) =
        (deployment(CONTAINERS), template(EACH_CONTAINER) + &constraint("c", PODS));
    let at_containers = |action| {
        [0, 1].map(|index| format!("{action} gatekeeper/T spec.template.spec.containers[{index}]"))
    };
    Policies::load(&plain).review(&create(&workload)).assert_allowed();
    assert_eq!(Policies::load(&plain).check(&workload).findings, at_containers("deny"));

    let expanded = |more| {
        Policies::load(
            &(plain.clone()
                + &document(
                    "expansion",
                    "ExpansionTemplate",
                    "pods",
                    with(&yaml(EXPANSION), more),
                )),
        )
    };
    expanded("{}")
        .review(&create(&workload))
        .assert_denied("[c] [Implied by pods] container <app> is bad");
    assert_eq!(expanded("{}").check(&workload).findings, at_containers("deny"));
    assert_eq!(
        expanded("{enforcementAction: warn}").review(&create(&workload)).findings,
        at_containers("warn")
    );
    expanded("{templateSource: spec.other}")
        .review(&create(&workload))
        .assert_denied("could not find source field \"spec.other\"");
}

#[test]
fn an_expanded_object_is_named_mutated_and_bare() {
    let rules = r#"violation[{"msg": sprintf("%v", [[r.name, r.namespace, r.operation, r.object.metadata.labels]])}] { r := input.review }"#;
    let label = yaml(
        "{match: {source: Generated}, location: metadata.labels.made, parameters: {assign: {value: here}}}",
    );
    let documents = [
        template(rules),
        constraint("c", "{match: {source: Generated}}"),
        document("expansion", "ExpansionTemplate", "pods", yaml(EXPANSION)),
        document("mutations", "AssignMetadata", "m", label),
    ];
    let outcome = Policies::load(&documents.concat()).review(&create(&deployment(CONTAINERS)));
    assert_eq!(
        outcome.message,
        r#"[c] [Implied by pods] ["web-pod", "team", "", {"app": "web", "made": "here"}]"#
    );
}

#[test]
fn the_inventory_holds_what_is_given_or_else_what_is_synced() {
    let rules = r#"violation[{"msg": concat("/", [ns, kind, name])}] { data.inventory.namespace[ns].v1[kind][name] }
                   violation[{"msg": name}] { data.inventory.cluster.v1.Namespace[name] }"#;
    let object =
        |kind, metadata| format!("---\n{{apiVersion: v1, kind: {kind}, metadata: {metadata}}}\n");
    let given = [
        object("Service", "{name: a}"),
        object("Secret", "{name: b, namespace: team}"),
        object("Namespace", "{name: team}"),
    ];
    let seen = |more: &str| {
        let policies = Policies::load(
            &[&template(rules), &constraint("c", "{}"), &given.concat(), more].concat(),
        );
        policies.review(&create(&pod(CONTAINERS))).message.replace("[c] ", "").replace('\n', " ")
    };
    assert_eq!(seen(""), "default/Service/a team team/Secret/b");
    assert_eq!(
        seen(&document("syncset", "SyncSet", "s", yaml("{gvks: [{version: v1, kind: Secret}]}"))),
        "team/Secret/b"
    );
    let config = |spec| document("config", "Config", "config", yaml(spec));
    assert_eq!(
        seen(&config("{sync: {syncOnly: [{group: '', version: v1, kind: Namespace}]}}")),
        "team"
    );
    assert_eq!(
        seen(&config("{match: [{excludedNamespaces: ['te*'], processes: [sync]}]}")),
        "default/Service/a"
    );
    assert_eq!(seen(&config("{match: [{excludedNamespaces: [team], processes: [webhook]}]}")), "");
}

#[test]
fn an_exception_waives_one_constraint() {
    let exception = "---\n{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: e},
        spec: {policies: [a], rules: [gatekeeper/T], match: {namespaces: [team]}, reason: old}}\n";
    let policies = Policies::load(
        &[&template(ALWAYS), &constraint("a", "{}"), &constraint("b", "{}"), exception].concat(),
    );
    assert_eq!(policies.review(&create(&pod(CONTAINERS))).message, "[b] no");
}
