//! Policies that tests and benchmarks share.

/// Denies pods in the namespace `slow`, after a million steps.
pub const SLOW_POLICY: &str = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slow}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  matchConditions: [{name: slow, expression: request.namespace == 'slow'}]
  validations:
  - &long {expression: 'lists.range(300).all(a, lists.range(300).all(b, a + b >= 0))'}
  - *long
  - *long
  - *long
  - {expression: 'false', message: it took a while}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slow}
spec: {policyName: slow, validationActions: [Deny]}
";
