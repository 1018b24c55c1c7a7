//! The overlay for pods and their volumes.

use podgate_document::Value::{self, Bool, Int, Str};

use super::Zero::{Dropped, Emitted, Kept, Nullable};
use super::{OFF, Row, row};
use crate::api::defaults::{other, pod};
use crate::api::edit::EMPTY;
use crate::api::schema::generated::*;

type Defaults = &'static [(&'static str, Value<'static>)];

const FILE_MODE: Defaults = &[("defaultMode", Int(0o644))];
const ISCSI: Defaults = &[("iscsiInterface", Str("default"))];
const SCALE_IO: Defaults = &[("storageMode", Str("ThinProvisioned")), ("fsType", Str("xfs"))];
const RBD: Defaults =
    &[("pool", Str("rbd")), ("user", Str("admin")), ("keyring", Str("/etc/ceph/keyring"))];

const fn container(row: Row) -> Row {
    row.with(Emitted, "resources")
        .with(Kept, "restartPolicy")
        .with(Dropped, "stdin stdinOnce tty")
        .defaults(&[
            ("terminationMessagePath", Str("/dev/termination-log")),
            ("terminationMessagePolicy", Str("File")),
        ])
        .gates(&[("resizePolicy", 33), ("restartPolicyRules", 35)])
        .then(pod::container)
}

const fn iscsi(row: Row) -> Row {
    row.with(Dropped, "chapAuthDiscovery chapAuthSession")
        .with(Kept, "initiatorName")
        .defaults(ISCSI)
}

const fn scale_io(row: Row) -> Row {
    row.with(Nullable, "secretRef").with(Dropped, "sslEnabled").defaults(SCALE_IO)
}

const fn files(row: Row) -> Row {
    row.defaults(FILE_MODE).gates(&[("defaultUser", OFF)])
}

const fn file(row: Row) -> Row {
    row.gates(&[("user", OFF)])
}

pub static ROWS: &[Row] = &[
    row(&ObjectMeta).with(Dropped, "generation").then(other::metadata),
    row(&Pod).then(pod::pod),
    row(&PodTemplateSpec).then(pod::template),
    row(&PodSpec)
        .with(Dropped, "hostIPC hostNetwork hostPID")
        .with(Kept, "hostnameOverride preemptionPolicy runtimeClassName")
        .defaults(&[
            ("restartPolicy", Str("Always")),
            ("terminationGracePeriodSeconds", Int(30)),
            ("dnsPolicy", Str("ClusterFirst")),
            ("securityContext", EMPTY),
            ("schedulerName", Str("default-scheduler")),
        ])
        .gates(&[
            ("hostUsers", 33),
            ("resourceClaims", 34),
            ("resources", 34),
            ("hostnameOverride", 35),
            ("workloadRef", OFF),
            ("schedulingGroup", OFF),
            ("evictionResponders", OFF),
        ])
        .then(pod::spec),
    row(&PodSecurityContext)
        .with(Kept, "fsGroupChangePolicy seLinuxChangePolicy supplementalGroupsPolicy")
        .gates(&[("supplementalGroupsPolicy", 33), ("seLinuxChangePolicy", 33)]),
    row(&HostAlias).then(pod::host_alias),
    row(&PodDNSConfigOption).with(Kept, "value"),
    row(&PodResourceClaim)
        .with(Kept, "resourceClaimName resourceClaimTemplateName")
        .with(Emitted, "source"),
    row(&ClaimSource).with(Kept, "resourceClaimName resourceClaimTemplateName"),
    row(&PodSchedulingGroup).with(Kept, "podGroupName"),
    row(&EvictionResponder).with(Nullable, "priority"),
    row(&PodAffinityTerm).gates(&[("matchLabelKeys", 31), ("mismatchLabelKeys", 31)]),
    row(&TopologySpreadConstraint).with(Kept, "nodeAffinityPolicy nodeTaintsPolicy"),
    // Containers.
    container(row(&Container)),
    container(row(&EphemeralContainer)),
    row(&ContainerPort).with(Dropped, "hostPort").defaults(&[("protocol", Str("TCP"))]),
    row(&ContainerRestartRule).with(Dropped, "action"),
    row(&ContainerRestartRuleOnExitCodes).with(Dropped, "operator"),
    row(&ResourceRequirements).gates(&[("claims", 34)]),
    row(&VolumeMount)
        .with(Kept, "mountPropagation recursiveReadOnly")
        .gates(&[("recursiveReadOnly", 31), ("bindMountOptions", OFF)]),
    row(&EnvVarSource).gates(&[("fileKeyRef", 35)]),
    row(&ObjectFieldSelector).defaults(&[("apiVersion", Str("v1"))]),
    row(&ResourceFieldSelector).with(Emitted, "divisor"),
    row(&FileKeySelector).defaults(&[("optional", Bool(false))]),
    row(&Probe)
        .with(
            Dropped,
            "failureThreshold initialDelaySeconds periodSeconds successThreshold timeoutSeconds",
        )
        .defaults(&[
            ("timeoutSeconds", Int(1)),
            ("periodSeconds", Int(10)),
            ("successThreshold", Int(1)),
            ("failureThreshold", Int(3)),
        ]),
    row(&HTTPGetAction)
        .with(Kept, "protocol")
        .defaults(&[("path", Str("/")), ("scheme", Str("HTTP"))])
        .gates(&[("protocol", OFF)]),
    row(&GRPCAction)
        .with(Kept, "mode service")
        .defaults(&[("service", Str(""))])
        .gates(&[("mode", OFF)]),
    row(&Lifecycle).with(Kept, "stopSignal").gates(&[("stopSignal", OFF)]),
    row(&LifecycleHandler).gates(&[("sleep", 30)]),
    row(&SecurityContext).with(Kept, "procMount").gates(&[("procMount", 33)]),
    row(&AppArmorProfile).with(Kept, "localhostProfile"),
    row(&SeccompProfile).with(Kept, "localhostProfile"),
    row(&WindowsSecurityContextOptions)
        .with(Kept, "gmsaCredentialSpec gmsaCredentialSpecName runAsUserName"),
    // Volumes. An `image` volume is kept in any release that has the field, so that its image is judged.
    row(&Volume).then(pod::volume),
    row(&ImageVolumeSource).then(pod::image_volume),
    files(row(&ConfigMapVolumeSource)),
    files(row(&SecretVolumeSource)),
    files(row(&DownwardAPIVolumeSource)),
    files(row(&ProjectedVolumeSource)).with(Emitted, "sources"),
    file(row(&KeyToPath)),
    file(row(&DownwardAPIVolumeFile)),
    file(row(&ServiceAccountTokenProjection)).defaults(&[("expirationSeconds", Int(3600))]),
    file(row(&ClusterTrustBundleProjection)).with(Kept, "name signerName"),
    file(row(&PodCertificateProjection)).with(Dropped, "keyType signerName"),
    row(&VolumeProjection).gates(&[("clusterTrustBundle", 37), ("podCertificate", 37)]),
    row(&EmptyDirVolumeSource).gates(&[("mode", OFF)]),
    row(&HostPathVolumeSource).with(Kept, "type").defaults(&[("type", Str(""))]),
    row(&CSIVolumeSource).with(Kept, "fsType readOnly"),
    row(&LocalVolumeSource).with(Kept, "fsType"),
    row(&AWSElasticBlockStoreVolumeSource).with(Dropped, "partition"),
    row(&GCEPersistentDiskVolumeSource).with(Dropped, "partition"),
    row(&AzureDiskVolumeSource).with(Kept, "cachingMode fsType kind readOnly").defaults(&[
        ("cachingMode", Str("ReadWrite")),
        ("fsType", Str("ext4")),
        ("kind", Str("Shared")),
        ("readOnly", Bool(false)),
    ]),
    row(&AzureFilePersistentVolumeSource).with(Nullable, "secretNamespace"),
    row(&GlusterfsPersistentVolumeSource).with(Kept, "endpointsNamespace"),
    iscsi(row(&ISCSIVolumeSource)),
    iscsi(row(&ISCSIPersistentVolumeSource)),
    row(&RBDVolumeSource).defaults(RBD),
    row(&RBDPersistentVolumeSource).defaults(RBD),
    scale_io(row(&ScaleIOVolumeSource)),
    scale_io(row(&ScaleIOPersistentVolumeSource)),
];
