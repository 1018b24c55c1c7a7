//! Random containers and security contexts.

use serde_json::{Value, json};

use super::{Pods, is_windows};

const IMAGES: &[&str] = &["nginx", "busybox:1.37", "registry.example/team/app:2.4.1"];

impl Pods {
    /// A container that may be added to `pod` through `pods/ephemeralcontainers`.
    pub fn ephemeral_container(&mut self, pod: &Value, name: &str) -> Value {
        self.bare_container(&pod["spec"], name)
    }

    fn bare_container(&mut self, spec: &Value, name: &str) -> Value {
        let mut container = json!({"name": name, "image": self.pick(IMAGES)});
        let context = self.container_security_context(spec);
        if context != json!({}) || self.chance(0.3) {
            container["securityContext"] = context;
        }
        container
    }

    pub(super) fn container(&mut self, spec: &Value, name: &str, init: bool) -> Value {
        let mut container = self.bare_container(spec, name);
        if self.chance(0.4) {
            container["ports"] = (0..self.rng.usize(1..=3)).map(|_| self.port(spec)).collect();
        }
        if self.chance(0.2) {
            container["resources"] = json!({"limits": {"cpu": "0.5", "memory": "128Mi"}});
        }
        if init {
            // Of the init containers, only a sidecar may have probes and hooks.
            if self.chance(0.6) {
                return container;
            }
            container["restartPolicy"] = json!("Always");
        }
        for probe in ["livenessProbe", "readinessProbe", "startupProbe"] {
            if self.chance(0.15) {
                container[probe] = self.handler();
            }
        }
        for hook in ["postStart", "preStop"] {
            if self.chance(0.1) {
                container["lifecycle"][hook] = self.handler();
            }
        }
        container
    }

    fn port(&mut self, spec: &Value) -> Value {
        // Unique in the pod, and of mixed lengths so that text order differs from number order.
        self.last_port += 1;
        let number = self.pick(&[self.last_port - 7990, self.last_port]);
        let mut port = json!({"containerPort": number});
        if self.risky() {
            let same = spec["hostNetwork"] == true || self.rng.bool();
            port["hostPort"] = json!(if same { number } else { number + 20_000 });
        } else if self.chance(0.1) {
            port["hostPort"] = json!(0);
        }
        port
    }

    fn handler(&mut self) -> Value {
        let action = self.pick(&["httpGet", "tcpSocket", "exec"]);
        if action == "exec" {
            return json!({"exec": {"command": ["true"]}});
        }
        let hosts = [Some("localhost"), Some("127.0.0.1"), Some("db.example")];
        match self.safe_or(&[None, None, Some("")], &hosts) {
            Some(host) => json!({action: {"port": 8080, "host": host}}),
            None => json!({action: {"port": 8080}}),
        }
    }

    fn container_security_context(&mut self, spec: &Value) -> Value {
        let inherited = ["runAsNonRoot", "seccompProfile"]
            .iter()
            .all(|field| !spec["securityContext"][field].is_null());
        let hardening = self.hardened.then_some(if inherited { 0.2 } else { 1.0 - self.risk });
        let mut context = self.shared_security_context(spec, hardening);
        let host_process = spec["securityContext"]["windowsOptions"]["hostProcess"] == true;
        if spec["os"]["name"] != "linux" && self.chance(if host_process { 0.5 } else { 0.03 }) {
            context["windowsOptions"]["hostProcess"] = json!(host_process);
        }
        if is_windows(spec) {
            return context;
        }

        if self.risky() || self.chance(0.1) {
            context["privileged"] = json!(self.safe_or(&[false], &[true]) || self.risky());
        }
        if let Some(capabilities) = self.capabilities() {
            context["capabilities"] = capabilities;
        }
        let added = context["capabilities"]["add"].as_array();
        let escalates = context["privileged"] == true
            || added.is_some_and(|added| added.contains(&json!("CAP_SYS_ADMIN")));
        if self.hardened && !escalates && !self.risky() {
            context["allowPrivilegeEscalation"] = json!(false);
        } else if self.chance(0.3) {
            context["allowPrivilegeEscalation"] = json!(true);
        }
        if spec["hostUsers"] == false && self.chance(self.risk * 3.0) {
            context["procMount"] = json!("Unmasked");
        } else if self.chance(0.05) {
            context["procMount"] = json!("Default");
        }
        if self.chance(0.2) {
            context["readOnlyRootFilesystem"] = json!(self.rng.bool());
        }
        context
    }

    fn capabilities(&mut self) -> Option<Value> {
        const BASELINE: &[&str] = &[
            "AUDIT_WRITE",
            "CHOWN",
            "DAC_OVERRIDE",
            "FOWNER",
            "FSETID",
            "KILL",
            "MKNOD",
            "NET_BIND_SERVICE",
            "SETFCAP",
            "SETGID",
            "SETPCAP",
            "SETUID",
            "SYS_CHROOT",
        ];
        const OTHERS: &[&str] =
            &["NET_ADMIN", "NET_RAW", "SYS_ADMIN", "CAP_SYS_ADMIN", "CAP_CHOWN", "chown", "ALL"];

        let mut capabilities = Value::Null;
        if self.hardened && !self.risky() {
            capabilities["drop"] = self.pick(&[json!(["ALL"]), json!(["NET_RAW", "ALL"])]);
        } else if self.chance(0.3) {
            capabilities["drop"] = self.pick(&[json!(["all"]), json!(["NET_RAW"]), json!([])]);
        }
        if self.risky() {
            capabilities["add"] = json!(self.some(&[OTHERS, &BASELINE[..4]].concat()));
        } else if self.chance(0.2) {
            let allowed = if self.hardened { &["NET_BIND_SERVICE"] } else { BASELINE };
            capabilities["add"] = json!(self.some(allowed));
        }
        (!capabilities.is_null()).then_some(capabilities)
    }

    /// The fields that pods and containers both have. `hardening` is the chance of setting each
    /// of those that `restricted` asks for.
    pub(super) fn shared_security_context(
        &mut self,
        spec: &Value,
        hardening: Option<f64>,
    ) -> Value {
        let hardening = hardening.unwrap_or(0.15);
        let mut context = json!({});
        if self.chance(hardening) {
            context["runAsNonRoot"] = json!(!self.risky());
        }
        if spec["os"]["name"] != "linux" && self.chance(0.05) {
            context["windowsOptions"] = json!({"runAsUserName": "ContainerUser"});
        }
        if is_windows(spec) {
            return context;
        }

        if self.chance(hardening) {
            context["seccompProfile"] = self.profile("audit.json");
        }
        if self.chance(0.12) {
            context["appArmorProfile"] = self.profile("strict");
        }
        if self.chance(0.25) {
            context["runAsUser"] = json!(self.safe_or(&[1000, 65534], &[0]));
        }
        if self.chance(0.1) {
            context["runAsGroup"] = json!(self.pick(&[0, 1000]));
        }
        if self.chance(0.12) {
            context["seLinuxOptions"] = self.se_linux_options();
        }
        context
    }

    fn profile(&mut self, local_name: &str) -> Value {
        let local = json!({"type": "Localhost", "localhostProfile": local_name});
        self.safe_or(&[json!({"type": "RuntimeDefault"}), local], &[json!({"type": "Unconfined"})])
    }

    fn se_linux_options(&mut self) -> Value {
        let safe = ["", "container_t", "container_init_t", "container_kvm_t"];
        let kind = self.safe_or(&safe, &["container_engine_t", "spc_t", "unconfined_t"]);
        let mut options = json!({"type": kind, "level": "s0:c123,c456"});
        for (field, value) in [("user", "system_u"), ("role", "system_r")] {
            if self.risky() {
                options[field] = json!(value);
            }
        }
        options
    }
}
