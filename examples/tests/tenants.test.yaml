apiVersion: podgate.dev/v1
kind: PolicyTest
metadata: {name: tenants}
spec:
  policies: [tenants.yaml]
  now: 2027-01-01T00:00:00Z
  cases:
  - name: a plain pod is hardened
    object: web.yaml
    expect:
      allowed: true
      changes:
        spec:
          containers:
          - name: web
            securityContext:
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}

  - name: the host's network is refused
    object: web.yaml
    patch: {spec: {hostNetwork: true}}
    expect:
      allowed: false
      denied: [pod-security/host-namespaces]
      messages: [hostNetwork=true]

  - name: the platform team is left alone
    object: web.yaml
    patch: {spec: {hostNetwork: true}}
    user: platform-admin
    groups: [platform]
    expect: {allowed: true, changes: {}}

  - name: the node exporter has its exception
    object: web.yaml
    namespace: team-metrics
    patch: {metadata: {labels: {app: node-exporter}}, spec: {hostPID: true}}
    expect:
      allowed: true
      waived: [pod-security/host-namespaces]

  - name: an old pod can still be relabelled
    oldObject: web.yaml
    patch: {metadata: {labels: {tier: front}}}
    expect: {allowed: true, changes: {}}
