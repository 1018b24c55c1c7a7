//! Pods and their containers.

use super::notation::*;
use super::volume::Volume;
use crate::api::defaults::pod as defaults;

structs! {
    Pod from Object then defaults::pod {
        spec: !PodSpec;
        status: !Status;
    }
    PodTemplateSpec then defaults::template {
        metadata: !ObjectMeta;
        spec: !PodSpec;
    }
    PodSpec then defaults::spec {
        containers: ![Container by name];
        initContainers: [Container by name];
        volumes: [Volume by name];
        restartPolicy: Str = "Always";
        terminationGracePeriodSeconds: *Int64 = 30;
        dnsPolicy: Str = "ClusterFirst";
        securityContext: *PodSecurityContext = EMPTY;
        schedulerName: Str = "default-scheduler";
        serviceAccountName serviceAccount nodeName priorityClassName hostname subdomain: Str;
        tolerations: [Toleration];
        priority: *Int32;
        preemptionPolicy runtimeClassName hostnameOverride: *Str;
        enableServiceLinks automountServiceAccountToken: *Bool;
        hostUsers shareProcessNamespace setHostnameAsFQDN: *Bool;
        hostNetwork hostPID hostIPC: Bool;
        nodeSelector: {Str as atomic};
        affinity: *Affinity;
        imagePullSecrets: [LocalReference by name];
        ephemeralContainers: [EphemeralContainer by name];
        activeDeadlineSeconds: *Int64;
        hostAliases: [HostAlias by ip];
        dnsConfig: *DnsConfig;
        readinessGates: [ReadinessGate];
        schedulingGates: [Named by name];
        topologySpreadConstraints: [SpreadConstraint by topologyKey whenUnsatisfiable];
        overhead: {Amount};
        resources: *Resources;
        resourceClaims: [PodResourceClaim by name];
        os: *Named;
    }
    Toleration {
        key operator value effect: Str;
        tolerationSeconds: *Int64;
    }
    HostAlias {
        ip: !Str;
        hostnames: [Str];
    }
    DnsConfig {
        nameservers searches: [Str];
        options: [DnsOption];
    }
    DnsOption {
        name: Str;
        value: *Str;
    }
    ReadinessGate { conditionType: !Str; }
    PodResourceClaim from Named { resourceClaimName resourceClaimTemplateName: *Str; }
}

structs! {
    Container then defaults::container {
        name: !Str;
        image imagePullPolicy workingDir: Str;
        command args: [Str];
        ports: [ContainerPort by containerPort protocol];
        env: [EnvVar by name];
        resources: !Resources;
        volumeMounts: [VolumeMount by mountPath];
        terminationMessagePath: Str = "/dev/termination-log";
        terminationMessagePolicy: Str = "File";
        securityContext: *SecurityContext;
        livenessProbe readinessProbe startupProbe: *Probe;
        envFrom: [EnvFrom];
        lifecycle: *Lifecycle;
        stdin stdinOnce tty: Bool;
        restartPolicy: *Str;
        restartPolicyRules: [RestartRule];
        resizePolicy: [ResizePolicy];
        volumeDevices: [VolumeDevice by devicePath];
    }
    EphemeralContainer from Container then defaults::container { targetContainerName: Str; }
    ContainerPort {
        containerPort: !Int32;
        protocol: Str = "TCP";
        name hostIP: Str;
        hostPort: Int32;
    }
    Resources {
        limits requests: {Amount};
        claims: [ResourceClaim by name];
    }
    ResourceClaim from Named { request: Str; }
    ResizePolicy { resourceName restartPolicy: !Str; }
    RestartRule {
        action: Str;
        exitCodes: *ExitCodes;
    }
    ExitCodes {
        operator: Str;
        values: [Int32 as set];
    }
    VolumeMount {
        name mountPath: !Str;
        readOnly: Bool;
        subPath subPathExpr: Str;
        mountPropagation recursiveReadOnly: *Str;
    }
    VolumeDevice { name devicePath: !Str; }

    EnvVar {
        name: !Str;
        value: Str;
        valueFrom: *EnvSource;
    }
    EnvSource {
        fieldRef: *FieldSelector;
        resourceFieldRef: *ResourceSelector;
        configMapKeyRef secretKeyRef: *KeySelector;
        fileKeyRef: *FileKeySelector;
    }
    FieldSelector as atomic {
        apiVersion: Str = "v1";
        fieldPath: !Str;
    }
    ResourceSelector as atomic {
        containerName: Str;
        resource: !Str;
        divisor: !Quantity;
    }
    KeySelector as atomic from OptionalReference { key: !Str; }
    FileKeySelector as atomic {
        volumeName path key: !Str;
        optional: *Bool = false;
    }
    EnvFrom {
        prefix: Str;
        configMapRef secretRef: *OptionalReference;
    }
    OptionalReference {
        name: Str;
        optional: *Bool;
    }

    Probe from Action {
        grpc: *Grpc;
        initialDelaySeconds: Int32;
        timeoutSeconds successThreshold: Int32 = 1;
        periodSeconds: Int32 = 10;
        failureThreshold: Int32 = 3;
        terminationGracePeriodSeconds: *Int64;
    }
    Lifecycle {
        postStart preStop: *Hook;
        stopSignal: *Str;
    }
    Hook from Action { sleep: *Sleep; }
    Action {
        exec: *Exec;
        httpGet: *HttpGet;
        tcpSocket: *TcpSocket;
    }
    Exec { command: [Str]; }
    HttpGet from TcpSocket {
        path: Str = "/";
        scheme: Str = "HTTP";
        httpHeaders: [NameAndValue];
    }
    TcpSocket {
        port: !IntOrStr;
        host: Str;
    }
    Grpc {
        port: !Int32;
        service: !Str;
    }
    Sleep { seconds: !Int64; }
}

structs! {
    PodSecurityContext from SharedSecurityContext {
        fsGroup: *Int64;
        supplementalGroups: [Int64];
        fsGroupChangePolicy supplementalGroupsPolicy seLinuxChangePolicy: *Str;
        sysctls: [NameAndValue];
    }
    SecurityContext from SharedSecurityContext {
        privileged allowPrivilegeEscalation readOnlyRootFilesystem: *Bool;
        capabilities: *Capabilities;
        procMount: *Str;
    }
    SharedSecurityContext {
        runAsUser runAsGroup: *Int64;
        runAsNonRoot: *Bool;
        seccompProfile appArmorProfile: *Profile;
        seLinuxOptions: *SeLinuxOptions;
        windowsOptions: *WindowsOptions;
    }
    Capabilities { add drop: [Str]; }
    Profile {
        type: !Str;
        localhostProfile: *Str;
    }
    SeLinuxOptions { user role type level: Str; }
    WindowsOptions {
        gmsaCredentialSpecName gmsaCredentialSpec runAsUserName: *Str;
        hostProcess: *Bool;
    }
}

structs! {
    Affinity {
        nodeAffinity: *NodeAffinity;
        podAffinity podAntiAffinity: *PodAffinity;
    }
    NodeAffinity {
        requiredDuringSchedulingIgnoredDuringExecution: *NodeSelector;
        preferredDuringSchedulingIgnoredDuringExecution: [WeightedNodeTerm];
    }
    NodeSelector as atomic { nodeSelectorTerms: ![NodeTerm]; }
    NodeTerm as atomic { matchExpressions matchFields: [Requirement]; }
    WeightedNodeTerm {
        weight: !Int32;
        preference: !NodeTerm;
    }
    PodAffinity {
        requiredDuringSchedulingIgnoredDuringExecution: [PodTerm];
        preferredDuringSchedulingIgnoredDuringExecution: [WeightedPodTerm];
    }
    PodTerm {
        topologyKey: !Str;
        labelSelector namespaceSelector: *LabelSelector;
        namespaces matchLabelKeys mismatchLabelKeys: [Str];
    }
    WeightedPodTerm {
        weight: !Int32;
        podAffinityTerm: !PodTerm;
    }
    SpreadConstraint {
        maxSkew: !Int32;
        topologyKey whenUnsatisfiable: !Str;
        labelSelector: *LabelSelector;
        minDomains: *Int32;
        nodeAffinityPolicy nodeTaintsPolicy: *Str;
        matchLabelKeys: [Str];
    }
}
