//! Putting a webhook under load, as an API server would: HTTP/1.1 over TLS, kept alive.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use podgate_testbed::{Https, Reply, Review, Server, cpu_time, peak_memory};

use crate::{Bench, Comparison};

const CONNECTIONS: usize = 16;
/// For each connection in each round, however long the round.
const MOST_REQUESTS: usize = 100_000;

/// A running webhook. It stops, if we started it, when its last [`Load`] is dropped.
#[derive(Clone)]
pub struct Webhook {
    name: String,
    https: Https,
    pid: u32,
    _server: Option<Arc<Server>>,
}

impl Webhook {
    pub fn new(name: &str, server: Server) -> Self {
        let (https, pid) = (server.https.clone(), server.process.pid());
        Self { name: name.into(), https, pid, _server: Some(Arc::new(server)) }
    }

    /// One that someone else started.
    pub fn running(origin: &str, pid: u32) -> Self {
        Self { name: origin.into(), https: Https::unverified(origin), pid, _server: None }
    }

    /// What the table calls it when it is the baseline.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// These requests, over and over, to one endpoint.
    pub fn load(&self, path: &str, requests: &[Review], expect: Expect) -> Load {
        let requests = requests.iter().map(|review| (review.clone(), review.to_string()));
        Load { webhook: self.clone(), path: path.into(), requests: requests.collect(), expect }
    }
}

/// The answer that every request must get.
#[derive(Clone, Copy, Debug)]
pub enum Expect {
    Admitted,
    /// Admitted, with a patch.
    Patched,
    /// Denied, with this text in the message.
    Denied(&'static str),
    AnyVerdict,
}

impl Expect {
    fn is_met(self, review: &Review, reply: &Reply) -> bool {
        let response = &reply.body["response"];
        let Some(allowed) = response["allowed"].as_bool() else { return false };
        response["uid"] == review.request["uid"]
            && match self {
                Self::Admitted => allowed,
                Self::Patched => allowed && response["patch"].is_string(),
                Self::Denied(why) => {
                    let message = response["status"]["message"].as_str().unwrap_or_default();
                    !allowed && message.contains(why)
                }
                Self::AnyVerdict => true,
            }
    }
}

pub struct Load {
    webhook: Webhook,
    path: String,
    requests: Vec<(Review, String)>,
    expect: Expect,
}

impl Load {
    /// Applies the load for `time`, and returns the server's CPU time for each request.
    pub fn cpu_per_request(&self, time: Duration) -> Duration {
        let before = cpu_time(self.webhook.pid);
        let end = Instant::now() + time;
        let answered: u32 = thread::scope(|scope| {
            let connections: Vec<_> =
                (0..CONNECTIONS).map(|first| scope.spawn(move || self.send(first, end))).collect();
            connections.into_iter().map(|thread| thread.join().expect("right answers")).sum()
        });
        (cpu_time(self.webhook.pid) - before) / answered
    }

    fn send(&self, first: usize, end: Instant) -> u32 {
        let mut answered = 0;
        for (review, body) in self.requests.iter().cycle().skip(first).take(MOST_REQUESTS) {
            let reply = self.webhook.https.post_json(&self.path, body.as_bytes());
            assert!(self.expect.is_met(review, &reply), "expected {:?}, got {reply}", self.expect);
            answered += 1;
            if Instant::now() >= end {
                break;
            }
        }
        answered
    }
}

impl Bench {
    pub fn compare_loads(&self, ours: &Load, baseline: &Load) -> Comparison {
        let time = Duration::from_secs(self.options.round_time.get().into());
        for load in [ours, baseline] {
            // Opens the connections and warms the caches.
            load.cpu_per_request(time / 4);
        }
        Comparison {
            beside: baseline.webhook.name.clone(),
            timed: "CPU a request",
            times: self
                .alternate([&|| ours.cpu_per_request(time), &|| baseline.cpu_per_request(time)]),
            peaks: [ours, baseline].map(|load| peak_memory(load.webhook.pid)),
        }
    }
}
