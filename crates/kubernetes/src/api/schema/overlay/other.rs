//! The overlay for every kind but Pod. The default of a `status` is what the server fills in unasked.

use podgate_document::Value::{self, Bool, Int, Map, Null, Str};

use super::Zero::{Dropped, Emitted, Kept, Nullable};
use super::{OFF, Row, row};
use crate::api::defaults::{other, workload};
use crate::api::edit::EMPTY;
use crate::api::schema::generated::*;

type Defaults = &'static [(&'static str, Value<'static>)];

const TCP: Defaults = &[("protocol", Str("TCP"))];
const PENDING: Defaults = &[("status", Map(&[("phase", Str("Pending"))]))];
const NO_REPLICAS: Defaults = &[("status", Map(&[("replicas", Int(0))]))];
const NO_LOAD_BALANCER: Defaults = &[("status", Map(&[("loadBalancer", EMPTY)]))];
const ROLLING: Defaults = &[("type", Str("RollingUpdate"))];
const REPLICAS: (&str, Value) = ("replicas", Int(1));
const HISTORY: (&str, Value) = ("revisionHistoryLimit", Int(10));
const FILESYSTEM: (&str, Value) = ("volumeMode", Str("Filesystem"));

pub static ROWS: &[Row] = &[
    // Workloads.
    row(&PodTemplate).with(Emitted, "template"),
    row(&ReplicationController).defaults(NO_REPLICAS).then(workload::replication_controller),
    row(&ReplicationControllerSpec).defaults(&[REPLICAS]),
    row(&apps_v1_ReplicaSet).defaults(NO_REPLICAS),
    row(&apps_v1_ReplicaSetSpec)
        .with(Nullable, "selector")
        .with(Emitted, "template")
        .defaults(&[REPLICAS]),
    row(&apps_v1_DeploymentSpec)
        .with(Dropped, "paused")
        .with(Nullable, "selector")
        .with(Emitted, "strategy")
        .defaults(&[REPLICAS, HISTORY, ("progressDeadlineSeconds", Int(600))]),
    row(&apps_v1_DeploymentStrategy).defaults(ROLLING).then(workload::deployment_strategy),
    row(&apps_v1_DaemonSet).then(workload::daemon_set).defaults(&[(
        "status",
        Map(&[
            ("currentNumberScheduled", Int(0)),
            ("numberMisscheduled", Int(0)),
            ("desiredNumberScheduled", Int(0)),
            ("numberReady", Int(0)),
        ]),
    )]),
    row(&apps_v1_DaemonSetSpec)
        .with(Nullable, "selector")
        .with(Emitted, "updateStrategy")
        .defaults(&[HISTORY]),
    row(&apps_v1_DaemonSetUpdateStrategy).defaults(ROLLING).then(workload::daemon_set_strategy),
    row(&apps_v1_StatefulSet)
        .defaults(&[("status", Map(&[("replicas", Int(0)), ("availableReplicas", Int(0))]))])
        .then(workload::stateful_set),
    row(&apps_v1_StatefulSetSpec)
        .with(Nullable, "selector")
        .with(Emitted, "updateStrategy")
        .defaults(&[
            REPLICAS,
            HISTORY,
            ("podManagementPolicy", Str("OrderedReady")),
            ("persistentVolumeClaimRetentionPolicy", EMPTY),
        ]),
    row(&apps_v1_StatefulSetUpdateStrategy).then(workload::stateful_set_strategy),
    row(&apps_v1_RollingUpdateStatefulSetStrategy).gates(&[("maxUnavailable", 37)]),
    row(&apps_v1_StatefulSetPersistentVolumeClaimRetentionPolicy)
        .defaults(&[("whenDeleted", Str("Retain")), ("whenScaled", Str("Retain"))]),
    row(&apps_v1_StatefulSetOrdinals).with(Emitted, "start"),
    row(&batch_v1_Job).then(workload::job),
    row(&batch_v1_JobSpec).with(Kept, "completionMode managedBy podReplacementPolicy").gates(&[
        ("successPolicy", 31),
        ("managedBy", 32),
        ("scheduling", OFF),
    ]),
    row(&batch_v1_PodFailurePolicyRule).with(Kept, "onPodConditions").then(workload::failure_rule),
    row(&batch_v1_PodFailurePolicyOnExitCodesRequirement).with(Kept, "containerName"),
    row(&batch_v1_PodFailurePolicyOnPodConditionsPattern)
        .with(Dropped, "status")
        .defaults(&[("status", Str("True"))]),
    row(&batch_v1_SuccessPolicyRule).with(Kept, "succeededIndexes"),
    row(&batch_v1_CronJobSpec).with(Kept, "timeZone").defaults(&[
        ("concurrencyPolicy", Str("Allow")),
        ("suspend", Bool(false)),
        ("successfulJobsHistoryLimit", Int(3)),
        ("failedJobsHistoryLimit", Int(1)),
    ]),
    // Network.
    row(&Service).defaults(NO_LOAD_BALANCER),
    row(&ServiceSpec)
        .with(Dropped, "healthCheckNodePort publishNotReadyAddresses")
        .with(Kept, "internalTrafficPolicy ipFamilyPolicy loadBalancerClass trafficDistribution")
        .defaults(&[("type", Str("ClusterIP")), ("sessionAffinity", Str("None"))])
        .gates(&[("trafficDistribution", 31)])
        .then(other::service),
    row(&ServicePort)
        .with(Kept, "appProtocol")
        .with(Dropped, "nodePort targetPort")
        .defaults(TCP)
        .then(other::service_port),
    row(&EndpointAddress).with(Kept, "nodeName"),
    row(&EndpointPort).with(Kept, "appProtocol").defaults(TCP),
    row(&networking_v1_Ingress).defaults(NO_LOAD_BALANCER),
    row(&networking_v1_IngressSpec).with(Kept, "ingressClassName"),
    row(&networking_v1_HTTPIngressPath).with(Nullable, "pathType"),
    row(&networking_v1_IngressServiceBackend).with(Emitted, "port"),
    row(&networking_v1_ServiceBackendPort).with(Dropped, "number"),
    row(&networking_v1_IngressClassParametersReference)
        .with(Kept, "apiGroup namespace scope")
        .defaults(&[("scope", Str("Cluster"))]),
    row(&networking_v1_NetworkPolicySpec).then(other::network_policy),
    row(&networking_v1_NetworkPolicyPort).with(Kept, "protocol").defaults(TCP),
    // Storage.
    row(&PersistentVolumeClaim).defaults(PENDING),
    row(&PersistentVolumeClaimSpec)
        .with(Emitted, "resources")
        .with(Kept, "storageClassName volumeAttributesClassName volumeMode")
        .defaults(&[FILESYSTEM])
        .gates(&[("volumeAttributesClassName", 34)]),
    row(&TypedLocalObjectReference).with(Nullable, "apiGroup"),
    row(&TypedObjectReference).with(Nullable, "apiGroup").with(Kept, "namespace"),
    row(&PersistentVolume).defaults(PENDING),
    row(&PersistentVolumeSpec)
        .with(Kept, "volumeAttributesClassName volumeMode")
        .defaults(&[FILESYSTEM, ("persistentVolumeReclaimPolicy", Str("Retain"))])
        .gates(&[("volumeAttributesClassName", 34)]),
    row(&storage_v1_StorageClass)
        .with(Kept, "reclaimPolicy volumeBindingMode")
        .defaults(&[("reclaimPolicy", Str("Delete")), ("volumeBindingMode", Str("Immediate"))]),
    // Configuration and access.
    row(&Secret).defaults(&[("type", Str("Opaque"))]).then(other::secret),
    row(&Namespace)
        .defaults(&[("status", Map(&[("phase", Str("Active"))]))])
        .then(other::namespace),
    row(&rbac_v1_Role).with(Emitted, "rules"),
    row(&rbac_v1_ClusterRole).with(Emitted, "rules"),
    row(&rbac_v1_Subject).then(other::subject),
    row(&rbac_v1_RoleRef)
        .with(Dropped, "apiGroup")
        .defaults(&[("apiGroup", Str(other::RBAC_GROUP))]),
    // Quotas and scaling.
    row(&LimitRangeItem).then(other::limit),
    row(&scheduling_v1_PriorityClass)
        .with(Dropped, "globalDefault")
        .with(Kept, "preemptionPolicy")
        .defaults(&[("preemptionPolicy", Str("PreemptLowerPriority"))]),
    row(&policy_v1_PodDisruptionBudget).defaults(&[(
        "status",
        Map(&[
            ("disruptionsAllowed", Int(0)),
            ("currentHealthy", Int(0)),
            ("desiredHealthy", Int(0)),
            ("expectedPods", Int(0)),
        ]),
    )]),
    row(&policy_v1_PodDisruptionBudgetSpec).with(Kept, "unhealthyPodEvictionPolicy"),
    row(&autoscaling_v1_HorizontalPodAutoscaler)
        .defaults(&[("status", Map(&[("currentReplicas", Int(0)), ("desiredReplicas", Int(0))]))]),
    row(&autoscaling_v1_HorizontalPodAutoscalerSpec)
        .defaults(&[("minReplicas", Int(1)), ("targetCPUUtilizationPercentage", Int(80))]),
    row(&autoscaling_v2_HorizontalPodAutoscaler)
        .defaults(&[("status", Map(&[("desiredReplicas", Int(0)), ("currentMetrics", Null)]))]),
    row(&autoscaling_v2_HorizontalPodAutoscalerSpec)
        .defaults(&[("minReplicas", Int(1))])
        .then(other::autoscaler),
    row(&autoscaling_v2_HorizontalPodAutoscalerBehavior)
        .defaults(&[("scaleUp", EMPTY), ("scaleDown", EMPTY)]),
    row(&autoscaling_v2_HPAScalingRules)
        .with(Kept, "selectPolicy")
        .defaults(&[("selectPolicy", Str("Max"))])
        .gates(&[("tolerance", 35)]),
];
