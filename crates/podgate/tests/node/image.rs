//! The image by itself.

use std::net::{Ipv4Addr, UdpSocket};
use std::thread;

use podgate_testbed::{Program, eventually};
use serde_json::json;

use crate::node::{IMAGE, Node};

/// The node's own address, where the API server listens.
const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 250, 0, 1);

pub fn holds_only_the_binary_the_cas_and_the_licence(node: &Node) {
    let script = r#"tar -xf "$0" && for layer in *.tar; do tar -tf "$layer"; done"#;
    let listed = Program::new("sh").arg(node.folder.join("podgate.tar")).run(&["-c", script]).ok();
    assert_eq!(
        Vec::from_iter(listed.stdout.lines().filter(|path| !path.ends_with('/'))),
        [
            "etc/ssl/certs/ca-certificates.crt",
            "usr/local/bin/podgate",
            "usr/share/doc/podgate/LICENSE"
        ]
    );
}

/// A static C library can load no name service, so this shows that it needs none.
pub fn resolves_host_names(node: &Node) {
    start_name_server();
    node.kubectl(
        "create clusterrolebinding resolver --clusterrole view --serviceaccount default:default",
    )
    .ok();
    let by_dns = json!({"dnsPolicy": "None", "dnsConfig": {"nameservers": [ADDRESS]}});
    let by_hosts_file =
        json!({"hostAliases": [{"ip": ADDRESS, "hostnames": ["kubernetes.default.svc"]}]});
    for (name, mut spec) in [("by-dns", by_dns), ("by-hosts-file", by_hosts_file)] {
        spec["restartPolicy"] = json!("Never");
        spec["containers"] = json!([{
            "name": "audit", "image": IMAGE, "args": ["audit", "--in-cluster", "--level=privileged"],
            "env": [
                {"name": "KUBERNETES_SERVICE_HOST", "value": "kubernetes.default.svc"},
                {"name": "KUBERNETES_SERVICE_PORT", "value": "6443"},
            ],
        }]);
        node.create(
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}),
            "",
        )
        .ok();
        let phase = || node.get(&format!("pod/{name}"))["status"]["phase"].take();
        eventually("the pod ends", || matches!(phase().as_str(), Some("Succeeded" | "Failed")));
        assert_eq!(phase(), "Succeeded", "{}", node.kubectl(&format!("logs {name}")));
        node.kubectl(&format!("delete pod/{name}")).ok();
    }
}

/// Answers each question for an IPv4 address with the node's, and any other with no records.
fn start_name_server() {
    let (socket, mut buffer) = (UdpSocket::bind((ADDRESS, 53)).unwrap(), [0; 512]);
    thread::spawn(move || {
        while let Ok((length, asker)) = socket.recv_from(&mut buffer) {
            let mut reply = buffer[..length].to_vec();
            // The flags of an answer from a server that recurses.
            reply[2..4].copy_from_slice(&[0x81, 0x80]);
            if reply.ends_with(&[0, 1, 0, 1]) {
                // One record: the name that was asked, type A, class IN, for 60 seconds, 4 bytes.
                reply[7] = 1;
                reply.extend(
                    [0xC0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4].into_iter().chain(ADDRESS.octets()),
                );
            }
            socket.send_to(&reply, asker).unwrap();
        }
    });
}
