# Both hooks run the `podgate` on PATH. A changed template, values file or patch stands for its
# chart or overlays.
- id: podgate
  name: podgate
  description: Check that the pods of changed Kubernetes manifests would be admitted.
  entry: podgate check --skip-other-files
  language: system
  files: (?i)\.(ya?ml|json|tpl)$|(^|/)Kustomization$
  require_serial: true
- id: podgate-fix
  name: podgate --fix
  description: Mend changed Kubernetes manifests, then check them.
  entry: podgate check --skip-other-files --fix
  language: system
  files: (?i)\.(ya?ml|json|tpl)$|(^|/)Kustomization$
  require_serial: true
