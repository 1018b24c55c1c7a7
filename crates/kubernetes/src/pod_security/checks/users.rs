//! `securityContext.runAsNonRoot` and `securityContext.runAsUser`.

use podgate_document::Value;

use super::{Check, Offence, Pod, Version, is_spared_in_user_namespace, security_fields};

pub(super) const NON_ROOT: Check = Check {
    rule: "pod-security/run-as-non-root",
    find: find_possible_root,
    word: |arena, offences| {
        let setters = offences.setters();
        let detail = match offences.are_unset() {
            true => format!("pod or {setters} must set securityContext.runAsNonRoot=true"),
            false => format!("{setters} must not set securityContext.runAsNonRoot=false"),
        };
        arena.format(format_args!("runAsNonRoot != true ({detail})"))
    },
};

pub(super) const USER_ID: Check = Check {
    rule: "pod-security/run-as-user",
    find: |pod, version, found| {
        if !is_spared_in_user_namespace(pod, version) {
            let roots =
                security_fields(pod, "runAsUser").filter(|(_, user)| user.as_int() == Some(0));
            found.extend(
                roots.map(|(owner, user)| Offence::set(owner, user, "use a user id other than 0")),
            );
        }
    },
    word: |arena, offences| {
        arena.format(format_args!("runAsUser=0 ({} must not set runAsUser=0)", offences.setters()))
    },
};

fn find_possible_root<'a>(pod: &Pod<'a>, version: Version, found: &mut Vec<Offence<'a>>) {
    if is_spared_in_user_namespace(pod, version) {
        return;
    }
    let allowed = security_fields(pod, "runAsNonRoot").filter(|(_, field)| !field.is_true());
    found.extend(allowed.map(|(owner, field)| Offence::set(owner, field, "set this to true")));
    for container in pod.containers.iter().filter(|c| pod.effective(c, "runAsNonRoot").is_null()) {
        // Beside user 0, the kubelet would refuse to start the container.
        let fill = (pod.effective(container, "runAsUser").as_int() != Some(0))
            .then_some(Value::Bool(true));
        let help = "set `runAsNonRoot: true` in the pod's or the container's `securityContext`";
        found.push(Offence::unset(container, container.security.get("runAsNonRoot"), fill, help));
    }
}
