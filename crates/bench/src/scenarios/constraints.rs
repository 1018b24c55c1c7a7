//! Fifty candidate policies, beside the webhook enforcing `restricted`. The last one always wins.

use podgate_testbed::json_lines;
use serde_json::{Value, json};

use crate::inputs::{NAMESPACE, RESTRICTED, Size};
use crate::{Bench, Expect, Figure, Row, Target};

const CANDIDATES: usize = 50;

/// Why the other candidates lose.
#[derive(Clone, Copy, PartialEq)]
enum Losers {
    /// All are usable, and each of them refuses the pod's user ID.
    Fail,
    /// All pass, and none of them is usable.
    Ungranted,
}

#[derive(Clone, Copy)]
pub enum System {
    Psp,
    Scc,
}

pub fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for (system_name, system) in [("psp", System::Psp), ("scc", System::Scc)] {
        for (losers_name, losers) in [("failing", Losers::Fail), ("ungranted", Losers::Ungranted)] {
            for (size_name, size) in Size::ALL {
                let name = format!("constraints/{system_name}-{losers_name}-{size_name}");
                rows.push(Row::new(name, move |bench| measure(bench, system, losers, size)));
            }
        }
    }
    rows
}

fn measure(bench: &Bench, system: System, losers: Losers, size: Size) -> Vec<Figure> {
    let requests = bench
        .inputs()
        .requests(size, |pod| pod["spec"]["securityContext"]["runAsUser"] = json!(1000));
    let ours = bench.serve(&[&json_lines(&objects(system, losers, CANDIDATES))]);
    let baseline = bench.serve(&[RESTRICTED]).named("Pod Security");
    // Mutation is the dearer phase: it searches, where validation starts from the recorded winner.
    let comparison = bench.compare_loads(
        &ours.load("/mutate", &requests, Expect::Patched),
        &baseline.load("/validate", &requests, Expect::Admitted),
    );
    vec![comparison.time(Target::AtMost(2.0))]
}

/// A usual cluster's few policies, the last of which admits user 1000.
pub fn usual(system: System) -> String {
    json_lines(&objects(system, Losers::Fail, 5))
}

fn objects(system: System, losers: Losers, candidates: usize) -> Vec<Value> {
    let annotations = json!({"openshift.io/sa.scc.uid-range": "1000/1000", "openshift.io/sa.scc.mcs": "s0:c1,c2"});
    let namespace = json!({"name": NAMESPACE, "annotations": annotations});
    let mut objects = vec![json!({"apiVersion": "v1", "kind": "Namespace", "metadata": namespace})];
    for index in 1..=candidates {
        let (name, wins) = (format!("policy-{index:02}"), index == candidates);
        let first_uid = if wins || losers == Losers::Ungranted { 1000 } else { 2000 * index };
        objects.push(policy(system, &name, first_uid));
        let holder = if wins || losers == Losers::Fail { NAMESPACE } else { &name };
        objects.extend(grant(system, &name, holder));
    }
    objects
}

fn policy(system: System, name: &str, first_uid: usize) -> Value {
    let (min, max) = (first_uid, first_uid + 999);
    let volumes = ["configMap", "emptyDir", "projected", "secret"];
    match system {
        System::Psp => json!({
            "apiVersion": "policy/v1beta1",
            "kind": "PodSecurityPolicy",
            "metadata": {"name": name, "annotations": {
                "seccomp.security.alpha.kubernetes.io/allowedProfileNames": "runtime/default",
            }},
            "spec": {
                "runAsUser": {"rule": "MustRunAs", "ranges": [{"min": min, "max": max}]},
                "fsGroup": {"rule": "MustRunAs", "ranges": [{"min": min, "max": max}]},
                "supplementalGroups": {"rule": "RunAsAny"},
                "seLinux": {"rule": "RunAsAny"},
                "allowPrivilegeEscalation": false,
                "requiredDropCapabilities": ["ALL"],
                "volumes": volumes,
            },
        }),
        System::Scc => json!({
            "apiVersion": "security.openshift.io/v1",
            "kind": "SecurityContextConstraints",
            "metadata": {"name": name},
            "runAsUser": {"type": "MustRunAsRange", "uidRangeMin": min, "uidRangeMax": max},
            "fsGroup": {"type": "MustRunAs"},
            "seLinuxContext": {"type": "MustRunAs"},
            "seccompProfiles": ["runtime/default"],
            "allowPrivilegeEscalation": false,
            "requiredDropCapabilities": ["ALL"],
            "volumes": volumes,
        }),
    }
}

/// Lets the service accounts of `namespace` use a policy.
fn grant(system: System, name: &str, namespace: &str) -> [Value; 2] {
    let (group, resource) = match system {
        System::Psp => ("policy", "podsecuritypolicies"),
        System::Scc => ("security.openshift.io", "securitycontextconstraints"),
    };
    let (version, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": name}));
    let rule = json!({"apiGroups": [group], "resources": [resource], "resourceNames": [name], "verbs": ["use"]});
    let subject = json!({"kind": "Group", "name": format!("system:serviceaccounts:{namespace}")});
    [
        json!({"apiVersion": version, "kind": "ClusterRole", "metadata": metadata, "rules": [rule]}),
        json!({"apiVersion": version, "kind": "ClusterRoleBinding", "metadata": metadata,
               "roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [subject]}),
    ]
}
