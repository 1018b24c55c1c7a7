apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: pin}
spec:
  images:
    allow: ["localhost:5000"]
    pin: true
