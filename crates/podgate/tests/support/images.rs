//! The policies, credentials and pods that pinning needs.
#![allow(dead_code, reason = "each suite uses a part")]

use base64::prelude::{BASE64_STANDARD, Engine};
pub use podgate_testbed::sha256;
use podgate_testbed::{Answer, Program, Review, pod, podgate};
use serde_json::{Value, json};

pub const USER: &str = "robot";
pub const PASSWORD: &str = "s3cret:word";

/// The `Authorization` header of [`USER`].
pub fn basic() -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}")))
}

pub fn docker_config(registry: &str, password: &str) -> String {
    let auth = BASE64_STANDARD.encode(format!("{USER}:{password}"));
    json!({"auths": {registry: {"auth": auth}}}).to_string()
}

/// podgate, with this `images` section in `policy.json`, and its Docker config in `config.json`.
pub fn with_images(images: Value) -> Program {
    let policy = json!({"apiVersion": "podgate.dev/v1", "kind": "PodPolicy",
                        "metadata": {"name": "images"}, "spec": {"images": images}});
    let podgate = podgate!().file("policy.json", policy.to_string());
    podgate.env("DOCKER_CONFIG", podgate.path(""))
}

pub fn pinning(registry: &str) -> Program {
    with_images(json!({"allow": [registry], "pin": true}))
}

/// The flags for that policy, with time enough for a busy machine.
pub const PIN: [&str; 5] = ["-p", "policy.json", "--resolve-tags", "--registry-timeout", "25"];

pub fn running(image: &str) -> Value {
    let mut pod = pod("team", "web");
    pod["spec"]["containers"][0]["image"] = json!(image);
    pod
}

pub fn image_of(pod: &Value) -> &str {
    pod["spec"]["containers"][0]["image"].as_str().unwrap()
}

pub fn review(podgate: &Program, flags: &[&str], image: &str) -> Answer {
    podgate.review(&[&PIN, flags].concat(), &[Review::create(&running(image))]).remove(0)
}
