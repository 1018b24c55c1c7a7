//! Seeded random PodSecurityPolicies, grants and pods, drawn from values few enough to collide.

use fastrand::Rng;
use serde_json::{Map, Value, json};

pub const ACCOUNTS: [&str; 3] = ["default", "app", "agent"];
pub const USERS: [&str; 3] = ["alice", "bob", "carol"];
pub const GROUPS: [&str; 2] = ["dev", "ops"];
pub const RUNTIME_CLASSES: [&str; 2] = ["gvisor", "kata"];

const RBAC: &str = "rbac.authorization.k8s.io";
const IDS: &[i64] = &[0, 1, 999, 1000, 1500, 2000, 2001, 5000];
const CAPABILITIES: &[&str] = &["NET_ADMIN", "NET_RAW", "KILL", "ALL", "CAP_SYS_ADMIN"];
const SECCOMP: &[&str] = &["runtime/default", "docker/default", "unconfined", "localhost/audit"];
const APPARMOR: &[&str] = &["runtime/default", "unconfined", "localhost/strict"];
const SYSCTLS: &[&str] =
    &["kernel.shm_rmid_forced", "net.ipv4.tcp_syncookies", "net.core.somaxconn", "kernel.msgmax"];
const VOLUMES: &[&str] =
    &["secret", "projected", "configMap", "emptyDir", "hostPath", "flexVolume", "csi", "cephFS"];

pub struct Generator {
    pub rng: Rng,
    /// The chance that a policy restricts, or a pod sets, any one thing.
    rate: f64,
}

/// An object of those fields that are not null.
fn object<'k>(fields: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
    let set = fields.into_iter().filter(|(_, value)| !value.is_null());
    set.map(|(key, value)| (key.to_owned(), value)).collect::<Map<_, _>>().into()
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), rate: 0.0 }
    }

    pub fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.rng.usize(..from.len())].clone()
    }

    pub fn some<T: Clone>(&mut self, from: &[T]) -> Vec<T> {
        let mut some: Vec<_> = from.iter().filter(|_| self.rng.bool()).cloned().collect();
        self.rng.shuffle(&mut some);
        some
    }

    fn happens(&mut self) -> bool {
        self.rng.f64() < self.rate
    }

    fn maybe<T: Into<Value>>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Value {
        if self.happens() { make(self).into() } else { Value::Null }
    }

    fn selinux(&mut self) -> Value {
        let level = self.pick(&["s0:c1,c2", "s0:c2,c1", "s0:c1,c2", "s0"]);
        object([("level", level.into()), ("type", self.maybe(|_| "container_t"))])
    }
}

/// Policies.
impl Generator {
    /// One that the API server accepts.
    pub fn policy(&mut self, name: &str) -> Value {
        self.rate = self.pick(&[0.03, 0.1, 0.25, 0.5]);
        let dropped = if self.happens() { self.some(CAPABILITIES) } else { Vec::new() };
        let kept: Vec<_> = CAPABILITIES.iter().copied().filter(|c| !dropped.contains(c)).collect();
        let allows_all = dropped.is_empty() && !self.happens();
        let (escalation, sysctls) = (!self.happens(), self.pick(&[0, 0, 1, 2, 3]));
        let named = |key: &str, names: Vec<&str>| -> Vec<_> {
            names.into_iter().map(|name| json!({key: name})).collect()
        };
        let spec = object([
            ("privileged", (!self.happens()).into()),
            ("hostNetwork", (!self.happens()).into()),
            ("hostPID", (!self.happens()).into()),
            ("hostIPC", (!self.happens()).into()),
            ("hostPorts", self.host_ports()),
            ("readOnlyRootFilesystem", self.maybe(|_| true)),
            (
                "allowPrivilegeEscalation",
                if escalation { self.maybe(|_| true) } else { false.into() },
            ),
            ("defaultAllowPrivilegeEscalation", self.maybe(|g| escalation && g.rng.bool())),
            ("allowedCapabilities", json!(if allows_all { vec!["*"] } else { self.some(&kept) })),
            ("defaultAddCapabilities", self.maybe(|g| g.some(&kept))),
            ("requiredDropCapabilities", dropped.into()),
            ("runAsUser", self.strategy(&["MustRunAs", "MustRunAsNonRoot"], true)),
            ("runAsGroup", self.maybe(|g| g.strategy(&["MustRunAs", "MayRunAs"], false))),
            ("fsGroup", self.strategy(&["MustRunAs", "MayRunAs"], true)),
            ("supplementalGroups", self.strategy(&["MustRunAs", "MayRunAs"], true)),
            (
                "seLinux",
                match self.happens() {
                    true => json!({"rule": "MustRunAs", "seLinuxOptions": self.selinux()}),
                    false => json!({"rule": "RunAsAny"}),
                },
            ),
            ("volumes", json!(if self.happens() { self.some(VOLUMES) } else { vec!["*"] })),
            ("allowedHostPaths", self.host_paths()),
            ("allowedFlexVolumes", self.maybe(|g| named("driver", g.some(&["a/lvm", "a/cifs"])))),
            ("allowedCSIDrivers", self.maybe(|g| named("name", g.some(&["a.csi", "b.csi"])))),
            (
                "allowedUnsafeSysctls",
                json!([&["*"][..], &["net.core.*"], &["kernel.msgmax"], &[]][sysctls]),
            ),
            ("forbiddenSysctls", json!([&[][..], &["kernel.*"], &[SYSCTLS[1]], &["*"]][sysctls])),
            ("allowedProcMountTypes", json!(self.pick(&[&["Default", "Unmasked"][..], &[]]))),
            ("runtimeClass", self.maybe(Self::runtime_classes)),
        ]);
        let seccomp = if self.happens() { self.maybe_list(SECCOMP) } else { "*".into() };
        let annotations = object([
            ("seccomp.security.alpha.kubernetes.io/allowedProfileNames", seccomp),
            (
                "seccomp.security.alpha.kubernetes.io/defaultProfileName",
                self.maybe(|g| g.pick(SECCOMP)),
            ),
            (
                "apparmor.security.beta.kubernetes.io/allowedProfileNames",
                self.maybe(|g| g.maybe_list(APPARMOR)),
            ),
            (
                "apparmor.security.beta.kubernetes.io/defaultProfileName",
                self.maybe(|g| g.pick(APPARMOR)),
            ),
        ]);
        let metadata = json!({"name": name, "annotations": annotations});
        json!({"apiVersion": "policy/v1beta1", "kind": "PodSecurityPolicy", "metadata": metadata, "spec": spec})
    }

    /// One with a field changed at random, which may or may not make it invalid.
    pub fn doubtful_policy(&mut self) -> Value {
        let mut policy = self.policy("doubtful");
        let range = json!([{"min": self.pick(&[-1, 0, 5]), "max": self.pick(&[-1, 0, 9])}]);
        let rules = ["MustRunAs", "MayRunAs", "MustRunAsNonRoot", "RunAsAny", "Sometimes", ""];
        let strategy =
            json!({"rule": self.pick(&rules), "ranges": self.pick(&[range.clone(), json!([])])});
        let sysctls =
            ["*", "net.*", "net.core.*", "net*", "kernel.msgmax", "Net", "a..b", "a/b", ""];
        let classes = ["*", "kata", "kata", "Kata", "a.b"];
        let profiles =
            ["*", "runtime/default", "localhost/a", "localhost/../a", "localhost//a", "x", ""];
        let (key, value) = match self.rng.u8(..13) {
            0..=2 => {
                (self.pick(&["runAsUser", "runAsGroup", "fsGroup", "supplementalGroups"]), strategy)
            }
            3 => ("seLinux", json!({"rule": self.pick(&rules)})),
            4 => (
                "volumes",
                json!([self.pick(&["cephfs", "none", "vsphere", "storageos", "ephemeral"])]),
            ),
            5 => (
                "allowedHostPaths",
                json!([{"pathPrefix": self.pick(&["", "/a/..", "/a..b", "a"])}]),
            ),
            6 => {
                let lists =
                    ["allowedCapabilities", "defaultAddCapabilities", "requiredDropCapabilities"];
                (self.pick(&lists), json!([self.pick(&["*", "KILL", "ALL"])]))
            }
            7 | 8 => {
                let list: Vec<_> = (0..self.rng.u8(1..3)).map(|_| self.pick(&sysctls)).collect();
                (self.pick(&["allowedUnsafeSysctls", "forbiddenSysctls"]), list.into())
            }
            9 => self.pick(&[
                ("defaultAllowPrivilegeEscalation", json!(true)),
                ("allowedProcMountTypes", json!(["Masked"])),
                ("allowedFlexVolumes", json!([{"driver": ""}])),
                ("allowedCSIDrivers", json!([{"name": ""}])),
                ("hostPorts", range),
            ]),
            10 => {
                let allowed = [self.pick(&classes), self.pick(&classes)];
                let allowed = ("allowedRuntimeClassNames", json!(allowed[..self.rng.usize(..3)]));
                let default = ("defaultRuntimeClassName", self.maybe(|g| g.pick(&classes)));
                ("runtimeClass", object([allowed, default]))
            }
            _ => {
                let group = self.pick(&["seccomp.security.alpha", "apparmor.security.beta"]);
                let name = self.pick(&["allowedProfileNames", "defaultProfileName"]);
                let list: Vec<_> = (0..self.rng.u8(1..3)).map(|_| self.pick(&profiles)).collect();
                policy["metadata"]["annotations"][format!("{group}.kubernetes.io/{name}")] =
                    list.join(",").into();
                return policy;
            }
        };
        policy["spec"][key] = value;
        policy
    }

    fn strategy(&mut self, rules: &[&str], may_be_incomplete: bool) -> Value {
        if !self.happens() {
            return json!({"rule": "RunAsAny"});
        }
        let ranges = [(1000, 2000), (1, 999), (0, 1000), (5000, 5000)];
        let count = if may_be_incomplete && self.rng.u8(..20) == 0 { 0 } else { self.rng.u8(1..3) };
        let ranges = (0..count).map(|_| self.pick(&ranges));
        let ranges: Vec<_> = ranges.map(|(min, max)| json!({"min": min, "max": max})).collect();
        json!({"rule": self.pick(rules), "ranges": ranges})
    }

    fn host_ports(&mut self) -> Value {
        match self.happens() {
            true => self
                .some(&[json!({"min": 8000, "max": 8002}), json!({"min": 8004, "max": 8004})])
                .into(),
            false => json!([{"min": 0, "max": 65535}]),
        }
    }

    fn host_paths(&mut self) -> Value {
        let prefixes = self.some(&["/var/log", "/var/", "/etc/ssl"]).into_iter();
        prefixes.map(|prefix| json!({"pathPrefix": prefix, "readOnly": self.rng.bool()})).collect()
    }

    fn runtime_classes(&mut self) -> Value {
        let allowed = self.some(&RUNTIME_CLASSES);
        let default = json!(allowed.first().filter(|_| self.rng.bool()));
        let allowed = if self.rng.u8(..4) == 0 { vec!["*"] } else { allowed };
        object([("allowedRuntimeClassNames", allowed.into()), ("defaultRuntimeClassName", default)])
    }

    fn maybe_list(&mut self, from: &[&str]) -> Value {
        if self.rng.u8(..4) == 0 { Value::Null } else { self.some(from).join(",").into() }
    }
}

/// Grants.
impl Generator {
    /// A role for some of `policies` and a binding of it, either of which may be of no use.
    pub fn grant(&mut self, namespace: &str, name: &str, policies: &[String]) -> [Value; 2] {
        let names: Vec<_> = (0..self.rng.u8(1..4)).map(|_| self.pick(policies)).collect();
        let psps = "podsecuritypolicies";
        let rule = json!({
            "verbs": [self.pick(&["use", "use", "use", "use", "*", "get"])],
            "apiGroups": [self.pick(&["policy", "policy", "policy", "extensions", "*", "apps"])],
            "resources": [self.pick(&[psps, psps, psps, psps, "*", "pods"])],
            "resourceNames": if self.rng.u8(..40) == 0 { Vec::new() } else { names },
        });
        let (own, kind) =
            (format!("system:serviceaccounts:{namespace}"), self.pick(&["Role", "ClusterRole"]));
        let groups = ["dev", "ops", "system:authenticated", "system:serviceaccounts", &own];
        let subject = match self.rng.u8(..3) {
            0 => json!({"kind": "ServiceAccount", "name": self.pick(&ACCOUNTS)}),
            1 => json!({"kind": "User", "name": self.pick(&USERS)}),
            _ => json!({"kind": "Group", "name": self.pick(&groups)}),
        };
        let metadata = json!({"name": name, "namespace": namespace});
        let version = format!("{RBAC}/v1");
        [
            json!({"apiVersion": version, "kind": kind, "metadata": metadata, "rules": [rule]}),
            json!({"apiVersion": version, "kind": "RoleBinding", "metadata": metadata,
                   "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name}, "subjects": [subject]}),
        ]
    }
}

/// Pods.
impl Generator {
    /// One that Kubernetes 1.24 finds valid.
    pub fn pod(&mut self, namespace: &str, name: &str) -> Value {
        self.rate = self.pick(&[0.0, 0.03, 0.08, 0.15, 0.3]);
        let mut annotations = Map::new();
        let volumes: Vec<_> = (0..4).filter_map(|index| self.volume(index)).collect();
        let mut count = 0;
        let [init, regular] = [self.rng.u8(..4) / 3, self.rng.u8(1..3)].map(|containers| {
            let mut container = |_| {
                count += 1;
                self.container(count, &volumes, &mut annotations)
            };
            (0..containers).map(&mut container).collect::<Value>()
        });
        let sysctls = |g: &mut Self| -> Value {
            g.some(SYSCTLS).iter().map(|name| json!({"name": name, "value": "1"})).collect()
        };
        let security = object([
            ("runAsUser", self.maybe(|g| g.pick(IDS))),
            ("runAsGroup", self.maybe(|g| g.pick(IDS))),
            ("runAsNonRoot", self.maybe(|g| g.rng.bool())),
            ("fsGroup", self.maybe(|g| g.pick(IDS))),
            ("supplementalGroups", self.maybe(|g| [g.pick(IDS), g.pick(IDS)])),
            ("seLinuxOptions", self.maybe(Self::selinux)),
            (
                "seccompProfile",
                self.seccomp("seccomp.security.alpha.kubernetes.io/pod", &mut annotations),
            ),
            ("sysctls", self.maybe(sysctls)),
        ]);
        let spec = object([
            ("serviceAccountName", self.pick(&ACCOUNTS).into()),
            ("automountServiceAccountToken", self.maybe(|_| false)),
            ("hostNetwork", self.maybe(|g| g.rng.bool())),
            ("hostPID", self.maybe(|g| g.rng.bool())),
            ("hostIPC", self.maybe(|g| g.rng.bool())),
            ("runtimeClassName", self.maybe(|g| g.pick(&RUNTIME_CLASSES))),
            ("securityContext", security),
            ("initContainers", init),
            ("containers", regular),
            ("volumes", volumes.into()),
        ]);
        let metadata = json!({"name": name, "namespace": namespace, "annotations": annotations});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    }

    fn container(
        &mut self,
        number: u16,
        volumes: &[Value],
        annotations: &mut Map<String, Value>,
    ) -> Value {
        let name = format!("c{number}");
        if self.happens() {
            let key = format!("container.apparmor.security.beta.kubernetes.io/{name}");
            annotations.insert(key, self.pick(APPARMOR).into());
        }
        let seccomp = format!("container.seccomp.security.alpha.kubernetes.io/{name}");
        let privileged = self.maybe(|g| g.rng.bool());
        let adds = self.maybe(|g| g.some(CAPABILITIES));
        let must_escalate = privileged == true || adds.to_string().contains("CAP_SYS_ADMIN");
        let capabilities = object([("add", adds), ("drop", self.maybe(|g| g.some(CAPABILITIES)))]);
        let security = object([
            ("runAsUser", self.maybe(|g| g.pick(IDS))),
            ("runAsGroup", self.maybe(|g| g.pick(IDS))),
            ("runAsNonRoot", self.maybe(|g| g.rng.bool())),
            ("seLinuxOptions", self.maybe(Self::selinux)),
            ("seccompProfile", self.seccomp(&seccomp, annotations)),
            ("privileged", privileged),
            ("allowPrivilegeEscalation", self.maybe(|g| must_escalate || g.rng.bool())),
            ("readOnlyRootFilesystem", self.maybe(|g| g.rng.bool())),
            ("procMount", self.maybe(|g| g.pick(&["Default", "Unmasked"]))),
            ("capabilities", if capabilities == json!({}) { Value::Null } else { capabilities }),
        ]);
        let port = 8000 + number * 2;
        let port = object([("containerPort", port.into()), ("hostPort", self.maybe(|_| port))]);
        let mount = |volume: &Value| {
            let path = format!("/mnt/{}", volume["name"].as_str().unwrap());
            json!({"name": volume["name"], "mountPath": path, "readOnly": self.rng.bool()})
        };
        object([
            ("name", name.into()),
            ("image", "registry.example/app:1".into()),
            ("ports", json!([port])),
            ("volumeMounts", volumes.iter().map(mount).collect()),
            ("securityContext", if security == json!({}) { Value::Null } else { security }),
        ])
    }

    /// Sets a profile in the annotation, the returned field, both or neither.
    fn seccomp(&mut self, key: &str, annotations: &mut Map<String, Value>) -> Value {
        let (profile, place) = (self.pick(SECCOMP), self.rng.u8(..3));
        if !self.happens() {
            return Value::Null;
        }
        if place > 0 {
            annotations.insert(key.into(), profile.into());
        }
        match profile {
            _ if place == 2 => Value::Null,
            "unconfined" => json!({"type": "Unconfined"}),
            "localhost/audit" => json!({"type": "Localhost", "localhostProfile": "audit"}),
            _ => json!({"type": "RuntimeDefault"}),
        }
    }

    fn volume(&mut self, index: usize) -> Option<Value> {
        let paths = ["/var/log", "/var/log/pods/", "/var/logs", "/etc/ssl/certs", "/"];
        let token = json!({"serviceAccountToken": {"path": "token", "audience": self.pick(&["", "vault"])}});
        let map = json!({"configMap": {"name": self.pick(&["kube-root-ca.crt", "openshift-service-ca.crt"])}});
        let field = json!({"fieldPath": self.pick(&["metadata.namespace", "metadata.name"])});
        let downward =
            json!({"downwardAPI": {"items": [{"path": "namespace", "fieldRef": field}]}});
        let (key, source) = match self.rng.u8(..10) {
            0..=2 => ("hostPath", json!({"path": self.pick(&paths)})),
            3 | 4 => ("projected", json!({"sources": self.some(&[token, map, downward])})),
            5 => ("flexVolume", json!({"driver": self.pick(&["a/lvm", "a/cifs"])})),
            6 => ("csi", json!({"driver": self.pick(&["a.csi", "b.csi"])})),
            7 => ("cephfs", json!({"monitors": ["ceph.example:6789"]})),
            8 => ("secret", json!({"secretName": "key"})),
            _ => ("emptyDir", json!({})),
        };
        self.happens().then(|| json!({"name": format!("v{index}"), key: source}))
    }
}
