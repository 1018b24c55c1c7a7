//! Role-based access control over given objects.

use crate::support::Policies;
use podgate_engine::facts::{Access, Authorizer, Permission};
use podgate_engine::{Offline, Timestamp};
use podgate_kubernetes::User;

fn object(kind: &str, metadata: &str, rest: &str) -> String {
    let api = "rbac.authorization.k8s.io/v1";
    format!("---\n{{apiVersion: {api}, kind: {kind}, metadata: {metadata}, {rest}}}\n")
}

/// Binds a ClusterRole to `alice` everywhere.
fn bound(role: &str) -> String {
    let rest = format!(
        "roleRef: {{kind: ClusterRole, name: {role}}}, subjects: [{{kind: User, name: alice}}]"
    );
    object("ClusterRoleBinding", "{name: b}", &rest)
}

fn get_pod() -> Access<'static> {
    let user = User { name: "alice", groups: &["dev"], ..User::default() };
    Access {
        user,
        verb: "get",
        resource: "pods",
        namespace: "team",
        name: "web",
        ..Access::default()
    }
}

fn ask(objects: &str, access: &Access<'_>) -> Permission {
    let policies = Policies::load(objects);
    let facts = Offline { policies: &policies.0, now: Timestamp::UNIX_EPOCH };
    let permission = facts.authorize(access).unwrap();
    assert_eq!(facts.authorize_names(access, &[access.name]), Ok(vec![permission.allowed]));
    permission
}

#[test]
fn a_rule_matches_by_verb_group_resource_name_and_path() {
    let log = Access { subresource: "log", ..get_pod() };
    let health = Access { path: Some("/healthz/etcd"), ..get_pod() };
    for (rule, access, allowed) in [
        ("verbs: [get], apiGroups: [''], resources: [pods]", get_pod(), true),
        ("verbs: ['*'], apiGroups: ['*'], resources: ['*']", log, true),
        ("verbs: [list], apiGroups: [''], resources: [pods]", get_pod(), false),
        ("verbs: [get], apiGroups: [apps], resources: [pods]", get_pod(), false),
        ("verbs: [get], apiGroups: [''], resources: [pods]", log, false),
        ("verbs: [get], apiGroups: [''], resources: [pods/log]", get_pod(), false),
        ("verbs: [get], apiGroups: [''], resources: ['*/log']", log, true),
        ("verbs: [get], apiGroups: [''], resources: ['pods/*']", log, false),
        ("verbs: [get], apiGroups: [''], resources: [pods], resourceNames: [web]", get_pod(), true),
        (
            "verbs: [get], apiGroups: [''], resources: [pods], resourceNames: ['*']",
            get_pod(),
            false,
        ),
        ("verbs: [get], nonResourceURLs: ['/healthz/*']", health, true),
        ("verbs: [get], nonResourceURLs: [/healthz]", health, false),
        ("verbs: ['*'], apiGroups: ['*'], resources: ['*']", health, false),
    ] {
        let objects = object("ClusterRole", "{name: r}", &format!("rules: [{{{rule}}}]"));
        assert_eq!(ask(&(objects + &bound("r")), &access).allowed, allowed, "{rule} {access:?}");
    }
}

#[test]
fn a_role_binding_holds_in_its_namespace_and_is_named_in_the_reason() {
    let rules = "rules: [{verbs: [get], apiGroups: [''], resources: [pods]}]";
    let binding = "roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: app}]";
    let objects = object("Role", "{name: r, namespace: team}", rules)
        + &object("RoleBinding", "{name: b, namespace: team}", binding)
        + &object("RoleBinding", "{name: b, namespace: other}", binding);
    let account = |name| Access { user: User { name, ..User::default() }, ..get_pod() };
    let own = account("system:serviceaccount:team:app");
    assert_eq!(
        ask(&objects, &own).reason,
        r#"RBAC: allowed by RoleBinding "b/team" of Role "r" to ServiceAccount "app/team""#
    );
    assert!(!ask(&objects, &Access { namespace: "other", ..own }).allowed);
    let other = account("system:serviceaccount:other:app");
    assert!(!ask(&objects, &Access { namespace: "other", ..other }).allowed);
}

#[test]
fn aggregation_is_transitive_survives_cycles_and_replaces_written_rules() {
    let gathers = |label| {
        format!("aggregationRule: {{clusterRoleSelectors: [{{matchLabels: {{to: {label}}}}}]}}")
    };
    let rules = |verb| format!("rules: [{{verbs: [{verb}], apiGroups: [''], resources: [pods]}}]");
    let top = format!("{}, {}", gathers("a"), rules("delete"));
    let objects = object("ClusterRole", "{name: a, labels: {to: b}}", &top)
        + &object("ClusterRole", "{name: b, labels: {to: a}}", &gathers("b"))
        + &object("ClusterRole", "{name: c, labels: {to: b}}", &rules("get"))
        + &bound("a");
    assert!(ask(&objects, &get_pod()).allowed);
    assert!(!ask(&objects, &Access { verb: "delete", ..get_pod() }).allowed);
}

#[test]
fn masters_and_cluster_admins_need_no_given_role() {
    let master = User { groups: &["system:masters"], ..User::default() };
    assert!(ask(&bound("absent"), &Access { user: master, ..get_pod() }).allowed);
    assert!(ask(&bound("cluster-admin"), &get_pod()).allowed);
    assert!(!ask(&bound("absent"), &get_pod()).allowed);
}

#[test]
fn what_would_grant_by_mistake_is_a_load_error() {
    let misspelt = object("Role", "{name: r}", "rules: [{verbs: [use], resourceName: [a]}]");
    assert!(Policies::load_error(&misspelt).contains("nearest known field is `resourceNames`"));
    let nameless = bound("r").replace("alice", "''");
    assert_eq!(Policies::load_error(&nameless), "2: subjects[0].name: a name is required");
}
