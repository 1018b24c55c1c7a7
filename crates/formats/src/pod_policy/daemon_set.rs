//! A DaemonSet's controller, not the scheduler, chooses the nodes for its pods.

use podgate_document::Value;
use podgate_engine::{Action, Finding, Findings, View};
use podgate_kubernetes::daemon_taints;
use podgate_kubernetes::words::quoted;

const CONTROLLERS: [&str; 2] =
    ["system:serviceaccount:kube-system:daemon-set-controller", "system:kube-controller-manager"];

/// For a pod from the real controller, the toleration that this gave it for a key.
pub(super) fn own_toleration<'a>(view: &View<'a>, key: &str) -> Option<Value<'a>> {
    let (pod, _) = view.pod().filter(|_| is_from_controller(view))?;
    let &(_, effect) = daemon_taints(pod.spec.value()).iter().find(|(taint, _)| *taint == key)?;
    let is_it = |toleration: &Value| {
        ["key", "operator", "effect"].map(|field| toleration.get(field).text())
            == [key, "Exists", effect]
            && toleration.get("tolerationSeconds").is_null()
    };
    pod.spec.value().get("tolerations").items().iter().copied().find(is_it)
}

/// Anybody can write an owner, so the requester must be the controller too.
fn is_from_controller(view: &View<'_>) -> bool {
    let mut owners = view.request.object.get("metadata").get("ownerReferences").items().iter();
    CONTROLLERS.contains(&view.request.user.name)
        && owners.any(|owner| {
            owner.get("controller").is_true() && owner.get("kind").text() == "DaemonSet"
        })
}

fn is_predicted(view: &View<'_>) -> bool {
    view.owner.is_some_and(|owner| owner.kind.name == "DaemonSet")
}

/// Warns a DaemonSet's author of each of a policy's node labels that its pods get, and that its
/// template lacks: the controller would make pods for nodes on which they cannot run.
pub(super) fn check_node_selector<'a>(
    view: &View<'a>,
    findings: &mut Findings<'a>,
    wanted: impl Iterator<Item = (&'a str, &'a str)>,
) {
    let (Some(template), Some(pod)) =
        (view.submitted.filter(|_| is_predicted(view)), view.template())
    else {
        return;
    };
    for (key, value) in wanted {
        let field = pod.spec.get("nodeSelector").get(key);
        if field.as_str() == Some(value)
            && template.spec.value().get("nodeSelector").get(key) != field.value()
        {
            let message = format_args!(
                "the DaemonSet's pods get the nodeSelector {key}={}, so those for nodes without that label will stay Pending",
                quoted(value)
            );
            let help = Some("put the same `nodeSelector` in the template");
            findings.report(Finding {
                action: Action::Warn,
                help,
                ..view.finding("scheduling/daemon-set", field.path(), message)
            });
        }
    }
}
