apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  nodeSelector:
    pool: system
  containers:
  - name: web
    image: nginx:1.27
    resources:
      limits:
        memory: 128Mi
