//! Many requests while the policy keeps changing: every answer is right, and memory stays flat.

use std::io::{BufReader, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use podgate_testbed::{Https, Review, peak_memory, read_reply};

use crate::inputs::{RESTRICTED, Size, unharden};
use crate::{Amount, Bench, Figure, Row, Target};

const CONNECTIONS: usize = 2;
/// The policy moves between two versions that give the same verdicts. A denial tells which it was.
const VERSIONS: [&str; 2] = ["v1.33", "v1.34"];

pub fn rows() -> Vec<Row> {
    vec![Row::new("soak", soak)]
}

fn soak(bench: &Bench) -> Vec<Figure> {
    let podgate = bench.podgate();
    let publish = |turn: usize| {
        let level = format!("level: restricted, version: {}", VERSIONS[turn % 2]);
        let draft =
            podgate.file("draft", RESTRICTED.replace("level: restricted", &level)).path("draft");
        std::fs::rename(draft, podgate.path("policy.yaml")).expect("a scratch folder");
    };
    publish(0);
    // The log of ten million decisions would fill the disk.
    let server = podgate.serve(&["-p", "policy.yaml", "--decision-log", "off"]);
    let mut inputs = bench.inputs();
    let admitted =
        inputs.requests(Size::Small, |_| {}).into_iter().take(12).map(|review| (review, true));
    let denied =
        inputs.requests(Size::Small, unharden).into_iter().take(4).map(|review| (review, false));
    let batch: Vec<_> = admitted.chain(denied).collect();

    let reloads = AtomicUsize::new(0);
    let peak_after = |requests: usize| {
        thread::scope(|scope| {
            let send = || send(&server.https, &batch, requests / CONNECTIONS, &reloads);
            let senders: Vec<_> = (0..CONNECTIONS).map(|_| scope.spawn(send)).collect();
            while !senders.iter().all(|sender| sender.is_finished()) {
                publish(reloads.load(Ordering::Relaxed) + 1);
                thread::sleep(Duration::from_millis(200));
            }
        });
        Amount::Bytes(peak_memory(server.process.pid()))
    };
    let total = bench.options.soak_requests;
    let (baseline, ours) = (peak_after(total / 10), peak_after(total - total / 10));
    let beside =
        format!("the first tenth of {total} requests and {} reloads", reloads.into_inner());
    vec![Figure { measure: "peak memory", ours, baseline, beside, target: Target::AtMost(1.1) }]
}

/// Sends whole batches without waiting for each reply, so that the client costs little.
fn send(https: &Https, batch: &[(Review, bool)], requests: usize, reloads: &AtomicUsize) {
    let post = |(review, _): &(Review, bool)| {
        let body = review.to_string();
        format!(
            "POST /validate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
    };
    let opening = |(review, allowed): &(Review, bool)| {
        format!(r#""uid":{},"allowed":{allowed}"#, review.request["uid"])
    };
    let (posts, openings): (String, Vec<_>) =
        batch.iter().map(|case| (post(case), opening(case))).unzip();
    let mut stream = BufReader::new(https.connect());
    for _ in 0..requests.div_ceil(batch.len()) {
        let before = reloads.load(Ordering::Relaxed);
        stream.get_mut().write_all(posts.as_bytes()).expect("an open connection");
        for opening in &openings {
            let (_, reply) = read_reply(&mut stream);
            assert!(reply.contains(opening), "expected {opening}, got {reply}");
            if reply.contains(VERSIONS[(before + 1) % 2]) {
                reloads.fetch_max(before + 1, Ordering::Relaxed);
            }
        }
    }
}
