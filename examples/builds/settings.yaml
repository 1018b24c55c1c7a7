apiVersion: config.openshift.io/v1
kind: Build
metadata:
  name: cluster
spec:
  buildDefaults:
    defaultProxy: {httpsProxy: "http://proxy.example:3128"}
    env: [{name: BUILD_LOGLEVEL, value: "3"}]
    resources:
      limits: {memory: 1Gi}
  buildOverrides:
    forcePull: true
    nodeSelector: {pool: builds}
    tolerations: [{key: builds, operator: Exists}]
