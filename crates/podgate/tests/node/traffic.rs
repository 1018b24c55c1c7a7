//! Pods that are created again and again while something else goes on.

use std::panic::resume_unwind;
use std::thread;

use podgate_testbed::{host_pid_pod, pod};

use crate::node::Node;

/// Whether a good pod is admitted and a bad one is denied by its policy. If not, what happened.
pub fn enforces(node: &Node) -> Result<(), String> {
    let [good, bad] = [pod("team", "a"), host_pid_pod("team", "a")]
        .map(|pod| node.create(&pod, "--dry-run=server"));
    let is_right = good.code == 0 && bad.code == 1 && bad.stderr.contains("hostPID");
    is_right.then_some(()).ok_or_else(|| format!("{good}\n{bad}"))
}

/// Fails if any verdict is lost or wrong while `change` runs.
pub fn unbroken_during(node: &Node, change: impl FnOnce() + Send) {
    let (mut rounds, mut wrong) = (0, Vec::new());
    thread::scope(|scope| {
        let changing = scope.spawn(change);
        while !changing.is_finished() {
            wrong.extend(enforces(node).err());
            rounds += 1;
        }
        changing.join().unwrap_or_else(|panic| resume_unwind(panic));
    });
    assert!(rounds > 0 && wrong.is_empty(), "{} of {rounds} rounds: {wrong:#?}", wrong.len());
}
