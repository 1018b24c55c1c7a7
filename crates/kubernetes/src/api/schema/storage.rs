//! Claims, persistent volumes and storage classes.

use super::notation::*;
use super::pod::NodeSelector;
use super::volume::*;

structs! {
    PersistentVolumeClaim from Object {
        spec: !ClaimSpec;
        status: !StorageStatus;
    }
    ClaimTemplate {
        metadata: !ObjectMeta;
        spec: !ClaimSpec;
    }
    ClaimSpec {
        accessModes: [Str];
        selector: *LabelSelector;
        resources: !ClaimResources;
        volumeName: Str;
        storageClassName volumeAttributesClassName: *Str;
        volumeMode: *Str = "Filesystem";
        dataSource: *TypedLocalReference;
        dataSourceRef: *TypedReference;
    }
    ClaimResources { limits requests: {Amount}; }
    TypedReference from TypedLocalReference { namespace: *Str; }
    StorageStatus { phase: Str = "Pending"; }

    StorageClass from Object {
        provisioner: !Str;
        parameters: {Str};
        reclaimPolicy: *Str = "Delete";
        volumeBindingMode: *Str = "Immediate";
        mountOptions: [Str];
        allowVolumeExpansion: *Bool;
        allowedTopologies: [TopologyTerm];
    }
    TopologyTerm as atomic { matchLabelExpressions: [TopologyRequirement]; }
    TopologyRequirement {
        key: !Str;
        values: ![Str];
    }
}

structs! {
    PersistentVolume from Object {
        spec: !PersistentVolumeSpec;
        status: !StorageStatus;
    }
    PersistentVolumeSpec from SharedSource {
        capacity: {Amount};
        accessModes mountOptions: [Str];
        claimRef: *ClaimReference;
        persistentVolumeReclaimPolicy: Str = "Retain";
        storageClassName: Str;
        volumeMode: *Str = "Filesystem";
        volumeAttributesClassName: *Str;
        nodeAffinity: *VolumeAffinity;
        local: *Local;
        csi: *PersistentCsi;
        azureFile: *PersistentAzureFile;
        glusterfs: *PersistentGlusterFs;
        cephfs: *PersistentCephFs;
        cinder: *PersistentCinder;
        flexVolume: *PersistentFlex;
        iscsi: *PersistentIscsi;
        rbd: *PersistentRbd;
        scaleIO: *PersistentScaleIo;
        storageos: *PersistentStorageOs;
    }
    ClaimReference from ObjectReference {}
    VolumeAffinity { required: *NodeSelector; }
    Local {
        path: !Str;
        fsType: *Str;
    }
    PersistentCsi from Disk {
        driver volumeHandle: !Str;
        volumeAttributes: {Str};
        controllerPublishSecretRef controllerExpandSecretRef: *SecretReference;
        nodeStageSecretRef nodePublishSecretRef nodeExpandSecretRef: *SecretReference;
    }
    SecretReference as atomic { name namespace: Str; }
    PersistentAzureFile from AzureFile { secretNamespace: ?Str; }
    PersistentGlusterFs from GlusterFs { endpointsNamespace: *Str; }
    PersistentCephFs from CephFs { secretRef: *SecretReference; }
    PersistentCinder from Cinder { secretRef: *SecretReference; }
    PersistentFlex from Flex { secretRef: *SecretReference; }
    PersistentIscsi from Iscsi { secretRef: *SecretReference; }
    PersistentRbd from Rbd { secretRef: *SecretReference; }
    PersistentScaleIo from ScaleIoDisk { secretRef: ?SecretReference; }
    PersistentStorageOs from StorageOs { secretRef: *ObjectReference; }
}
