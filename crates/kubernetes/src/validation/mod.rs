//! The API server's validation of a new pod, which a kubelet runs on a static pod too.
//!
//! This covers the rules that people break by hand, and those that a mutation can break. The inside
//! of a volume's source and of an affinity is not checked.

mod container;

use std::fmt::Display;

use foldhash::HashSet;
use podgate_document::{Invalid, Node, Value};

use crate::api::{MAX_TYPE_ERRORS, quantity, volume_sources};
use crate::{Pod, Release, names, words};

/// The faults of a defaulted pod, each in the API server's words but without the value at fault.
pub fn faults<'a>(release: Release, pod: &Pod<'a>) -> Vec<Invalid<'a>> {
    let mut faults = Faults { release, list: Vec::new() };
    faults.metadata(pod);
    faults.spec(pod);
    let volumes = faults.volumes(pod);
    faults.containers(pod, &volumes);
    faults.resources(pod);
    faults.list
}

/// Only the requests that are above their limits, as a default can make them.
pub fn resource_faults<'a>(release: Release, pod: &Pod<'a>) -> Vec<Invalid<'a>> {
    let mut faults = Faults { release, list: Vec::new() };
    faults.resources(pod);
    faults.list
}

struct Faults<'a> {
    release: Release,
    list: Vec<Invalid<'a>>,
}

/// The kinds of fault.
impl<'a> Faults<'a> {
    fn add(&mut self, field: Node<'a>, message: impl Display) {
        if self.list.len() < MAX_TYPE_ERRORS {
            self.list.push(field.invalid(message));
        }
    }

    fn invalid(&mut self, field: Node<'a>, detail: impl Display) {
        self.add(field, format_args!("Invalid value: {detail}"));
    }

    /// Returns whether the field is set.
    fn required(&mut self, field: Node<'a>) -> bool {
        let is_set = !matches!(
            field.value(),
            Value::Null | Value::Str("") | Value::Int(0) | Value::List([])
        );
        if !is_set {
            self.add(field, "Required value");
        }
        is_set
    }

    fn name(&mut self, field: Node<'a>, text: &str, complaints: fn(&str) -> Vec<String>) {
        if let Some(complaint) = complaints(text).first() {
            self.invalid(field, format_args!("{}: {complaint}", words::quoted(text)));
        }
    }

    fn name_if_set(&mut self, field: Node<'a>, complaints: fn(&str) -> Vec<String>) {
        if let Some(text) = field.as_str() {
            self.name(field, text, complaints);
        }
    }

    fn one_of(&mut self, field: Node<'a>, supported: &[&str]) {
        if let Some(text) = field.as_str().filter(|text| !supported.contains(text)) {
            let supported = words::listed(supported.iter().map(|it| words::quoted(it)));
            self.add(
                field,
                format_args!(
                    "Unsupported value: {}: supported values: {supported}",
                    words::quoted(text)
                ),
            );
        }
    }

    fn between(&mut self, field: Node<'a>, least: i64, most: i64) {
        if field.as_int().is_some_and(|number| !(least..=most).contains(&number)) {
            self.invalid(field, format_args!("must be between {least} and {most}, inclusive"));
        }
    }

    /// Checks that each name is a label, and that no two are the same. Returns them.
    fn distinct(&mut self, names: impl Iterator<Item = Node<'a>>) -> HashSet<&'a str> {
        let mut seen = HashSet::default();
        for name in names {
            if self.required(name) {
                self.name(name, name.text(), names::dns_label);
                if !seen.insert(name.text()) {
                    self.add(name, format_args!("Duplicate value: {}", name.value()));
                }
            }
        }
        seen
    }
}

/// The parts of a pod.
impl<'a> Faults<'a> {
    fn metadata(&mut self, pod: &Pod<'a>) {
        self.name_if_set(pod.metadata.get("name"), names::subdomain);
        self.name_if_set(pod.metadata.get("namespace"), names::dns_label);
        for (key, value) in pod.labels().entries().chain(pod.spec.get("nodeSelector").entries()) {
            self.name(value, key, names::qualified_name);
            self.name(value, value.text(), names::label_value);
        }
        for (key, value) in pod.annotations().entries() {
            self.name(value, &key.to_lowercase(), names::qualified_name);
        }
    }

    fn spec(&mut self, pod: &Pod<'a>) {
        let field = |name| pod.spec.get(name);
        self.required(field("containers"));
        self.one_of(field("restartPolicy"), &["Always", "OnFailure", "Never"]);
        self.one_of(
            field("dnsPolicy"),
            &["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"],
        );
        if field("dnsPolicy").text() == "None" {
            self.required(field("dnsConfig").get("nameservers"));
        }
        for name in ["hostname", "subdomain"] {
            self.name_if_set(field(name), names::dns_label);
        }
        for name in ["serviceAccountName", "priorityClassName", "runtimeClassName"] {
            self.name_if_set(field(name), names::subdomain);
        }
        self.between(field("activeDeadlineSeconds"), 1, i32::MAX.into());
        for name in ["runAsUser", "runAsGroup", "fsGroup"] {
            self.between(pod.security.get(name), 0, i32::MAX.into());
        }
        if field("shareProcessNamespace").is_true() && field("hostPID").is_true() {
            self.invalid(
                field("shareProcessNamespace"),
                "ShareProcessNamespace and HostPID cannot both be enabled",
            );
        }
        if !field("schedulingGates").is_null() && !field("nodeName").is_null() {
            self.add(
                field("nodeName"),
                "Forbidden: cannot be set until all schedulingGates have been cleared",
            );
        }
        if let Some(ephemeral) = field("ephemeralContainers").present() {
            self.add(ephemeral, "Forbidden: cannot be set on create; use the ephemeralcontainers subresource instead");
        }
        field("tolerations").items().for_each(|toleration| self.toleration(toleration));
    }

    fn toleration(&mut self, toleration: Node<'a>) {
        let [key, operator, value, effect] =
            ["key", "operator", "value", "effect"].map(|it| toleration.get(it));
        self.name_if_set(key, names::qualified_name);
        self.one_of(effect, &["NoSchedule", "PreferNoSchedule", "NoExecute"]);
        let operators = if self.release >= Release::v1(35) { 4 } else { 2 };
        self.one_of(operator, &["Equal", "Exists", "Lt", "Gt"][..operators]);
        match (key.text(), operator.text()) {
            (_, "Exists") if !value.is_null() => {
                self.invalid(operator, "value must be empty when `operator` is 'Exists'")
            }
            (_, "Exists") => {}
            ("", _) => self.invalid(operator, "operator must be Exists when `key` is empty"),
            (_, "" | "Equal") => self.name_if_set(value, names::label_value),
            _ => {}
        }
        if !toleration.get("tolerationSeconds").is_null() && effect.text() != "NoExecute" {
            self.invalid(effect, "effect must be 'NoExecute' when `tolerationSeconds` is set");
        }
    }

    /// Returns their names.
    fn volumes(&mut self, pod: &Pod<'a>) -> HashSet<&'a str> {
        for volume in pod.volumes() {
            if let Some(second) = volume_sources(volume.value()).nth(1) {
                self.add(volume.get(second), "Forbidden: may not specify more than 1 volume type");
            }
            if let Some(source) = volume.get("hostPath").present() {
                self.required(source.get("path"));
                self.no_step_up(source.get("path"));
                let types = [
                    "",
                    "BlockDevice",
                    "CharDevice",
                    "Directory",
                    "DirectoryOrCreate",
                    "File",
                    "FileOrCreate",
                    "Socket",
                ];
                self.one_of(source.get("type"), &types);
            }
        }
        self.distinct(pod.volumes().map(|volume| volume.get("name")))
    }

    fn no_step_up(&mut self, path: Node<'a>) {
        if path.text().split('/').any(|step| step == "..") {
            self.invalid(path, "must not contain '..'");
        }
    }

    fn resources(&mut self, pod: &Pod<'a>) {
        let holders = pod.containers.iter().map(|container| container.node).chain([pod.spec]);
        for holder in holders {
            let resources = holder.value().get("resources");
            let limits = podgate_document::bulk::key_finder(resources.get("limits"));
            for &(name, written) in resources.get("requests").entries() {
                let limit = limits(name).filter(|limit| *limit != written).and_then(quantity);
                if let Some(limit) = limit
                    && let Some(request) = quantity(written).filter(|request| *request > limit)
                {
                    let detail = format_args!(
                        "\"{request}\": must be less than or equal to {name} limit of {limit}"
                    );
                    self.invalid(holder.get("resources").get("requests"), detail);
                }
            }
        }
    }
}
