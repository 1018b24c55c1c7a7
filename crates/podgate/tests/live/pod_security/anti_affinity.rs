//! `antiAffinity`, beside the LimitPodHardAntiAffinityTopology admission plugin.

use fastrand::Rng;
use podgate_testbed::{Review, path_of, pod, podgate, seed};
use serde_json::{Value, json};

use super::oracle::{Tally, api, assert_mixed, check, denial, messages, refusal};

const POLICY: &str = "\
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: spread}
spec: {antiAffinity: {topologyKeys: [kubernetes.io/hostname]}}
";

fn random_pod(rng: &mut Rng, index: usize) -> Value {
    const HOST: &str = "kubernetes.io/hostname";
    const KEYS: [&str; 7] = [
        HOST,
        HOST,
        HOST,
        "topology.kubernetes.io/zone",
        "rack",
        "hostname",
        "kubernetes.io/Hostname",
    ];
    let mut pod = pod("affinity", &format!("pod-{index}"));
    for kind in ["podAffinity", "podAntiAffinity"] {
        for strength in ["required", "preferred"] {
            let term = |rng: &mut Rng| {
                let selector = json!({"matchLabels": {"app": "web"}});
                let term = json!({"topologyKey": rng.choice(KEYS), "labelSelector": selector});
                if strength == "required" {
                    term
                } else {
                    json!({"weight": 1, "podAffinityTerm": term})
                }
            };
            if rng.u8(..4) > 0 {
                let field = format!("{strength}DuringSchedulingIgnoredDuringExecution");
                pod["spec"]["affinity"][kind][field] =
                    (0..rng.u8(..4)).map(|_| term(rng)).collect();
            }
        }
    }
    if rng.u8(..10) == 0 {
        let term = json!({"topologyKey": "rack"});
        let ignored =
            json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
        pod["metadata"]["annotations"] =
            json!({"scheduler.alpha.kubernetes.io/affinity": ignored.to_string()});
    }
    pod
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn creates_updates_and_status_updates_get_the_plugins_answers() {
    api().namespace("affinity", &[]);
    let mut rng = Rng::with_seed(seed());
    let pods: Vec<_> = (0..400).map(|index| random_pod(&mut rng, index)).collect();
    let mut cases: Vec<_> =
        pods.iter().map(|pod| (api().create(pod), Review::create(pod))).collect();
    assert_mixed("admitted", cases.iter().map(|(reply, _)| reply.is_ok()));

    let stored =
        cases.iter().filter(|(reply, _)| reply.is_ok()).map(|(reply, _)| reply.body.clone());
    for old in stored.collect::<Vec<_>>() {
        let mut new = old.clone();
        new["metadata"]["labels"] = json!({"tier": "web"});
        cases.push((api().dry_run().update(&new), Review::update(&old, &new)));
        // A status update's spec is discarded, so offending terms in it do not count.
        new["spec"]["affinity"] = random_pod(&mut rng, 0)["spec"]["affinity"].take();
        let reply = api().dry_run().put(&format!("{}/status", path_of(&old)), &new);
        cases.push((reply, Review::update(&old, &new).subresource("status")));
    }

    let podgate = podgate!().file("policy.yaml", POLICY).arg("-p").arg("policy.yaml");
    let reviews: Vec<_> = cases.iter().map(|(_, review)| review.clone()).collect();
    let mut tally = Tally::default();
    for ((reply, review), answer) in cases.iter().zip(podgate.review(&[], &reviews)) {
        tally.compare(refusal(reply), denial(&answer), &review.request);
    }
    for (((reply, _), pod), result) in cases.iter().zip(&pods).zip(check(&podgate, &[], &pods)) {
        tally.compare(refusal(reply), messages(&result, "deny").first().copied(), pod);
    }
    tally.assert_agreement();
}
