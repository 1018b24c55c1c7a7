//! Services, ingresses and network policies.

use super::notation::*;
use crate::api::defaults::other as defaults;

structs! {
    Service from Object {
        spec: !ServiceSpec;
        status: !LoadBalancerStatus;
    }
    ServiceSpec then defaults::service {
        type: Str = "ClusterIP";
        ports: [ServicePort by port protocol];
        selector: {Str as atomic};
        clusterIP loadBalancerIP externalName externalTrafficPolicy: Str;
        clusterIPs externalIPs ipFamilies loadBalancerSourceRanges: [Str];
        ipFamilyPolicy internalTrafficPolicy loadBalancerClass trafficDistribution: *Str;
        sessionAffinity: Str = "None";
        sessionAffinityConfig: *SessionAffinity;
        healthCheckNodePort: Int32;
        publishNotReadyAddresses: Bool;
        allocateLoadBalancerNodePorts: *Bool;
    }
    Port {
        name: Str;
        port: !Int32;
        protocol: Str = "TCP";
        appProtocol: *Str;
    }
    ServicePort from Port then defaults::service_port {
        targetPort: IntOrStr;
        nodePort: Int32;
    }
    SessionAffinity { clientIP: *ClientIp; }
    ClientIp { timeoutSeconds: *Int32; }
    LoadBalancerStatus { loadBalancer: !Status; }

    Endpoints from Object { subsets: [EndpointSubset]; }
    EndpointSubset {
        addresses notReadyAddresses: [EndpointAddress];
        ports: [EndpointPort];
    }
    EndpointAddress as atomic {
        ip: !Str;
        hostname: Str;
        nodeName: *Str;
        targetRef: *ObjectReference;
    }
    EndpointPort as atomic from Port {}
}

structs! {
    Ingress from Object {
        spec: !IngressSpec;
        status: !LoadBalancerStatus;
    }
    IngressSpec {
        ingressClassName: *Str;
        defaultBackend: *Backend;
        tls: [IngressTls];
        rules: [IngressRule];
    }
    IngressTls {
        hosts: [Str];
        secretName: Str;
    }
    IngressRule {
        host: Str;
        http: *HttpRule;
    }
    HttpRule { paths: ![HttpPath]; }
    HttpPath {
        path: Str;
        pathType: ?Str;
        backend: !Backend;
    }
    Backend {
        service: *ServiceBackend;
        resource: *TypedLocalReference;
    }
    ServiceBackend from Named { port: !BackendPort; }
    BackendPort as atomic {
        name: Str;
        number: Int32;
    }

    IngressClass from Object { spec: !IngressClassSpec; }
    IngressClassSpec {
        controller: Str;
        parameters: *IngressParameters;
    }
    IngressParameters {
        kind name: !Str;
        scope: *Str = "Cluster";
        apiGroup namespace: *Str;
    }
}

structs! {
    NetworkPolicy from Object { spec: !NetworkPolicySpec; }
    NetworkPolicySpec then defaults::network_policy {
        podSelector: !LabelSelector;
        ingress: [InboundRule];
        egress: [OutboundRule];
        policyTypes: [Str];
    }
    InboundRule {
        ports: [PortRange];
        from: [Peer];
    }
    OutboundRule {
        ports: [PortRange];
        to: [Peer];
    }
    PortRange {
        protocol: *Str = "TCP";
        port: *IntOrStr;
        endPort: *Int32;
    }
    Peer {
        podSelector namespaceSelector: *LabelSelector;
        ipBlock: *IpBlock;
    }
    IpBlock {
        cidr: !Str;
        except: [Str];
    }
}
