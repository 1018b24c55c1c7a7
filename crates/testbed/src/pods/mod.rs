//! Pods for tests: a plain one, and seeded random ones.

mod container;
mod volumes;

use fastrand::Rng;
use serde_json::{Value, json};

/// The smallest valid pod, with one container named `app`. It meets `baseline`, not `restricted`.
pub fn pod(namespace: &str, name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {"containers": [{"name": "app", "image": "registry.example/app:1.0"}]},
    })
}

/// The same with `hostPID`, which is below `baseline`.
pub fn host_pid_pod(namespace: &str, name: &str) -> Value {
    let mut pod = pod(namespace, name);
    pod["spec"]["hostPID"] = json!(true);
    pod
}

/// A valid workload of a built-in `kind` whose template is `pod`, with its name and namespace.
pub fn workload(kind: &str, pod: &Value) -> Value {
    let mut template = json!({"metadata": pod["metadata"], "spec": pod["spec"]});
    let mut metadata = json!({});
    for key in ["name", "namespace"] {
        if let Some(value) = template["metadata"].as_object_mut().and_then(|m| m.remove(key)) {
            metadata[key] = value;
        }
    }
    let labels = json!({"app": metadata["name"]});
    template["metadata"]["labels"]["app"] = metadata["name"].clone();
    if matches!(kind, "Job" | "CronJob") {
        template["spec"]["restartPolicy"] = json!("Never");
    }
    let (api_version, key, body) = match kind {
        "PodTemplate" => ("v1", "template", template),
        "ReplicationController" => {
            ("v1", "spec", json!({"selector": labels, "template": template}))
        }
        "Deployment" | "ReplicaSet" | "DaemonSet" | "StatefulSet" => {
            ("apps/v1", "spec", json!({"selector": {"matchLabels": labels}, "template": template}))
        }
        "Job" => ("batch/v1", "spec", json!({"template": template})),
        "CronJob" => {
            let job = json!({"spec": {"template": template}});
            ("batch/v1", "spec", json!({"schedule": "0 3 * * *", "jobTemplate": job}))
        }
        _ => panic!("{kind} is not a built-in workload kind"),
    };
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, key: body})
}

/// The seed for generated cases: `PODGATE_SEED`, else 1.
pub fn seed() -> u64 {
    std::env::var("PODGATE_SEED").map_or(1, |seed| seed.parse().expect("a number"))
}

/// An endless, seeded stream of pods that kube-apiserver 1.34 finds valid.
///
/// Together they set every field that Pod Security reads, to allowed and forbidden values.
/// Some meet `restricted`, some only `baseline`, and the rest break one rule or many. They are
/// named `pod-1`, `pod-2` and so on, and have no namespace.
pub struct Pods {
    rng: Rng,
    count: usize,
    /// The chance that each choice in the current pod is one that Pod Security may refuse.
    risk: f64,
    /// Whether the current pod sets the fields that `restricted` asks for.
    hardened: bool,
    last_port: u16,
}

impl Iterator for Pods {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        Some(self.pod())
    }
}

impl Pods {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), count: 0, risk: 0.0, hardened: false, last_port: 0 }
    }

    pub fn pod(&mut self) -> Value {
        self.count += 1;
        self.risk = self.pick(&[0.0, 0.0, 0.02, 0.05, 0.15, 0.4]);
        self.hardened = self.chance(0.7);
        self.last_port = 8000;

        let mut spec = self.host();
        spec["securityContext"] = self.pod_security_context(&spec);
        for (list, names, least) in [
            ("initContainers", ["setup", "migrate", "mesh"], 0),
            ("containers", ["web", "app", "proxy"], 1),
        ] {
            let count = if self.chance(0.5) { least } else { self.rng.usize(1..=names.len()) };
            if count > 0 {
                let init = least == 0;
                let containers =
                    names[..count].iter().map(|name| self.container(&spec, name, init));
                spec[list] = containers.collect();
            }
        }
        if self.chance(0.6) {
            spec["volumes"] = (0..self.rng.usize(1..=4)).map(|index| self.volume(index)).collect();
        }

        let mut metadata = json!({"name": format!("pod-{}", self.count)});
        for (key, value) in self.profile_annotations(&spec) {
            metadata["annotations"][key] = json!(value);
        }
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    }

    /// The operating system and the namespaces shared with the host.
    fn host(&mut self) -> Value {
        let mut spec = json!({});
        if self.chance(0.25) {
            spec["os"] = json!({"name": self.pick(&["linux", "windows"])});
        }
        if !is_windows(&spec) && self.chance(0.2) {
            spec["hostUsers"] = json!(self.chance(0.2));
        }
        for field in ["hostNetwork", "hostPID", "hostIPC"] {
            let possible =
                spec["hostUsers"] != false && (field == "hostNetwork" || !is_windows(&spec));
            if possible && self.risky() {
                spec[field] = json!(true);
            } else if self.chance(0.05) {
                spec[field] = json!(false);
            }
        }
        spec
    }

    fn pod_security_context(&mut self, spec: &Value) -> Value {
        let mut context = self.shared_security_context(spec, self.hardened.then_some(0.7));
        if spec["os"]["name"] != "linux" && spec["hostNetwork"] == true && self.chance(0.3) {
            context["windowsOptions"]["hostProcess"] = json!(true);
        }
        if is_windows(spec) {
            return context;
        }
        if self.chance(0.2) {
            context["fsGroup"] = json!(self.pick(&[0, 2000]));
        }
        if self.chance(0.1) {
            context["supplementalGroups"] = json!([self.pick(&[0, 3000]), 4000]);
        }
        if self.chance(0.15) || self.risky() {
            context["sysctls"] = self.sysctls(spec);
        }
        context
    }

    fn sysctls(&mut self, spec: &Value) -> Value {
        const ALWAYS_SAFE: &[&str] = &[
            "kernel.shm_rmid_forced",
            "net.ipv4.ip_local_port_range",
            "net.ipv4.tcp_syncookies",
            "net.ipv4.ping_group_range",
            "net.ipv4.ip_unprivileged_port_start",
        ];
        const LATER_OR_NEVER: &[&str] = &[
            "net.ipv4.ip_local_reserved_ports",
            "net.ipv4.tcp_keepalive_time",
            "net.ipv4.tcp_fin_timeout",
            "net.ipv4.tcp_keepalive_intvl",
            "net.ipv4.tcp_keepalive_probes",
            "net.ipv4.tcp_rmem",
            "net.ipv4.tcp_wmem",
            "net.ipv4.tcp_slow_start_after_idle",
            "net.ipv4.tcp_notsent_lowat",
            "net/ipv4/tcp_syncookies",
            "net.core.somaxconn",
            "kernel.msgmax",
            "vm.swappiness",
        ];
        let mut names = [ALWAYS_SAFE, if self.risk > 0.0 { LATER_OR_NEVER } else { &[] }].concat();
        // A sysctl may not reach into a namespace that is the host's.
        names.retain(|name| !(name.starts_with("net") && spec["hostNetwork"] == true));
        names.retain(|name| !(name.starts_with("kernel") && spec["hostIPC"] == true));
        self.some(&names).iter().map(|name| json!({"name": name, "value": "1"})).collect()
    }

    /// AppArmor and seccomp annotations, only where no field could disagree with them.
    fn profile_annotations(&mut self, spec: &Value) -> Vec<(String, &'static str)> {
        const SECCOMP: &[&str] = &["runtime/default", "docker/default", "localhost/audit.json"];
        const APP_ARMOR: &[&str] = &["runtime/default", "localhost/strict", ""];
        let mut slots = Vec::new();
        if spec["securityContext"]["seccompProfile"].is_null() {
            slots.push(("seccomp.security.alpha.kubernetes.io/pod".to_owned(), SECCOMP));
        }
        let lists = ["initContainers", "containers"].map(|list| spec[list].as_array());
        for container in lists.into_iter().flatten().flatten() {
            let name = container["name"].as_str().unwrap_or_default();
            let context = &container["securityContext"];
            if context["seccompProfile"].is_null() {
                slots.push((
                    format!("container.seccomp.security.alpha.kubernetes.io/{name}"),
                    SECCOMP,
                ));
            }
            if context["appArmorProfile"].is_null()
                && spec["securityContext"]["appArmorProfile"].is_null()
            {
                slots.push((
                    format!("container.apparmor.security.beta.kubernetes.io/{name}"),
                    APP_ARMOR,
                ));
            }
        }
        let share = self.pick(&[0.0, 0.0, 0.2, 0.7]);
        slots.retain(|_| self.chance(share));
        slots.into_iter().map(|(key, safe)| (key, self.safe_or(safe, &["unconfined"]))).collect()
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn risky(&mut self) -> bool {
        self.chance(self.risk)
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    /// A value for a field that is seldom set, so that a risk is taken more readily.
    fn safe_or<T: Clone>(&mut self, safe: &[T], risky: &[T]) -> T {
        let options = if self.chance(self.risk * 2.0) { risky } else { safe };
        self.pick(options)
    }

    /// Up to three different options, in any order.
    fn some<T: Clone>(&mut self, options: &[T]) -> Vec<T> {
        let mut chosen = options.to_vec();
        self.rng.shuffle(&mut chosen);
        chosen.truncate(self.rng.usize(1..=3));
        chosen
    }
}

fn is_windows(spec: &Value) -> bool {
    spec["os"]["name"] == "windows"
}
