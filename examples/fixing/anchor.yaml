# Both containers share one security context, so `--fix` leaves this file to its author.
apiVersion: v1
kind: Pod
metadata:
  name: pair
spec:
  containers:
    - name: first
      image: registry.example/shop/api:2.4
      securityContext: &shared
        runAsUser: 10001
    - name: second
      image: registry.example/shop/worker:2.4
      securityContext: *shared
