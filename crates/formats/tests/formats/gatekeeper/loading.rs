//! What is refused at load, and in which words.

use serde_json::json;

use super::{ALWAYS, cel_template, constraint, document, template, template_with};
use crate::support::{Policies, yaml};

#[track_caller]
fn assert_refused(documents: &str, cause: &str) {
    let error = Policies::load_error(documents);
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_template_that_cannot_run_is_refused_by_name() {
    let cases = [
        ("violation[r] { r := http.send({}) }", "template `t`: line 2: http.send is not supported"),
        ("violation[r] { r := external_data({}) }", "external_data is not supported"),
        (
            "violation[r] { r := io.jwt.decode(\"\") }",
            "io.jwt.decode is undefined or not supported",
        ),
        ("violation[r] { r := data.lib.gone.x }", "data.lib is not defined"),
        ("violation[r] { r := data.other }", "data.other is not defined"),
        ("deny[r] { r := 1 }", "there is no rule named violation"),
    ];
    cases.into_iter().for_each(|(rules, cause)| assert_refused(&template(rules), cause));
    assert_refused(
        &cel_template("{validations: [{expression: '1 +'}]}"),
        "source.validations[0].expression: template `t`",
    );
    assert_refused(&template_with(&json!({}), "{}"), "expected `rego`, or `code`");
    assert_refused(
        &template(ALWAYS).replace(r#""name":"t""#, r#""name":"u""#),
        "the name must be `t`",
    );
    assert_refused(
        &document("externaldata", "Provider", "p", json!({})),
        "Provider `p` cannot be enforced",
    );
    assert_refused(&document("mutations", "Asign", "a", json!({})), "Asign `a` cannot be enforced");
    assert_refused(&document("config", "Config", "other", json!({})), "must be named `config`");
    let tenants = document("config", "Config", "config", yaml("{}"))
        .replace(r#""name":"#, r#""uid":"1","namespace":"team","name":"#);
    assert_refused(&tenants, "counts only in `gatekeeper-system`");
}

#[test]
fn a_constraint_is_checked_against_its_template() {
    let schema = "{type: object, required: [repos], properties: {most: {type: integer, maximum: 9},
        repos: {type: array, items: {type: string, pattern: '/$'}}, mode: {type: string, enum: [a, b]}}}";
    let template = template_with(&json!({"rego": format!("package t\n{ALWAYS}")}), schema);
    let cases = [
        (
            "{parameters: {repo: []}}",
            "the template has no parameter `repo`; the nearest is `repos`",
        ),
        ("{parameters: {repos: a/}}", "spec.parameters.repos: must be of type array, not a string"),
        (
            "{parameters: {repos: [a]}}",
            "spec.parameters.repos[0]: the template's schema asks for `pattern",
        ),
        ("{parameters: {repos: [], most: 10}}", "`maximum: 9`"),
        ("{parameters: {repos: [], mode: c}}", "`enum: [\"a\",\"b\"]`"),
        ("{parameters: {}}", "`required: [\"repos\"]`"),
        ("{match: {namespace: [a]}}", "unknown field `namespace`"),
        ("{match: {namespaces: ['a*b']}}", "only at the start or the end"),
        ("{enforcementAction: audit}", "unknown variant `audit`"),
        ("{enforcementAction: scoped}", "`scoped` needs actions"),
    ];
    for (spec, cause) in cases {
        assert_refused(&(template.clone() + &constraint("c", spec)), cause);
    }
    assert_refused(
        &constraint("c", "{}"),
        "`c` cannot be enforced: no valid ConstraintTemplate defines T",
    );
    let legacy = template.replace("templates.gatekeeper.sh/v1", "templates.gatekeeper.sh/v1beta1");
    Policies::load(&(legacy + &constraint("c", "{parameters: {repos: [], undeclared: 1}}")));
}
