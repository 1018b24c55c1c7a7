apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: shipper
  namespace: logging
spec:
  selector:
    matchLabels: {app: shipper}
  template:
    metadata:
      labels: {app: shipper}
    spec:
      serviceAccountName: shipper
      containers:
        - name: shipper
          image: registry.example/shipper:2.0
          volumeMounts:
            - {name: logs, mountPath: /logs}
      volumes:
        - name: logs
          hostPath: {path: /var/log/pods}
