apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
    spec:
      serviceAccountName: database
      containers:
        - name: database
          image: registry.example/database:16
          securityContext:
            runAsUser: 999
