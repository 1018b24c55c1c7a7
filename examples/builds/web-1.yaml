apiVersion: build.openshift.io/v1
kind: Build
metadata:
  name: web-1
spec:
  source:
    git: {uri: "https://git.example/team/web"}
  strategy:
    dockerStrategy: {}
  output:
    to: {kind: DockerImage, name: "registry.example/team/web:1"}
    pushSecret: {name: registry}
