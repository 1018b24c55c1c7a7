//! Every rule that sets a pod's metadata at once, beside Pod Security on the same requests.

use crate::inputs::{RESTRICTED, Size};
use crate::{Bench, Expect, Figure, Row, Target};

const POLICY: &str = "
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: metadata}
spec:
  defaults:
    labels: {tier: standard}
    annotations: {example.com/owner: platform}
    nodeSelector: {disk: ssd}
    tolerations: [{key: spot, operator: Exists}]
    env: [{name: TZ, value: UTC}]
    resources: {requests: {cpu: 50m, ephemeral-storage: 1Gi}}
    imagePullSecrets: [{name: registry}]
  overrides:
    labels: {managed: 'true'}
    annotations: {example.com/cluster: west}
    nodeSelector: {pool: tenants}
    tolerations: [{key: pool, value: tenants, effect: NoSchedule}]
    imagePullPolicy: Always
  appArmor: {profile: runtime/default}
  legacyAnnotations: convert
  binding: {copyNodeLabels: [topology.kubernetes.io/zone]}
  yunikorn: {}
---
apiVersion: config.openshift.io/v1
kind: Build
metadata: {name: cluster}
spec:
  buildDefaults: {env: [{name: BUILD_LOGLEVEL, value: '3'}]}
  buildOverrides: {forcePull: true}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: yunikorn-configs, namespace: yunikorn}
data: {admissionController.filtering.bypassNamespaces: '^kube-,^openshift-'}
";

pub fn rows() -> Vec<Row> {
    let row =
        |(name, size)| Row::new(format!("metadata/{name}"), move |bench| measure(bench, size));
    Size::ALL.into_iter().map(row).collect()
}

fn measure(bench: &Bench, size: Size) -> Vec<Figure> {
    let requests = bench.inputs().requests(size, |_| {});
    let ours = bench.serve(&[POLICY]).load("/mutate", &requests, Expect::Patched);
    let pod_security = bench.serve(&[RESTRICTED]).named("Pod Security");
    let baseline = pod_security.load("/validate", &requests, Expect::Admitted);
    vec![bench.compare_loads(&ours, &baseline).time(Target::AtMost(2.0))]
}
