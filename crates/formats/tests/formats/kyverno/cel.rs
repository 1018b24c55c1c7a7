//! ValidatingPolicy, MutatingPolicy and `validate.cel`.

use serde_json::json;

use super::look_ups::OBJECTS;
use super::{WEB, policy};
use crate::support::{Policies, create, deployment, pod};

fn cel_policy(kind: &str, rest: &str) -> String {
    format!(
        "---\n{{apiVersion: policies.kyverno.io/v1, kind: {kind}, metadata: {{name: p, namespace: team}}, spec: {{{rest},
          matchConstraints: {{resourceRules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}}]}}}}}}\n"
    )
}

fn validating(expression: &str) -> String {
    cel_policy(
        "ValidatingPolicy",
        &format!("validations: [{}]", json!({"expression": expression, "message": "wrong"})),
    )
}

const NO_LATEST: &str = "object.spec.containers.all(c, !c.image.endsWith(':latest'))";

#[test]
fn a_denial_has_kyvernos_words_and_a_workload_is_faulted_once() {
    let policies = Policies::load(&validating(NO_LATEST));
    assert_eq!(policies.review(&create(&pod(WEB))).message, "Policy p failed: wrong");
    assert_eq!(
        policies.check(&deployment(WEB)).findings,
        ["deny kyverno/p spec.template.spec.containers[0].image"]
    );
    let warned = Policies::load(
        &validating(NO_LATEST)
            .replace("validations:", "validationActions: [Audit, Warn], validations:"),
    );
    assert_eq!(
        warned.review(&create(&pod(WEB))).response["warnings"],
        json!(["Policy p failed: wrong"])
    );
    Policies::load(&validating("object.spec.no == 1"))
        .review(&create(&pod(WEB)))
        .assert_denied("Policy p error: failed to load context: no such key: no");
}

#[test]
fn kyvernos_libraries_are_there() {
    for expression in [
        "cel.bind(i, image('nginx'), [i.registry(), i.repository(), i.tag(), i.identifier()]) == ['index.docker.io', 'library/nginx', 'latest', 'latest']",
        "isImage('a.b/c:1') && !isImage('A B') && !parseImageReference('a').containsDigest()",
        "parseServiceAccount('system:serviceaccount:a:b').Name == 'b' && parseServiceAccount('ann').Namespace == ''",
        "md5('a').startsWith('0cc175b9') && sha1('a').startsWith('86f7e437') && sha256('a').startsWith('ca978112')",
        "base64.encode(base64.decode('YQ')) == 'YQ==' && json.unmarshal('{\"a\": [1]}').a[0] == 1 && yaml.parse('a: b').a == 'b'",
        "math.round(1.256, 2) == 1.26 && math.greatest(1, 2.5) == 2.5 && math.least([3, 2]) == 2 && math.bitShiftLeft(1, 3) == math.abs(-8)",
        "time.toCron(time.truncate(time.now() + duration('90m'), duration('1h'))) == '0 1 1 1 2'",
        "random().matches('^[0-9a-z]{8}$') && listObjToMap([{'k': 'a'}], [{'v': 1}], 'k', 'v') == {'a': 1}",
        "resource.Get('v1', 'configmaps', 'team', 'settings').data.owner == 'ann'",
        "size(resource.List('v1', 'services', '').items) == 2 && size(resource.list(resource.ToGVR('v1', 'Service'), '', {'tier': 'db'}).items) == 1",
    ] {
        let outcome =
            Policies::load(&(validating(expression) + OBJECTS)).review(&create(&pod(WEB)));
        assert!(outcome.allowed, "{expression}: {}", outcome.message);
    }
}

#[test]
fn a_tenant_has_no_way_to_name_another_namespace() {
    let of_tenant = |expression| {
        validating(expression).replace("kind: Validating", "kind: NamespacedValidating") + OBJECTS
    };
    let own = of_tenant("resource.List('v1', 'services').items.map(s, s.metadata.name) == ['a']");
    Policies::load(&own).review(&create(&pod(WEB))).assert_allowed();
    let error = Policies::load_error(&of_tenant(
        "resource.Get('v1', 'configmaps', 'other', 'settings').data.owner == ''",
    ));
    assert!(error.contains("no matching overload"), "{error}");
}

#[test]
fn what_needs_the_network_is_refused_by_name() {
    for (expression, cause) in [
        ("http.Get('https://a.example').ok == true", "calls to services"),
        ("globalContext.Get('a', '') == 1", "global context"),
        ("image.GetMetadata('a').size == 1", "from a registry"),
        ("resource.Post('v1', 'pods', 'a', {}) == {}", "other than GET"),
    ] {
        let error = Policies::load_error(&validating(expression));
        assert!(
            error.contains("ValidatingPolicy `p`: podgate does not support")
                && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn an_exception_waives_a_policy_or_hands_it_what_to_allow() {
    let run = |expression, rest: &str| {
        let exception = format!(
            "---\n{{apiVersion: policies.kyverno.io/v1, kind: PolicyException, metadata: {{name: e}},
              spec: {{policyRefs: [{{name: p, kind: ValidatingPolicy}}], {rest}}}}}"
        );
        Policies::load(&(validating(expression) + &exception)).check(&pod(WEB))
    };
    let named = |name| {
        format!("matchConditions: [{{name: n, expression: \"object.metadata.name == '{name}'\"}}]")
    };
    assert_eq!(
        run(NO_LATEST, &named("web")).findings,
        ["audit kyverno/p spec.containers[0].image"]
    );
    run(NO_LATEST, &named("other")).assert_denied("wrong");
    let listed = "object.spec.containers.all(c, c.image in exceptions.allowedImages)";
    assert_eq!(run(listed, "images: ['nginx:latest']").findings, [""; 0]);
    run(listed, "images: [other]").assert_denied("wrong");
}

#[test]
fn a_mutating_policy_changes_pods_and_workloads_and_its_errors_only_warn() {
    let load = |expression: &str| {
        let mutation = json!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": expression}});
        Policies::load(&cel_policy("MutatingPolicy", &format!("mutations: [{mutation}]")))
    };
    let policies = load("Object{spec: Object.spec{hostname: object.spec.containers[0].name}}");
    assert_eq!(policies.review(&create(&pod(WEB))).object["spec"]["hostname"], "web");
    assert_eq!(
        policies.review(&create(&deployment(WEB))).object["spec"]["template"]["spec"]["hostname"],
        "web"
    );
    let broken =
        load("Object{spec: Object.spec{hostname: object.spec.no}}").review(&create(&pod(WEB)));
    assert_eq!(broken.assert_unpatched().findings, ["warn kyverno/p "]);
}

#[test]
fn a_cel_rule_finds_its_parameters() {
    let run = |reference: &str| {
        let rule = format!(
            "validate: {{cel: {{paramKind: {{apiVersion: v1, kind: ConfigMap}}, paramRef: {{{reference}}},
               expressions: [{{expression: 'false', messageExpression: \"'ask ' + params.data.owner\"}}]}}}}"
        );
        Policies::load(&(policy(&rule) + OBJECTS)).review(&create(&pod(WEB)))
    };
    run("name: settings").assert_denied("ask ann");
    run("name: settings, namespace: other").assert_denied("ask hidden");
    run("name: absent").assert_denied("no params found");
    run("name: absent, parameterNotFoundAction: Allow").assert_allowed();
}
