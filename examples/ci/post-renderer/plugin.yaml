# A Helm 4 plugin that passes a release's manifests through `podgate mutate`.
apiVersion: v1
type: postrenderer/v1
name: podgate
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: podgate
      args: [mutate, "-"]
