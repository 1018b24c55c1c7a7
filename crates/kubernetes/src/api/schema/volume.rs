//! A pod's volumes.

use super::notation::*;
use super::pod::{FieldSelector, OptionalReference, ResourceSelector};
use super::storage::ClaimTemplate;
use crate::api::defaults::pod as defaults;

structs! {
    Volume from VolumeSource then defaults::volume { name: !Str; }
    VolumeSource from SharedSource {
        projected: *Projected;
        configMap: *ConfigMapVolume;
        secret: *SecretVolume;
        emptyDir: *EmptyDir;
        persistentVolumeClaim: *ClaimVolume;
        downwardAPI: *DownwardApiVolume;
        ephemeral: *Ephemeral;
        csi: *Csi;
        image: *Image;
        azureFile: *AzureFile;
        cephfs: *CephFs;
        cinder: *Cinder;
        flexVolume: *Flex;
        gitRepo: *GitRepo;
        glusterfs: *GlusterFs;
        iscsi: *Iscsi;
        rbd: *Rbd;
        scaleIO: *ScaleIo;
        storageos: *StorageOs;
    }
    SharedSource {
        hostPath: *HostPath;
        nfs: *Nfs;
        awsElasticBlockStore: *AwsDisk;
        azureDisk: *AzureDisk;
        fc: *FibreChannel;
        flocker: *Flocker;
        gcePersistentDisk: *GceDisk;
        photonPersistentDisk: *PhotonDisk;
        portworxVolume: *Portworx;
        quobyte: *Quobyte;
        vsphereVolume: *Vsphere;
    }

    Files { defaultMode: *Int32 = 0o644; }
    Projected from Files { sources: ![Projection]; }
    Projection {
        serviceAccountToken: *Token;
        configMap secret: *KeyProjection;
        downwardAPI: *DownwardApiProjection;
        clusterTrustBundle: *TrustBundle;
        podCertificate: *PodCertificate;
    }
    Token {
        path: !Str;
        audience: Str;
        expirationSeconds: *Int64 = 3600;
    }
    KeyProjection from OptionalReference { items: [KeyFile]; }
    KeyFile {
        key path: !Str;
        mode: *Int32;
    }
    DownwardApiProjection { items: [DownwardApiFile]; }
    DownwardApiFile {
        path: !Str;
        fieldRef: *FieldSelector;
        resourceFieldRef: *ResourceSelector;
        mode: *Int32;
    }
    TrustBundle {
        path: !Str;
        name signerName: *Str;
        labelSelector: *LabelSelector;
        optional: *Bool;
    }
    PodCertificate {
        signerName keyType credentialBundlePath keyPath certificateChainPath: Str;
        maxExpirationSeconds: *Int32;
    }
    ConfigMapVolume from Files {
        name: Str;
        items: [KeyFile];
        optional: *Bool;
    }
    SecretVolume from Files {
        secretName: Str;
        items: [KeyFile];
        optional: *Bool;
    }
    DownwardApiVolume from Files { items: [DownwardApiFile]; }
    EmptyDir {
        medium: Str;
        sizeLimit: *Quantity;
    }
    HostPath { path type: !Str; }
    Ephemeral { volumeClaimTemplate: *ClaimTemplate; }
    Csi {
        driver: !Str;
        readOnly: *Bool;
        fsType: *Str;
        volumeAttributes: {Str};
        nodePublishSecretRef: *LocalReference;
    }
    Image then defaults::image_volume { reference pullPolicy: Str; }
    GitRepo {
        repository: !Str;
        revision directory: Str;
    }
    Flocker { datasetName datasetUUID: Str; }

    Share { readOnly: Bool; }
    ClaimVolume from Share { claimName: !Str; }
    Nfs from Share { server path: !Str; }
    AzureFile from Share { secretName shareName: !Str; }
    GlusterFs from Share { endpoints path: !Str; }
    CephFs from Share {
        monitors: ![Str];
        path user secretFile: Str;
        secretRef: *LocalReference;
    }
    Quobyte from Share {
        registry volume: !Str;
        user group tenant: Str;
    }

    Disk from Share { fsType: Str; }
    DiskWithSecret from Disk { secretRef: *LocalReference; }
    AwsDisk from Disk {
        volumeID: !Str;
        partition: Int32;
    }
    GceDisk from Disk {
        pdName: !Str;
        partition: Int32;
    }
    Portworx from Disk { volumeID: !Str; }
    FibreChannel from Disk {
        targetWWNs wwids: [Str];
        lun: *Int32;
    }
    Cinder from DiskWithSecret { volumeID: !Str; }
    StorageOs from DiskWithSecret { volumeName volumeNamespace: Str; }
    Flex from DiskWithSecret {
        driver: !Str;
        options: {Str};
    }
    Iscsi from DiskWithSecret {
        targetPortal iqn: !Str;
        lun: !Int32;
        iscsiInterface: Str = "default";
        portals: [Str];
        chapAuthDiscovery chapAuthSession: Bool;
        initiatorName: *Str;
    }
    Rbd from DiskWithSecret {
        monitors: ![Str];
        image: !Str;
        pool: Str = "rbd";
        user: Str = "admin";
        keyring: Str = "/etc/ceph/keyring";
    }
    ScaleIo from ScaleIoDisk { secretRef: ?LocalReference; }
    ScaleIoDisk from Share {
        gateway system: !Str;
        sslEnabled: Bool;
        protectionDomain storagePool volumeName: Str;
        storageMode: Str = "ThinProvisioned";
        fsType: Str = "xfs";
    }
    AzureDisk {
        diskName diskURI: !Str;
        cachingMode: *Str = "ReadWrite";
        fsType: *Str = "ext4";
        kind: *Str = "Shared";
        readOnly: !Bool;
    }
    PhotonDisk {
        pdID: !Str;
        fsType: Str;
    }
    Vsphere {
        volumePath: !Str;
        fsType storagePolicyName storagePolicyID: Str;
    }
}
