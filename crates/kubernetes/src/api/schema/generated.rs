//! Written by `examples/generate_schema`. Do not edit: see `overlay`.
#![expect(non_upper_case_globals, reason = "the API's own names")]

use super::model::{BuiltInKind, Merge::*, Struct, Type::*, field, kind};

#[cfg(test)]
pub const NEWEST: u16 = 37;

pub static KINDS: &[BuiltInKind] = &[
    kind("APIService", "apiregistration.k8s.io/v1", "apiservices").cluster_scoped(),
    kind("Binding", "v1", "bindings"),
    kind("CSIDriver", "storage.k8s.io/v1", "csidrivers").cluster_scoped(),
    kind("CSINode", "storage.k8s.io/v1", "csinodes").cluster_scoped(),
    kind("CSIStorageCapacity", "storage.k8s.io/v1", "csistoragecapacities"),
    kind("CertificateSigningRequest", "certificates.k8s.io/v1", "certificatesigningrequests").cluster_scoped(),
    kind("ClusterRole", "rbac.authorization.k8s.io/v1", "clusterroles").cluster_scoped().of(&rbac_v1_ClusterRole),
    kind("ClusterRoleBinding", "rbac.authorization.k8s.io/v1", "clusterrolebindings").cluster_scoped().of(&rbac_v1_ClusterRoleBinding),
    kind("ClusterTrustBundle", "certificates.k8s.io/v1", "clustertrustbundles").cluster_scoped().since(37),
    kind("ClusterTrustBundle", "certificates.k8s.io/v1alpha1", "clustertrustbundles").cluster_scoped().until(36),
    kind("ClusterTrustBundle", "certificates.k8s.io/v1beta1", "clustertrustbundles").cluster_scoped().since(33),
    kind("ComponentStatus", "v1", "componentstatuses").cluster_scoped(),
    kind("CompositePodGroup", "scheduling.k8s.io/v1alpha3", "compositepodgroups").since(37),
    kind("ConfigMap", "v1", "configmaps").of(&ConfigMap),
    kind("ControllerRevision", "apps/v1", "controllerrevisions"),
    kind("CronJob", "batch/v1", "cronjobs").of(&batch_v1_CronJob),
    kind("CustomResourceDefinition", "apiextensions.k8s.io/v1", "customresourcedefinitions").cluster_scoped(),
    kind("DaemonSet", "apps/v1", "daemonsets").of(&apps_v1_DaemonSet),
    kind("Deployment", "apps/v1", "deployments").of(&apps_v1_Deployment),
    kind("DeviceClass", "resource.k8s.io/v1", "deviceclasses").cluster_scoped().since(34),
    kind("DeviceClass", "resource.k8s.io/v1alpha3", "deviceclasses").cluster_scoped().since(31).until(33),
    kind("DeviceClass", "resource.k8s.io/v1beta1", "deviceclasses").cluster_scoped().since(32),
    kind("DeviceClass", "resource.k8s.io/v1beta2", "deviceclasses").cluster_scoped().since(33),
    kind("DeviceTaintRule", "resource.k8s.io/v1", "devicetaintrules").cluster_scoped().since(37),
    kind("DeviceTaintRule", "resource.k8s.io/v1alpha3", "devicetaintrules").cluster_scoped().since(33),
    kind("DeviceTaintRule", "resource.k8s.io/v1beta2", "devicetaintrules").cluster_scoped().since(36),
    kind("EndpointSlice", "discovery.k8s.io/v1", "endpointslices"),
    kind("Endpoints", "v1", "endpoints").of(&Endpoints),
    kind("Event", "events.k8s.io/v1", "events"),
    kind("Event", "v1", "events"),
    kind("Eviction", "lifecycle.k8s.io/v1alpha1", "evictions").since(37),
    kind("EvictionRequest", "lifecycle.k8s.io/v1alpha1", "evictionrequests").since(37),
    kind("FlowSchema", "flowcontrol.apiserver.k8s.io/v1", "flowschemas").cluster_scoped(),
    kind("FlowSchema", "flowcontrol.apiserver.k8s.io/v1beta3", "flowschemas").cluster_scoped().until(31),
    kind("HorizontalPodAutoscaler", "autoscaling/v1", "horizontalpodautoscalers").of(&autoscaling_v1_HorizontalPodAutoscaler),
    kind("HorizontalPodAutoscaler", "autoscaling/v2", "horizontalpodautoscalers").of(&autoscaling_v2_HorizontalPodAutoscaler),
    kind("IPAddress", "networking.k8s.io/v1", "ipaddresses").cluster_scoped().since(33),
    kind("IPAddress", "networking.k8s.io/v1alpha1", "ipaddresses").cluster_scoped().until(30),
    kind("IPAddress", "networking.k8s.io/v1beta1", "ipaddresses").cluster_scoped().since(31).until(36),
    kind("Ingress", "networking.k8s.io/v1", "ingresses").of(&networking_v1_Ingress),
    kind("IngressClass", "networking.k8s.io/v1", "ingressclasses").cluster_scoped().of(&networking_v1_IngressClass),
    kind("Job", "batch/v1", "jobs").of(&batch_v1_Job),
    kind("Lease", "coordination.k8s.io/v1", "leases"),
    kind("LeaseCandidate", "coordination.k8s.io/v1alpha1", "leasecandidates").since(31).until(31),
    kind("LeaseCandidate", "coordination.k8s.io/v1alpha2", "leasecandidates").since(32),
    kind("LeaseCandidate", "coordination.k8s.io/v1beta1", "leasecandidates").since(33),
    kind("LimitRange", "v1", "limitranges").of(&LimitRange),
    kind("LocalSubjectAccessReview", "authorization.k8s.io/v1", "localsubjectaccessreviews"),
    kind("MutatingAdmissionPolicy", "admissionregistration.k8s.io/v1", "mutatingadmissionpolicies").cluster_scoped().since(36),
    kind("MutatingAdmissionPolicy", "admissionregistration.k8s.io/v1alpha1", "mutatingadmissionpolicies").cluster_scoped().since(32),
    kind("MutatingAdmissionPolicy", "admissionregistration.k8s.io/v1beta1", "mutatingadmissionpolicies").cluster_scoped().since(34),
    kind("MutatingAdmissionPolicyBinding", "admissionregistration.k8s.io/v1", "mutatingadmissionpolicybindings").cluster_scoped().since(36),
    kind("MutatingAdmissionPolicyBinding", "admissionregistration.k8s.io/v1alpha1", "mutatingadmissionpolicybindings").cluster_scoped().since(32),
    kind("MutatingAdmissionPolicyBinding", "admissionregistration.k8s.io/v1beta1", "mutatingadmissionpolicybindings").cluster_scoped().since(34),
    kind("MutatingWebhookConfiguration", "admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations").cluster_scoped(),
    kind("Namespace", "v1", "namespaces").cluster_scoped().of(&Namespace),
    kind("NetworkPolicy", "networking.k8s.io/v1", "networkpolicies").of(&networking_v1_NetworkPolicy),
    kind("Node", "v1", "nodes").cluster_scoped(),
    kind("PersistentVolume", "v1", "persistentvolumes").cluster_scoped().of(&PersistentVolume),
    kind("PersistentVolumeClaim", "v1", "persistentvolumeclaims").of(&PersistentVolumeClaim),
    kind("Pod", "v1", "pods").of(&Pod),
    kind("PodCertificateRequest", "certificates.k8s.io/v1", "podcertificaterequests").since(37),
    kind("PodCertificateRequest", "certificates.k8s.io/v1alpha1", "podcertificaterequests").since(34).until(34),
    kind("PodCertificateRequest", "certificates.k8s.io/v1beta1", "podcertificaterequests").since(35),
    kind("PodDisruptionBudget", "policy/v1", "poddisruptionbudgets").of(&policy_v1_PodDisruptionBudget),
    kind("PodGroup", "scheduling.k8s.io/v1alpha2", "podgroups").since(36).until(36),
    kind("PodGroup", "scheduling.k8s.io/v1alpha3", "podgroups").since(37),
    kind("PodGroup", "scheduling.k8s.io/v1beta1", "podgroups").since(37),
    kind("PodSchedulingContext", "resource.k8s.io/v1alpha2", "podschedulingcontexts").until(30),
    kind("PodSchedulingContext", "resource.k8s.io/v1alpha3", "podschedulingcontexts").since(31).until(31),
    kind("PodTemplate", "v1", "podtemplates").of(&PodTemplate),
    kind("PriorityClass", "scheduling.k8s.io/v1", "priorityclasses").cluster_scoped().of(&scheduling_v1_PriorityClass),
    kind("PriorityLevelConfiguration", "flowcontrol.apiserver.k8s.io/v1", "prioritylevelconfigurations").cluster_scoped(),
    kind("PriorityLevelConfiguration", "flowcontrol.apiserver.k8s.io/v1beta3", "prioritylevelconfigurations").cluster_scoped().until(31),
    kind("ReplicaSet", "apps/v1", "replicasets").of(&apps_v1_ReplicaSet),
    kind("ReplicationController", "v1", "replicationcontrollers").of(&ReplicationController),
    kind("ResourceClaim", "resource.k8s.io/v1", "resourceclaims").since(34),
    kind("ResourceClaim", "resource.k8s.io/v1alpha2", "resourceclaims").until(30),
    kind("ResourceClaim", "resource.k8s.io/v1alpha3", "resourceclaims").since(31).until(33),
    kind("ResourceClaim", "resource.k8s.io/v1beta1", "resourceclaims").since(32),
    kind("ResourceClaim", "resource.k8s.io/v1beta2", "resourceclaims").since(33),
    kind("ResourceClaimParameters", "resource.k8s.io/v1alpha2", "resourceclaimparameters").since(30).until(30),
    kind("ResourceClaimTemplate", "resource.k8s.io/v1", "resourceclaimtemplates").since(34),
    kind("ResourceClaimTemplate", "resource.k8s.io/v1alpha2", "resourceclaimtemplates").until(30),
    kind("ResourceClaimTemplate", "resource.k8s.io/v1alpha3", "resourceclaimtemplates").since(31).until(33),
    kind("ResourceClaimTemplate", "resource.k8s.io/v1beta1", "resourceclaimtemplates").since(32),
    kind("ResourceClaimTemplate", "resource.k8s.io/v1beta2", "resourceclaimtemplates").since(33),
    kind("ResourceClass", "resource.k8s.io/v1alpha2", "resourceclasses").cluster_scoped().until(30),
    kind("ResourceClassParameters", "resource.k8s.io/v1alpha2", "resourceclassparameters").since(30).until(30),
    kind("ResourcePoolStatusRequest", "resource.k8s.io/v1alpha3", "resourcepoolstatusrequests").cluster_scoped().since(36),
    kind("ResourceQuota", "v1", "resourcequotas").of(&ResourceQuota),
    kind("ResourceSlice", "resource.k8s.io/v1", "resourceslices").cluster_scoped().since(34),
    kind("ResourceSlice", "resource.k8s.io/v1alpha2", "resourceslices").cluster_scoped().since(30).until(30),
    kind("ResourceSlice", "resource.k8s.io/v1alpha3", "resourceslices").cluster_scoped().since(31).until(33),
    kind("ResourceSlice", "resource.k8s.io/v1beta1", "resourceslices").cluster_scoped().since(32),
    kind("ResourceSlice", "resource.k8s.io/v1beta2", "resourceslices").cluster_scoped().since(33),
    kind("Role", "rbac.authorization.k8s.io/v1", "roles").of(&rbac_v1_Role),
    kind("RoleBinding", "rbac.authorization.k8s.io/v1", "rolebindings").of(&rbac_v1_RoleBinding),
    kind("RuntimeClass", "node.k8s.io/v1", "runtimeclasses").cluster_scoped().of(&node_v1_RuntimeClass),
    kind("Secret", "v1", "secrets").of(&Secret),
    kind("SelfSubjectAccessReview", "authorization.k8s.io/v1", "selfsubjectaccessreviews").cluster_scoped(),
    kind("SelfSubjectReview", "authentication.k8s.io/v1", "selfsubjectreviews").cluster_scoped(),
    kind("SelfSubjectReview", "authentication.k8s.io/v1alpha1", "selfsubjectreviews").cluster_scoped().until(31),
    kind("SelfSubjectReview", "authentication.k8s.io/v1beta1", "selfsubjectreviews").cluster_scoped().until(32),
    kind("SelfSubjectRulesReview", "authorization.k8s.io/v1", "selfsubjectrulesreviews").cluster_scoped(),
    kind("Service", "v1", "services").of(&Service),
    kind("ServiceAccount", "v1", "serviceaccounts").of(&ServiceAccount),
    kind("ServiceCIDR", "networking.k8s.io/v1", "servicecidrs").cluster_scoped().since(33),
    kind("ServiceCIDR", "networking.k8s.io/v1alpha1", "servicecidrs").cluster_scoped().until(30),
    kind("ServiceCIDR", "networking.k8s.io/v1beta1", "servicecidrs").cluster_scoped().since(31).until(36),
    kind("StatefulSet", "apps/v1", "statefulsets").of(&apps_v1_StatefulSet),
    kind("StorageClass", "storage.k8s.io/v1", "storageclasses").cluster_scoped().of(&storage_v1_StorageClass),
    kind("StorageVersion", "internal.apiserver.k8s.io/v1alpha1", "storageversions").cluster_scoped(),
    kind("StorageVersionMigration", "storagemigration.k8s.io/v1", "storageversionmigrations").cluster_scoped().since(37),
    kind("StorageVersionMigration", "storagemigration.k8s.io/v1alpha1", "storageversionmigrations").cluster_scoped().since(30).until(34),
    kind("StorageVersionMigration", "storagemigration.k8s.io/v1beta1", "storageversionmigrations").cluster_scoped().since(35),
    kind("SubjectAccessReview", "authorization.k8s.io/v1", "subjectaccessreviews").cluster_scoped(),
    kind("TokenReview", "authentication.k8s.io/v1", "tokenreviews").cluster_scoped(),
    kind("ValidatingAdmissionPolicy", "admissionregistration.k8s.io/v1", "validatingadmissionpolicies").cluster_scoped().since(30),
    kind("ValidatingAdmissionPolicy", "admissionregistration.k8s.io/v1alpha1", "validatingadmissionpolicies").cluster_scoped().until(31),
    kind("ValidatingAdmissionPolicy", "admissionregistration.k8s.io/v1beta1", "validatingadmissionpolicies").cluster_scoped().until(33),
    kind("ValidatingAdmissionPolicyBinding", "admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings").cluster_scoped().since(30),
    kind("ValidatingAdmissionPolicyBinding", "admissionregistration.k8s.io/v1alpha1", "validatingadmissionpolicybindings").cluster_scoped().until(31),
    kind("ValidatingAdmissionPolicyBinding", "admissionregistration.k8s.io/v1beta1", "validatingadmissionpolicybindings").cluster_scoped().until(33),
    kind("ValidatingWebhookConfiguration", "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations").cluster_scoped(),
    kind("VolumeAttachment", "storage.k8s.io/v1", "volumeattachments").cluster_scoped(),
    kind("VolumeAttributesClass", "storage.k8s.io/v1", "volumeattributesclasses").cluster_scoped().since(34),
    kind("VolumeAttributesClass", "storage.k8s.io/v1alpha1", "volumeattributesclasses").cluster_scoped().until(34),
    kind("VolumeAttributesClass", "storage.k8s.io/v1beta1", "volumeattributesclasses").cluster_scoped().since(31).until(36),
    kind("Workload", "scheduling.k8s.io/v1alpha1", "workloads").since(35).until(35),
    kind("Workload", "scheduling.k8s.io/v1alpha2", "workloads").since(36).until(36),
    kind("Workload", "scheduling.k8s.io/v1alpha3", "workloads").since(37),
    kind("Workload", "scheduling.k8s.io/v1beta1", "workloads").since(37),
];

pub static AWSElasticBlockStoreVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("partition", Int32),
    field("readOnly", Bool),
    field("volumeID", Str).required(),
]);

pub static Affinity: Struct = Struct::new(&[
    field("nodeAffinity", Object(&NodeAffinity, Granular)),
    field("podAffinity", Object(&PodAffinity, Granular)),
    field("podAntiAffinity", Object(&PodAntiAffinity, Granular)),
]);

pub static AppArmorProfile: Struct = Struct::new(&[
    field("localhostProfile", Str).since(30),
    field("type", Str).required().since(30),
]);

pub static AzureDiskVolumeSource: Struct = Struct::new(&[
    field("cachingMode", Str),
    field("diskName", Str).required(),
    field("diskURI", Str).required(),
    field("fsType", Str),
    field("kind", Str),
    field("readOnly", Bool),
]);

pub static AzureFilePersistentVolumeSource: Struct = Struct::new(&[
    field("readOnly", Bool),
    field("secretName", Str).required(),
    field("secretNamespace", Str),
    field("shareName", Str).required(),
]);

pub static AzureFileVolumeSource: Struct = Struct::new(&[
    field("readOnly", Bool),
    field("secretName", Str).required(),
    field("shareName", Str).required(),
]);

pub static CSIPersistentVolumeSource: Struct = Struct::new(&[
    field("controllerExpandSecretRef", Object(&SecretReference, Atomic)),
    field("controllerPublishSecretRef", Object(&SecretReference, Atomic)),
    field("driver", Str).required(),
    field("fsType", Str),
    field("nodeExpandSecretRef", Object(&SecretReference, Atomic)),
    field("nodePublishSecretRef", Object(&SecretReference, Atomic)),
    field("nodeStageSecretRef", Object(&SecretReference, Atomic)),
    field("readOnly", Bool),
    field("volumeAttributes", Map(&Str, Granular)),
    field("volumeHandle", Str).required(),
]);

pub static CSIVolumeSource: Struct = Struct::new(&[
    field("driver", Str).required(),
    field("fsType", Str),
    field("nodePublishSecretRef", Object(&LocalObjectReference, Atomic)),
    field("readOnly", Bool),
    field("volumeAttributes", Map(&Str, Granular)),
]);

pub static Capabilities: Struct = Struct::new(&[
    field("add", List(&Str, Atomic)),
    field("drop", List(&Str, Atomic)),
]);

pub static CephFSPersistentVolumeSource: Struct = Struct::new(&[
    field("monitors", List(&Str, Atomic)).required(),
    field("path", Str),
    field("readOnly", Bool),
    field("secretFile", Str),
    field("secretRef", Object(&SecretReference, Atomic)),
    field("user", Str),
]);

pub static CephFSVolumeSource: Struct = Struct::new(&[
    field("monitors", List(&Str, Atomic)).required(),
    field("path", Str),
    field("readOnly", Bool),
    field("secretFile", Str),
    field("secretRef", Object(&LocalObjectReference, Atomic)),
    field("user", Str),
]);

pub static CinderPersistentVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("readOnly", Bool),
    field("secretRef", Object(&SecretReference, Atomic)),
    field("volumeID", Str).required(),
]);

pub static CinderVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("readOnly", Bool),
    field("secretRef", Object(&LocalObjectReference, Atomic)),
    field("volumeID", Str).required(),
]);

pub static ClaimSource: Struct = Struct::new(&[
    field("resourceClaimName", Str).until(30),
    field("resourceClaimTemplateName", Str).until(30),
]);

pub static ClientIPConfig: Struct = Struct::new(&[
    field("timeoutSeconds", Int32),
]);

pub static ClusterTrustBundleProjection: Struct = Struct::new(&[
    field("labelSelector", Object(&LabelSelector, Atomic)),
    field("name", Str),
    field("optional", Bool),
    field("path", Str).required(),
    field("signerName", Str),
    field("user", Int64).since(37),
]);

pub static ConfigMap: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("binaryData", Map(&Bytes, Granular)),
    field("data", Map(&Str, Granular)),
    field("immutable", Bool),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
]);

pub static ConfigMapEnvSource: Struct = Struct::new(&[
    field("name", Str),
    field("optional", Bool),
]);

pub static ConfigMapKeySelector: Struct = Struct::new(&[
    field("key", Str).required(),
    field("name", Str),
    field("optional", Bool),
]);

pub static ConfigMapProjection: Struct = Struct::new(&[
    field("items", List(&Object(&KeyToPath, Granular), Atomic)),
    field("name", Str),
    field("optional", Bool),
]);

pub static ConfigMapVolumeSource: Struct = Struct::new(&[
    field("defaultMode", Int32),
    field("defaultUser", Int64).since(37),
    field("items", List(&Object(&KeyToPath, Granular), Atomic)),
    field("name", Str),
    field("optional", Bool),
]);

pub static Container: Struct = Struct::new(&[
    field("args", List(&Str, Atomic)),
    field("command", List(&Str, Atomic)),
    field("env", List(&Object(&EnvVar, Granular), Keyed(&["name"]))),
    field("envFrom", List(&Object(&EnvFromSource, Granular), Atomic)),
    field("image", Str),
    field("imagePullPolicy", Str),
    field("lifecycle", Object(&Lifecycle, Granular)),
    field("livenessProbe", Object(&Probe, Granular)),
    field("name", Str).required(),
    field("ports", List(&Object(&ContainerPort, Granular), Keyed(&["containerPort","protocol"]))),
    field("readinessProbe", Object(&Probe, Granular)),
    field("resizePolicy", List(&Object(&ContainerResizePolicy, Granular), Atomic)),
    field("resources", Object(&ResourceRequirements, Granular)),
    field("restartPolicy", Str),
    field("restartPolicyRules", List(&Object(&ContainerRestartRule, Granular), Atomic)).since(34),
    field("securityContext", Object(&SecurityContext, Granular)),
    field("startupProbe", Object(&Probe, Granular)),
    field("stdin", Bool),
    field("stdinOnce", Bool),
    field("terminationMessagePath", Str),
    field("terminationMessagePolicy", Str),
    field("tty", Bool),
    field("volumeDevices", List(&Object(&VolumeDevice, Granular), Keyed(&["devicePath"]))),
    field("volumeMounts", List(&Object(&VolumeMount, Granular), Keyed(&["mountPath"]))),
    field("workingDir", Str),
]);

pub static ContainerPort: Struct = Struct::new(&[
    field("containerPort", Int32).required(),
    field("hostIP", Str),
    field("hostPort", Int32),
    field("name", Str),
    field("protocol", Str),
]);

pub static ContainerResizePolicy: Struct = Struct::new(&[
    field("resourceName", Str).required(),
    field("restartPolicy", Str).required(),
]);

pub static ContainerRestartRule: Struct = Struct::new(&[
    field("action", Str).required().since(34),
    field("exitCodes", Object(&ContainerRestartRuleOnExitCodes, Granular)).since(34),
]);

pub static ContainerRestartRuleOnExitCodes: Struct = Struct::new(&[
    field("operator", Str).required().since(34),
    field("values", List(&Int32, Set)).since(34),
]);

pub static DownwardAPIProjection: Struct = Struct::new(&[
    field("items", List(&Object(&DownwardAPIVolumeFile, Granular), Atomic)),
]);

pub static DownwardAPIVolumeFile: Struct = Struct::new(&[
    field("fieldRef", Object(&ObjectFieldSelector, Atomic)),
    field("mode", Int32),
    field("path", Str).required(),
    field("resourceFieldRef", Object(&ResourceFieldSelector, Atomic)),
    field("user", Int64).since(37),
]);

pub static DownwardAPIVolumeSource: Struct = Struct::new(&[
    field("defaultMode", Int32),
    field("defaultUser", Int64).since(37),
    field("items", List(&Object(&DownwardAPIVolumeFile, Granular), Atomic)),
]);

pub static EmptyDirVolumeSource: Struct = Struct::new(&[
    field("medium", Str),
    field("mode", Int32).since(37),
    field("sizeLimit", Quantity),
]);

pub static EndpointAddress: Struct = Struct::new(&[
    field("hostname", Str),
    field("ip", Str).required(),
    field("nodeName", Str),
    field("targetRef", Object(&ObjectReference, Atomic)),
]);

pub static EndpointPort: Struct = Struct::new(&[
    field("appProtocol", Str),
    field("name", Str),
    field("port", Int32).required(),
    field("protocol", Str),
]);

pub static EndpointSubset: Struct = Struct::new(&[
    field("addresses", List(&Object(&EndpointAddress, Atomic), Atomic)),
    field("notReadyAddresses", List(&Object(&EndpointAddress, Atomic), Atomic)),
    field("ports", List(&Object(&EndpointPort, Atomic), Atomic)),
]);

pub static Endpoints: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("subsets", List(&Object(&EndpointSubset, Granular), Atomic)),
]);

pub static EnvFromSource: Struct = Struct::new(&[
    field("configMapRef", Object(&ConfigMapEnvSource, Granular)),
    field("prefix", Str),
    field("secretRef", Object(&SecretEnvSource, Granular)),
]);

pub static EnvVar: Struct = Struct::new(&[
    field("name", Str).required(),
    field("value", Str),
    field("valueFrom", Object(&EnvVarSource, Granular)),
]);

pub static EnvVarSource: Struct = Struct::new(&[
    field("configMapKeyRef", Object(&ConfigMapKeySelector, Atomic)),
    field("fieldRef", Object(&ObjectFieldSelector, Atomic)),
    field("fileKeyRef", Object(&FileKeySelector, Atomic)).since(34),
    field("resourceFieldRef", Object(&ResourceFieldSelector, Atomic)),
    field("secretKeyRef", Object(&SecretKeySelector, Atomic)),
]);

pub static EphemeralContainer: Struct = Struct::new(&[
    field("args", List(&Str, Atomic)),
    field("command", List(&Str, Atomic)),
    field("env", List(&Object(&EnvVar, Granular), Keyed(&["name"]))),
    field("envFrom", List(&Object(&EnvFromSource, Granular), Atomic)),
    field("image", Str),
    field("imagePullPolicy", Str),
    field("lifecycle", Object(&Lifecycle, Granular)),
    field("livenessProbe", Object(&Probe, Granular)),
    field("name", Str).required(),
    field("ports", List(&Object(&ContainerPort, Granular), Keyed(&["containerPort","protocol"]))),
    field("readinessProbe", Object(&Probe, Granular)),
    field("resizePolicy", List(&Object(&ContainerResizePolicy, Granular), Atomic)),
    field("resources", Object(&ResourceRequirements, Granular)),
    field("restartPolicy", Str),
    field("restartPolicyRules", List(&Object(&ContainerRestartRule, Granular), Atomic)).since(34),
    field("securityContext", Object(&SecurityContext, Granular)),
    field("startupProbe", Object(&Probe, Granular)),
    field("stdin", Bool),
    field("stdinOnce", Bool),
    field("targetContainerName", Str),
    field("terminationMessagePath", Str),
    field("terminationMessagePolicy", Str),
    field("tty", Bool),
    field("volumeDevices", List(&Object(&VolumeDevice, Granular), Keyed(&["devicePath"]))),
    field("volumeMounts", List(&Object(&VolumeMount, Granular), Keyed(&["mountPath"]))),
    field("workingDir", Str),
]);

pub static EphemeralVolumeSource: Struct = Struct::new(&[
    field("volumeClaimTemplate", Object(&PersistentVolumeClaimTemplate, Granular)),
]);

pub static EvictionResponder: Struct = Struct::new(&[
    field("name", Str).required().since(37),
    field("priority", Int32).required().since(37),
]);

pub static ExecAction: Struct = Struct::new(&[
    field("command", List(&Str, Atomic)),
]);

pub static FCVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("lun", Int32),
    field("readOnly", Bool),
    field("targetWWNs", List(&Str, Atomic)),
    field("wwids", List(&Str, Atomic)),
]);

pub static FileKeySelector: Struct = Struct::new(&[
    field("key", Str).required().since(34),
    field("optional", Bool).since(34),
    field("path", Str).required().since(34),
    field("volumeName", Str).required().since(34),
]);

pub static FlexPersistentVolumeSource: Struct = Struct::new(&[
    field("driver", Str).required(),
    field("fsType", Str),
    field("options", Map(&Str, Granular)),
    field("readOnly", Bool),
    field("secretRef", Object(&SecretReference, Atomic)),
]);

pub static FlexVolumeSource: Struct = Struct::new(&[
    field("driver", Str).required(),
    field("fsType", Str),
    field("options", Map(&Str, Granular)),
    field("readOnly", Bool),
    field("secretRef", Object(&LocalObjectReference, Atomic)),
]);

pub static FlockerVolumeSource: Struct = Struct::new(&[
    field("datasetName", Str),
    field("datasetUUID", Str),
]);

pub static GCEPersistentDiskVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("partition", Int32),
    field("pdName", Str).required(),
    field("readOnly", Bool),
]);

pub static GRPCAction: Struct = Struct::new(&[
    field("mode", Str).since(37),
    field("port", Int32).required(),
    field("service", Str),
]);

pub static GitRepoVolumeSource: Struct = Struct::new(&[
    field("directory", Str),
    field("repository", Str).required(),
    field("revision", Str),
]);

pub static GlusterfsPersistentVolumeSource: Struct = Struct::new(&[
    field("endpoints", Str).required(),
    field("endpointsNamespace", Str),
    field("path", Str).required(),
    field("readOnly", Bool),
]);

pub static GlusterfsVolumeSource: Struct = Struct::new(&[
    field("endpoints", Str).required(),
    field("path", Str).required(),
    field("readOnly", Bool),
]);

pub static HTTPGetAction: Struct = Struct::new(&[
    field("host", Str),
    field("httpHeaders", List(&Object(&HTTPHeader, Granular), Atomic)),
    field("path", Str),
    field("port", IntOrString).required(),
    field("protocol", Str).since(37),
    field("scheme", Str),
]);

pub static HTTPHeader: Struct = Struct::new(&[
    field("name", Str).required(),
    field("value", Str).required(),
]);

pub static HostAlias: Struct = Struct::new(&[
    field("hostnames", List(&Str, Atomic)),
    field("ip", Str),
]);

pub static HostPathVolumeSource: Struct = Struct::new(&[
    field("path", Str).required(),
    field("type", Str),
]);

pub static ISCSIPersistentVolumeSource: Struct = Struct::new(&[
    field("chapAuthDiscovery", Bool),
    field("chapAuthSession", Bool),
    field("fsType", Str),
    field("initiatorName", Str),
    field("iqn", Str).required(),
    field("iscsiInterface", Str),
    field("lun", Int32).required(),
    field("portals", List(&Str, Atomic)),
    field("readOnly", Bool),
    field("secretRef", Object(&SecretReference, Atomic)),
    field("targetPortal", Str).required(),
]);

pub static ISCSIVolumeSource: Struct = Struct::new(&[
    field("chapAuthDiscovery", Bool),
    field("chapAuthSession", Bool),
    field("fsType", Str),
    field("initiatorName", Str),
    field("iqn", Str).required(),
    field("iscsiInterface", Str),
    field("lun", Int32).required(),
    field("portals", List(&Str, Atomic)),
    field("readOnly", Bool),
    field("secretRef", Object(&LocalObjectReference, Atomic)),
    field("targetPortal", Str).required(),
]);

pub static ImageVolumeSource: Struct = Struct::new(&[
    field("pullPolicy", Str).since(31),
    field("reference", Str).since(31),
]);

pub static KeyToPath: Struct = Struct::new(&[
    field("key", Str).required(),
    field("mode", Int32),
    field("path", Str).required(),
    field("user", Int64).since(37),
]);

pub static LabelSelector: Struct = Struct::new(&[
    field("matchExpressions", List(&Object(&LabelSelectorRequirement, Granular), Atomic)),
    field("matchLabels", Map(&Str, Granular)),
]);

pub static LabelSelectorRequirement: Struct = Struct::new(&[
    field("key", Str).required(),
    field("operator", Str).required(),
    field("values", List(&Str, Atomic)),
]);

pub static Lifecycle: Struct = Struct::new(&[
    field("postStart", Object(&LifecycleHandler, Granular)),
    field("preStop", Object(&LifecycleHandler, Granular)),
    field("stopSignal", Str).since(33),
]);

pub static LifecycleHandler: Struct = Struct::new(&[
    field("exec", Object(&ExecAction, Granular)),
    field("httpGet", Object(&HTTPGetAction, Granular)),
    field("sleep", Object(&SleepAction, Granular)),
    field("tcpSocket", Object(&TCPSocketAction, Granular)),
]);

pub static LimitRange: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&LimitRangeSpec, Granular)),
]);

pub static LimitRangeItem: Struct = Struct::new(&[
    field("default", Map(&Amount, Granular)),
    field("defaultRequest", Map(&Amount, Granular)),
    field("max", Map(&Amount, Granular)),
    field("maxLimitRequestRatio", Map(&Amount, Granular)),
    field("min", Map(&Amount, Granular)),
    field("type", Str).required(),
]);

pub static LimitRangeSpec: Struct = Struct::new(&[
    field("limits", List(&Object(&LimitRangeItem, Granular), Atomic)).required(),
]);

pub static LocalObjectReference: Struct = Struct::new(&[
    field("name", Str),
]);

pub static LocalVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("path", Str).required(),
]);

pub static NFSVolumeSource: Struct = Struct::new(&[
    field("path", Str).required(),
    field("readOnly", Bool),
    field("server", Str).required(),
]);

pub static Namespace: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&NamespaceSpec, Granular)),
    field("status", Any),
]);

pub static NamespaceSpec: Struct = Struct::new(&[
    field("finalizers", List(&Str, Atomic)),
]);

pub static NodeAffinity: Struct = Struct::new(&[
    field("preferredDuringSchedulingIgnoredDuringExecution", List(&Object(&PreferredSchedulingTerm, Granular), Atomic)),
    field("requiredDuringSchedulingIgnoredDuringExecution", Object(&NodeSelector, Atomic)),
]);

pub static NodeSelector: Struct = Struct::new(&[
    field("nodeSelectorTerms", List(&Object(&NodeSelectorTerm, Atomic), Atomic)).required(),
]);

pub static NodeSelectorRequirement: Struct = Struct::new(&[
    field("key", Str).required(),
    field("operator", Str).required(),
    field("values", List(&Str, Atomic)),
]);

pub static NodeSelectorTerm: Struct = Struct::new(&[
    field("matchExpressions", List(&Object(&NodeSelectorRequirement, Granular), Atomic)),
    field("matchFields", List(&Object(&NodeSelectorRequirement, Granular), Atomic)),
]);

pub static ObjectFieldSelector: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("fieldPath", Str).required(),
]);

pub static ObjectMeta: Struct = Struct::new(&[
    field("annotations", Map(&Str, Granular)),
    field("creationTimestamp", Time),
    field("deletionGracePeriodSeconds", Int64),
    field("deletionTimestamp", Time),
    field("finalizers", List(&Str, Set)),
    field("generateName", Str),
    field("generation", Int64),
    field("labels", Map(&Str, Granular)),
    field("managedFields", Any),
    field("name", Str),
    field("namespace", Str),
    field("ownerReferences", List(&Object(&OwnerReference, Atomic), Keyed(&["uid"]))),
    field("resourceVersion", Str),
    field("selfLink", Str),
    field("uid", Str),
]);

pub static ObjectReference: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("fieldPath", Str),
    field("kind", Str),
    field("name", Str),
    field("namespace", Str),
    field("resourceVersion", Str),
    field("uid", Str),
]);

pub static OwnerReference: Struct = Struct::new(&[
    field("apiVersion", Str).required(),
    field("blockOwnerDeletion", Bool),
    field("controller", Bool),
    field("kind", Str).required(),
    field("name", Str).required(),
    field("uid", Str).required(),
]);

pub static PersistentVolume: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&PersistentVolumeSpec, Granular)),
    field("status", Any),
]);

pub static PersistentVolumeClaim: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&PersistentVolumeClaimSpec, Granular)),
    field("status", Any),
]);

pub static PersistentVolumeClaimSpec: Struct = Struct::new(&[
    field("accessModes", List(&Str, Atomic)),
    field("dataSource", Object(&TypedLocalObjectReference, Atomic)),
    field("dataSourceRef", Object(&TypedObjectReference, Granular)),
    field("resources", Object(&VolumeResourceRequirements, Granular)),
    field("selector", Object(&LabelSelector, Atomic)),
    field("storageClassName", Str),
    field("volumeAttributesClassName", Str),
    field("volumeMode", Str),
    field("volumeName", Str),
]);

pub static PersistentVolumeClaimTemplate: Struct = Struct::new(&[
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&PersistentVolumeClaimSpec, Granular)).required(),
]);

pub static PersistentVolumeClaimVolumeSource: Struct = Struct::new(&[
    field("claimName", Str).required(),
    field("readOnly", Bool),
]);

pub static PersistentVolumeSpec: Struct = Struct::new(&[
    field("accessModes", List(&Str, Atomic)),
    field("awsElasticBlockStore", Object(&AWSElasticBlockStoreVolumeSource, Granular)),
    field("azureDisk", Object(&AzureDiskVolumeSource, Granular)),
    field("azureFile", Object(&AzureFilePersistentVolumeSource, Granular)),
    field("capacity", Map(&Amount, Granular)),
    field("cephfs", Object(&CephFSPersistentVolumeSource, Granular)),
    field("cinder", Object(&CinderPersistentVolumeSource, Granular)),
    field("claimRef", Object(&ObjectReference, Granular)),
    field("csi", Object(&CSIPersistentVolumeSource, Granular)),
    field("fc", Object(&FCVolumeSource, Granular)),
    field("flexVolume", Object(&FlexPersistentVolumeSource, Granular)),
    field("flocker", Object(&FlockerVolumeSource, Granular)),
    field("gcePersistentDisk", Object(&GCEPersistentDiskVolumeSource, Granular)),
    field("glusterfs", Object(&GlusterfsPersistentVolumeSource, Granular)),
    field("hostPath", Object(&HostPathVolumeSource, Granular)),
    field("iscsi", Object(&ISCSIPersistentVolumeSource, Granular)),
    field("local", Object(&LocalVolumeSource, Granular)),
    field("mountOptions", List(&Str, Atomic)),
    field("nfs", Object(&NFSVolumeSource, Granular)),
    field("nodeAffinity", Object(&VolumeNodeAffinity, Granular)),
    field("persistentVolumeReclaimPolicy", Str),
    field("photonPersistentDisk", Object(&PhotonPersistentDiskVolumeSource, Granular)),
    field("portworxVolume", Object(&PortworxVolumeSource, Granular)),
    field("quobyte", Object(&QuobyteVolumeSource, Granular)),
    field("rbd", Object(&RBDPersistentVolumeSource, Granular)),
    field("scaleIO", Object(&ScaleIOPersistentVolumeSource, Granular)),
    field("storageClassName", Str),
    field("storageos", Object(&StorageOSPersistentVolumeSource, Granular)),
    field("volumeAttributesClassName", Str),
    field("volumeMode", Str),
    field("vsphereVolume", Object(&VsphereVirtualDiskVolumeSource, Granular)),
]);

pub static PhotonPersistentDiskVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("pdID", Str).required(),
]);

pub static Pod: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&PodSpec, Granular)),
    field("status", Any),
]);

pub static PodAffinity: Struct = Struct::new(&[
    field("preferredDuringSchedulingIgnoredDuringExecution", List(&Object(&WeightedPodAffinityTerm, Granular), Atomic)),
    field("requiredDuringSchedulingIgnoredDuringExecution", List(&Object(&PodAffinityTerm, Granular), Atomic)),
]);

pub static PodAffinityTerm: Struct = Struct::new(&[
    field("labelSelector", Object(&LabelSelector, Atomic)),
    field("matchLabelKeys", List(&Str, Atomic)),
    field("mismatchLabelKeys", List(&Str, Atomic)),
    field("namespaceSelector", Object(&LabelSelector, Atomic)),
    field("namespaces", List(&Str, Atomic)),
    field("topologyKey", Str).required(),
]);

pub static PodAntiAffinity: Struct = Struct::new(&[
    field("preferredDuringSchedulingIgnoredDuringExecution", List(&Object(&WeightedPodAffinityTerm, Granular), Atomic)),
    field("requiredDuringSchedulingIgnoredDuringExecution", List(&Object(&PodAffinityTerm, Granular), Atomic)),
]);

pub static PodCertificateProjection: Struct = Struct::new(&[
    field("certificateChainPath", Str).since(34),
    field("credentialBundlePath", Str).since(34),
    field("keyPath", Str).since(34),
    field("keyType", Str).required().since(34),
    field("maxExpirationSeconds", Int32).since(34),
    field("signerName", Str).required().since(34),
    field("user", Int64).since(37),
    field("userAnnotations", Map(&Str, Granular)).since(35),
]);

pub static PodDNSConfig: Struct = Struct::new(&[
    field("nameservers", List(&Str, Atomic)),
    field("options", List(&Object(&PodDNSConfigOption, Granular), Atomic)),
    field("searches", List(&Str, Atomic)),
]);

pub static PodDNSConfigOption: Struct = Struct::new(&[
    field("name", Str),
    field("value", Str),
]);

pub static PodOS: Struct = Struct::new(&[
    field("name", Str).required(),
]);

pub static PodReadinessGate: Struct = Struct::new(&[
    field("conditionType", Str).required(),
]);

pub static PodResourceClaim: Struct = Struct::new(&[
    field("name", Str).required(),
    field("resourceClaimName", Str).since(31),
    field("resourceClaimTemplateName", Str).since(31),
    field("source", Object(&ClaimSource, Granular)).until(30),
]);

pub static PodSchedulingGate: Struct = Struct::new(&[
    field("name", Str).required(),
]);

pub static PodSchedulingGroup: Struct = Struct::new(&[
    field("podGroupName", Str).since(36),
]);

pub static PodSecurityContext: Struct = Struct::new(&[
    field("appArmorProfile", Object(&AppArmorProfile, Granular)).since(30),
    field("fsGroup", Int64),
    field("fsGroupChangePolicy", Str),
    field("runAsGroup", Int64),
    field("runAsNonRoot", Bool),
    field("runAsUser", Int64),
    field("seLinuxChangePolicy", Str).since(32),
    field("seLinuxOptions", Object(&SELinuxOptions, Granular)),
    field("seccompProfile", Object(&SeccompProfile, Granular)),
    field("supplementalGroups", List(&Int64, Atomic)),
    field("supplementalGroupsPolicy", Str).since(31),
    field("sysctls", List(&Object(&Sysctl, Granular), Atomic)),
    field("windowsOptions", Object(&WindowsSecurityContextOptions, Granular)),
]);

pub static PodSpec: Struct = Struct::new(&[
    field("activeDeadlineSeconds", Int64),
    field("affinity", Object(&Affinity, Granular)),
    field("automountServiceAccountToken", Bool),
    field("containers", List(&Object(&Container, Granular), Keyed(&["name"]))).required(),
    field("dnsConfig", Object(&PodDNSConfig, Granular)),
    field("dnsPolicy", Str),
    field("enableServiceLinks", Bool),
    field("ephemeralContainers", List(&Object(&EphemeralContainer, Granular), Keyed(&["name"]))),
    field("evictionResponders", List(&Object(&EvictionResponder, Atomic), Keyed(&["name"]))).since(37),
    field("hostAliases", List(&Object(&HostAlias, Granular), Keyed(&["ip"]))),
    field("hostIPC", Bool),
    field("hostNetwork", Bool),
    field("hostPID", Bool),
    field("hostUsers", Bool),
    field("hostname", Str),
    field("hostnameOverride", Str).since(34),
    field("imagePullSecrets", List(&Object(&LocalObjectReference, Atomic), Keyed(&["name"]))),
    field("initContainers", List(&Object(&Container, Granular), Keyed(&["name"]))),
    field("nodeName", Str),
    field("nodeSelector", Map(&Str, Atomic)),
    field("os", Object(&PodOS, Granular)),
    field("overhead", Map(&Amount, Granular)),
    field("preemptionPolicy", Str),
    field("priority", Int32),
    field("priorityClassName", Str),
    field("readinessGates", List(&Object(&PodReadinessGate, Granular), Atomic)),
    field("resourceClaims", List(&Object(&PodResourceClaim, Granular), Keyed(&["name"]))),
    field("resources", Object(&ResourceRequirements, Granular)).since(32),
    field("restartPolicy", Str),
    field("runtimeClassName", Str),
    field("schedulerName", Str),
    field("schedulingGates", List(&Object(&PodSchedulingGate, Granular), Keyed(&["name"]))),
    field("schedulingGroup", Object(&PodSchedulingGroup, Granular)).since(36),
    field("securityContext", Object(&PodSecurityContext, Granular)),
    field("serviceAccount", Str),
    field("serviceAccountName", Str),
    field("setHostnameAsFQDN", Bool),
    field("shareProcessNamespace", Bool),
    field("subdomain", Str),
    field("terminationGracePeriodSeconds", Int64),
    field("tolerations", List(&Object(&Toleration, Granular), Atomic)),
    field("topologySpreadConstraints", List(&Object(&TopologySpreadConstraint, Granular), Keyed(&["topologyKey","whenUnsatisfiable"]))),
    field("volumes", List(&Object(&Volume, Granular), Keyed(&["name"]))),
    field("workloadRef", Object(&WorkloadReference, Granular)).since(35).until(35),
]);

pub static PodTemplate: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("template", Object(&PodTemplateSpec, Granular)),
]);

pub static PodTemplateSpec: Struct = Struct::new(&[
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&PodSpec, Granular)),
]);

pub static PortworxVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("readOnly", Bool),
    field("volumeID", Str).required(),
]);

pub static PreferredSchedulingTerm: Struct = Struct::new(&[
    field("preference", Object(&NodeSelectorTerm, Atomic)).required(),
    field("weight", Int32).required(),
]);

pub static Probe: Struct = Struct::new(&[
    field("exec", Object(&ExecAction, Granular)),
    field("failureThreshold", Int32),
    field("grpc", Object(&GRPCAction, Granular)),
    field("httpGet", Object(&HTTPGetAction, Granular)),
    field("initialDelaySeconds", Int32),
    field("periodSeconds", Int32),
    field("successThreshold", Int32),
    field("tcpSocket", Object(&TCPSocketAction, Granular)),
    field("terminationGracePeriodSeconds", Int64),
    field("timeoutSeconds", Int32),
]);

pub static ProjectedVolumeSource: Struct = Struct::new(&[
    field("defaultMode", Int32),
    field("defaultUser", Int64).since(37),
    field("sources", List(&Object(&VolumeProjection, Granular), Atomic)),
]);

pub static QuobyteVolumeSource: Struct = Struct::new(&[
    field("group", Str),
    field("readOnly", Bool),
    field("registry", Str).required(),
    field("tenant", Str),
    field("user", Str),
    field("volume", Str).required(),
]);

pub static RBDPersistentVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("image", Str).required(),
    field("keyring", Str),
    field("monitors", List(&Str, Atomic)).required(),
    field("pool", Str),
    field("readOnly", Bool),
    field("secretRef", Object(&SecretReference, Atomic)),
    field("user", Str),
]);

pub static RBDVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("image", Str).required(),
    field("keyring", Str),
    field("monitors", List(&Str, Atomic)).required(),
    field("pool", Str),
    field("readOnly", Bool),
    field("secretRef", Object(&LocalObjectReference, Atomic)),
    field("user", Str),
]);

pub static ReplicationController: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&ReplicationControllerSpec, Granular)),
    field("status", Any),
]);

pub static ReplicationControllerSpec: Struct = Struct::new(&[
    field("minReadySeconds", Int32),
    field("replicas", Int32),
    field("selector", Map(&Str, Atomic)),
    field("template", Object(&PodTemplateSpec, Granular)),
]);

pub static ResourceClaim: Struct = Struct::new(&[
    field("name", Str).required(),
    field("request", Str).since(31),
]);

pub static ResourceFieldSelector: Struct = Struct::new(&[
    field("containerName", Str),
    field("divisor", Quantity),
    field("resource", Str).required(),
]);

pub static ResourceQuota: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&ResourceQuotaSpec, Granular)),
    field("status", Any),
]);

pub static ResourceQuotaSpec: Struct = Struct::new(&[
    field("hard", Map(&Amount, Granular)),
    field("scopeSelector", Object(&ScopeSelector, Atomic)),
    field("scopes", List(&Str, Atomic)),
]);

pub static ResourceRequirements: Struct = Struct::new(&[
    field("claims", List(&Object(&ResourceClaim, Granular), Keyed(&["name"]))),
    field("limits", Map(&Amount, Granular)),
    field("requests", Map(&Amount, Granular)),
]);

pub static SELinuxOptions: Struct = Struct::new(&[
    field("level", Str),
    field("role", Str),
    field("type", Str),
    field("user", Str),
]);

pub static ScaleIOPersistentVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("gateway", Str).required(),
    field("protectionDomain", Str),
    field("readOnly", Bool),
    field("secretRef", Object(&SecretReference, Atomic)).required(),
    field("sslEnabled", Bool),
    field("storageMode", Str),
    field("storagePool", Str),
    field("system", Str).required(),
    field("volumeName", Str),
]);

pub static ScaleIOVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("gateway", Str).required(),
    field("protectionDomain", Str),
    field("readOnly", Bool),
    field("secretRef", Object(&LocalObjectReference, Atomic)).required(),
    field("sslEnabled", Bool),
    field("storageMode", Str),
    field("storagePool", Str),
    field("system", Str).required(),
    field("volumeName", Str),
]);

pub static ScopeSelector: Struct = Struct::new(&[
    field("matchExpressions", List(&Object(&ScopedResourceSelectorRequirement, Granular), Atomic)),
]);

pub static ScopedResourceSelectorRequirement: Struct = Struct::new(&[
    field("operator", Str).required(),
    field("scopeName", Str).required(),
    field("values", List(&Str, Atomic)),
]);

pub static SeccompProfile: Struct = Struct::new(&[
    field("localhostProfile", Str),
    field("type", Str).required(),
]);

pub static Secret: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("data", Map(&Bytes, Granular)),
    field("immutable", Bool),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("stringData", Map(&Str, Granular)),
    field("type", Str),
]);

pub static SecretEnvSource: Struct = Struct::new(&[
    field("name", Str),
    field("optional", Bool),
]);

pub static SecretKeySelector: Struct = Struct::new(&[
    field("key", Str).required(),
    field("name", Str),
    field("optional", Bool),
]);

pub static SecretProjection: Struct = Struct::new(&[
    field("items", List(&Object(&KeyToPath, Granular), Atomic)),
    field("name", Str),
    field("optional", Bool),
]);

pub static SecretReference: Struct = Struct::new(&[
    field("name", Str),
    field("namespace", Str),
]);

pub static SecretVolumeSource: Struct = Struct::new(&[
    field("defaultMode", Int32),
    field("defaultUser", Int64).since(37),
    field("items", List(&Object(&KeyToPath, Granular), Atomic)),
    field("optional", Bool),
    field("secretName", Str),
]);

pub static SecurityContext: Struct = Struct::new(&[
    field("allowPrivilegeEscalation", Bool),
    field("appArmorProfile", Object(&AppArmorProfile, Granular)).since(30),
    field("capabilities", Object(&Capabilities, Granular)),
    field("privileged", Bool),
    field("procMount", Str),
    field("readOnlyRootFilesystem", Bool),
    field("runAsGroup", Int64),
    field("runAsNonRoot", Bool),
    field("runAsUser", Int64),
    field("seLinuxOptions", Object(&SELinuxOptions, Granular)),
    field("seccompProfile", Object(&SeccompProfile, Granular)),
    field("windowsOptions", Object(&WindowsSecurityContextOptions, Granular)),
]);

pub static Service: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&ServiceSpec, Granular)),
    field("status", Any),
]);

pub static ServiceAccount: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("automountServiceAccountToken", Bool),
    field("imagePullSecrets", List(&Object(&LocalObjectReference, Atomic), Atomic)),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("secrets", List(&Object(&ObjectReference, Atomic), Keyed(&["name"]))),
]);

pub static ServiceAccountTokenProjection: Struct = Struct::new(&[
    field("audience", Str),
    field("expirationSeconds", Int64),
    field("path", Str).required(),
    field("user", Int64).since(37),
]);

pub static ServicePort: Struct = Struct::new(&[
    field("appProtocol", Str),
    field("name", Str),
    field("nodePort", Int32),
    field("port", Int32).required(),
    field("protocol", Str),
    field("targetPort", IntOrString),
]);

pub static ServiceSpec: Struct = Struct::new(&[
    field("allocateLoadBalancerNodePorts", Bool),
    field("clusterIP", Str),
    field("clusterIPs", List(&Str, Atomic)),
    field("externalIPs", List(&Str, Atomic)),
    field("externalName", Str),
    field("externalTrafficPolicy", Str),
    field("healthCheckNodePort", Int32),
    field("internalTrafficPolicy", Str),
    field("ipFamilies", List(&Str, Atomic)),
    field("ipFamilyPolicy", Str),
    field("loadBalancerClass", Str),
    field("loadBalancerIP", Str),
    field("loadBalancerSourceRanges", List(&Str, Atomic)),
    field("ports", List(&Object(&ServicePort, Granular), Keyed(&["port","protocol"]))),
    field("publishNotReadyAddresses", Bool),
    field("selector", Map(&Str, Atomic)),
    field("sessionAffinity", Str),
    field("sessionAffinityConfig", Object(&SessionAffinityConfig, Granular)),
    field("trafficDistribution", Str).since(30),
    field("type", Str),
]);

pub static SessionAffinityConfig: Struct = Struct::new(&[
    field("clientIP", Object(&ClientIPConfig, Granular)),
]);

pub static SleepAction: Struct = Struct::new(&[
    field("seconds", Int64).required(),
]);

pub static StorageOSPersistentVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("readOnly", Bool),
    field("secretRef", Object(&ObjectReference, Atomic)),
    field("volumeName", Str),
    field("volumeNamespace", Str),
]);

pub static StorageOSVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("readOnly", Bool),
    field("secretRef", Object(&LocalObjectReference, Atomic)),
    field("volumeName", Str),
    field("volumeNamespace", Str),
]);

pub static Sysctl: Struct = Struct::new(&[
    field("name", Str).required(),
    field("value", Str).required(),
]);

pub static TCPSocketAction: Struct = Struct::new(&[
    field("host", Str),
    field("port", IntOrString).required(),
]);

pub static Toleration: Struct = Struct::new(&[
    field("effect", Str),
    field("key", Str),
    field("operator", Str),
    field("tolerationSeconds", Int64),
    field("value", Str),
]);

pub static TopologySelectorLabelRequirement: Struct = Struct::new(&[
    field("key", Str).required(),
    field("values", List(&Str, Atomic)).required(),
]);

pub static TopologySelectorTerm: Struct = Struct::new(&[
    field("matchLabelExpressions", List(&Object(&TopologySelectorLabelRequirement, Granular), Atomic)),
]);

pub static TopologySpreadConstraint: Struct = Struct::new(&[
    field("labelSelector", Object(&LabelSelector, Atomic)),
    field("matchLabelKeys", List(&Str, Atomic)),
    field("maxSkew", Int32).required(),
    field("minDomains", Int32),
    field("nodeAffinityPolicy", Str),
    field("nodeTaintsPolicy", Str),
    field("topologyKey", Str).required(),
    field("whenUnsatisfiable", Str).required(),
]);

pub static TypedLocalObjectReference: Struct = Struct::new(&[
    field("apiGroup", Str),
    field("kind", Str).required(),
    field("name", Str).required(),
]);

pub static TypedObjectReference: Struct = Struct::new(&[
    field("apiGroup", Str),
    field("kind", Str).required(),
    field("name", Str).required(),
    field("namespace", Str),
]);

pub static Volume: Struct = Struct::new(&[
    field("awsElasticBlockStore", Object(&AWSElasticBlockStoreVolumeSource, Granular)),
    field("azureDisk", Object(&AzureDiskVolumeSource, Granular)),
    field("azureFile", Object(&AzureFileVolumeSource, Granular)),
    field("cephfs", Object(&CephFSVolumeSource, Granular)),
    field("cinder", Object(&CinderVolumeSource, Granular)),
    field("configMap", Object(&ConfigMapVolumeSource, Granular)),
    field("csi", Object(&CSIVolumeSource, Granular)),
    field("downwardAPI", Object(&DownwardAPIVolumeSource, Granular)),
    field("emptyDir", Object(&EmptyDirVolumeSource, Granular)),
    field("ephemeral", Object(&EphemeralVolumeSource, Granular)),
    field("fc", Object(&FCVolumeSource, Granular)),
    field("flexVolume", Object(&FlexVolumeSource, Granular)),
    field("flocker", Object(&FlockerVolumeSource, Granular)),
    field("gcePersistentDisk", Object(&GCEPersistentDiskVolumeSource, Granular)),
    field("gitRepo", Object(&GitRepoVolumeSource, Granular)),
    field("glusterfs", Object(&GlusterfsVolumeSource, Granular)),
    field("hostPath", Object(&HostPathVolumeSource, Granular)),
    field("image", Object(&ImageVolumeSource, Granular)).since(31),
    field("iscsi", Object(&ISCSIVolumeSource, Granular)),
    field("name", Str).required(),
    field("nfs", Object(&NFSVolumeSource, Granular)),
    field("persistentVolumeClaim", Object(&PersistentVolumeClaimVolumeSource, Granular)),
    field("photonPersistentDisk", Object(&PhotonPersistentDiskVolumeSource, Granular)),
    field("portworxVolume", Object(&PortworxVolumeSource, Granular)),
    field("projected", Object(&ProjectedVolumeSource, Granular)),
    field("quobyte", Object(&QuobyteVolumeSource, Granular)),
    field("rbd", Object(&RBDVolumeSource, Granular)),
    field("scaleIO", Object(&ScaleIOVolumeSource, Granular)),
    field("secret", Object(&SecretVolumeSource, Granular)),
    field("storageos", Object(&StorageOSVolumeSource, Granular)),
    field("vsphereVolume", Object(&VsphereVirtualDiskVolumeSource, Granular)),
]);

pub static VolumeDevice: Struct = Struct::new(&[
    field("devicePath", Str).required(),
    field("name", Str).required(),
]);

pub static VolumeMount: Struct = Struct::new(&[
    field("bindMountOptions", List(&Str, Set)).since(37),
    field("mountPath", Str).required(),
    field("mountPropagation", Str),
    field("name", Str).required(),
    field("readOnly", Bool),
    field("recursiveReadOnly", Str).since(30),
    field("subPath", Str),
    field("subPathExpr", Str),
]);

pub static VolumeNodeAffinity: Struct = Struct::new(&[
    field("required", Object(&NodeSelector, Atomic)),
]);

pub static VolumeProjection: Struct = Struct::new(&[
    field("clusterTrustBundle", Object(&ClusterTrustBundleProjection, Granular)),
    field("configMap", Object(&ConfigMapProjection, Granular)),
    field("downwardAPI", Object(&DownwardAPIProjection, Granular)),
    field("podCertificate", Object(&PodCertificateProjection, Granular)).since(34),
    field("secret", Object(&SecretProjection, Granular)),
    field("serviceAccountToken", Object(&ServiceAccountTokenProjection, Granular)),
]);

pub static VolumeResourceRequirements: Struct = Struct::new(&[
    field("limits", Map(&Amount, Granular)),
    field("requests", Map(&Amount, Granular)),
]);

pub static VsphereVirtualDiskVolumeSource: Struct = Struct::new(&[
    field("fsType", Str),
    field("storagePolicyID", Str),
    field("storagePolicyName", Str),
    field("volumePath", Str).required(),
]);

pub static WeightedPodAffinityTerm: Struct = Struct::new(&[
    field("podAffinityTerm", Object(&PodAffinityTerm, Granular)).required(),
    field("weight", Int32).required(),
]);

pub static WindowsSecurityContextOptions: Struct = Struct::new(&[
    field("gmsaCredentialSpec", Str),
    field("gmsaCredentialSpecName", Str),
    field("hostProcess", Bool),
    field("runAsUserName", Str),
]);

pub static WorkloadReference: Struct = Struct::new(&[
    field("name", Str).required().since(35).until(35),
    field("podGroup", Str).required().since(35).until(35),
    field("podGroupReplicaKey", Str).since(35).until(35),
]);

pub static apps_v1_DaemonSet: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&apps_v1_DaemonSetSpec, Granular)),
    field("status", Any),
]);

pub static apps_v1_DaemonSetSpec: Struct = Struct::new(&[
    field("minReadySeconds", Int32),
    field("revisionHistoryLimit", Int32),
    field("selector", Object(&LabelSelector, Atomic)).required(),
    field("template", Object(&PodTemplateSpec, Granular)).required(),
    field("updateStrategy", Object(&apps_v1_DaemonSetUpdateStrategy, Granular)),
]);

pub static apps_v1_DaemonSetUpdateStrategy: Struct = Struct::new(&[
    field("rollingUpdate", Object(&apps_v1_RollingUpdateDaemonSet, Granular)),
    field("type", Str),
]);

pub static apps_v1_Deployment: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&apps_v1_DeploymentSpec, Granular)),
    field("status", Any),
]);

pub static apps_v1_DeploymentSpec: Struct = Struct::new(&[
    field("minReadySeconds", Int32),
    field("paused", Bool),
    field("progressDeadlineSeconds", Int32),
    field("replicas", Int32),
    field("revisionHistoryLimit", Int32),
    field("selector", Object(&LabelSelector, Atomic)).required(),
    field("strategy", Object(&apps_v1_DeploymentStrategy, Granular)),
    field("template", Object(&PodTemplateSpec, Granular)).required(),
]);

pub static apps_v1_DeploymentStrategy: Struct = Struct::new(&[
    field("rollingUpdate", Object(&apps_v1_RollingUpdateDeployment, Granular)),
    field("type", Str),
]);

pub static apps_v1_ReplicaSet: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&apps_v1_ReplicaSetSpec, Granular)),
    field("status", Any),
]);

pub static apps_v1_ReplicaSetSpec: Struct = Struct::new(&[
    field("minReadySeconds", Int32),
    field("replicas", Int32),
    field("selector", Object(&LabelSelector, Atomic)).required(),
    field("template", Object(&PodTemplateSpec, Granular)),
]);

pub static apps_v1_RollingUpdateDaemonSet: Struct = Struct::new(&[
    field("maxSurge", IntOrString),
    field("maxUnavailable", IntOrString),
]);

pub static apps_v1_RollingUpdateDeployment: Struct = Struct::new(&[
    field("maxSurge", IntOrString),
    field("maxUnavailable", IntOrString),
]);

pub static apps_v1_RollingUpdateStatefulSetStrategy: Struct = Struct::new(&[
    field("maxUnavailable", IntOrString),
    field("partition", Int32),
]);

pub static apps_v1_StatefulSet: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&apps_v1_StatefulSetSpec, Granular)),
    field("status", Any),
]);

pub static apps_v1_StatefulSetOrdinals: Struct = Struct::new(&[
    field("start", Int32),
]);

pub static apps_v1_StatefulSetPersistentVolumeClaimRetentionPolicy: Struct = Struct::new(&[
    field("whenDeleted", Str),
    field("whenScaled", Str),
]);

pub static apps_v1_StatefulSetSpec: Struct = Struct::new(&[
    field("minReadySeconds", Int32),
    field("ordinals", Object(&apps_v1_StatefulSetOrdinals, Granular)),
    field("persistentVolumeClaimRetentionPolicy", Object(&apps_v1_StatefulSetPersistentVolumeClaimRetentionPolicy, Granular)),
    field("podManagementPolicy", Str),
    field("replicas", Int32),
    field("revisionHistoryLimit", Int32),
    field("selector", Object(&LabelSelector, Atomic)).required(),
    field("serviceName", Str).required(),
    field("template", Object(&PodTemplateSpec, Granular)).required(),
    field("updateStrategy", Object(&apps_v1_StatefulSetUpdateStrategy, Granular)),
    field("volumeClaimTemplates", List(&Object(&PersistentVolumeClaim, Granular), Atomic)),
]);

pub static apps_v1_StatefulSetUpdateStrategy: Struct = Struct::new(&[
    field("rollingUpdate", Object(&apps_v1_RollingUpdateStatefulSetStrategy, Granular)),
    field("type", Str),
]);

pub static autoscaling_v1_CrossVersionObjectReference: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str).required(),
    field("name", Str).required(),
]);

pub static autoscaling_v1_HorizontalPodAutoscaler: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&autoscaling_v1_HorizontalPodAutoscalerSpec, Granular)),
    field("status", Any),
]);

pub static autoscaling_v1_HorizontalPodAutoscalerSpec: Struct = Struct::new(&[
    field("maxReplicas", Int32).required(),
    field("minReplicas", Int32),
    field("scaleTargetRef", Object(&autoscaling_v1_CrossVersionObjectReference, Atomic)).required(),
    field("targetCPUUtilizationPercentage", Int32),
]);

pub static autoscaling_v2_ContainerResourceMetricSource: Struct = Struct::new(&[
    field("container", Str).required(),
    field("name", Str).required(),
    field("target", Object(&autoscaling_v2_MetricTarget, Granular)).required(),
]);

pub static autoscaling_v2_CrossVersionObjectReference: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str).required(),
    field("name", Str).required(),
]);

pub static autoscaling_v2_ExternalMetricSource: Struct = Struct::new(&[
    field("metric", Object(&autoscaling_v2_MetricIdentifier, Granular)).required(),
    field("target", Object(&autoscaling_v2_MetricTarget, Granular)).required(),
]);

pub static autoscaling_v2_HPAScalingPolicy: Struct = Struct::new(&[
    field("periodSeconds", Int32).required(),
    field("type", Str).required(),
    field("value", Int32).required(),
]);

pub static autoscaling_v2_HPAScalingRules: Struct = Struct::new(&[
    field("policies", List(&Object(&autoscaling_v2_HPAScalingPolicy, Granular), Atomic)),
    field("selectPolicy", Str),
    field("stabilizationWindowSeconds", Int32),
    field("tolerance", Quantity).since(33),
]);

pub static autoscaling_v2_HorizontalPodAutoscaler: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&autoscaling_v2_HorizontalPodAutoscalerSpec, Granular)),
    field("status", Any),
]);

pub static autoscaling_v2_HorizontalPodAutoscalerBehavior: Struct = Struct::new(&[
    field("scaleDown", Object(&autoscaling_v2_HPAScalingRules, Granular)),
    field("scaleUp", Object(&autoscaling_v2_HPAScalingRules, Granular)),
]);

pub static autoscaling_v2_HorizontalPodAutoscalerSpec: Struct = Struct::new(&[
    field("behavior", Object(&autoscaling_v2_HorizontalPodAutoscalerBehavior, Granular)),
    field("maxReplicas", Int32).required(),
    field("metrics", List(&Object(&autoscaling_v2_MetricSpec, Granular), Atomic)),
    field("minReplicas", Int32),
    field("scaleTargetRef", Object(&autoscaling_v2_CrossVersionObjectReference, Granular)).required(),
]);

pub static autoscaling_v2_MetricIdentifier: Struct = Struct::new(&[
    field("name", Str).required(),
    field("selector", Object(&LabelSelector, Atomic)),
]);

pub static autoscaling_v2_MetricSpec: Struct = Struct::new(&[
    field("containerResource", Object(&autoscaling_v2_ContainerResourceMetricSource, Granular)),
    field("external", Object(&autoscaling_v2_ExternalMetricSource, Granular)),
    field("object", Object(&autoscaling_v2_ObjectMetricSource, Granular)),
    field("pods", Object(&autoscaling_v2_PodsMetricSource, Granular)),
    field("resource", Object(&autoscaling_v2_ResourceMetricSource, Granular)),
    field("type", Str).required(),
]);

pub static autoscaling_v2_MetricTarget: Struct = Struct::new(&[
    field("averageUtilization", Int32),
    field("averageValue", Quantity),
    field("type", Str).required(),
    field("value", Quantity),
]);

pub static autoscaling_v2_ObjectMetricSource: Struct = Struct::new(&[
    field("describedObject", Object(&autoscaling_v2_CrossVersionObjectReference, Granular)).required(),
    field("metric", Object(&autoscaling_v2_MetricIdentifier, Granular)).required(),
    field("target", Object(&autoscaling_v2_MetricTarget, Granular)).required(),
]);

pub static autoscaling_v2_PodsMetricSource: Struct = Struct::new(&[
    field("metric", Object(&autoscaling_v2_MetricIdentifier, Granular)).required(),
    field("target", Object(&autoscaling_v2_MetricTarget, Granular)).required(),
]);

pub static autoscaling_v2_ResourceMetricSource: Struct = Struct::new(&[
    field("name", Str).required(),
    field("target", Object(&autoscaling_v2_MetricTarget, Granular)).required(),
]);

pub static batch_v1_CronJob: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&batch_v1_CronJobSpec, Granular)),
    field("status", Any),
]);

pub static batch_v1_CronJobSpec: Struct = Struct::new(&[
    field("concurrencyPolicy", Str),
    field("failedJobsHistoryLimit", Int32),
    field("jobTemplate", Object(&batch_v1_JobTemplateSpec, Granular)).required(),
    field("schedule", Str).required(),
    field("startingDeadlineSeconds", Int64),
    field("successfulJobsHistoryLimit", Int32),
    field("suspend", Bool),
    field("timeZone", Str),
]);

pub static batch_v1_Job: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&batch_v1_JobSpec, Granular)),
    field("status", Any),
]);

pub static batch_v1_JobSchedulingConfiguration: Struct = Struct::new(&[
    field("disruptionMode", Object(&scheduling_v1alpha3_WorkloadPodGroupDisruptionMode, Granular)).since(37),
    field("resourceClaims", List(&Object(&scheduling_v1alpha3_WorkloadPodGroupResourceClaim, Granular), Keyed(&["name"]))).since(37),
    field("schedulingConstraints", Object(&scheduling_v1alpha3_WorkloadPodGroupSchedulingConstraints, Granular)).since(37),
    field("schedulingPolicy", Object(&scheduling_v1alpha3_WorkloadPodGroupSchedulingPolicy, Granular)).since(37),
]);

pub static batch_v1_JobSpec: Struct = Struct::new(&[
    field("activeDeadlineSeconds", Int64),
    field("backoffLimit", Int32),
    field("backoffLimitPerIndex", Int32),
    field("completionMode", Str),
    field("completions", Int32),
    field("managedBy", Str).since(30),
    field("manualSelector", Bool),
    field("maxFailedIndexes", Int32),
    field("parallelism", Int32),
    field("podFailurePolicy", Object(&batch_v1_PodFailurePolicy, Granular)),
    field("podReplacementPolicy", Str),
    field("scheduling", Object(&batch_v1_JobSchedulingConfiguration, Granular)).since(37),
    field("selector", Object(&LabelSelector, Atomic)),
    field("successPolicy", Object(&batch_v1_SuccessPolicy, Granular)).since(30),
    field("suspend", Bool),
    field("template", Object(&PodTemplateSpec, Granular)).required(),
    field("ttlSecondsAfterFinished", Int32),
]);

pub static batch_v1_JobTemplateSpec: Struct = Struct::new(&[
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&batch_v1_JobSpec, Granular)),
]);

pub static batch_v1_PodFailurePolicy: Struct = Struct::new(&[
    field("rules", List(&Object(&batch_v1_PodFailurePolicyRule, Granular), Atomic)).required(),
]);

pub static batch_v1_PodFailurePolicyOnExitCodesRequirement: Struct = Struct::new(&[
    field("containerName", Str),
    field("operator", Str).required(),
    field("values", List(&Int32, Set)).required(),
]);

pub static batch_v1_PodFailurePolicyOnPodConditionsPattern: Struct = Struct::new(&[
    field("status", Str).required(),
    field("type", Str).required(),
]);

pub static batch_v1_PodFailurePolicyRule: Struct = Struct::new(&[
    field("action", Str).required(),
    field("onExitCodes", Object(&batch_v1_PodFailurePolicyOnExitCodesRequirement, Granular)),
    field("onPodConditions", List(&Object(&batch_v1_PodFailurePolicyOnPodConditionsPattern, Granular), Atomic)),
]);

pub static batch_v1_SuccessPolicy: Struct = Struct::new(&[
    field("rules", List(&Object(&batch_v1_SuccessPolicyRule, Granular), Atomic)).required().since(30),
]);

pub static batch_v1_SuccessPolicyRule: Struct = Struct::new(&[
    field("succeededCount", Int32).since(30),
    field("succeededIndexes", Str).since(30),
]);

pub static networking_v1_HTTPIngressPath: Struct = Struct::new(&[
    field("backend", Object(&networking_v1_IngressBackend, Granular)).required(),
    field("path", Str),
    field("pathType", Str).required(),
]);

pub static networking_v1_HTTPIngressRuleValue: Struct = Struct::new(&[
    field("paths", List(&Object(&networking_v1_HTTPIngressPath, Granular), Atomic)).required(),
]);

pub static networking_v1_IPBlock: Struct = Struct::new(&[
    field("cidr", Str).required(),
    field("except", List(&Str, Atomic)),
]);

pub static networking_v1_Ingress: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&networking_v1_IngressSpec, Granular)),
    field("status", Any),
]);

pub static networking_v1_IngressBackend: Struct = Struct::new(&[
    field("resource", Object(&TypedLocalObjectReference, Atomic)),
    field("service", Object(&networking_v1_IngressServiceBackend, Granular)),
]);

pub static networking_v1_IngressClass: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&networking_v1_IngressClassSpec, Granular)),
]);

pub static networking_v1_IngressClassParametersReference: Struct = Struct::new(&[
    field("apiGroup", Str),
    field("kind", Str).required(),
    field("name", Str).required(),
    field("namespace", Str),
    field("scope", Str),
]);

pub static networking_v1_IngressClassSpec: Struct = Struct::new(&[
    field("controller", Str),
    field("parameters", Object(&networking_v1_IngressClassParametersReference, Granular)),
]);

pub static networking_v1_IngressRule: Struct = Struct::new(&[
    field("host", Str),
    field("http", Object(&networking_v1_HTTPIngressRuleValue, Granular)),
]);

pub static networking_v1_IngressServiceBackend: Struct = Struct::new(&[
    field("name", Str).required(),
    field("port", Object(&networking_v1_ServiceBackendPort, Atomic)),
]);

pub static networking_v1_IngressSpec: Struct = Struct::new(&[
    field("defaultBackend", Object(&networking_v1_IngressBackend, Granular)),
    field("ingressClassName", Str),
    field("rules", List(&Object(&networking_v1_IngressRule, Granular), Atomic)),
    field("tls", List(&Object(&networking_v1_IngressTLS, Granular), Atomic)),
]);

pub static networking_v1_IngressTLS: Struct = Struct::new(&[
    field("hosts", List(&Str, Atomic)),
    field("secretName", Str),
]);

pub static networking_v1_NetworkPolicy: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&networking_v1_NetworkPolicySpec, Granular)),
]);

pub static networking_v1_NetworkPolicyEgressRule: Struct = Struct::new(&[
    field("ports", List(&Object(&networking_v1_NetworkPolicyPort, Granular), Atomic)),
    field("to", List(&Object(&networking_v1_NetworkPolicyPeer, Granular), Atomic)),
]);

pub static networking_v1_NetworkPolicyIngressRule: Struct = Struct::new(&[
    field("from", List(&Object(&networking_v1_NetworkPolicyPeer, Granular), Atomic)),
    field("ports", List(&Object(&networking_v1_NetworkPolicyPort, Granular), Atomic)),
]);

pub static networking_v1_NetworkPolicyPeer: Struct = Struct::new(&[
    field("ipBlock", Object(&networking_v1_IPBlock, Granular)),
    field("namespaceSelector", Object(&LabelSelector, Atomic)),
    field("podSelector", Object(&LabelSelector, Atomic)),
]);

pub static networking_v1_NetworkPolicyPort: Struct = Struct::new(&[
    field("endPort", Int32),
    field("port", IntOrString),
    field("protocol", Str),
]);

pub static networking_v1_NetworkPolicySpec: Struct = Struct::new(&[
    field("egress", List(&Object(&networking_v1_NetworkPolicyEgressRule, Granular), Atomic)),
    field("ingress", List(&Object(&networking_v1_NetworkPolicyIngressRule, Granular), Atomic)),
    field("podSelector", Object(&LabelSelector, Atomic)).required(),
    field("policyTypes", List(&Str, Atomic)),
]);

pub static networking_v1_ServiceBackendPort: Struct = Struct::new(&[
    field("name", Str),
    field("number", Int32),
]);

pub static node_v1_Overhead: Struct = Struct::new(&[
    field("podFixed", Map(&Quantity, Granular)),
]);

pub static node_v1_RuntimeClass: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("handler", Str).required(),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("overhead", Object(&node_v1_Overhead, Granular)),
    field("scheduling", Object(&node_v1_Scheduling, Granular)),
]);

pub static node_v1_Scheduling: Struct = Struct::new(&[
    field("nodeSelector", Map(&Str, Atomic)),
    field("tolerations", List(&Object(&Toleration, Granular), Atomic)),
]);

pub static policy_v1_PodDisruptionBudget: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("spec", Object(&policy_v1_PodDisruptionBudgetSpec, Granular)),
    field("status", Any),
]);

pub static policy_v1_PodDisruptionBudgetSpec: Struct = Struct::new(&[
    field("maxUnavailable", IntOrString),
    field("minAvailable", IntOrString),
    field("selector", Object(&LabelSelector, Atomic)),
    field("unhealthyPodEvictionPolicy", Str),
]);

pub static rbac_v1_AggregationRule: Struct = Struct::new(&[
    field("clusterRoleSelectors", List(&Object(&LabelSelector, Atomic), Atomic)),
]);

pub static rbac_v1_ClusterRole: Struct = Struct::new(&[
    field("aggregationRule", Object(&rbac_v1_AggregationRule, Granular)),
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("rules", List(&Object(&rbac_v1_PolicyRule, Granular), Atomic)),
]);

pub static rbac_v1_ClusterRoleBinding: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("roleRef", Object(&rbac_v1_RoleRef, Atomic)).required(),
    field("subjects", List(&Object(&rbac_v1_Subject, Atomic), Atomic)),
]);

pub static rbac_v1_PolicyRule: Struct = Struct::new(&[
    field("apiGroups", List(&Str, Atomic)),
    field("nonResourceURLs", List(&Str, Atomic)),
    field("resourceNames", List(&Str, Atomic)),
    field("resources", List(&Str, Atomic)),
    field("verbs", List(&Str, Atomic)).required(),
]);

pub static rbac_v1_Role: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("rules", List(&Object(&rbac_v1_PolicyRule, Granular), Atomic)),
]);

pub static rbac_v1_RoleBinding: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("roleRef", Object(&rbac_v1_RoleRef, Atomic)).required(),
    field("subjects", List(&Object(&rbac_v1_Subject, Atomic), Atomic)),
]);

pub static rbac_v1_RoleRef: Struct = Struct::new(&[
    field("apiGroup", Str).required(),
    field("kind", Str).required(),
    field("name", Str).required(),
]);

pub static rbac_v1_Subject: Struct = Struct::new(&[
    field("apiGroup", Str),
    field("kind", Str).required(),
    field("name", Str).required(),
    field("namespace", Str),
]);

pub static scheduling_v1_PriorityClass: Struct = Struct::new(&[
    field("apiVersion", Str),
    field("description", Str),
    field("globalDefault", Bool),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("preemptionPolicy", Str),
    field("value", Int32).required(),
]);

pub static scheduling_v1alpha3_TopologyConstraint: Struct = Struct::new(&[
    field("key", Str).required().since(37),
]);

pub static scheduling_v1alpha3_WorkloadPodGroupAllDisruptionMode: Struct = Struct::new(&[
]);

pub static scheduling_v1alpha3_WorkloadPodGroupBasicSchedulingPolicy: Struct = Struct::new(&[
]);

pub static scheduling_v1alpha3_WorkloadPodGroupDisruptionMode: Struct = Struct::new(&[
    field("all", Object(&scheduling_v1alpha3_WorkloadPodGroupAllDisruptionMode, Granular)).since(37),
    field("single", Object(&scheduling_v1alpha3_WorkloadPodGroupSingleDisruptionMode, Granular)).since(37),
]);

pub static scheduling_v1alpha3_WorkloadPodGroupGangSchedulingPolicy: Struct = Struct::new(&[
    field("minCount", Int32).since(37),
]);

pub static scheduling_v1alpha3_WorkloadPodGroupResourceClaim: Struct = Struct::new(&[
    field("name", Str).required().since(37),
    field("resourceClaimName", Str).since(37),
    field("resourceClaimTemplateName", Str).since(37),
]);

pub static scheduling_v1alpha3_WorkloadPodGroupSchedulingConstraints: Struct = Struct::new(&[
    field("topology", List(&Object(&scheduling_v1alpha3_TopologyConstraint, Granular), Atomic)).since(37),
]);

pub static scheduling_v1alpha3_WorkloadPodGroupSchedulingPolicy: Struct = Struct::new(&[
    field("basic", Object(&scheduling_v1alpha3_WorkloadPodGroupBasicSchedulingPolicy, Granular)).since(37),
    field("gang", Object(&scheduling_v1alpha3_WorkloadPodGroupGangSchedulingPolicy, Granular)).since(37),
]);

pub static scheduling_v1alpha3_WorkloadPodGroupSingleDisruptionMode: Struct = Struct::new(&[
]);

pub static storage_v1_StorageClass: Struct = Struct::new(&[
    field("allowVolumeExpansion", Bool),
    field("allowedTopologies", List(&Object(&TopologySelectorTerm, Atomic), Atomic)),
    field("apiVersion", Str),
    field("kind", Str),
    field("metadata", Object(&ObjectMeta, Granular)),
    field("mountOptions", List(&Str, Atomic)),
    field("parameters", Map(&Str, Granular)),
    field("provisioner", Str).required(),
    field("reclaimPolicy", Str),
    field("volumeBindingMode", Str),
]);
