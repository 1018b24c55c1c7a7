apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: trustedregistries
spec:
  crd:
    spec:
      names:
        kind: TrustedRegistries
      validation:
        openAPIV3Schema:
          type: object
          properties:
            prefixes:
              type: array
              items:
                type: string
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package trustedregistries

        violation[{"msg": message}] {
          container := input.review.object.spec.containers[_]
          not strings.any_prefix_match(container.image, input.parameters.prefixes)
          message := sprintf("container <%v> must come from %v", [container.name, input.parameters.prefixes])
        }
