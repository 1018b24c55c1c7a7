//! Which changes may be written to a file.

use podgate_document::{Arena, read_json};
use podgate_engine::{Manifest, Offline, Submitter, Timestamp, Withheld};
use serde_json::{Value as Json, json};

use crate::prediction::{mutating, object};
use crate::support::{Policies, deployment, pod, pod_policy, with};

const APP: &str = "{containers: [{name: app, image: app}]}";
const TEAM: &str = "{defaults: {labels: {team: a}}}";

/// What `--fix` writes or, if it is not `fixing`, what `mutate` does; and what is withheld.
fn written(policies: &str, manifest: &Json, fixing: bool) -> (Json, Vec<(String, Withheld)>) {
    let (policies, arena, submitter) =
        (Policies::load(policies).0, Arena::new(), Submitter::default());
    let facts = Offline { policies: &policies, now: Timestamp::UNIX_EPOCH };
    let manifest = Manifest::of(read_json(&arena, arena.format(manifest)).unwrap());
    let verdict = policies.judge(&arena, manifest, &submitter, &facts).unwrap();
    let written = if fixing { verdict.for_fix(&arena) } else { verdict.without_made_up(&arena) };
    (
        json!(written.object),
        written.withheld.iter().map(|(path, why)| (path.to_string(), *why)).collect(),
    )
}

fn in_team() -> Json {
    with(&deployment(APP), "{spec: {template: {metadata: {labels: {team: a}}}}}")
}

#[test]
fn nothing_that_is_derived_from_a_made_up_value_is_written() {
    for value in [
        "object.metadata.ownerReferences[0].uid",
        "object.metadata.generateName.upperAscii() + 'a'",
        "object.spec.volumes[0].name.split('-')[3]",
        "request.userInfo.username.split(':')[3]",
        "dyn(namespaceObject).metadata.creationTimestamp.split('-')[0]",
    ] {
        let policies = mutating(&format!(
            "[JSONPatch{{op: 'add', path: '/metadata/labels/stamp', value: {value}}}]"
        ));
        for fixing in [false, true] {
            let withheld = vec![("spec.template.metadata.labels.stamp".into(), Withheld::MadeUp)];
            let found =
                written(&(policies.clone() + &pod_policy("p", TEAM)), &deployment(APP), fixing);
            assert_eq!(found, (in_team(), withheld), "{value}");
        }
    }
}

#[test]
fn a_new_container_is_written_whole_or_not_at_all() {
    let agent = "Object.spec.containers{name: 'agent', image: 'a', volumeMounts: object.spec.containers[0].volumeMounts}";
    let policies =
        mutating(&format!("[JSONPatch{{op: 'add', path: '/spec/containers/-', value: {agent}}}]"));
    let withheld = vec![("spec.containers".into(), Withheld::MadeUp)];
    assert_eq!(written(&policies, &pod(APP), false), (pod(APP), withheld));
}

#[test]
fn half_of_a_change_is_not_written_if_it_would_stop_the_rest() {
    let patch = "'done' in object.metadata.labels ? [] : [JSONPatch{op: 'add', path: '/metadata/labels/done', value: 'a'}, \
        JSONPatch{op: 'add', path: '/spec/hostname', value: object.metadata.generateName + 'a'}]";
    let (object, withheld) = written(&mutating(patch), &deployment(APP), false);
    assert_eq!(object, deployment(APP));
    assert_eq!(withheld.last(), Some(&("spec.template".into(), Withheld::Dependent)));
}

#[test]
fn a_fix_displaces_no_pull_secret() {
    let policy =
        pod_policy("p", "{defaults: {labels: {team: a}, imagePullSecrets: [{name: mirror}]}}");
    let field = "spec.template.spec.imagePullSecrets".to_owned();
    let fixed = |account| written(&(policy.clone() + account), &deployment(APP), true);
    assert_eq!(fixed(""), (in_team(), vec![(field.clone(), Withheld::UnknownAccount)]));
    let with_secret = object("ServiceAccount", "default", "imagePullSecrets: [{name: team}]");
    assert_eq!(fixed(&with_secret), (in_team(), vec![(field, Withheld::Displaces)]));

    let whole =
        with(&in_team(), "{spec: {template: {spec: {imagePullSecrets: [{name: mirror}]}}}}");
    let without = object("ServiceAccount", "default", "");
    assert_eq!(fixed(&without), (whole, Vec::new()));
}

#[test]
fn a_fix_does_not_take_away_a_token_that_the_webhook_would_leave() {
    let policies = mutating(
        "[JSONPatch{op: 'add', path: '/spec/automountServiceAccountToken', value: false}]",
    ) + &pod_policy("p", TEAM);
    let withheld =
        vec![("spec.template.spec.automountServiceAccountToken".into(), Withheld::Displaces)];
    assert_eq!(written(&policies, &deployment(APP), true), (in_team(), withheld));
}
