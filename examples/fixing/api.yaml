apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: registry.example/shop/api:2.4 # bumped by the release job
          securityContext:
            runAsUser: 10001
            capabilities:
              drop: ["NET_RAW"]
