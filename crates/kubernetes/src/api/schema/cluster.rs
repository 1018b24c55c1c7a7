//! Configuration, access control, quotas and scaling.

use super::notation::*;
use crate::api::defaults::other as defaults;

structs! {
    ConfigMap from Object {
        data: {Str};
        binaryData: {Bytes};
        immutable: *Bool;
    }
    Secret from Object then defaults::secret {
        type: Str = "Opaque";
        data: {Bytes};
        stringData: {Str};
        immutable: *Bool;
    }
    ServiceAccount from Object {
        secrets: [ObjectReference by name];
        imagePullSecrets: [LocalReference];
        automountServiceAccountToken: *Bool;
    }
    Namespace from Object then defaults::namespace {
        spec: !NamespaceSpec;
        status: !NamespaceStatus;
    }
    NamespaceSpec { finalizers: [Str]; }
    NamespaceStatus { phase: Str = "Active"; }
}

structs! {
    Role from Object { rules: ![PolicyRule]; }
    ClusterRole from Role { aggregationRule: *AggregationRule; }
    PolicyRule {
        verbs: ![Str];
        apiGroups resources resourceNames nonResourceURLs: [Str];
    }
    AggregationRule { clusterRoleSelectors: [LabelSelector]; }
    RoleBinding from Object {
        subjects: [Subject];
        roleRef: !RoleRef;
    }
    Subject as atomic then defaults::subject {
        kind name: !Str;
        apiGroup namespace: Str;
    }
    RoleRef as atomic {
        apiGroup: Str = defaults::RBAC_GROUP;
        kind name: !Str;
    }
}

structs! {
    LimitRange from Object { spec: !LimitRangeSpec; }
    LimitRangeSpec { limits: ![Limit]; }
    Limit then defaults::limit {
        type: !Str;
        max min default defaultRequest maxLimitRequestRatio: {Amount};
    }

    ResourceQuota from Object {
        spec: !QuotaSpec;
        status: !Status;
    }
    QuotaSpec {
        hard: {Amount};
        scopes: [Str];
        scopeSelector: *ScopeSelector;
    }
    ScopeSelector as atomic { matchExpressions: [ScopeRequirement]; }
    ScopeRequirement {
        scopeName operator: !Str;
        values: [Str];
    }

    PriorityClass from Object {
        value: !Int32;
        globalDefault: Bool;
        description: Str;
        preemptionPolicy: *Str = "PreemptLowerPriority";
    }

    PodDisruptionBudget from Object {
        spec: !BudgetSpec;
        status: !BudgetStatus;
    }
    BudgetSpec {
        minAvailable maxUnavailable: *IntOrStr;
        selector: *LabelSelector;
        unhealthyPodEvictionPolicy: *Str;
    }
    BudgetStatus { disruptionsAllowed currentHealthy desiredHealthy expectedPods: !Int32; }
}

structs! {
    HorizontalPodAutoscalerV1 from Object {
        spec: !AutoscalerSpecV1;
        status: !AutoscalerStatusV1;
    }
    AutoscalerSpecV1 from ReplicaRange {
        scaleTargetRef: !ScaleTargetV1;
        targetCPUUtilizationPercentage: *Int32 = 80;
    }
    ScaleTargetV1 as atomic from ScaleTarget {}
    AutoscalerStatusV1 { currentReplicas desiredReplicas: !Int32; }

    HorizontalPodAutoscaler from Object {
        spec: !AutoscalerSpec;
        status: !AutoscalerStatus;
    }
    AutoscalerSpec from ReplicaRange then defaults::autoscaler {
        scaleTargetRef: !ScaleTarget;
        metrics: [Metric];
        behavior: *ScalingBehavior;
    }
    ReplicaRange {
        minReplicas: *Int32 = 1;
        maxReplicas: !Int32;
    }
    ScaleTarget {
        kind name: !Str;
        apiVersion: Str;
    }
    Metric {
        type: !Str;
        resource: *ResourceMetric;
        containerResource: *ContainerMetric;
        pods external: *CustomMetric;
        object: *ObjectMetric;
    }
    ResourceMetric from Named { target: !MetricTarget; }
    ContainerMetric from ResourceMetric { container: !Str; }
    CustomMetric {
        metric: !MetricName;
        target: !MetricTarget;
    }
    ObjectMetric from CustomMetric { describedObject: !ScaleTarget; }
    MetricName from Named { selector: *LabelSelector; }
    MetricTarget {
        type: !Str;
        value averageValue: *Quantity;
        averageUtilization: *Int32;
    }
    ScalingBehavior { scaleUp scaleDown: *ScalingRules = EMPTY; }
    ScalingRules {
        stabilizationWindowSeconds: *Int32;
        selectPolicy: *Str = "Max";
        policies: [ScalingPolicy];
        tolerance: *Quantity;
    }
    ScalingPolicy {
        type: !Str;
        value periodSeconds: !Int32;
    }
    AutoscalerStatus {
        desiredReplicas: !Int32;
        currentMetrics: ![Status];
    }
}
