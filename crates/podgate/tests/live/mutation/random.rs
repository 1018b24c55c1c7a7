//! Seeded random policies of every kind that changes pods, and pods with the fields that they edit.

use fastrand::Rng;
use podgate_testbed::Pods;
use serde_json::{Value, json};

pub struct Random {
    rng: Rng,
    pods: Pods,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), pods: Pods::new(seed) }
    }

    pub fn policies(&mut self) -> Vec<Value> {
        let mut policies: Vec<_> = (0..self.rng.usize(1..=3)).map(|i| self.pod_policy(i)).collect();
        match self.rng.u8(..4) {
            0 => policies.extend((0..2).flat_map(|index| self.psp(index))),
            1 => policies.extend((0..2).flat_map(|index| self.scc(index))),
            _ => {}
        }
        for more in [self.build_settings(), self.cel(), self.image_policy(), self.exception()] {
            if self.rng.bool() {
                policies.extend(more);
            }
        }
        policies
    }

    /// A valid pod in namespace `default`.
    pub fn pod(&mut self) -> Value {
        let mut pod = self.pods.pod();
        pod["metadata"]["namespace"] = json!("default");
        pod["metadata"]["labels"] = self.labels();
        let more = self.any_of(json!({
            "nodeSelector": [{"a": "x"}, {"kubernetes.io/os": "linux"}],
            "imagePullSecrets": [[{"name": "a"}]],
            "tolerations": [[], [{"key": "a", "value": "own"}, {"operator": "Exists"}, {"key": "a"}]],
        }));
        extend(&mut pod["spec"], more);
        if self.rng.u8(..8) == 0 && pod["spec"]["os"]["name"] != "windows" {
            pod["spec"]["resources"] = json!({"limits": {"cpu": "12"}, "requests": {"cpu": "12"}});
        }
        for container in pod["spec"]["containers"].as_array_mut().unwrap() {
            let more = self.any_of(json!({
                "env": [[{"name": "A"}], [{"name": "C", "value": "own"}]],
                "imagePullPolicy": ["Never"],
                "resources": [{"requests": {"cpu": 2}}, {"limits": {"memory": "16Mi"}}, {"limits": {"a.io/gpu": 2}}],
            }));
            extend(container, more);
        }
        if self.rng.u8(..4) == 0 {
            let strategy =
                self.pick(&json!(["dockerStrategy", "sourceStrategy", "customStrategy"]));
            let spec = json!({"strategy": {strategy.as_str().unwrap(): {}}, "source": {"git": {}}});
            let build = json!({"kind": "Build", "spec": spec}).to_string();
            pod["spec"]["containers"][0]["env"] = json!([{"name": "BUILD", "value": build}]);
            pod["metadata"]["annotations"]["openshift.io/build.name"] = json!("web-1");
        }
        if self.rng.u8(..6) == 0 {
            let legacy = json!([{"key": "b", "operator": "Exists"}]).to_string();
            pod["metadata"]["annotations"]["scheduler.alpha.kubernetes.io/tolerations"] =
                json!(legacy);
        }
        pod
    }

    fn pod_policy(&mut self, index: usize) -> Value {
        let (mut defaults, mut overrides) = (self.placement(), self.placement());
        extend(&mut defaults, self.container_defaults());
        extend(
            &mut defaults,
            self.any_of(json!({"imagePullSecrets": [[{"name": "a"}, {"name": "b"}]]})),
        );
        extend(&mut overrides, self.any_of(json!({"imagePullPolicy": ["Always", "IfNotPresent"]})));
        overrides["labels"] = self.labels();
        defaults["labels"] = self.labels();
        let mut spec = self.any_of(json!({
            "defaults": [defaults],
            "overrides": [overrides],
            "appArmor": [{"profile": "runtime/default"}, {"containers": {"web": "localhost/web"}}],
            "legacyAnnotations": ["convert"],
            "yunikorn": [{}],
            "binding": [{}],
            "antiAffinity": [{}],
            "images": [
                {"rewrite": [{"from": "docker.io", "to": "mirror.example/hub"}]},
                {"rewrite": [{"from": "registry.example", "to": "mirror.example/own"}]},
            ],
        }));
        match self.rng.u8(..8) {
            0 => spec["podSecurity"] = json!({"level": "restricted", "fix": true}),
            1 | 2 => spec["match"] = json!({"podSelector": {"matchLabels": {"a": "x"}}}),
            _ => {}
        }
        object("podgate.dev/v1", "PodPolicy", &format!("p{index}"), json!({"spec": spec}))
    }

    fn labels(&mut self) -> Value {
        self.any_of(
            json!({"a": ["x", "y"], "b": ["", "y"], "yunikorn.apache.org/queue": ["root.a"]}),
        )
    }

    /// The fields that defaults and overrides, of pods and of builds, have in common.
    fn placement(&mut self) -> Value {
        let unready = json!({"key": "node.kubernetes.io/not-ready", "operator": "Exists",
                             "effect": "NoExecute", "tolerationSeconds": 30});
        self.any_of(json!({
            "annotations": [{"example.com/a": "x"}, {"example.com/Owner": "y"}],
            "nodeSelector": [{"a": "y"}, {"a": "z", "b": "z"}],
            "tolerations": [
                [{"key": "a", "value": "x"}, {"key": "c"}, {"key": "a", "effect": "NoSchedule"}],
                [{"key": "b", "operator": "Exists"}, {"key": "a", "operator": "Equal"}],
                [unready],
            ],
        }))
    }

    fn container_defaults(&mut self) -> Value {
        let from_node =
            json!({"name": "B", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}});
        self.any_of(json!({
            "env": [[{"name": "A", "value": "x"}, from_node], [{"name": "BUILD_LOGLEVEL", "value": "3"}]],
            "resources": [
                {"requests": {"cpu": "750m", "memory": "1Gi"}},
                {"limits": {"cpu": 0.25, "memory": "64Mi"}},
                {"requests": {"cpu": 1, "a.io/gpu": 1}, "limits": {"cpu": 3, "a.io/gpu": 1}},
            ],
        }))
    }

    fn build_settings(&mut self) -> Vec<Value> {
        let mut overrides = self.placement();
        extend(&mut overrides, self.any_of(json!({"forcePull": [true, false]})));
        let mut defaults = self.container_defaults();
        extend(&mut defaults, self.any_of(json!({"defaultProxy": [{"noProxy": "*"}]})));
        let cluster = json!({"spec": {"buildDefaults": defaults}});
        vec![
            object("config.openshift.io/v1", "Build", "cluster", cluster),
            object("v1", "BuildDefaultsConfig", "older", json!({"nodeSelector": {"b": "x"}})),
            object("v1", "BuildOverridesConfig", "older", overrides),
        ]
    }

    /// What a PodSecurityPolicy and a SecurityContextConstraints spell alike.
    fn constraints(&mut self) -> Value {
        self.any_of(json!({
            "defaultAllowPrivilegeEscalation": [false, true],
            "defaultAddCapabilities": [["CHOWN"]],
            "readOnlyRootFilesystem": [true],
        }))
    }

    fn psp(&mut self, index: usize) -> Vec<Value> {
        let ranged = json!({"rule": "MustRunAs", "ranges": [{"min": 1000, "max": 70000}]});
        let any = json!({"rule": "RunAsAny"});
        let mut spec = json!({
            "privileged": true, "hostNetwork": true, "hostPID": true, "hostIPC": true,
            "hostPorts": [{"min": 0, "max": 65535}], "volumes": ["*"], "allowedCapabilities": ["*"],
            "allowedUnsafeSysctls": ["*"], "seLinux": any,
        });
        for field in ["runAsUser", "fsGroup", "supplementalGroups"] {
            spec[field] = self.pick(&json!([any, ranged]));
        }
        extend(&mut spec, self.constraints());
        let mut psp = object(
            "policy/v1beta1",
            "PodSecurityPolicy",
            &format!("psp{index}"),
            json!({"spec": spec}),
        );
        psp["metadata"]["annotations"] = self.any_of(json!({
            "seccomp.security.alpha.kubernetes.io/defaultProfileName": ["runtime/default"],
            "apparmor.security.beta.kubernetes.io/defaultProfileName": ["runtime/default"],
        }));
        psp["metadata"]["annotations"]["seccomp.security.alpha.kubernetes.io/allowedProfileNames"] =
            json!("*");
        let rbac = "rbac.authorization.k8s.io/v1";
        let rule = json!({"apiGroups": ["policy"], "resources": ["podsecuritypolicies"], "verbs": ["use"]});
        let binding = json!({"roleRef": {"kind": "ClusterRole", "name": "psp"},
                             "subjects": [{"kind": "Group", "name": "system:serviceaccounts"}]});
        vec![
            psp,
            object(rbac, "ClusterRole", "psp", json!({"rules": [rule]})),
            object(rbac, "ClusterRoleBinding", "psp", binding),
        ]
    }

    fn scc(&mut self, index: usize) -> Vec<Value> {
        let any = json!({"type": "RunAsAny"});
        let mut scc = json!({
            "allowPrivilegedContainer": true, "allowHostNetwork": true, "allowHostPID": true,
            "allowHostIPC": true, "allowHostPorts": true, "allowHostDirVolumePlugin": true,
            "volumes": ["*"], "allowedCapabilities": ["*"], "allowedUnsafeSysctls": ["*"],
            "groups": ["system:serviceaccounts"],
            "seccompProfiles": self.pick(&json!([["*"], ["runtime/default", "*"]])),
            "runAsUser": self.pick(&json!([any, {"type": "MustRunAsRange"}, {"type": "MustRunAsNonRoot"}])),
        });
        for field in ["seLinuxContext", "fsGroup", "supplementalGroups"] {
            scc[field] = self.pick(&json!([any, any, {"type": "MustRunAs"}]));
        }
        extend(&mut scc, self.constraints());
        let mut namespace = object("v1", "Namespace", "default", json!({}));
        namespace["metadata"]["annotations"] = json!({"openshift.io/sa.scc.uid-range": "1000/70000", "openshift.io/sa.scc.mcs": "s0:c123,c456"});
        vec![
            object(
                "security.openshift.io/v1",
                "SecurityContextConstraints",
                &format!("scc{index}"),
                scc,
            ),
            namespace,
        ]
    }

    fn cel(&mut self) -> Vec<Value> {
        let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
        let change = self.pick(&json!([
            "Object{metadata: Object.metadata{labels: {'cel': 'x'}}}",
            "Object{spec: Object.spec{schedulerName: 'other'}}",
        ]));
        let mutation = json!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": change}});
        let specs = [
            (
                "Mutating",
                "v1beta1",
                json!({"reinvocationPolicy": "Never", "mutations": [mutation]}),
                json!({}),
            ),
            (
                "Validating",
                "v1",
                json!({"validations": [{"expression": "size(object.spec.containers) > 0"}]}),
                json!({"validationActions": ["Deny"]}),
            ),
        ];
        let pair = |(phase, version, mut policy, mut binding): (_, _, Value, Value)| {
            policy["matchConstraints"] = json!({"resourceRules": [rule]});
            binding["policyName"] = json!("cel");
            let group = format!("admissionregistration.k8s.io/{version}");
            [("", policy), ("Binding", binding)].map(|(suffix, spec)| {
                object(
                    &group,
                    &format!("{phase}AdmissionPolicy{suffix}"),
                    "cel",
                    json!({"spec": spec}),
                )
            })
        };
        specs.into_iter().flat_map(pair).collect()
    }

    fn image_policy(&mut self) -> Vec<Value> {
        let rules = json!([{"name": "r", "reject": true, "matchRegistries": ["denied.example"]}]);
        let config = json!({"resolveImages": "DoNotAttempt", "executionRules": rules});
        vec![object("image.openshift.io/v1", "ImagePolicyConfig", "images", config)]
    }

    fn exception(&mut self) -> Vec<Value> {
        let spec = json!({"rules": self.pick(&json!([["apparmor/*"], ["overrides/*"]])), "reason": "Test",
                          "match": {"containers": ["web"]}});
        vec![object("podgate.dev/v1", "PolicyException", "e", json!({"spec": spec}))]
    }

    fn pick(&mut self, options: &Value) -> Value {
        self.rng.choice(options.as_array().unwrap()).unwrap().clone()
    }

    /// A map with about half of these fields, each with one of its values.
    fn any_of(&mut self, fields: Value) -> Value {
        let mut chosen: Vec<_> = fields.as_object().unwrap().iter().collect();
        chosen.retain(|_| self.rng.bool());
        chosen.into_iter().map(|(key, options)| (key, self.pick(options))).collect()
    }
}

fn extend(map: &mut Value, more: Value) {
    for (key, value) in more.as_object().unwrap() {
        map[key] = value.clone();
    }
}

fn object(api_version: &str, kind: &str, name: &str, fields: Value) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    extend(&mut object, fields);
    object
}
