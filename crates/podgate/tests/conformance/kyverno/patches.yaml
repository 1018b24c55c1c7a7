# Each document is a rule's `mutate`.
patchStrategicMerge:
  metadata: {labels: {+(app): new, copy: "{{ request.object.kind }}"}}
  spec:
    hostPID: null
    containers: [{name: extra, image: extra}, {name: web, ports: [{containerPort: 8001, name: first}], args: [a]}]
    tolerations: [{operator: Exists}]
    volumes: [{name: empty, emptyDir: {}}, {name: sized, emptyDir: {medium: Memory}}]
---
patchStrategicMerge:
  spec:
    containers:
    - (name): "?*"
      securityContext: {+(runAsNonRoot): true, +(runAsUser): 7}
    initContainers:
    - (name): "setup | mesh"
      env: [{name: A, value: a}]
---
patchStrategicMerge:
  spec:
    containers: [{<(name): proxy}]
    imagePullSecrets: [{name: mirror}]
---
patchStrategicMerge:
  spec:
    (os): {name: linux}
    +(priorityClassName): low
---
patchStrategicMerge:
  spec:
    containers: [{name: app, $patch: delete}]
    securityContext: {$patch: replace, runAsUser: 1}
---
patchStrategicMerge:
  spec:
    containers:
    - (name): "*"
      image: "mirror.example/{{ to_lower('{{ @ }}') }}"
---
foreach:
- list: request.object.spec.containers
  preconditions: {all: [{key: "{{ elementIndex }}", operator: NotEquals, value: 1}]}
  patchStrategicMerge:
    spec:
      containers: [{name: "{{ element.name }}", workingDir: '/{{ images.containers."{{ element.name }}".name }}'}]
---
foreach:
- list: request.object.spec.containers
  foreach:
  - list: element.ports || `[]`
    order: Descending
    patchesJson6902: |
      - {op: add, path: "/spec/containers/{{ elementIndex0 }}/ports/{{ elementIndex1 }}/name", value: "p{{ elementIndex }}"}
---
patchesJson6902: |
  - {op: add, path: /metadata/annotations/a~1b, value: c}
  - {op: add, path: /spec/tolerations/-, value: {operator: Exists}}
  - {op: remove, path: /spec/initContainers/1}
  - {op: remove, path: /spec/nothing/here}
  - {op: replace, path: /spec/containers/-1/image, value: last}
  - {op: copy, from: /metadata/name, path: /spec/hostname}
---
patchesJson6902: |
  - {op: test, path: /spec/containers/0/name, value: web}
  - {op: replace, path: /spec/os/name, value: linux}
