apiVersion: podgate.dev/v1
kind: PolicyTest
metadata: {name: tenants}
spec:
  policies: [policies.yaml]
  level: baseline
  now: 2027-01-01T00:00:00Z
  cases:
  - name: a pod is changed
    namespace: team-a
    user: alice
    groups: [dev]
    object: &pod
      {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: "web:1"}]}}
    expect: {allowed: true, denied: [], audited: [], waived: []}
  - name: the agent has its exception
    namespace: team-a
    object: *pod
    patch: {metadata: {labels: {app: agent}}, spec: {hostPID: true}}
    expect: {allowed: true, waived: [pod-security/host-namespaces]}
  - name: a debug container is judged
    namespace: team-a
    oldObject: *pod
    subresource: ephemeralcontainers
    patch: {spec: {ephemeralContainers: [{name: debug, image: busybox}]}}
    expect: {allowed: false, messages: [latest]}
