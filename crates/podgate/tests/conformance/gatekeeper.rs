//! Gatekeeper's library: its own suites, its Rego beside `opa`, and its mutators.

use std::fs;

use podgate_testbed::gatekeeper::{keep_only_rego, pod_templates, read, unpack};
use podgate_testbed::{Pods, Review, files_under, json_lines, podgate, seed};
use serde_json::{Value, json};

use crate::support::opa::assert_same_messages;

#[test]
#[ignore = "needs the conformance data: run scripts/test-conformance"]
fn the_suites_pass_with_cel_and_with_only_rego() {
    let podgate = podgate!();
    unpack(&podgate);
    let assert_all_pass = || {
        let output = podgate.run(&["test", "gatekeeper/library"]).ok().stdout;
        assert!(output.contains("270 passed"), "{output}");
    };
    assert_all_pass();

    let mut in_both_languages = 0;
    for path in files_under(&podgate.path("gatekeeper/library")) {
        if path.ends_with("template.yaml") {
            let mut template = read(&path).remove(0);
            in_both_languages += usize::from(template.to_string().contains("K8sNativeValidation"));
            keep_only_rego(&mut template);
            fs::write(path, template.to_string()).unwrap();
        }
    }
    assert_eq!(in_both_languages, 16);
    assert_all_pass();
}

#[test]
#[ignore = "needs the conformance data and opa"]
fn the_rego_gives_the_messages_of_opa_on_generated_pods() {
    let mut pods = Pods::new(seed());
    let mut silent = Vec::new();
    for mut template in pod_templates() {
        keep_only_rego(&mut template.object);
        let mut messages = 0;
        for constraint in &template.constraints {
            let request = |index| {
                let pod = pods.pod();
                let review = if index % 10 == 0 {
                    Review::update(&pods.pod(), &pod)
                } else {
                    Review::create(&pod)
                };
                review.request
            };
            let requests: Vec<_> = (0..60).map(request).collect();
            messages += assert_same_messages(
                &template.object,
                &constraint["spec"]["parameters"],
                &requests,
            );
        }
        silent.extend((messages == 0).then(|| template.object["metadata"]["name"].take()));
    }
    assert!(silent.len() < 8, "too many templates had nothing to say: {silent:?}");
}

#[test]
#[ignore = "needs the conformance data: run scripts/test-conformance"]
fn the_mutators_load_and_settle() {
    let podgate = podgate!();
    unpack(&podgate);
    let files = files_under(&podgate.path("gatekeeper/mutation"));
    let mut mutators: Vec<_> = files
        .iter()
        .filter(|it| it.extension() == Some("yaml".as_ref()))
        .flat_map(|it| read(it))
        .collect();
    mutators.retain(|it| it["apiVersion"].as_str().is_some_and(|it| it.starts_with("mutations.")));
    assert_eq!(mutators.len(), 16);
    for mutator in &mut mutators {
        mutator["spec"]["match"] = json!({});
    }
    let podgate = podgate.file("mutators.json", json_lines(&mutators));
    let mutate = |pods: &[Value]| {
        let answers = podgate
            .review(&["-p", "mutators.json"], &Vec::from_iter(pods.iter().map(Review::create)));
        Vec::from_iter(answers.iter().map(|answer| answer.admitted().clone()))
    };
    // The API server refuses a seccomp field that disagrees with its annotation.
    let has_no_annotations = |pod: &Value| !pod["metadata"].to_string().contains("seccomp");
    let pods: Vec<_> = Pods::new(seed()).filter(has_no_annotations).take(100).collect();
    let mutated = mutate(&pods);
    for pod in &mutated {
        assert!(
            pod["spec"]["containers"][0]["securityContext"]["runAsNonRoot"].is_boolean(),
            "{pod}"
        );
    }
    assert_eq!(mutate(&mutated), mutated);
}
