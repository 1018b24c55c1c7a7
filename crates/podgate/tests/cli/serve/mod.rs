//! `podgate serve` without a cluster: what it reloads, what it tells, and how it stops.

mod lifecycle;
mod observability;
mod reloading;
mod tls;

use podgate_testbed::{Https, Process, Program, Review, Server, eventually, free_port, pod};
use serde_json::{Value, json};

fn policy(name: &str, level: &str) -> String {
    format!(
        "apiVersion: podgate.dev/v1\nkind: PodPolicy\nmetadata: {{name: {name}}}\n\
         spec:\n  podSecurity: {{level: {level}}}\n"
    )
}

/// Meets `baseline`, and not `restricted`.
fn plain() -> Review {
    Review::create(&pod("team", "web"))
}

fn on_host() -> Review {
    let mut pod = pod("team", "agent");
    pod["spec"]["hostPID"] = json!(true);
    Review::create(&pod)
}

/// A server and its metrics port.
struct Observed {
    server: Server,
    metrics: Https,
}

impl Observed {
    fn start(program: &Program, args: &[&str]) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let server = program.serve(&[args, &["--metrics-listen", &address]].concat());
        Self { server, metrics: Https::new(&format!("http://{address}"), "") }
    }

    fn metric(&self, series: &str) -> Option<f64> {
        let text = self.metrics.get("/metrics").text;
        text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }
}

/// Waits for the first log line with this message.
fn logged(process: &Process, message: &str) -> Value {
    let find = || {
        let log = process.log();
        let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        lines.find(|line| line["message"] == message)
    };
    eventually(&format!("the log says: {message}"), || find().is_some());
    find().unwrap()
}
