//! `/mutate` with constraints, images, defaults and YuniKorn together, beside the Go no-op.

use serde_json::json;

use super::constraints::{System, usual};
use crate::inputs::Size;
use crate::{Bench, Expect, Figure, Row, Target};

const POLICY: &str = "
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: combined}
spec:
  images:
    rewrite: [{from: docker.io, to: mirror.example/hub}]
    allow: [mirror.example]
  defaults:
    labels: {tier: standard}
    nodeSelector: {disk: ssd}
    tolerations: [{key: spot, operator: Exists}]
    imagePullSecrets: [{name: registry}]
  yunikorn: {}
";

pub fn rows() -> Vec<Row> {
    let systems = [("psp", System::Psp), ("scc", System::Scc)].into_iter();
    let rows = systems.flat_map(|(name, system)| {
        Size::ALL.map(|(size_name, size)| {
            Row::new(format!("combined/{name}-{size_name}"), move |bench| {
                measure(bench, system, size)
            })
        })
    });
    rows.collect()
}

fn measure(bench: &Bench, system: System, size: Size) -> Vec<Figure> {
    let requests = bench.inputs().requests(size, |pod| {
        pod["spec"]["securityContext"]["runAsUser"] = json!(1000);
        for container in pod["spec"]["containers"].as_array_mut().expect("containers") {
            container["image"] = json!("nginx:1.27");
        }
    });
    let ours = bench.serve(&[POLICY, &usual(system)]).load("/mutate", &requests, Expect::Patched);
    let noop = bench.noop().load("/mutate", &requests, Expect::Admitted);
    vec![bench.compare_loads(&ours, &noop).time(Target::AtMost(2.0))]
}
