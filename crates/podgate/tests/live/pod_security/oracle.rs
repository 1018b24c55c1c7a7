//! The API server that the comparisons share, and the tally of their differences.

use std::collections::{HashMap, HashSet};
use std::fmt::Debug;
use std::sync::LazyLock;

use podgate_testbed::{
    Answer, Api, ControlPlane, Program, Reply, eventually, json_lines, podgate, seed,
};
use serde_json::Value;

const AUDIT_POLICY: &str = "\
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, verbs: [create], resources: [{resources: [pods]}]}]
";

static ORACLE: LazyLock<ControlPlane> = LazyLock::new(|| {
    let files = podgate!().file("audit.yaml", AUDIT_POLICY);
    ControlPlane::builder()
        .admission_plugin("LimitPodHardAntiAffinityTopology")
        // Spares each of several hundred namespaces its service account.
        .flag("--disable-admission-plugins=ServiceAccount")
        .flag("--feature-gates=ImageVolume=true")
        .flag(&format!("--audit-policy-file={}", files.path("audit.yaml").display()))
        // Standard output, which goes away with the process.
        .flag("--audit-log-path=-")
        .start()
});

pub fn api() -> &'static Api {
    &ORACLE.api
}

/// The audit annotations of each attempt to create one of these pods.
pub fn audit_annotations(pods: &[Value]) -> Vec<Value> {
    let key = |object: &Value| format!("{}/{}", object["namespace"], object["name"]);
    let mut found = HashMap::new();
    eventually("the audit log has every pod", || {
        let log = ORACLE.api_server().log();
        for mut event in log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            found.insert(key(&event["objectRef"]), event["annotations"].take());
        }
        pods.iter().all(|pod| found.contains_key(&key(&pod["metadata"])))
    });
    pods.iter().map(|pod| found[&key(&pod["metadata"])].clone()).collect()
}

/// Collects differences, so that one run shows several and says how common they are.
#[derive(Default)]
pub struct Tally {
    compared: usize,
    differences: Vec<String>,
}

impl Tally {
    pub fn compare<T: PartialEq + Debug>(&mut self, server: T, podgate: T, input: &Value) {
        self.compared += 1;
        if server != podgate {
            self.differences.push(format!("server:  {server:?}\npodgate: {podgate:?}\non {input}"));
        }
    }

    #[track_caller]
    pub fn assert_agreement(mut self) {
        let count = self.differences.len();
        self.differences.sort_by_key(String::len);
        self.differences.truncate(4);
        assert!(self.compared > 0, "nothing was compared");
        assert!(
            count == 0,
            "{count} of {} differ with seed {}. The shortest:\n\n{}",
            self.compared,
            seed(),
            self.differences.join("\n\n")
        );
    }
}

/// Guards against a generator that drifts to one kind of answer.
#[track_caller]
pub fn assert_mixed(what: &str, outcomes: impl IntoIterator<Item = bool>) {
    let outcomes: Vec<_> = outcomes.into_iter().collect();
    let percent = 100 * outcomes.iter().filter(|&&outcome| outcome).count() / outcomes.len();
    assert!((5..=95).contains(&percent), "{percent}% of the cases are {what}");
}

/// `check`'s result for each object.
pub fn check(podgate: &Program, args: &[&str], objects: &[Value]) -> Vec<Value> {
    let output =
        podgate.stdin(json_lines(objects)).run(&[&["check", "-o", "json", "-"], args].concat());
    assert!(output.code < 2, "{}", output.stderr);
    let results: Vec<Value> = serde_json::from_value(output.json()["results"].take()).unwrap();
    assert_eq!(results.len(), objects.len());
    results
}

/// The distinct messages of a result's findings with this action, in order.
pub fn messages<'a>(result: &'a Value, action: &str) -> Vec<&'a str> {
    let findings = result["findings"].as_array().unwrap().iter().filter(|f| f["action"] == action);
    let mut seen = HashSet::new();
    findings
        .map(|f| f["message"].as_str().unwrap())
        .filter(|&message| seen.insert(message))
        .collect()
}

/// Why an admission plugin refused, without the server's `pods "web" is forbidden: `.
#[track_caller]
pub fn refusal(reply: &Reply) -> Option<&str> {
    if reply.is_ok() {
        return None;
    }
    assert_eq!(reply.code, 403, "{reply}");
    reply.message().split_once(" is forbidden: ").map(|(_, why)| why)
}

pub fn denial(answer: &Answer) -> Option<&str> {
    (!answer.allowed).then_some(&answer.message)
}
