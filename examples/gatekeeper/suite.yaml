apiVersion: test.gatekeeper.sh/v1alpha1
kind: Suite
metadata:
  name: registries
tests:
  - name: our-registry
    template: policies/template.yaml
    constraint: policies/constraint.yaml
    cases:
      - name: docker-hub
        object: web.yaml
        assertions:
          - violations: 1
            message: must come from
