apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations:
    pod.beta.kubernetes.io/init-containers: '[{"name": "migrate", "image": "web:1.4"}]'
    scheduler.alpha.kubernetes.io/tolerations: '[{"key": "dedicated", "value": "web"}]'
spec:
  containers:
  - name: web
    image: web:1.4
