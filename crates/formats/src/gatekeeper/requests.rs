//! The requests that constraints and mutators are called for.

use podgate_engine::{Phase, Requests, Target};
use podgate_kubernetes::{Operation, glob};

pub(super) const WRITES: [Operation; 2] = [Operation::Create, Operation::Update];

/// The subresources that Gatekeeper's webhooks are called for: the group and kind of the object
/// that they are sent, then the group, resource and subresource.
const SUBRESOURCES: [[&str; 5]; 12] = [
    ["", "Pod", "", "pods", "ephemeralcontainers"],
    ["", "Pod", "", "pods", "resize"],
    ["", "Service", "", "services", "status"],
    ["", "Binding", "", "pods", "binding"],
    ["policy", "Eviction", "", "pods", "eviction"],
    ["autoscaling", "Scale", "", "replicationcontrollers", "scale"],
    ["autoscaling", "Scale", "apps", "deployments", "scale"],
    ["autoscaling", "Scale", "apps", "replicasets", "scale"],
    ["autoscaling", "Scale", "apps", "statefulsets", "scale"],
    ["", "PodExecOptions", "", "pods", "exec"],
    ["", "PodAttachOptions", "", "pods", "attach"],
    ["", "PodPortForwardOptions", "", "pods", "portforward"],
];

/// The requests that carry an object of a kind, whose `group` and `kind` may be `*`.
///
/// `*` leaves out scaling, evicting, binding and connecting, which a policy about every object
/// would otherwise block.
pub(super) fn carrying(
    group: &str,
    kind: &str,
    operations: &[Operation],
    phase: Phase,
) -> Vec<Requests> {
    let is_carried = |row: &&[&str; 5]| {
        glob::matches(group, row[0]) && (kind == row[1] || (kind == "*" && row[1] == "Pod"))
    };
    let subresources =
        SUBRESOURCES.iter().filter(is_carried).map(|&[_, kind, group, resource, subresource]| {
            let operations =
                if kind.ends_with("Options") { &[Operation::Connect] } else { operations };
            Requests::new(Target::resource(group, resource), subresource, operations)
        });
    let own = Requests::new(Target::kind(group, kind), "", operations);
    subresources.chain([own]).map(|requests| requests.during(phase)).collect()
}
