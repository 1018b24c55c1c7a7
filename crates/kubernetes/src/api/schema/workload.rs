//! The kinds that make pods.

use super::notation::*;
use super::pod::PodTemplateSpec;
use super::storage::PersistentVolumeClaim;
use crate::api::defaults::workload as defaults;

structs! {
    PodTemplate from Object { template: !PodTemplateSpec; }

    ReplicationController from Object then defaults::replication_controller {
        spec: !ReplicationControllerSpec;
        status: !ReplicaStatus;
    }
    ReplicationControllerSpec {
        replicas: *Int32 = 1;
        minReadySeconds: Int32;
        selector: {Str as atomic};
        template: *PodTemplateSpec;
    }
    ReplicaStatus { replicas: !Int32; }

    ControllerSpec {
        selector: ?LabelSelector;
        template: !PodTemplateSpec;
        minReadySeconds: Int32;
    }

    ReplicaSet from Object {
        spec: !ReplicaSetSpec;
        status: !ReplicaStatus;
    }
    ReplicaSetSpec from ControllerSpec { replicas: *Int32 = 1; }

    Deployment from Object {
        spec: !DeploymentSpec;
        status: !Status;
    }
    DeploymentSpec from ReplicaSetSpec {
        strategy: !DeploymentStrategy;
        revisionHistoryLimit: *Int32 = 10;
        progressDeadlineSeconds: *Int32 = 600;
        paused: Bool;
    }
    DeploymentStrategy from Strategy then defaults::deployment_strategy {}
    Strategy {
        type: Str = "RollingUpdate";
        rollingUpdate: *RollingUpdate;
    }
    RollingUpdate { maxUnavailable maxSurge: *IntOrStr; }

    DaemonSet from Object then defaults::daemon_set {
        spec: !DaemonSetSpec;
        status: !DaemonSetStatus;
    }
    DaemonSetSpec from ControllerSpec {
        updateStrategy: !DaemonSetStrategy;
        revisionHistoryLimit: *Int32 = 10;
    }
    DaemonSetStrategy from Strategy then defaults::daemon_set_strategy {}
    DaemonSetStatus {
        currentNumberScheduled numberMisscheduled desiredNumberScheduled numberReady: !Int32;
    }

    StatefulSet from Object then defaults::stateful_set {
        spec: !StatefulSetSpec;
        status: !StatefulSetStatus;
    }
    StatefulSetSpec from ReplicaSetSpec {
        serviceName: !Str;
        volumeClaimTemplates: [PersistentVolumeClaim];
        podManagementPolicy: Str = "OrderedReady";
        updateStrategy: !StatefulSetStrategy;
        revisionHistoryLimit: *Int32 = 10;
        persistentVolumeClaimRetentionPolicy: !ClaimRetention;
        ordinals: *Ordinals;
    }
    StatefulSetStrategy then defaults::stateful_set_strategy {
        type: Str;
        rollingUpdate: *PartitionedUpdate;
    }
    PartitionedUpdate {
        partition: *Int32;
        maxUnavailable: *IntOrStr;
    }
    ClaimRetention { whenDeleted whenScaled: Str = "Retain"; }
    Ordinals { start: !Int32; }
    StatefulSetStatus { replicas availableReplicas: !Int32; }
}

structs! {
    Job from Object then defaults::job {
        spec: !JobSpec;
        status: !Status;
    }
    JobSpec {
        template: !PodTemplateSpec;
        selector: *LabelSelector;
        parallelism completions ttlSecondsAfterFinished: *Int32;
        backoffLimit backoffLimitPerIndex maxFailedIndexes: *Int32;
        activeDeadlineSeconds: *Int64;
        manualSelector suspend: *Bool;
        completionMode podReplacementPolicy managedBy: *Str;
        podFailurePolicy: *FailurePolicy;
        successPolicy: *SuccessPolicy;
    }
    FailurePolicy { rules: ![FailureRule]; }
    FailureRule {
        action: !Str;
        onExitCodes: *OnExitCodes;
        onPodConditions: [OnPodCondition];
    }
    OnExitCodes {
        containerName: *Str;
        operator: !Str;
        values: ![Int32 as set];
    }
    OnPodCondition {
        type: !Str;
        status: Str = "True";
    }
    SuccessPolicy { rules: ![SuccessRule]; }
    SuccessRule {
        succeededIndexes: *Str;
        succeededCount: *Int32;
    }

    JobTemplate from Object { template: !JobTemplateSpec; }
    JobTemplateSpec {
        metadata: !ObjectMeta;
        spec: !JobSpec;
    }
    CronJob from Object {
        spec: !CronJobSpec;
        status: !Status;
    }
    CronJobSpec {
        schedule: !Str;
        timeZone: *Str;
        startingDeadlineSeconds: *Int64;
        concurrencyPolicy: Str = "Allow";
        suspend: !Bool;
        jobTemplate: !JobTemplateSpec;
        successfulJobsHistoryLimit: *Int32 = 3;
        failedJobsHistoryLimit: *Int32 = 1;
    }
}
