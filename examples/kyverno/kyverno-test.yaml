apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: shop}
policies: [policies.yaml]
resources: [web.yaml]
results:
- {policy: pinned-images, rule: no-latest, kind: Deployment, resources: [web], result: fail}
- {policy: no-host-network, isValidatingPolicy: true, kind: Deployment, resources: [web], result: pass}
