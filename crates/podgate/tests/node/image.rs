//! The image by itself.

use podgate_testbed::{Program, eventually};
use serde_json::json;

use crate::node::{IMAGE, Node};

/// The node's own address, where the API server listens.
const ADDRESS: &str = "10.250.0.1";

pub fn holds_only_the_binary_the_cas_and_the_licence(node: &Node) {
    let script = r#"tar -xf "$0" && for layer in *.tar; do tar -tf "$layer"; done"#;
    let listed = Program::new("sh").arg(node.folder.join("podgate.tar")).run(&["-c", script]).ok();
    assert_eq!(
        Vec::from_iter(listed.stdout.lines().filter(|path| !path.ends_with('/'))),
        ["etc/ssl/certs/ca-certificates.crt", "usr/local/bin/podgate", "usr/share/doc/podgate/LICENSE"]
    );
}

/// A static C library can load no name service, so this shows that it needs none.
pub fn resolves_host_names(node: &Node) {
    let zone = node.write("zone", format!("kubernetes.default.svc {ADDRESS}\n"));
    let dns = Program::new("busybox");
    let _running = dns.spawn(&["dnsd", "-c", &zone, "-i", ADDRESS]);
    node.kubectl("create clusterrolebinding resolver --clusterrole view --serviceaccount default:default").ok();
    let by_dns = json!({"dnsPolicy": "None", "dnsConfig": {"nameservers": [ADDRESS]}});
    let by_hosts_file = json!({"hostAliases": [{"ip": ADDRESS, "hostnames": ["kubernetes.default.svc"]}]});
    for (name, mut spec) in [("by-dns", by_dns), ("by-hosts-file", by_hosts_file)] {
        spec["restartPolicy"] = json!("Never");
        spec["containers"] = json!([{
            "name": "audit", "image": IMAGE, "args": ["audit", "--in-cluster", "--level=privileged"],
            "env": [
                {"name": "KUBERNETES_SERVICE_HOST", "value": "kubernetes.default.svc"},
                {"name": "KUBERNETES_SERVICE_PORT", "value": "6443"},
            ],
        }]);
        node.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}), "").ok();
        let phase = || node.get(&format!("pod/{name}"))["status"]["phase"].take();
        eventually("the pod ends", || matches!(phase().as_str(), Some("Succeeded" | "Failed")));
        assert_eq!(phase(), "Succeeded", "{}", node.kubectl(&format!("logs {name}")));
        node.kubectl(&format!("delete pod/{name}")).ok();
    }
}
