//! Namespaces with every mix of Pod Security labels, in the API server and in a file for `-p`.

use fastrand::Rng;
use podgate_testbed::{Program, eventually, json_lines, path_of, pod, podgate, seed};
use serde_json::{Value, json};

use super::oracle::api;

/// The oracle's minor version, beyond which it knows no standards.
const NEWEST: u32 = 34;

/// Namespaces that the server has, whose labels are not yet in effect.
pub struct Namespaces {
    rng: Rng,
    all: Vec<Value>,
}

impl Namespaces {
    /// One for each level and version, and as many again with random labels.
    pub fn create(prefix: &str) -> Self {
        let mut rng = Rng::with_seed(seed());
        let mut label_sets = Vec::new();
        for level in ["baseline", "restricted"] {
            label_sets.extend((0..=NEWEST).map(|minor| {
                json!({label("enforce"): level, label("enforce-version"): format!("v1.{minor}")})
            }));
        }
        label_sets.extend((0..70).map(|index| random_labels(&mut rng, index % 3 == 0)));
        label_sets.push(json!({label("enforce"): "restricted"}));

        let create = |(index, labels)| {
            let metadata = json!({"name": format!("{prefix}-{index}")});
            let bare = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
            let mut namespace = api().create(&bare).ok();
            namespace["metadata"]["labels"] = labels;
            namespace
        };
        Self { rng, all: label_sets.into_iter().enumerate().map(create).collect() }
    }

    /// Moves a pod to one of the namespaces.
    pub fn place(&mut self, pod: &mut Value) {
        let unpinned = !changes_after_the_oracle(pod);
        let mut choices = std::iter::repeat_with(|| self.rng.choice(&self.all).unwrap());
        let namespace = choices.find(|namespace| unpinned || is_pinned(namespace)).unwrap();
        pod["metadata"]["namespace"] = namespace["metadata"]["name"].clone();
    }

    /// Puts the labels into effect, and returns a podgate that has them and no other policy.
    pub fn enforce(self) -> Program {
        // The server refuses malformed labels, which older clusters have, except through `status`.
        let label =
            |namespace| api().put(&format!("{}/status", path_of(namespace)), namespace).ok();
        let stored: Vec<_> = self.all.iter().map(label).collect();
        // Its cache learns of changes in order.
        let probe = pod(stored.last().unwrap()["metadata"]["name"].as_str().unwrap(), "probe");
        eventually("the labels are in effect", || api().dry_run().create(&probe).code == 403);
        podgate!()
            .file("namespaces.json", json_lines(&stored))
            .arg("-p")
            .arg("namespaces.json")
            .arg("--kubernetes-version=1.34")
    }
}

fn label(name: &str) -> String {
    format!("pod-security.kubernetes.io/{name}")
}

fn random_labels(rng: &mut Rng, malformed: bool) -> Value {
    let mut labels = json!({});
    for mode in ["enforce", "warn", "audit"] {
        let level = rng.choice(["privileged", "baseline", "restricted"]).unwrap().to_owned();
        let version =
            if rng.u8(..5) == 0 { "latest".into() } else { format!("v1.{}", rng.u32(..=NEWEST)) };
        for (key, value, mistakes) in [
            (label(mode), level, ["Baseline", "strict", ""]),
            (label(&format!("{mode}-version")), version, ["1.24", "v1.07", "v2.0"]),
        ] {
            if malformed && rng.u8(..4) == 0 {
                labels[key] = json!(rng.choice(mistakes));
            } else if rng.u8(..4) > 0 {
                labels[key] = json!(value);
            }
        }
    }
    labels
}

/// Whether `latest` means something else for this pod in podgate, which knows later standards.
fn changes_after_the_oracle(pod: &Value) -> bool {
    let sysctls = pod["spec"]["securityContext"]["sysctls"].to_string();
    pod["spec"]["hostUsers"] == false
        || ["tcp_slow_start_after_idle", "tcp_notsent_lowat"]
            .iter()
            .any(|name| sysctls.contains(name))
}

fn is_pinned(namespace: &Value) -> bool {
    let labels = &namespace["metadata"]["labels"];
    ["enforce", "warn", "audit"].iter().all(|mode| {
        match labels[label(&format!("{mode}-version"))].as_str() {
            Some(version) => (0..=NEWEST).any(|minor| version == format!("v1.{minor}")),
            None => labels[label(mode)].is_null(),
        }
    })
}
