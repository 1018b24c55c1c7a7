apiVersion: v1
kind: Pod
metadata: {name: web, namespace: team-shop}
spec:
  containers:
  - name: web
    image: registry.example/shop/web:1.4
