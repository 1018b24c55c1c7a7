//! PodSecurityPolicy and SecurityContextConstraints through the commands.

use podgate_testbed::{Program, Review, host_pid_pod, pod, podgate, workspace};
use serde_json::json;

const PSP: [&str; 4] = ["-p", "psp/policies.yaml", "-p", "psp/grants.yaml"];

#[test]
fn check_points_at_the_field_that_keeps_a_pod_from_its_closest_policy() {
    let check = |more: &[&str]| {
        podgate!()
            .in_examples()
            .run(&[&["check", "-o", "json", "psp/shipper.yaml"], &PSP[..], more].concat())
    };
    let findings = check(&[]).exits(1).json()["results"][0]["findings"].take();
    let [finding] = findings.as_array().unwrap().as_slice() else { panic!("{findings}") };
    assert_eq!(
        json!([finding["rule"], finding["policy"], finding["line"]]),
        json!(["psp/host-paths", "node-logs", 18])
    );
    assert_eq!(finding["path"], "spec.template.spec.containers[0].volumeMounts[0].readOnly");
    check(&["-p", "psp/exception.yaml"]).ok();
    check(&["--action", "warn"]).ok();
}

#[test]
fn mutate_writes_the_defaults_into_the_template() {
    let output = podgate!()
        .in_examples()
        .run(&[&["mutate", "-o", "json", "psp/web.yaml"], &PSP[..]].concat());
    let template = output.ok().json()["spec"]["template"].take();
    assert_eq!(template["metadata"]["annotations"]["kubernetes.io/psp"], "confined");
    assert_eq!(template["spec"]["containers"][0]["securityContext"]["runAsUser"], 10000);
}

#[test]
fn without_grants_the_answer_says_how_to_grant() {
    let output = podgate!()
        .in_examples()
        .run(&["check", "-p", "psp/policies.yaml", "psp/web.yaml"])
        .exits(1);
    assert!(output.stderr.contains("no loaded object grants"), "{output}");
    assert!(output.stdout.contains("create rolebinding psp:confined"), "{output}");
}

#[test]
fn a_given_scc_replaces_the_stock_one_of_its_name() {
    let check = |program: Program| program.run(&["check", "--openshift", "scc/database.yaml"]);
    assert!(check(podgate!().in_examples()).exits(1).stdout.contains("must be in the ranges"));
    let own = "{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints,
        metadata: {name: restricted-v2}, groups: ['system:authenticated'],
        runAsUser: {type: RunAsAny}, seLinuxContext: {type: RunAsAny}}";
    check(podgate!().in_examples().stdin(own).arg("-p").arg("-")).ok();
}

#[test]
fn review_answers_openshifts_reviews_among_admission_reviews() {
    let privileged = host_pid_pod("team", "web");
    let own = json!({"apiVersion": "security.openshift.io/v1", "kind": "PodSecurityPolicySelfSubjectReview",
                     "spec": {"template": {"spec": privileged["spec"]}}});
    let input = format!("{own}\n{}\n{own:#}\n", Review::create(&privileged));
    let args = ["review", "--openshift", "--as", "root", "--as-group", "system:cluster-admins"];
    let answers = podgate!().stdin(input).run(&args).ok().json_lines();
    assert_eq!(answers[0]["status"]["allowedBy"]["name"], "privileged");
    assert_eq!(answers[1]["response"]["allowed"], false);
    assert_eq!(answers[2], answers[0]);
}

#[test]
fn an_invalid_policy_is_refused_with_its_file_and_line() {
    let policies = std::fs::read_to_string(workspace().join("examples/psp/policies.yaml")).unwrap();
    let podgate = podgate!()
        .file("bad.yaml", policies.replace("pathPrefix: /var/log", "pathPrefix: /var/.."));
    let error = podgate.run(&["review", "-p", "bad.yaml"]).exits(2).stderr;
    assert!(error.contains("bad.yaml:28:") && error.contains("must not contain '..'"), "{error}");
}

#[test]
fn an_empty_export_does_not_admit_everything() {
    let args = ["check", "-p", "-", "-p", "psp/grants.yaml", "psp/web.yaml"];
    let error = podgate!().in_examples().stdin("").run(&args).exits(2).stderr;
    assert!(error.contains("<stdin>: holds no policy or object"), "{error}");
}

#[test]
fn a_byte_that_is_not_utf_8_hides_no_review() {
    let review = format!("{}\n", Review::create(&pod("team", "web")));
    let input = [b"# caf\xe9\n", review.as_bytes()].concat();
    let answers = podgate!().stdin(input).run(&["review", "--openshift"]).ok().json_lines();
    assert_eq!(answers[0]["response"]["allowed"], true);
}
