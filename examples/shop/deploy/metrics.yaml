apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: metrics
  namespace: shop
spec:
  selector:
    matchLabels: {app: metrics}
  template:
    metadata:
      labels: {app: metrics, team: platform}
    spec:
      hostPID: true
      containers:
        - name: exporter
          image: quay.io/prometheus/node-exporter:v1.9.1
          securityContext:
            runAsUser: 65534
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
