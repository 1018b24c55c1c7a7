apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: signed}
spec:
  images:
    allow: [registry.example/team]
    verify:
      - prefix: registry.example/team
        identities:
          - issuer: https://token.actions.githubusercontent.com
            subjectRegex: https://github\.com/team/.*@refs/heads/main
        attestations: [https://slsa.dev/provenance/v1]
