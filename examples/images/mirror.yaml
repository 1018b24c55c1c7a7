apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: mirror}
spec:
  images:
    rewrite:
      - {from: docker.io, to: mirror.example.com/hub}
    allow: [mirror.example.com, quay.io/team]
    denyTags: [latest]
