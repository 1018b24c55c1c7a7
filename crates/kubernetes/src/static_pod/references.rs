//! The API objects that a pod refers to. A static pod runs without the API server, so may have none.

use podgate_document::{Invalid, Node};

use crate::Pod;

/// Storage drivers that name a Secret, and the field that does.
const SECRET_VOLUMES: &[(&str, &str)] = &[
    ("azureFile", "secretName"),
    ("cephfs", "secretRef"),
    ("cinder", "secretRef"),
    ("csi", "nodePublishSecretRef"),
    ("flexVolume", "secretRef"),
    ("iscsi", "secretRef"),
    ("rbd", "secretRef"),
    ("scaleIO", "secretRef"),
    ("storageos", "secretRef"),
];
const VOLUMES: &[(&str, &str)] = &[
    ("csi", "csidrivers (via CSI volumes)"),
    ("glusterfs", "endpoints (via glusterFS volumes)"),
    ("persistentVolumeClaim", "persistentvolumeclaims"),
    ("ephemeral", "persistentvolumeclaims (via ephemeral volumes)"),
];
const PROJECTIONS: &[(&str, &str)] = &[
    ("serviceAccountToken", "serviceaccounts (via projected volumes)"),
    ("clusterTrustBundle", "clustertrustbundles"),
    ("podCertificate", "podcertificates"),
];

/// The first reference, in the order that a kubelet looks.
pub(super) fn first<'a>(pod: &Pod<'a>) -> Option<Invalid<'a>> {
    let item = |list| pod.spec.get(list).items().next();
    let account = pod.spec.get("serviceAccountName").present();
    let secret = item("imagePullSecrets")
        .or_else(|| consumer(pod, "secret", "secretRef", "secretKeyRef"))
        .or_else(|| {
            pod.volumes().find_map(|volume| {
                SECRET_VOLUMES
                    .iter()
                    .find_map(|(kind, field)| volume.get(kind).get(field).present())
            })
        });
    let config_map = consumer(pod, "configMap", "configMapRef", "configMapKeyRef");
    let general = [
        (account, "serviceaccounts"),
        (secret, "secrets"),
        (config_map, "configmaps"),
        (item("resourceClaims"), "resourceclaims"),
    ];
    let in_table = |node: Node<'a>, table: &[(&'a str, &'a str)]| {
        table.iter().find_map(|&(key, what)| Some((node.get(key).present()?, what)))
    };
    let by_volume = pod.volumes().filter_map(|volume| {
        in_table(volume, VOLUMES)
            .or_else(|| projections(volume).find_map(|it| in_table(it, PROJECTIONS)))
    });
    let general = general.into_iter().filter_map(|(node, what)| Some((node?, what)));
    let (node, what) = general.chain(by_volume).next()?;
    Some(node.invalid(format_args!("static pods may not reference {what}")))
}

fn projections(volume: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    volume.get("projected").get("sources").items()
}

/// Where the pod reads a Secret or a ConfigMap, given the keys that name one in a volume, in
/// `envFrom` and in `env`.
fn consumer<'a>(pod: &Pod<'a>, volume: &'a str, whole: &'a str, key: &'a str) -> Option<Node<'a>> {
    let in_env = pod.containers.iter().flat_map(|container| {
        let all = container.node.get("envFrom").items().map(|source| source.get(whole));
        all.chain(container.node.get("env").items().map(|it| it.get("valueFrom").get(key)))
    });
    let sources = pod.volumes().flat_map(|it| std::iter::once(it).chain(projections(it)));
    in_env.chain(sources.map(|source| source.get(volume))).find_map(Node::present)
}
