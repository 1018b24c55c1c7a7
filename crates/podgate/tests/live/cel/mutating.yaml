# Each case is a MutatingAdmissionPolicy, in the form of validating.yaml. `patch` and `apply` stand for one mutation.
# `words: differ` marks an error that podgate puts in its own words.
add-label:
  patch: >-
    [JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('example.com/a'), value: 'b'}]
add-map:
  patch: >-
    [JSONPatch{op: 'add', path: '/metadata/annotations', value: {'greeting': 'héllo 世界'}}]
add-sidecar:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/-', value: Object.spec.containers{name: 'proxy', image: 'envoy', ports: [Object.spec.containers.ports{containerPort: 81}]}}]
insert-first:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/0/args/0', value: '--first'}]
insert-from-the-end:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/0/args/-2', value: '--late'}]
add-toleration:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/tolerations/-', value: {'key': 'gpu', 'operator': 'Exists'}}]
add-numbers:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/activeDeadlineSeconds', value: 30.0}, JSONPatch{op: 'add', path: '/spec/terminationGracePeriodSeconds', value: 5u}, JSONPatch{op: 'add', path: '/spec/containers/0/resources', value: {'limits': {'cpu': 0.5}}}]
add-zero-value:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/hostPID', value: false}]
add-null:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/0/args', value: null}]
add-without-value:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/0/args'}]
add-part-of-the-object:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/nodeSelector', value: object.metadata.labels}]
replace:
  patch: >-
    [JSONPatch{op: 'replace', path: '/spec/containers/0/image', value: 'mirror/' + object.spec.containers[0].image}]
replace-missing-key:
  patch: >-
    [JSONPatch{op: 'replace', path: '/spec/hostname', value: 'h'}]
remove:
  patch: >-
    [JSONPatch{op: 'remove', path: '/spec/containers/0/env/0'}, JSONPatch{op: 'remove', path: '/spec/containers/0/args/-1'}, JSONPatch{op: 'remove', path: '/spec/containers/0/ports'}]
move-and-copy:
  patch: >-
    [JSONPatch{op: 'copy', from: '/spec/containers/0/env', path: '/spec/containers/1/env'}, JSONPatch{op: 'move', from: '/spec/containers/0/args', path: '/spec/containers/0/command'}, JSONPatch{op: 'move', from: '/spec/containers/0', path: '/spec/containers/1'}]
test-holds:
  patch: >-
    [JSONPatch{op: 'test', path: '/spec/containers/0/args', value: ['a', 'b']}, JSONPatch{op: 'add', path: '/spec/hostname', value: 'h'}]
test-fails:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/hostname', value: 'h'}, JSONPatch{op: 'test', path: '/spec/containers/0/name', value: 'x'}]
test-missing-parent:
  patch: >-
    [JSONPatch{op: 'test', path: '/spec/a/b', value: 1}]
test-missing-index:
  patch: >-
    [JSONPatch{op: 'test', path: '/spec/containers/9', value: 1}]
add-missing-parent:
  patch: >-
    [JSONPatch{op: 'add', path: '/metadata/annotations/a', value: 'b'}]
add-missing-parent-ignored:
  patch: >-
    [JSONPatch{op: 'add', path: '/metadata/annotations/a', value: 'b'}]
  policy: {failurePolicy: Ignore}
add-past-the-end:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/0/args/3', value: 'b'}]
add-bad-index:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/0/args/x', value: 'b'}]
add-below-a-scalar:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/dnsPolicy/x', value: 'b'}]
remove-missing-key:
  patch: >-
    [JSONPatch{op: 'remove', path: '/spec/hostname'}]
remove-missing-index:
  patch: >-
    [JSONPatch{op: 'remove', path: '/spec/containers/9'}]
remove-missing-parent:
  patch: >-
    [JSONPatch{op: 'remove', path: '/spec/a/b'}]
replace-missing-index:
  patch: >-
    [JSONPatch{op: 'replace', path: '/spec/containers/9', value: 1}]
replace-missing-parent:
  patch: >-
    [JSONPatch{op: 'replace', path: '/spec/a/b', value: 1}]
move-missing-key:
  patch: >-
    [JSONPatch{op: 'move', from: '/spec/hostname', path: '/spec/subdomain'}]
copy-missing-key:
  patch: >-
    [JSONPatch{op: 'copy', from: '/spec/hostname', path: '/spec/subdomain'}]
copy-missing-index:
  patch: >-
    [JSONPatch{op: 'copy', from: '/spec/containers/9', path: '/spec/subdomain'}]
copy-to-missing-parent:
  patch: >-
    [JSONPatch{op: 'copy', from: '/spec/dnsPolicy', path: '/spec/a/b'}]
move-without-from:
  patch: >-
    [JSONPatch{op: 'move', path: '/spec/subdomain'}]
unknown-operation:
  patch: >-
    [JSONPatch{op: 'merge', path: '/spec'}]
unknown-field:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/0/nope', value: 1}]
  policy: {failurePolicy: Ignore}
wrong-type:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/hostPID', value: 'yes'}]
  words: differ
wrong-type-name:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/securityContext', value: Object.spec.securityContext{seccompProfile: Object.profile{type: 'RuntimeDefault'}}}]
expression-error:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/hostname', value: object.nope}]
patch-each-container:
  patch: >-
    object.spec.containers.transformList(i, c, JSONPatch{op: 'add', path: '/spec/containers/%d/workingDir'.format([i]), value: '/' + c.name})
empty-patch:
  patch: >-
    false ? [JSONPatch{}] : []
apply-labels:
  apply: >-
    Object{metadata: Object.metadata{labels: {'team': 'a'}, annotations: {'é': 'b'}.transformMapEntry(k, v, {v: k})}}
apply-nothing:
  apply: >-
    Object{}
apply-kind:
  apply: >-
    Object{kind: 'Node', metadata: Object.metadata{finalizers: ['example.com/b', 'example.com/a']}}
  pod: {metadata: {finalizers: [example.com/a, example.com/c]}}
apply-scalars:
  apply: >-
    Object{spec: Object.spec{hostname: 'h', activeDeadlineSeconds: 5, securityContext: Object.spec.securityContext{runAsNonRoot: true}}}
apply-optional-fields:
  apply: >-
    Object{spec: Object.spec{?hostname: object.metadata.?name, ?subdomain: object.?nope}}
apply-init-container:
  apply: >-
    Object{spec: Object.spec{initContainers: [Object.spec.initContainers{name: 'proxy', image: 'envoy', restartPolicy: 'Always'}]}}
  pod: {spec: {initContainers: [{name: setup, image: busybox}]}}
apply-each-container:
  apply: >-
    Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, securityContext: Object.spec.containers.securityContext{allowPrivilegeEscalation: false}})}}
apply-plain-maps:
  words: differ
  apply: >-
    Object{spec: Object.spec{containers: [{'name': 'app', 'workingDir': '/'}]}}
apply-order-new-first:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', env: 'NA'.split('').map(n, Object.spec.containers.env{name: n, value: 'new'})}]}}
apply-order-new-between:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', env: 'ANC'.split('').map(n, Object.spec.containers.env{name: n, value: 'new'})}]}}
apply-order-new-last:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', env: 'BN'.split('').map(n, Object.spec.containers.env{name: n, value: 'new'})}]}}
apply-order-reversed:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', env: 'CA'.split('').map(n, Object.spec.containers.env{name: n, value: 'new'})}]}}
apply-order-shuffled:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', env: 'CNAMB'.split('').map(n, Object.spec.containers.env{name: n, value: 'new'})}]}}
apply-port-by-two-keys:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', ports: [Object.spec.containers.ports{containerPort: 80, name: 'http'}, Object.spec.containers.ports{containerPort: 80, protocol: 'UDP'}]}]}}
apply-resources:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', resources: Object.spec.containers.resources{limits: {'memory': '1024Mi'}}}]}}
apply-empty-list:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', env: []}]}}
apply-volume:
  apply: >-
    Object{spec: Object.spec{volumes: [Object.spec.volumes{name: 'tmp'}], imagePullSecrets: []}}
apply-atomic-list:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', args: ['x']}]}}
apply-tolerations:
  apply: >-
    Object{spec: Object.spec{tolerations: [Object.spec.tolerations{key: 'a'}]}}
apply-atomic-map:
  apply: >-
    Object{spec: Object.spec{nodeSelector: {'a': 'b'}}}
apply-atomic-struct:
  apply: >-
    Object{spec: Object.spec{imagePullSecrets: [Object.spec.imagePullSecrets{name: 'a'}]}}
apply-unknown-field:
  apply: >-
    Object{spec: Object.spec{nope: 1}}
apply-unknown-field-in-a-list:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', nope: 1}]}}
apply-without-a-key:
  words: differ
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{image: 'a'}]}}
apply-a-key-twice:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'a'}, Object.spec.containers{name: 'a'}]}}
apply-wrong-type-name:
  apply: >-
    Object{spec: Object.metadata{hostname: 'h'}}
apply-wrong-type:
  apply: >-
    Object{spec: Object.spec{hostPID: 'yes'}}
  words: differ
apply-wrong-type-ignored:
  apply: >-
    Object{spec: Object.spec{hostPID: 'yes'}}
  policy: {failurePolicy: Ignore}
apply-null:
  apply: >-
    Object{spec: Object.spec{hostname: null}}
  words: differ
runs-once:
  apply: >-
    Object{metadata: Object.metadata{labels: {'runs': object.metadata.labels.?runs.orValue('') + 'x'}}}
runs-again:
  apply: >-
    Object{metadata: Object.metadata{labels: {'runs': object.metadata.labels.?runs.orValue('') + 'x'}}}
  policy: {reinvocationPolicy: IfNeeded}
condition-stops-a-repeat:
  apply: >-
    Object{metadata: Object.metadata{labels: {'runs': object.metadata.labels.?runs.orValue('') + 'x'}}}
  policy: {reinvocationPolicy: IfNeeded, matchConditions: [{name: a, expression: '!has(object.metadata.labels.runs)'}]}
mutation-condition-error:
  apply: >-
    Object{metadata: Object.metadata{labels: {'runs': object.metadata.labels.?runs.orValue('') + 'x'}}}
  policy: {matchConditions: [{name: a, expression: 'object.nope == 1'}]}
mutation-params:
  apply: >-
    Object{metadata: Object.metadata{labels: {string(params.metadata.name): params.data.most}}}
  policy: {paramKind: {apiVersion: v1, kind: ConfigMap}}
  binding: {paramRef: {selector: {matchLabels: {limits: "yes"}}, parameterNotFoundAction: Deny}}
mutation-param-missing:
  apply: >-
    Object{metadata: Object.metadata{labels: {'runs': object.metadata.labels.?runs.orValue('') + 'x'}}}
  policy: {paramKind: {apiVersion: v1, kind: ConfigMap}}
  binding: {paramRef: {name: nope, parameterNotFoundAction: Deny}}
later-mutations-see-defaults:
  policy:
    variables: [{name: last, expression: "object.spec.containers[object.spec.containers.size() - 1]"}]
    mutations:
      - {patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{spec: Object.spec{containers: [Object.spec.containers{name: variables.last.name + '-2', image: 'envoy'}]}}"}}
      - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/metadata/labels/pull', value: variables.last.imagePullPolicy + namespaceObject.metadata.name}]"}}
an-ignored-error-spares-later-mutations:
  policy:
    failurePolicy: Ignore
    mutations:
      - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/nope'}]"}}
      - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/hostname', value: 'h'}]"}}
patch-plain-maps:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/-', value: {'name': dyn('a'), 'image': dyn('a'), 'env': dyn([{'name': 'A'}])}}]
patch-plain-maps-in-an-object:
  words: differ
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/-', value: Object.spec.containers{name: 'a', image: 'a', env: [{'name': 'A'}]}}]
patch-null-in-an-object:
  words: differ
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/-', value: Object.spec.containers{name: 'a', image: 'a', env: null}}]
test-missing-key:
  patch: >-
    [JSONPatch{op: 'test', path: '/spec/nope', value: null}, JSONPatch{op: 'add', path: '/spec/hostname', value: 'h'}]
apply-part-of-the-object:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'side', env: object.spec.containers[0].env}]}}
apply-joined-lists:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'side', env: [Object.spec.containers.env{name: 'Z'}] + object.spec.containers[0].env}]}}
move-missing-index:
  patch: >-
    [JSONPatch{op: 'move', from: '/spec/containers/9', path: '/spec/subdomain'}]
# Mounting the token in the new container makes the API server call its webhooks again.
runs-once-though-called-again:
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/-', value: {'name': 'proxy', 'image': 'envoy'}},
     JSONPatch{op: 'remove', path: '/spec/containers/0/ports'},
     JSONPatch{op: 'replace', path: '/spec/containers/0/image', value: 'mirror/' + object.spec.containers[0].image}]
an-author-cannot-claim-to-be-mutated:
  pod: {metadata: {uid: 00000000-0000-4000-8000-706f64676174}}
  patch: >-
    [JSONPatch{op: 'add', path: '/spec/containers/0/args/-', value: 'c'}]
patch-other-scalars:
  patch: >-
    [JSONPatch{op: 'add', path: '/metadata/annotations', value: {'a': duration('90.5s')}}, JSONPatch{op: 'add', path: '/metadata/annotations/b', value: b'hi'}, JSONPatch{op: 'add', path: '/metadata/annotations/c', value: timestamp(0)}, JSONPatch{op: 'add', path: '/spec/hostname', value: object.metadata.?name}]
remove-a-default:
  patch: >-
    [JSONPatch{op: 'remove', path: '/spec/containers/0/imagePullPolicy'}, JSONPatch{op: 'replace', path: '/spec/containers/0/image', value: 'x'}]
apply-mount:
  apply: >-
    Object{spec: Object.spec{volumes: [Object.spec.volumes{name: 't', emptyDir: Object.spec.volumes.emptyDir{}}], containers: [Object.spec.containers{name: 'app', volumeMounts: [Object.spec.containers.volumeMounts{name: 't', mountPath: '/t'}]}]}}
apply-field-reference:
  apply: >-
    Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', env: [Object.spec.containers.env{name: 'N', valueFrom: Object.spec.containers.env.valueFrom{fieldRef: Object.spec.containers.env.valueFrom.fieldRef{fieldPath: 'spec.nodeName'}}}]}]}}
apply-false:
  pod: {spec: {hostPID: true}}
  apply: >-
    Object{spec: Object.spec{hostPID: false}}
