//! Verifying signatures: from the webhook's cache, and in `check` beside `cosign verify`.

use std::time::Instant;

use podgate_testbed::{Cosign, Registry, json_lines, pod};
use serde_json::{Value, json};

use crate::figure::Amount;
use crate::inputs::{RESTRICTED, Size};
use crate::{Bench, Expect, Figure, Row, Run, Target};

const REPOSITORY: &str = "team/app";
const CHECKED_IMAGES: usize = 100;

/// A registry on loopback, with images that cosign 3 has signed.
struct Signed {
    registry: Registry,
    cosign: Cosign,
    /// Each has the tag that is its index, and is named here by digest.
    images: Vec<String>,
}

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("signatures/cached-mutate", |bench| cached(bench, "/mutate", Expect::Patched)),
        Row::new("signatures/cached-validate", |bench| {
            cached(bench, "/validate", Expect::Admitted)
        }),
        Row::new("signatures/check-100-images", check),
    ]
}

impl Signed {
    fn new(count: usize) -> Self {
        let (registry, cosign) = (Registry::open(), Cosign::new(3, true));
        let push = |index: usize| {
            let pushed = registry.push_image(REPOSITORY, &index.to_string(), &json!({"os": index}));
            format!(
                "{}/{REPOSITORY}@{}",
                registry.address,
                pushed["digest"].as_str().expect("a digest")
            )
        };
        let images: Vec<_> = (0..count).map(push).collect();
        cosign.sign(&images.iter().map(String::as_str).collect::<Vec<_>>());
        Self { registry, cosign, images }
    }

    fn tagged(&self, index: usize) -> String {
        format!("{}/{REPOSITORY}:{index}", self.registry.address)
    }

    fn policy(&self) -> String {
        let verify = json!([{"prefix": self.registry.address, "keys": [self.cosign.key]}]);
        json!({"apiVersion": "podgate.dev/v1", "kind": "PodPolicy", "metadata": {"name": "signed"},
               "spec": {"images": {"verify": verify}}})
        .to_string()
    }
}

/// `/mutate` pins every image, and `/validate` verifies the result.
fn cached(bench: &Bench, path: &str, expect: Expect) -> Vec<Figure> {
    let (signed, started) = (Signed::new(1), Instant::now());
    let image = if path == "/mutate" { signed.tagged(0) } else { signed.images[0].clone() };
    let requests = bench.inputs().requests(Size::ALL[0].1, |pod| run(pod, &image));
    let ours = bench.serve(&[RESTRICTED, &signed.policy()]).load(path, &requests, expect);
    let without = bench.serve(&[RESTRICTED]).named("`restricted` alone");
    let comparison = bench.compare_loads(&ours, &without.load(path, &requests, Expect::Admitted));
    // Each answer is kept for a minute.
    let (verified, most) =
        (signed.registry.served("/blobs/"), 1 + started.elapsed().as_secs() / 60);
    assert!(verified as u64 <= most, "the image was verified {verified} times");
    vec![comparison.time(Target::AtMost(1.2)), comparison.memory(Target::None)]
}

fn check(bench: &Bench) -> Vec<Figure> {
    let signed = Signed::new(CHECKED_IMAGES);
    let manifest = |index| {
        let mut pod = pod("team", &format!("web-{index}"));
        run(&mut pod, &signed.tagged(index));
        pod
    };
    let pods: Vec<_> = (0..CHECKED_IMAGES).map(manifest).collect();
    let podgate =
        bench.podgate().file("policy.json", signed.policy()).file("pods.json", json_lines(&pods));
    let ours =
        Run::new("check", &podgate, &["check", "--resolve-tags", "-p", "policy.json", "pods.json"]);
    let cosign = |index| {
        let program = signed.cosign.program.arg(signed.tagged(index));
        Run::new("cosign", &program, &Cosign::VERIFY).wall_time()
    };
    let times = bench.alternate([&|| ours.wall_time(), &|| (0..CHECKED_IMAGES).map(cosign).sum()]);
    let [ours, baseline] = times.map(Amount::Time);
    let (beside, target) = ("`cosign verify` on each".into(), Target::TimesLower(10.0));
    vec![Figure { measure: "wall time", ours, baseline, beside, target }]
}

fn run(pod: &mut Value, image: &str) {
    for container in pod["spec"]["containers"].as_array_mut().expect("containers") {
        container["image"] = json!(image);
    }
}
