//! Seeded workloads of every built-in kind, and the cluster objects that bear on their pods.

use fastrand::Rng;
use podgate_testbed::{pod, workload};
use serde_json::{Value, json};

pub const NAMESPACES: usize = 12;
pub const NODE: &str = "the-only-node";

const KINDS: [&str; 8] = [
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "DaemonSet",
    "StatefulSet",
    "Job",
    "CronJob",
];
/// The labels that bring a pod under each of `policies.yaml`, and one in how many has each.
const POLICIES: [(&str, u8); 11] = [
    ("defaults", 2),
    ("overrides", 4),
    ("hardened", 5),
    ("owned", 6),
    ("sidecar", 4),
    ("agent", 8),
    ("stamped", 8),
    ("reclassed", 25),
    ("sandboxed", 10),
    ("tokenless", 10),
    ("capped", 10),
];

pub struct Generator(pub Rng);

pub fn cluster_objects() -> Vec<Value> {
    let class = |name, fields: Value| {
        with_fields(object("scheduling.k8s.io/v1", "PriorityClass", name), fields)
    };
    let runtime =
        |name, fields: Value| with_fields(object("node.k8s.io/v1", "RuntimeClass", name), fields);
    let tolerations = json!([{"key": "spot", "operator": "Exists"}, {"operator": "Exists", "effect": "NoExecute"}]);
    vec![
        class("usual", json!({"value": 10, "globalDefault": true})),
        class("batch", json!({"value": 500, "preemptionPolicy": "Never"})),
        class("urgent", json!({"value": 9000})),
        runtime("plain", json!({"handler": "runc"})),
        runtime(
            "heavy",
            json!({"handler": "kata", "overhead": {"podFixed": {"cpu": 0.25, "memory": "120Mi"}}}),
        ),
        runtime(
            "sandbox",
            json!({"handler": "runsc", "scheduling": {"nodeSelector": {"zone": "a"}, "tolerations": tolerations}}),
        ),
        runtime(
            "elsewhere",
            json!({"handler": "runsc", "scheduling": {"nodeSelector": {"disk": "hdd"}}}),
        ),
    ]
}

pub fn node() -> Value {
    let metadata = json!({"name": NODE, "labels": {"disk": "ssd", "zone": "a"}});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata})
}

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

fn with_fields(mut object: Value, fields: Value) -> Value {
    json_patch::merge(&mut object, &fields);
    object
}

impl Generator {
    fn one_in(&mut self, count: u8) -> bool {
        self.0.u8(..count) == 0
    }

    fn pick(&mut self, choices: Value) -> Value {
        choices[self.0.usize(..choices.as_array().unwrap().len())].clone()
    }

    /// Sets a field of one in `count` maps to one of `choices`.
    fn maybe(&mut self, count: u8, map: &mut Value, key: &str, choices: Value) {
        if self.one_in(count) {
            map[key] = self.pick(choices);
        }
    }

    /// A Namespace, and then what is in it.
    pub fn namespace(&mut self, index: usize) -> Vec<Value> {
        let name = format!("n{index}");
        let mut namespace = object("v1", "Namespace", &name);
        if index.is_multiple_of(5) {
            namespace["metadata"]["labels"] =
                json!({"pod-security.kubernetes.io/enforce": "baseline"});
        }
        let mut inside = Vec::new();
        for name in ["default", "app"] {
            let mut account = object("v1", "ServiceAccount", name);
            self.maybe(
                2,
                &mut account,
                "imagePullSecrets",
                json!([[{"name": "team"}], [{"name": "a"}, {"name": "mirror"}]]),
            );
            self.maybe(3, &mut account, "automountServiceAccountToken", json!([false, true]));
            inside.push(account);
        }
        if index % 6 == 1 {
            inside[1]["metadata"]["annotations"] =
                json!({"kubernetes.io/enforce-mountable-secrets": "true"});
        }
        let limits = json!([
            [],
            [{"type": "Container", "default": {"memory": "128Mi"}}],
            [{"type": "Container", "default": {"cpu": "1", "memory": "1Gi"}, "defaultRequest": {"cpu": "0.1"}}],
            [{"type": "Container", "max": {"memory": "1Gi"}, "min": {"cpu": "100m"}}],
            [{"type": "Container", "default": {"cpu": "400m"}, "defaultRequest": {"cpu": "200m"}, "maxLimitRequestRatio": {"cpu": "4"}}],
            [{"type": "Container", "default": {"memory": "512Mi"}}, {"type": "Pod", "max": {"memory": "1600Mi"}, "min": {"memory": "100Mi"}}],
        ]);
        if !index.is_multiple_of(6) {
            inside.push(with_fields(
                object("v1", "LimitRange", "limits"),
                json!({"spec": {"limits": limits[index % 6]}}),
            ));
        }
        inside.iter_mut().for_each(|object| object["metadata"]["namespace"] = json!(name));
        [namespace].into_iter().chain(inside).collect()
    }

    pub fn workload(&mut self, index: usize) -> Value {
        let kind = KINDS[index % KINDS.len()];
        let mut pod = pod(&format!("n{}", self.0.usize(..NAMESPACES)), &format!("w{index}"));
        pod["spec"] = self.spec(kind);
        pod["metadata"]["labels"] = json!({});
        for (policy, count) in POLICIES {
            self.maybe(count, &mut pod["metadata"]["labels"], policy, json!(["on"]));
        }
        self.maybe(4, &mut pod["metadata"], "annotations", json!([{"example.com/note": "a"}]));
        if kind == "Pod" {
            return pod;
        }
        let mut object = workload(kind, &pod);
        let spec = &mut object["spec"];
        match kind {
            "StatefulSet" => {
                let claim = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
                self.maybe(2, spec, "volumeClaimTemplates", json!([[claim]]));
                self.maybe(2, spec, "serviceName", json!(["db"]));
                self.maybe(4, spec, "ordinals", json!([{"start": 7}]));
            }
            "Job" => self.job(spec),
            "CronJob" => {
                spec["schedule"] = json!("0 0 1 1 *");
                self.job(&mut spec["jobTemplate"]["spec"]);
            }
            _ => {}
        }
        object
    }

    fn job(&mut self, spec: &mut Value) {
        if self.one_in(2) {
            (spec["completionMode"], spec["completions"]) = (json!("Indexed"), json!(2));
            self.maybe(3, spec, "backoffLimitPerIndex", json!([1]));
        }
    }

    fn spec(&mut self, kind: &str) -> Value {
        let mut spec = json!({"containers": [self.container("app")]});
        if self.one_in(3) {
            spec["containers"] = json!([spec["containers"][0], self.container("side")]);
        }
        if self.one_in(4) {
            let mut init = self.container("init");
            self.maybe(2, &mut init, "restartPolicy", json!(["Always"]));
            spec["initContainers"] = json!([init]);
        }
        let (scratch, secret) =
            (json!({"name": "data"}), json!({"name": "keys", "secret": {"secretName": "keys"}}));
        let host = json!({"name": "host", "hostPath": {"path": "/var"}});
        self.maybe(
            2,
            &mut spec,
            "volumes",
            json!([[scratch], [secret], [scratch, secret], [secret, host]]),
        );
        let unready = json!({"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 20});
        let spot =
            json!({"key": "spot", "operator": "Equal", "value": "a", "effect": "NoSchedule"});
        self.maybe(
            3,
            &mut spec,
            "tolerations",
            json!([[unready], [spot], [spot, unready], [{"operator": "Exists"}]]),
        );
        let in_zone = json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}]});
        self.maybe(
            6,
            &mut spec,
            "affinity",
            json!([{"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": in_zone}}]),
        );
        let spread = json!({"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": {}, "matchLabelKeys": ["pod-template-hash"]});
        self.maybe(8, &mut spec, "topologySpreadConstraints", json!([[spread]]));
        self.maybe(3, &mut spec, "serviceAccountName", json!(["app"]));
        self.maybe(6, &mut spec, "automountServiceAccountToken", json!([true, false]));
        self.maybe(5, &mut spec, "imagePullSecrets", json!([[{"name": "own"}]]));
        self.maybe(
            4,
            &mut spec,
            "priorityClassName",
            json!(["batch", "urgent", "system-cluster-critical"]),
        );
        self.maybe(30, &mut spec, "priority", json!([10, 500]));
        self.maybe(
            4,
            &mut spec,
            "runtimeClassName",
            json!(["plain", "heavy", "sandbox", "elsewhere"]),
        );
        self.maybe(40, &mut spec, "overhead", json!([{"cpu": "250m", "memory": "120Mi"}]));
        self.maybe(5, &mut spec, "nodeSelector", json!([{"disk": "ssd"}]));
        self.maybe(
            if kind == "DaemonSet" { 4 } else { 20 },
            &mut spec,
            "hostNetwork",
            json!([true]),
        );
        self.maybe(8, &mut spec, "hostname", json!(["own"]));
        self.maybe(8, &mut spec, "subdomain", json!(["own"]));
        spec
    }

    fn container(&mut self, name: &str) -> Value {
        let mut container = json!({"name": name, "image": self.pick(json!(["app:1", "app"]))});
        let resources = json!([
            {"requests": {"cpu": "0.2"}},
            {"requests": {"memory": "200Mi"}},
            {"limits": {"cpu": 1}},
            {"limits": {"memory": "100Mi"}},
            {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"cpu": "300m", "memory": "2Gi"}},
            {"requests": {"cpu": "300m", "memory": "100Mi"}, "limits": {"cpu": "600m", "memory": "100Mi"}},
        ]);
        self.maybe(2, &mut container, "resources", resources);
        let secret =
            json!({"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "a"}}});
        self.maybe(
            4,
            &mut container,
            "env",
            json!([[{"name": "MODE", "value": "$(REGION)"}], [secret]]),
        );
        container
    }
}
