//! The validation of each container.

use foldhash::HashSet;
use podgate_document::{Node, Value};

use super::Faults;
use crate::api::quantity;
use crate::{Container, ContainerKind, Pod, Release};

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];

impl<'a> Faults<'a> {
    pub(super) fn containers(&mut self, pod: &Pod<'a>, volumes: &HashSet<&'a str>) {
        self.distinct(pod.containers.iter().map(|container| container.node.get("name")));
        let mut host_ports = HashSet::default();
        for container @ Container { node, .. } in pod.containers {
            if self.required(container.image())
                && container.image().text().trim() != container.image().text()
            {
                self.invalid(container.image(), "must not have leading or trailing whitespace");
            }
            self.one_of(node.get("imagePullPolicy"), &["Always", "IfNotPresent", "Never"]);
            self.one_of(node.get("terminationMessagePolicy"), &["File", "FallbackToLogsOnError"]);
            node.get("env").items().for_each(|variable| self.variable(variable));
            self.ports(pod, container, &mut host_ports);
            self.mounts(container, volumes);
            self.probes(container);
            self.security(container.security);
            for side in ["requests", "limits"] {
                node.get("resources").get(side).entries().for_each(|it| self.amount(it));
            }
        }
    }

    fn variable(&mut self, variable: Node<'a>) {
        let name = variable.get("name");
        let is_relaxed = self.release >= Release::v1(32);
        let is_legal = |c: char| match is_relaxed {
            true => (' '..='~').contains(&c) && c != '=',
            false => c.is_ascii_alphanumeric() || "-._".contains(c),
        };
        let starts_well = is_relaxed || !name.text().starts_with(|c: char| c.is_ascii_digit());
        if self.required(name) && !(starts_well && name.text().chars().all(is_legal)) {
            self.invalid(name, "not a valid environment variable name");
        }
        if let Some(source) = variable.get("valueFrom").present() {
            if !variable.get("value").is_null() {
                self.invalid(source, "may not be specified when `value` is not empty");
            } else if source.entries().len() != 1 {
                self.invalid(source, "must specify exactly one source");
            }
        }
    }

    fn ports(
        &mut self,
        pod: &Pod<'a>,
        container: &Container<'a>,
        taken: &mut HashSet<(i64, &'a str, &'a str)>,
    ) {
        let mut names = HashSet::default();
        for port in container.node.get("ports").items() {
            let [name, own, host, protocol] =
                ["name", "containerPort", "hostPort", "protocol"].map(|it| port.get(it));
            self.port(name);
            if name.as_str().is_some_and(|name| !names.insert(name)) {
                self.add(name, format_args!("Duplicate value: {}", name.value()));
            }
            if self.required(own) {
                self.port(own);
            }
            self.port(host);
            self.one_of(protocol, &["SCTP", "TCP", "UDP"]);
            let Some(number) = host.as_int().filter(|_| container.kind == ContainerKind::Regular)
            else {
                continue;
            };
            if pod.spec.get("hostNetwork").is_true() && host.value() != own.value() {
                self.invalid(host, "must match `containerPort` when `hostNetwork` is true");
            }
            if !taken.insert((number, protocol.text(), port.get("hostIP").text())) {
                self.add(host, format_args!("Duplicate value: {number}"));
            }
        }
    }

    /// A port's number or name.
    fn port(&mut self, port: Node<'a>) {
        self.between(port, 1, 65_535);
        let is_name = |name: &str| {
            let is_word = |word: &str| {
                !word.is_empty()
                    && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
            };
            name.len() <= 15 && name.split('-').all(is_word) && name.contains(char::is_alphabetic)
        };
        if port.as_str().is_some_and(|name| !is_name(name)) {
            self.invalid(
                port,
                "a port's name has at most 15 lower case letters, digits and inner dashes",
            );
        }
    }

    fn mounts(&mut self, container: &Container<'a>, volumes: &HashSet<&'a str>) {
        let mut paths = HashSet::default();
        for mount in container.node.get("volumeMounts").items() {
            let [name, path, part, propagation] =
                ["name", "mountPath", "subPath", "mountPropagation"].map(|it| mount.get(it));
            if self.required(name) && !volumes.contains(name.text()) {
                self.add(name, format_args!("Not found: {}", name.value()));
            }
            if self.required(path) && !paths.insert(path.text()) {
                self.invalid(path, format_args!("{}: must be unique", path.value()));
            }
            self.no_step_up(part);
            if part.text().starts_with('/') {
                self.invalid(part, "must be a relative path");
            }
            self.one_of(propagation, &["Bidirectional", "HostToContainer", "None"]);
            if propagation.text() == "Bidirectional"
                && !container.security.get("privileged").is_true()
            {
                self.add(propagation, "Forbidden: Bidirectional mount propagation is available only to privileged containers");
            }
        }
    }

    fn probes(&mut self, container: &Container<'a>) {
        let Container { node, kind, .. } = *container;
        let runs_once = kind == ContainerKind::Init && node.get("restartPolicy").text() != "Always";
        for name in PROBES.into_iter().chain(["lifecycle"]) {
            let Some(field) = node.get(name).present() else { continue };
            if runs_once {
                self.add(
                    field,
                    "Forbidden: may not be set for init containers without restartPolicy=Always",
                );
            } else if name == "lifecycle" {
                let hooks = ["postStart", "preStop"]
                    .into_iter()
                    .filter_map(|hook| field.get(hook).present());
                hooks.for_each(|hook| self.handler(hook));
            } else {
                self.handler(field);
                for count in
                    ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold"]
                {
                    self.between(field.get(count), 0, i32::MAX.into());
                }
                if name != "readinessProbe"
                    && field.get("successThreshold").value() != Value::Int(1)
                {
                    self.invalid(field.get("successThreshold"), "must be 1");
                }
            }
        }
    }

    fn handler(&mut self, handler: Node<'a>) {
        let kinds = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"].into_iter();
        let mut actions = kinds.filter_map(|kind| handler.get(kind).present());
        match (actions.next(), actions.next()) {
            (None, _) => self.add(handler, "Required value: must specify a handler type"),
            (_, Some(second)) => {
                self.add(second, "Forbidden: may not specify more than 1 handler type")
            }
            (Some(action), None) => {
                self.port(action.get("port"));
                self.one_of(action.get("scheme"), &["HTTP", "HTTPS"]);
            }
        }
        if let Some(exec) = handler.get("exec").present() {
            self.required(exec.get("command"));
        }
    }

    fn security(&mut self, context: Node<'a>) {
        for name in ["runAsUser", "runAsGroup"] {
            self.between(context.get(name), 0, i32::MAX.into());
        }
        if context.get("allowPrivilegeEscalation").as_bool() != Some(false) {
            return;
        }
        if context.get("privileged").is_true() {
            self.invalid(
                context,
                "cannot set `allowPrivilegeEscalation` to false and `privileged` to true",
            );
        }
        if context.value().get("capabilities").get("add").items().contains(&"CAP_SYS_ADMIN".into())
        {
            self.invalid(context, "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN");
        }
    }

    fn amount(&mut self, (name, amount): (&str, Node<'a>)) {
        let is_standard = matches!(name, "cpu" | "memory" | "ephemeral-storage")
            || name.starts_with("hugepages-");
        if !is_standard && !name.contains('/') {
            self.invalid(amount, "must be a standard resource type or fully qualified");
        }
        if quantity(amount.value()).is_some_and(|amount| amount < 0.into()) {
            self.invalid(amount, "must be greater than or equal to 0");
        }
    }
}
