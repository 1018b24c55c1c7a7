//! More than the webhook can take: each request is denied or shed before its caller gives up,
//! health checks are answered, and memory stays within the chart's limit.

use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use podgate_testbed::{Https, Reply, Review, SLOW_POLICY, peak_memory, pod};
use serde_json::json;

use crate::inputs::{RESTRICTED, Size, unharden};
use crate::{Amount, Bench, Figure, Row, Target};

const TIMEOUT: Duration = Duration::from_secs(4);
/// The kubelet's default.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
const CHART_MEMORY: Amount = Amount::Bytes(512 << 20);

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("overload/20000-containers", |bench| {
            flood(bench, 1, &containers(20_000), Duration::from_millis(500))
        }),
        Row::new("overload/100-huge-pods", |bench| {
            flood(bench, 100, &containers(100_000), TIMEOUT)
        }),
        Row::new("overload/1000-connections", |bench| {
            flood(bench, 1000, &bench.inputs().requests(Size::Large, unharden)[0], TIMEOUT)
        }),
        Row::new("overload/1000-slow-decisions", |bench| {
            flood(bench, 1000, &Review::create(&pod("slow", "web")), TIMEOUT)
        }),
    ]
}

/// A pod whose last container is privileged.
fn containers(count: usize) -> Review {
    let container = |n| {
        let security = json!({"privileged": n == count});
        json!({"name": format!("c{n}"), "image": "app", "securityContext": security})
    };
    let mut pod = pod("team", "web");
    pod["spec"]["containers"] = (1..=count).map(container).collect();
    Review::create(&pod)
}

/// Sends `review`, which must be denied, on each of `connections` for twice the timeout.
fn flood(bench: &Bench, connections: usize, review: &Review, patience: Duration) -> Vec<Figure> {
    rlimit::increase_nofile_limit(8192).expect("room for the connections");
    let podgate = bench.podgate().file("p/level.yaml", RESTRICTED).file("p/slow.yaml", SLOW_POLICY);
    // As many threads as the chart gives it.
    let server = podgate.env("TOKIO_WORKER_THREADS", "4").serve(&["-p", "p"]);
    let (path, body) = (format!("/validate?timeout={}s", TIMEOUT.as_secs()), review.to_string());
    let start = Barrier::new(connections + 1);
    let slowest = |call: &dyn Fn(&Https)| {
        let https = Https::new(&server.https.url, &server.https.ca);
        https.get("/healthz").ok();
        start.wait();
        slowest_of(|| call(&https))
    };
    let post = |https: &Https| assert_refused(&https.post_json(&path, body.as_bytes()));
    let probe = |https: &Https| {
        https.get("/healthz").ok();
        thread::sleep(Duration::from_millis(1));
    };
    let (answer, health) = thread::scope(|scope| {
        let callers = Vec::from_iter((0..connections).map(|_| scope.spawn(|| slowest(&post))));
        let health = slowest(&probe);
        let answers = callers.into_iter().map(|caller| caller.join().expect("no admission"));
        (answers.max().unwrap_or_default(), health)
    });
    let within = |measure, ours, beside: &str, limit| Figure {
        measure,
        ours,
        baseline: limit,
        beside: beside.into(),
        target: Target::AtMost(1.0),
    };
    let memory = Amount::Bytes(peak_memory(server.process.pid()));
    vec![
        within("slowest reply", Amount::Time(answer), "time allowed", Amount::Time(patience)),
        within("slowest probe", Amount::Time(health), "time allowed", Amount::Time(PROBE_TIMEOUT)),
        within("peak memory", memory, "the chart's limit", CHART_MEMORY),
    ]
}

fn slowest_of(call: impl Fn()) -> Duration {
    let (end, mut slowest) = (Instant::now() + 2 * TIMEOUT, Duration::ZERO);
    while Instant::now() < end {
        let start = Instant::now();
        call();
        slowest = slowest.max(start.elapsed());
    }
    slowest
}

fn assert_refused(reply: &Reply) {
    let is_denied = reply.body["response"]["status"]["message"].as_str().is_some_and(|message| {
        message.contains("violates PodSecurity") || message.contains("it took a while")
    });
    // A body that is shed as it arrives has its connection closed, maybe before the reply is read.
    let is_shed = reply.code == 0 || reply.text.contains("at its capacity");
    assert!(is_denied || is_shed, "expected a denial or a refusal, got {reply}");
}
