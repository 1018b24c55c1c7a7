//! CEL policies in the webhook.

use podgate_testbed::{Review, pod, podgate};

/// A pod named `slow` takes several of the server's time slices, and is then denied.
const POLICY: &str = r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: p}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  failurePolicy: Ignore
  variables: [{name: numbers, expression: lists.range(1000)}]
  validations:
    - expression: object.metadata.name != 'slow' || variables.numbers.exists(n, -1 in variables.numbers)
      message: ran to the end
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: p}
spec: {policyName: p, validationActions: [Deny]}
"#;

#[test]
fn a_policy_that_outlasts_its_time_slice_still_gets_its_verdict() {
    let podgate = podgate!().file("policy.yaml", POLICY);
    let server = podgate.serve(&["-p", "policy.yaml"]);
    assert!(
        server.validate(&Review::create(&pod("team", "slow"))).denial().ends_with("ran to the end")
    );
    server.validate(&Review::create(&pod("team", "quick"))).admitted();
}
