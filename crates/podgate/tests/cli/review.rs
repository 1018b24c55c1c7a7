//! `podgate review` on streams of AdmissionReviews.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use podgate_testbed::{Review, pod, podgate};
use serde_json::{Value, json};

fn review(uid: &str, host_pid: bool) -> Value {
    let mut pod = pod("team", "web");
    pod["spec"]["hostPID"] = json!(host_pid);
    let mut review: Value = serde_json::from_str(&Review::create(&pod).to_string()).unwrap();
    review["request"]["uid"] = json!(uid);
    review
}

fn verdicts(responses: &[Value]) -> Vec<(&str, bool)> {
    responses
        .iter()
        .map(|r| (r["response"]["uid"].as_str().unwrap(), r["response"]["allowed"] == true))
        .collect()
}

#[test]
fn reviews_are_answered_in_order_however_they_are_laid_out() {
    let [a, b, c, d] =
        [review("a", false), review("b", true), review("c", false), review("d", true)];
    let responses =
        podgate!().stdin(format!("{a:#}\n{b}\n\n{c}{d}")).run(&["review"]).ok().json_lines();
    assert_eq!(verdicts(&responses), [("a", true), ("b", false), ("c", true), ("d", false)]);
    let status = &responses[1]["response"]["status"];
    assert_eq!(status["code"], 403);
    assert_eq!(
        status["message"],
        r#"violates PodSecurity "baseline:latest": host namespaces (hostPID=true) [policy default-baseline, rule pod-security/host-namespaces]"#
    );
}

#[test]
fn a_broken_review_is_named_by_its_line_and_the_rest_are_answered() {
    let input = format!("{}\n{{\"request\": \n{}\n", review("a", false), review("b", false));
    let output = podgate!().stdin(input).run(&["review", "-"]).exits(2);
    assert_eq!(verdicts(&output.json_lines()), [("a", true), ("b", true)]);
    assert!(
        output.stderr.contains("invalid JSON") && output.stderr.contains("<stdin>:"),
        "{output}"
    );
}

#[test]
fn text_between_reviews_keeps_its_line_numbers() {
    let reviews = format!("---\n{}\n", review("a", false)).repeat(500);
    let output = podgate!().stdin(reviews + "---\n  a: 1\n").run(&["review"]).exits(2);
    assert_eq!(verdicts(&output.json_lines()), [("a", true); 500]);
    assert!(output.stderr.contains("<stdin>:1002:3: not an AdmissionReview"), "{output}");
}

#[test]
fn each_line_is_answered_before_the_next_is_sent() {
    let podgate = podgate!();
    let mut child =
        podgate.command(&["review"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    // A writer whose buffer is full sends a part of the next line too.
    let [a, b] = ["a", "b"].map(|uid| format!("{}\n", review(uid, false)));
    for (uid, sent) in [("a", a + &b[..10]), ("b", b[10..].into())] {
        child.stdin.as_mut().unwrap().write_all(sent.as_bytes()).unwrap();
        let response = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert_eq!(verdicts(&[response]), [(uid, true)]);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_workload_with_no_namespace_is_judged_in_that_of_the_flag() {
    let namespace = "{apiVersion: v1, kind: Namespace,
        metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: baseline}}}";
    let mut review = review("a", true);
    review["request"]["namespace"] = Value::Null;
    review["request"]["object"]["metadata"]["namespace"] = Value::Null;
    let podgate = podgate!().file("ns.yaml", namespace).stdin(review.to_string());
    let answer = |name| podgate.run(&["review", "-p", "ns.yaml", "-n", name]).ok().json();
    assert_eq!(answer("other")["response"]["allowed"], true);
    let message = answer("strict")["response"]["status"]["message"].to_string();
    assert!(message.contains("hostPID=true"), "{message}");
}
