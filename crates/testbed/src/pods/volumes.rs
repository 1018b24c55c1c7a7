//! A valid volume of every type.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Pods;

static RESTRICTED: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let claim =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let labels = json!({"path": "labels", "fieldRef": {"fieldPath": "metadata.labels"}});
    vec![
        // With no source, the API server makes it an emptyDir.
        json!({}),
        json!({"configMap": {"name": "settings"}}),
        json!({"csi": {"driver": "store.example"}}),
        json!({"downwardAPI": {"items": [labels]}}),
        json!({"emptyDir": {}}),
        json!({"ephemeral": {"volumeClaimTemplate": {"spec": claim}}}),
        json!({"persistentVolumeClaim": {"claimName": "data"}}),
        json!({"projected": {"sources": [{"configMap": {"name": "settings"}}]}}),
        json!({"secret": {"secretName": "login"}}),
    ]
});

static OTHERS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let disk = "https://disks.example/data.vhd";
    let iqn = "iqn.2001-04.example.store:data";
    let secret = json!({"name": "login"});
    vec![
        json!({"awsElasticBlockStore": {"volumeID": "vol-1"}}),
        json!({"azureDisk": {"diskName": "data", "diskURI": disk}}),
        json!({"azureFile": {"secretName": "login", "shareName": "data"}}),
        json!({"cephfs": {"monitors": ["ceph.example:6789"]}}),
        json!({"cinder": {"volumeID": "data"}}),
        json!({"fc": {"wwids": ["3600508b400105e21"]}}),
        json!({"flexVolume": {"driver": "example/lvm"}}),
        json!({"flocker": {"datasetName": "data"}}),
        json!({"gcePersistentDisk": {"pdName": "data", "readOnly": true}}),
        json!({"gitRepo": {"repository": "https://git.example/app.git"}}),
        json!({"glusterfs": {"endpoints": "gluster", "path": "data"}}),
        json!({"iscsi": {"targetPortal": "store.example:3260", "iqn": iqn, "lun": 0}}),
        json!({"nfs": {"server": "nfs.example", "path": "/data"}}),
        json!({"photonPersistentDisk": {"pdID": "data"}}),
        json!({"portworxVolume": {"volumeID": "data"}}),
        json!({"quobyte": {"registry": "quobyte.example:7861", "volume": "data"}}),
        json!({"rbd": {"monitors": ["ceph.example:6789"], "image": "data"}}),
        json!({"scaleIO": {"gateway": "g", "system": "s", "volumeName": "v", "secretRef": secret}}),
        json!({"storageos": {"volumeName": "data"}}),
        json!({"vsphereVolume": {"volumePath": "[store] data.vmdk"}}),
    ]
});

impl Pods {
    pub(super) fn volume(&mut self, index: usize) -> Value {
        let mut volume = if self.chance(self.risk / 2.0) {
            json!({"hostPath": {"path": self.pick(&["/", "/var/log"])}})
        } else {
            self.safe_or(&RESTRICTED, &OTHERS)
        };
        volume["name"] = json!(format!("{}-{index}", self.pick(&["data", "cache", "work"])));
        volume
    }
}
