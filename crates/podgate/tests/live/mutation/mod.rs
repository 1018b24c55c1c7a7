//! Random policies on random valid pods: a second pass changes nothing, and the API server accepts
//! each result. Set `SEEDS=FIRST..END` to try others.

mod random;

use std::ops::Range;

use podgate_testbed::{Api, ControlPlane, Program, Review, json_lines, podgate};
use random::Random;
use serde_json::Value;

const PODS_FOR_EACH_SET: usize = 12;

/// What each kind of policy leaves in a pod, to show that each took part.
const MARKS: [&str; 8] = [
    "kubernetes.io/psp",
    "openshift.io/scc",
    "mirror.example",
    "yunikorn.apache.org/app-id",
    "localhostProfile\":\"web",
    "example.com/Owner",
    "forcePull",
    "\"cel\":",
];

fn seeds() -> Range<u64> {
    let Ok(given) = std::env::var("SEEDS") else { return 0..40 };
    let (first, end) = given.split_once("..").expect("SEEDS=FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// One pod's way through a set of policies that admits it.
struct Passage {
    given: Value,
    once: Value,
    /// The result of the second pass, or why it was denied.
    twice: Result<Value, String>,
}

/// As the webhook sees them: defaulted by the API server.
fn reviewed(podgate: &Program, pods: &[Value]) -> Vec<Passage> {
    let pass = |pods: Vec<&Value>| {
        podgate.review(
            &["-p", "policies.json"],
            &pods.into_iter().map(Review::create).collect::<Vec<_>>(),
        )
    };
    let first = pass(pods.iter().collect());
    let second = pass(first.iter().map(|answer| &answer.object).collect());
    let passes = pods.iter().zip(first).zip(second).filter(|((_, first), _)| first.allowed);
    let passages = passes.map(|((given, first), second)| Passage {
        given: given.clone(),
        once: first.object,
        twice: if second.allowed { Ok(second.object) } else { Err(second.message) },
    });
    passages.collect()
}

/// As `podgate mutate` sees them: as they were written.
fn mutated(podgate: &Program, pods: &[Value]) -> Vec<Passage> {
    let run = |command, pods: &[Value]| {
        let output =
            podgate.stdin(json_lines(pods)).run(&[command, "-", "-p", "policies.json", "-ojson"]);
        assert!(output.code <= 1, "{output}");
        output
    };
    let (verdicts, once) = (run("check", pods).json(), run("mutate", pods).json_lines());
    let (later, twice) = (run("check", &once).json(), run("mutate", &once).json_lines());
    let admitted = (0..pods.len()).filter(|&index| verdicts["results"][index]["allowed"] == true);
    let passages = admitted.map(|index| Passage {
        given: pods[index].clone(),
        once: once[index].clone(),
        twice: match &later["results"][index] {
            result if result["allowed"] == true => Ok(twice[index].clone()),
            result => Err(result["findings"].to_string()),
        },
    });
    passages.collect()
}

impl Passage {
    fn fault(&self, api: &Api) -> Option<String> {
        let reply = api.create(&self.once);
        match &self.twice {
            _ if !reply.is_ok() => Some(format!("the API server refuses it: {}", reply.message())),
            Err(why) => Some(format!("a second pass denies it: {why}")),
            Ok(twice) => {
                difference(&self.once, twice).map(|it| format!("a second pass changes {it}"))
            }
        }
    }
}

/// The first place where two values differ, and how.
fn difference(a: &Value, b: &Value) -> Option<String> {
    match (a, b) {
        _ if a == b => None,
        (Value::Object(old), Value::Object(new)) => (old.keys().chain(new.keys()))
            .find_map(|key| Some(format!("/{key}{}", difference(&a[key], &b[key])?))),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            (0..old.len()).find_map(|i| Some(format!("/{i}{}", difference(&a[i], &b[i])?)))
        }
        _ => Some(format!(" from {a} to {b}")),
    }
}

#[test]
#[ignore = "needs a control plane"]
fn every_admitted_pod_is_settled_and_valid() {
    let cluster = ControlPlane::start();
    let api = cluster.api.dry_run();
    let (mut tried, mut changed, mut faults) = (0, 0, Vec::new());
    let mut unseen = MARKS.to_vec();
    for seed in seeds() {
        let mut random = Random::new(seed);
        let policies = json_lines(&random.policies());
        let podgate = podgate!().file("policies.json", &policies).arg("--kubernetes-version=1.34");
        let written: Vec<_> = (0..PODS_FOR_EACH_SET).map(|_| random.pod()).collect();
        let defaulted: Vec<_> = written.iter().map(|pod| api.create(pod).ok()).collect();
        tried += written.len() + defaulted.len();
        for passage in reviewed(&podgate, &defaulted).iter().chain(&mutated(&podgate, &written)) {
            let Passage { given, once, .. } = passage;
            changed += usize::from(given != once);
            unseen.retain(|mark| !once.to_string().contains(mark));
            let context =
                |fault| format!("seed {seed}: {fault}\nfrom {given}\nto {once}\n{policies}");
            faults.extend(passage.fault(&api).map(context));
        }
    }
    println!("{tried} pods tried, {changed} admitted with changes, {} faults", faults.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(unseen.is_empty(), "no admitted pod shows {unseen:?}");
    assert!(changed * 2 > tried, "only {changed} of {tried} pods were admitted with changes");
}
