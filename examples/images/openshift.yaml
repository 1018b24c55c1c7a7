apiVersion: image.openshift.io/v1
kind: ImagePolicyConfig
executionRules:
  - name: no-docker-hub
    reject: true
    matchRegistries: [docker.io]
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: nginx}
spec:
  lookupPolicy: {local: true}
status:
  tags:
    - tag: "1.27"
      items:
        - image: sha256:1111111111111111111111111111111111111111111111111111111111111111
          dockerImageReference: quay.io/team/nginx:1.27
