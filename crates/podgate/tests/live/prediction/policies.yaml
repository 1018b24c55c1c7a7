# Each policy covers the pods that have its name as a label.
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: defaults}
spec:
  match: {podSelector: {matchLabels: {defaults: "on"}}}
  defaults:
    labels: {team: shop}
    annotations: {example.com/owner: shop}
    env: [{name: REGION, value: north}]
    tolerations: [{key: spot, operator: Exists}]
    nodeSelector: {disk: ssd}
    imagePullSecrets: [{name: mirror}]
    resources: {requests: {cpu: 150m, memory: 256Mi}, limits: {memory: 512Mi}}
---
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: overrides}
spec:
  match: {podSelector: {matchLabels: {overrides: "on"}}}
  overrides:
    labels: {tier: web}
    imagePullPolicy: Always
    tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}]
---
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: hardened}
spec:
  match: {podSelector: {matchLabels: {hardened: "on"}}}
  podSecurity: {level: restricted, fix: true}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: owned}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    objectSelector: {matchLabels: {owned: "on"}}
  validations:
  - expression: object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind != 'ReplicationController')
  - expression: object.spec.priority < 1000
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: owned}
spec: {policyName: owned, validationActions: [Deny]}
---
# The built-in plugins then run again, and give it a token and resources.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: sidecar}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    objectSelector: {matchLabels: {sidecar: "on"}}
  matchConditions: [{name: needed, expression: "!object.spec.containers.exists(c, c.name == 'proxy')"}]
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: 'add', path: '/spec/containers/-', value: {'name': 'proxy', 'image': 'proxy:1'}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: sidecar}
spec: {policyName: sidecar}
---
# It copies the token's mount, whose name the cluster makes up.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: agent}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    objectSelector: {matchLabels: {agent: "on"}}
  matchConditions: [{name: needed, expression: "!object.spec.containers.exists(c, c.name == 'agent')"}]
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: 'add', path: '/spec/containers/-', value: Object.spec.containers{
        name: 'agent', image: 'agent:1', volumeMounts: object.spec.containers[0].?volumeMounts.orValue([])}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: agent}
spec: {policyName: agent}
---
# It writes a value that is derived from the owner.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: stamped}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    objectSelector: {matchLabels: {stamped: "on"}}
  matchConditions: [{name: needed, expression: "has(object.metadata.ownerReferences)"}]
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: 'add', path: '/metadata/labels/stamp', value: object.metadata.ownerReferences[0].uid}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: stamped}
spec: {policyName: stamped}
---
# The Priority plugin refuses this, unless the pod had that class already.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: reclassed}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    objectSelector: {matchLabels: {reclassed: "on"}}
  matchConditions: [{name: needed, expression: "true"}]
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: 'add', path: '/spec/priorityClassName', value: 'batch'}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: reclassed}
spec: {policyName: reclassed}
---
# The RuntimeClass plugin acts on this when it runs again.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: sandboxed}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    objectSelector: {matchLabels: {sandboxed: "on"}}
  matchConditions: [{name: needed, expression: "!has(object.spec.runtimeClassName)"}]
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: 'add', path: '/spec/runtimeClassName', value: 'sandbox'}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: sandboxed}
spec: {policyName: sandboxed}
---
# In the webhook this comes too late to stop the token, but not in a file.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: tokenless}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    objectSelector: {matchLabels: {tokenless: "on"}}
  matchConditions: [{name: needed, expression: "!has(object.spec.automountServiceAccountToken)"}]
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: 'add', path: '/spec/automountServiceAccountToken', value: false}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: tokenless}
spec: {policyName: tokenless}
---
# In a file, a limit would also be the request, in place of a LimitRange's.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: capped}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    objectSelector: {matchLabels: {capped: "on"}}
  matchConditions: [{name: needed, expression: "true"}]
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: 'add', path: '/spec/containers/0/resources/limits',
        value: {'cpu': '1', 'memory': '1Gi'}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: capped}
spec: {policyName: capped}
