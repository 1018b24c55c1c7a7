apiVersion: security.openshift.io/v1
kind: PodSecurityPolicySubjectReview
spec:
  groups: [system:authenticated]
  template:
    spec:
      containers: [{name: web, image: 'registry.example/web:1.4'}]
