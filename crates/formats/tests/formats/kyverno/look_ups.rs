//! A rule's context: ConfigMaps and reads of the API.

use super::{WEB, in_team, policy, says};
use crate::support::{Policies, create, pod, with};

pub const OBJECTS: &str = "
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team}, data: {owner: ann, greeting: 'hi {{ request.name }}'}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: other}, data: {owner: hidden}}
---
{apiVersion: v1, kind: Service, metadata: {name: a, namespace: team, labels: {tier: web}}}
---
{apiVersion: v1, kind: Service, metadata: {name: b, namespace: other, labels: {tier: db}}}
";

fn reading(entry: &str, message: &str) -> String {
    policy(&format!("context: [{{name: c, {entry}}}], {}", says(message))) + OBJECTS
}

#[test]
fn an_entry_reads_the_objects_that_are_given() {
    let names = |url: &str| {
        format!("apiCall: {{urlPath: '{url}', jmesPath: 'sort(items[].metadata.name)'}}")
    };
    for (entry, message, answer) in [
        (
            "configMap: {name: settings, namespace: '{{ request.namespace }}'}".into(),
            "{{ c.data.owner }}",
            "=ann",
        ),
        ("configMap: {name: settings, namespace: team}".into(), "{{ c.data.greeting }}", "=hi web"),
        (
            "configMap: {name: settings, namespace: team}".into(),
            "{{- c.data.greeting }}",
            "=hi {{ request.name }}",
        ),
        (
            "configMap: {name: absent}".into(),
            "{{ c.data.owner || 'x' }}",
            "configmaps \"absent\" not found",
        ),
        ("configMap: {name: absent}".into(), "unused", "=unused"),
        (names("/api/v1/services"), "{{ c }}", r#"=["a","b"]"#),
        (names("/api/v1/namespaces/{{ request.namespace }}/services"), "{{ c }}", r#"=["a"]"#),
        (names("/api/v1/services?labelSelector=tier%3Ddb"), "{{ c }}", r#"=["b"]"#),
        (names("/api/v1/services?labelSelector=tier+notin+(db,x),!old"), "{{ c }}", r#"=["a"]"#),
        (names("/api/v1/services?fieldSelector=metadata.name!=a"), "{{ c }}", r#"=["b"]"#),
        (names("/apis/apps/v1/deployments"), "{{ c }}", "=[]"),
        (
            "apiCall: {urlPath: /api/v1/namespaces/team/services/a}".into(),
            "{{ c.metadata.labels.tier }}",
            "=web",
        ),
        ("apiCall: {urlPath: /api/v1/namespaces/team}".into(), "{{ c.metadata.name }}", "=team"),
        (
            "apiCall: {urlPath: /api/v1/namespaces/team/services/b, default: none}".into(),
            "{{ c }}",
            "=none",
        ),
    ] {
        Policies::load(&reading(&entry, message)).review(&create(&pod(WEB))).assert_denied(answer);
    }
}

#[test]
fn a_tenant_reads_only_its_own_namespace() {
    let run =
        |entry| Policies::load(&in_team(&reading(entry, "{{ c }}"))).review(&create(&pod(WEB)));
    run("configMap: {name: settings, namespace: team}").assert_denied("ann");
    for entry in [
        "configMap: {name: settings, namespace: other}",
        "apiCall: {urlPath: /api/v1/configmaps}",
        "apiCall: {urlPath: /api/v1/namespaces}",
        "apiCall: {urlPath: /api/v1/namespaces/other}",
        "apiCall: {urlPath: /api/v1/namespaces/other/configmaps/settings}",
    ] {
        assert!(!run(entry).assert_denied("cannot read outside it").message.contains("hidden"));
    }
}

#[test]
fn the_objects_own_text_is_never_evaluated() {
    let entry = "configMap: {name: settings, namespace: other}";
    for (message, note) in [
        ("{{ request.object.metadata.annotations.note }}!", "{{ c.data.owner }}"),
        (
            "{{ request.object.metadata.annotations }}",
            "{{ request.object.metadata.annotations.note }}",
        ),
        (
            "{{ to_lower('{{ request.object.metadata.annotations.note }}') }}",
            "' && c.data.owner || '",
        ),
    ] {
        let mut request = create(&with(&pod(WEB), "{metadata: {annotations: {note: x}}}"));
        request["object"]["metadata"]["annotations"]["note"] = note.into();
        let outcome = Policies::load(&reading(entry, message)).review(&request);
        assert!(
            outcome.message.contains(note.trim_matches('\''))
                && !outcome.message.contains("hidden"),
            "{outcome:?}"
        );
    }
}
