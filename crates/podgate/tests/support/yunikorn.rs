//! A mock of the YuniKorn scheduler on loopback, and the ConfigMaps that point at it.

use std::sync::atomic::{AtomicUsize, Ordering};

use podgate_testbed::mock::{Mock, Reply};
use serde_json::{Value, json};

pub const ADDRESS: &str = "admissionController.webHook.schedulerServiceAddress";

/// Gives these answers in turn, and is unavailable after that.
pub fn scheduler(answers: &'static [(u16, &str)]) -> Mock {
    let turn = AtomicUsize::new(0);
    Mock::start(move |_| match answers.get(turn.fetch_add(1, Ordering::Relaxed)) {
        Some(&(code, answer)) => Reply::new(code).body(answer),
        None => Reply::new(503),
    })
}

pub fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data,
           "metadata": {"namespace": "yunikorn", "name": name}})
}
