name: podgate
description: Check that the pods of Kubernetes manifests would be admitted, and annotate what would not.
branding: {icon: shield, color: blue}

inputs:
  paths:
    description: Files and folders of manifests, one a line.
    default: "."
  policies:
    description: Files and folders of policies, one a line.
    default: ""
  level:
    description: A Pod Security level to deny below, such as restricted or baseline:v1.30.
    default: ""
  args:
    description: Further arguments for `podgate check`, one a line.
    default: ""
  sarif:
    description: A file to write a SARIF report to.
    default: ""
  html:
    description: A file to write the HTML report to.
    default: ""

runs:
  using: composite
  steps:
    # Inputs travel in the environment, so that none is ever read as shell code.
    - shell: bash
      env:
        PODGATE_PATHS: ${{ inputs.paths }}
        PODGATE_POLICIES: ${{ inputs.policies }}
        PODGATE_LEVEL: ${{ inputs.level }}
        PODGATE_ARGS: ${{ inputs.args }}
        PODGATE_SARIF: ${{ inputs.sarif }}
        PODGATE_HTML: ${{ inputs.html }}
        PODGATE_RELEASE: ${{ github.server_url }}/${{ github.action_repository }}/releases/download/${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/scripts/github-action"'
