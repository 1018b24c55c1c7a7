//! Seeded inputs that look like what teams deploy.

mod submitted;

use fastrand::Rng;
use podgate_document::{Arena, read_json, to_yaml};
use podgate_testbed::{Review, workload};
use serde_json::{Map, Value, json};

pub use submitted::as_submitted;

/// The namespace of every generated object.
pub const NAMESPACE: &str = "bench";

/// The Pod Security case that other costs are measured against.
pub const RESTRICTED: &str = "\
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: restricted}
spec: {podSecurity: {level: restricted}}
";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// One container, in an AdmissionReview of about 4 KB.
    Small,
    /// Five containers with many variables, in about 30 KB. Half of it is `managedFields`.
    Large,
}

impl Size {
    pub const ALL: [(&str, Self); 2] = [("small", Self::Small), ("large", Self::Large)];
}

pub struct Inputs {
    rng: Rng,
}

impl Inputs {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed) }
    }

    /// Requests to create 64 different pods, each changed by `edit` as its author wrote it.
    pub fn requests(&mut self, size: Size, edit: impl Fn(&mut Value)) -> Vec<Review> {
        let request = |_| {
            let mut pod = self.pod(size);
            edit(&mut pod);
            let controller = "system:serviceaccount:kube-system:replicaset-controller";
            let groups = ["system:serviceaccounts", "system:serviceaccounts:kube-system"];
            Review::create(&as_submitted(&pod)).user(controller, &groups)
        };
        (0..64).map(request).collect()
    }

    /// Workloads of mixed kinds with different names. One in three does not meet `restricted`.
    pub fn workloads(&mut self, count: usize) -> Vec<Value> {
        const KINDS: [&str; 6] =
            ["Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"];
        let generate = |index| {
            let mut pod = self.pod(Size::Small);
            if index % 3 == 0 {
                unharden(&mut pod);
            }
            workload(KINDS[self.rng.usize(..KINDS.len())], &pod)
        };
        (0..count).map(generate).collect()
    }

    /// A pod that meets `restricted`, as its author wrote it.
    pub fn pod(&mut self, size: Size) -> Value {
        let (containers, variables, labels) = match size {
            Size::Small => (1, 2, 1),
            Size::Large => (5, 29, 8),
        };
        let app = self.word();
        let mut labels = self.labels(labels);
        labels["app"] = json!(app);
        let containers: Vec<_> = (0..containers).map(|_| self.container(variables)).collect();
        json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": format!("{app}-{}", self.word()), "namespace": NAMESPACE, "labels": labels},
            "spec": {
                "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
                "containers": containers,
                "volumes": [{"name": "settings", "configMap": {"name": app}}],
            },
        })
    }

    /// A container that meets `restricted` in one of our pods.
    pub fn container(&mut self, variables: usize) -> Value {
        let name = format!("{}-{}", self.word(), self.word());
        let image =
            format!("registry.example/{}/{}:1.{}", self.word(), self.word(), self.rng.u8(..));
        let port = self.rng.u16(1024..10_000);
        let mut variable = |_| {
            let name = format!("{}_{}", self.word(), self.word()).to_uppercase();
            json!({"name": name, "value": format!("https://{}.example/{}/{}", self.word(), self.word(), self.word())})
        };
        let env: Vec<_> = (0..variables).map(&mut variable).collect();
        json!({
            "name": name,
            "image": image,
            "ports": [{"containerPort": port}],
            "env": env,
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
            "volumeMounts": [{"name": "settings", "mountPath": "/etc/app"}],
            "readinessProbe": {"httpGet": {"path": "/ready", "port": port}},
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        })
    }

    pub fn labels(&mut self, count: usize) -> Value {
        let label = |index| (format!("example.com/{}-{index}", self.word()), self.word().into());
        (0..count).map(label).collect::<Map<_, _>>().into()
    }

    /// Five to eight random letters.
    pub fn word(&mut self) -> String {
        (0..self.rng.usize(5..=8)).map(|_| self.rng.lowercase()).collect()
    }
}

/// Removes a pod's security contexts, so that it breaks four `restricted` checks.
pub fn unharden(pod: &mut Value) {
    let strip = |object: &mut Value| {
        object.as_object_mut().expect("an object").shift_remove("securityContext");
    };
    strip(&mut pod["spec"]);
    pod["spec"]["containers"].as_array_mut().expect("containers").iter_mut().for_each(strip);
}

/// The objects as the documents of one YAML file.
pub fn yaml<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    let document = |object: &Value| {
        let (arena, text) = (Arena::new(), object.to_string());
        to_yaml(read_json(&arena, &text).expect("valid JSON"))
    };
    objects.into_iter().map(document).collect::<Vec<_>>().join("---\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_have_their_stated_sizes() {
        let request = |size| Inputs::new(1).requests(size, |_| {}).remove(0);
        let (small, large) = (request(Size::Small), request(Size::Large));
        let (small_size, large_size) = (small.to_string().len(), large.to_string().len());
        let managed = large.request["object"]["metadata"]["managedFields"].to_string().len();
        let sizes = format!("{small_size}, {large_size}, {managed}");
        assert!((3_900..4_500).contains(&small_size), "{sizes}");
        assert!((29_500..32_000).contains(&large_size), "{sizes}");
        assert!((42..58).contains(&(managed * 100 / large_size)), "{sizes}");
    }
}
