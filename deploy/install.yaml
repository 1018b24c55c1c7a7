# Generated from deploy/chart by deploy/generate. Do not edit.
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: podgate
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
value: 1000000000
description: For podgate, without which no other pod can be created.
---
apiVersion: v1
kind: Namespace
metadata:
  name: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: podgate
  namespace: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: podgate
      app.kubernetes.io/instance: "podgate"
      app.kubernetes.io/component: webhook
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podgate
  namespace: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
---
# podgate fills this in. With no `data` here, applying it again changes nothing.
apiVersion: v1
kind: Secret
metadata:
  name: podgate-tls
  namespace: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: podgate-policies
  namespace: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
  annotations:
    podgate.dev/reader: "b42c77ebfa0d3b73"
data:
  podgate-default.yaml: |
    apiVersion: podgate.dev/v1
    kind: PodPolicy
    metadata:
      name: podgate-default
    spec:
      action: warn
      podSecurity:
        level: restricted
---
# podgate keeps the policies in force here. With no `data`, applying it again changes nothing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: podgate-state
  namespace: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/instance: podgate
    app.kubernetes.io/name: podgate
  name: podpolicies.podgate.dev
spec:
  group: podgate.dev
  names:
    categories:
    - podgate
    kind: PodPolicy
    plural: podpolicies
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .status.conditions[?(@.type=="Loaded")].status
      name: Loaded
      type: string
    - jsonPath: .status.conditions[?(@.type=="Loaded")].message
      name: Problem
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Which pods a policy covers, and what it asks of them. Every section
          is optional.
        properties:
          metadata:
            type: object
          spec:
            description: Which pods a policy covers, and what it asks of them. Every
              section is optional.
            properties:
              action:
                description: '`deny`, the default, enforces the policy. `warn` and
                  `audit` report, and change nothing.'
                enum:
                - audit
                - warn
                - deny
                type: string
              antiAffinity:
                description: Keeps one pod from claiming a whole zone or region for
                  itself.
                properties:
                  topologyKeys:
                    description: The keys that required pod anti-affinity may use.
                      By default, only the host name.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              appArmor:
                description: The AppArmor profile that containers run under, whatever
                  they say themselves. Each is `runtime/default`, `unconfined` or
                  `localhost/NAME`.
                properties:
                  containers:
                    additionalProperties:
                      type: string
                    description: Profiles by container name. A name that a pod lacks
                      is ignored.
                    type: object
                  profile:
                    description: The profile of every container that `containers`
                      does not name.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              binding:
                description: Annotations that a pod gets as it is bound to a node.
                properties:
                  copyNodeLabels:
                    description: Labels of the node to copy, each to an annotation
                      of the same key.
                    items:
                      type: string
                    type: array
                  hostAnnotation:
                    description: The annotation that gets the node's name. By default,
                      `podgate.dev/binding-host`.
                    type: string
                  portAnnotationPrefix:
                    description: Records each host port as `PREFIX/port_PROTOCOL_NUMBER`
                      and `PREFIX/portName_PROTOCOL_NAME`.
                    type: string
                  taskAnnotation:
                    description: The annotation that gets a stable id for the pod.
                      By default, `podgate.dev/task-id`.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              defaults:
                description: Fills in what a new pod leaves unset. If policies disagree,
                  the first by name wins.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to add, if the pod lacks the key.
                    type: object
                  env:
                    description: Variables to add to each container that has none
                      of the same name.
                    items:
                      description: An environment variable, as in a container.
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - name
                              - key
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  x-kubernetes-preserve-unknown-fields: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - name
                              - key
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  imagePullSecrets:
                    description: 'Pull secrets to append, each as `{name: NAME}`,
                      if the pod lacks them.'
                    items:
                      properties:
                        name:
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to add, if the pod lacks the key. An empty
                      value counts as set.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Node selector entries to add, if the pod lacks the
                      key.
                    type: object
                  resources:
                    description: '`requests` and `limits` for each init and regular
                      container that lacks them: `cpu`, `memory`, `ephemeral-storage`
                      or extended resources, but not huge pages.'
                    properties:
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  tolerations:
                    description: Tolerations to add, if the pod has none for the same
                      `key`.
                    items:
                      description: A toleration, as in a pod.
                      properties:
                        effect:
                          description: '`NoSchedule`, `PreferNoSchedule` or `NoExecute`.
                            Without one, all three.'
                          type: string
                        key:
                          type: string
                        operator:
                          description: '`Equal`, the default, or `Exists`. From Kubernetes
                            1.35, also `Lt` or `Gt`.'
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              exempt:
                description: The requests to leave alone.
                properties:
                  groups:
                    description: Groups of requesters.
                    items:
                      type: string
                    type: array
                  runtimeClasses:
                    description: Values of `runtimeClassName`.
                    items:
                      type: string
                    type: array
                  users:
                    description: Names of requesters. A workload's pods are requested
                      by its controller, not by whoever applied it.
                    items:
                      type: string
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              images:
                description: Where images come from, and how exactly they are named.
                properties:
                  allow:
                    description: The prefixes that images must have once rewritten,
                      such as `quay.io/team`. If absent or empty, any.
                    items:
                      type: string
                    type: array
                  denyTags:
                    description: Tags to refuse. An image with neither tag nor digest
                      has the tag `latest`.
                    items:
                      type: string
                    type: array
                  pin:
                    description: Add each tag's digest, from a registry that `allow`,
                      `verify` or a rewrite's `to` names.
                    type: boolean
                  requireDigest:
                    description: Refuse an image that has no digest.
                    type: boolean
                  rewrite:
                    description: Prefixes to replace. The longest that matches whole
                      segments applies.
                    items:
                      properties:
                        from:
                          description: A registry, and optionally whole segments of
                            a path, such as `docker.io/library`.
                          type: string
                        to:
                          description: What takes its place.
                          type: string
                      required:
                      - from
                      - to
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  verify:
                    description: The signatures that images need. Each entry whose
                      prefix covers an image must pass, and the image is then pinned.
                    items:
                      description: Who must have signed the images under a prefix.
                        Any one key or identity will do.
                      properties:
                        attestations:
                          description: Predicate types, such as `https://slsa.dev/provenance/v1`.
                            An attestation of each is needed too, from one of these
                            signers.
                          items:
                            type: string
                          type: array
                        identities:
                          description: Keyless signers.
                          items:
                            description: A keyless signer, as its certificate names
                              it.
                            properties:
                              issuer:
                                description: The OIDC issuer, such as `https://token.actions.githubusercontent.com`.
                                type: string
                              subject:
                                description: The exact email address or URI.
                                type: string
                              subjectRegex:
                                description: A regular expression for it. With neither
                                  `^` nor `$`, it must match the whole subject.
                                type: string
                            required:
                            - issuer
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        keys:
                          description: Public keys, as PEM text.
                          items:
                            type: string
                          type: array
                        prefix:
                          description: A registry, and optionally whole segments of
                            a path, such as `quay.io/team`.
                          type: string
                        repository:
                          description: The repository that holds the signatures, if
                            they are not beside the image.
                          type: string
                      required:
                      - prefix
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              legacyAnnotations:
                description: '`convert` moves old init container, toleration and affinity
                  annotations into their fields.'
                enum:
                - warn
                - convert
                type: string
              match:
                description: 'The pods to cover: those that meet every field given
                  here. By default, all.'
                properties:
                  excludeNamespaces:
                    description: Namespaces to leave out, where `*` stands for any
                      text.
                    items:
                      type: string
                    type: array
                  namespaceSelector:
                    description: Selects by the Namespace's labels.
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  namespaces:
                    description: Names of namespaces, where `*` stands for any text.
                    items:
                      type: string
                    type: array
                  podSelector:
                    description: Selects by the labels of the pod or pod template.
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              overrides:
                description: Sets fields, whatever the pod says. If policies disagree,
                  the last by name wins.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set. Other keys stay.
                    type: object
                  imagePullPolicy:
                    description: The pull policy of every container and image volume.
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set. Other keys stay.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Node selector entries to set. Other keys stay.
                    type: object
                  tolerations:
                    description: These replace the pod's tolerations for the same
                      keys. Its others stay.
                    items:
                      description: A toleration, as in a pod.
                      properties:
                        effect:
                          description: '`NoSchedule`, `PreferNoSchedule` or `NoExecute`.
                            Without one, all three.'
                          type: string
                        key:
                          type: string
                        operator:
                          description: '`Equal`, the default, or `Exists`. From Kubernetes
                            1.35, also `Lt` or `Gt`.'
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              podSecurity:
                description: Holds pods to a level of the Pod Security Standards.
                properties:
                  fix:
                    description: Fills in unset fields so that a pod meets the level.
                      What the author wrote stays, and is denied if it falls short.
                    type: boolean
                  level:
                    description: The level to meet. By default, that of the namespace's
                      `enforce` label.
                    enum:
                    - privileged
                    - baseline
                    - restricted
                    type: string
                  version:
                    description: '`latest` or `v1.NN`. By default `latest` or, if
                      `level` is left out too, the namespace''s.'
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              require:
                description: What every pod must set.
                properties:
                  annotations:
                    description: Keys of annotations that the pod must have, with
                      a value.
                    items:
                      type: string
                    type: array
                  labels:
                    description: Keys of labels that the pod must have, with a value.
                    items:
                      type: string
                    type: array
                  limits:
                    description: Resources, such as `memory`, that each container
                      must have a limit for.
                    items:
                      type: string
                    type: array
                  probes:
                    description: Probes that each container must have, unless its
                      pod runs to completion.
                    items:
                      enum:
                      - liveness
                      - readiness
                      - startup
                      type: string
                    type: array
                  requests:
                    description: Resources, such as `cpu`, that each container must
                      request.
                    items:
                      type: string
                    type: array
                  serviceAccount:
                    description: Whether the pod must name a service account other
                      than `default`.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              workloads:
                description: Further kinds whose pod templates every policy judges.
                items:
                  description: A further kind that holds a pod template.
                  properties:
                    group:
                      description: The API group, without a version.
                      type: string
                    kind:
                      description: The kind, such as `Task`.
                      type: string
                    template:
                      description: The path to the pod template (its `metadata` and
                        `spec`), such as `spec.template`. `[*]` after a field steps
                        into each item of a list. Give a kind one entry for each of
                        its paths.
                      type: string
                  required:
                  - group
                  - kind
                  - template
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              yunikorn:
                description: Sends pods to the YuniKorn scheduler, as its own admission
                  controller does.
                properties:
                  namespace:
                    description: Where `yunikorn-defaults` and `yunikorn-configs`
                      live. By default, `yunikorn`.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: Whether podgate has loaded this object.
            properties:
              conditions:
                description: '`Loaded`, and `Permitted` while podgate lacks a permission
                  that the policy needs.'
                items:
                  description: One thing that is true or false of the object.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: What is wrong.
                      type: string
                    observedGeneration:
                      description: The generation that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, in one word.
                      type: string
                    status:
                      description: '`True` or `False`.'
                      type: string
                    type:
                      description: '`Loaded` or `Permitted`.'
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              lastGood:
                description: The newest version that loaded. It stays in force while
                  the spec is broken.
                properties:
                  generation:
                    description: The object's generation at the time.
                    format: int64
                    type: integer
                  spec:
                    description: Its spec.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - generation
                - spec
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - metadata
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/instance: podgate
    app.kubernetes.io/name: podgate
  name: policyexceptions.podgate.dev
spec:
  group: podgate.dev
  names:
    categories:
    - podgate
    kind: PolicyException
    plural: policyexceptions
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.expires
      name: Expires
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Loaded")].status
      name: Loaded
      type: string
    - jsonPath: .status.conditions[?(@.type=="Loaded")].message
      name: Problem
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Which rules to waive, for which pods, why, and until when.
        properties:
          metadata:
            type: object
          spec:
            description: Which rules to waive, for which pods, why, and until when.
            properties:
              allow:
                description: Limits the exception to these values. A field that is
                  left out sets no limit.
                properties:
                  capabilities:
                    description: The capabilities that containers may add, such as
                      `NET_RAW`.
                    items:
                      type: string
                    type: array
                  hostPaths:
                    description: The paths that `hostPath` volumes may have, where
                      `*` stands for any text.
                    items:
                      type: string
                    type: array
                  hostPorts:
                    description: The host ports that containers may use.
                    items:
                      format: int64
                      type: integer
                    type: array
                type: object
                x-kubernetes-preserve-unknown-fields: true
              expires:
                description: 'When it stops applying: an RFC 3339 time, or a date,
                  which means 00:00 UTC on that day.'
                type: string
              match:
                description: The pods and containers to waive the rules for. Without
                  this, or with an empty list of namespaces or images, there are none.
                properties:
                  containers:
                    description: Names of containers, where `*` stands for any text.
                      If given, findings on the pod's own fields are not waived.
                    items:
                      type: string
                    type: array
                  excludeNamespaces:
                    description: Namespaces to leave out, where `*` stands for any
                      text.
                    items:
                      type: string
                    type: array
                  images:
                    description: Images, such as `quay.io/team/agent` for any tag,
                      or `quay.io/team/*`. If given, a finding on the pod's own fields
                      is waived only if every container has one of them.
                    items:
                      type: string
                    type: array
                  namespaceSelector:
                    description: Selects by the Namespace's labels.
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  namespaces:
                    description: Names of namespaces, where `*` stands for any text.
                      `["*"]` means everywhere.
                    items:
                      type: string
                    type: array
                  podSelector:
                    description: Selects by the labels of the pod or pod template.
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              policies:
                description: Names of policies of any format, where `*` stands for
                  any text. Give `rules`, `policies` or both. With both, a finding
                  must match both.
                items:
                  type: string
                type: array
              reason:
                description: Why these pods need it.
                type: string
              rules:
                description: Rule ids, such as `pod-security/host-namespaces`, where
                  `*` stands for any text. An unknown one fails the load.
                items:
                  type: string
                type: array
            required:
            - reason
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: Whether podgate has loaded this object.
            properties:
              conditions:
                description: '`Loaded`, and `Permitted` while podgate lacks a permission
                  that the policy needs.'
                items:
                  description: One thing that is true or false of the object.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: What is wrong.
                      type: string
                    observedGeneration:
                      description: The generation that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, in one word.
                      type: string
                    status:
                      description: '`True` or `False`.'
                      type: string
                    type:
                      description: '`Loaded` or `Permitted`.'
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              lastGood:
                description: The newest version that loaded. It stays in force while
                  the spec is broken.
                properties:
                  generation:
                    description: The object's generation at the time.
                    format: int64
                    type: integer
                  spec:
                    description: Its spec.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - generation
                - spec
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - metadata
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podgate
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
rules:
  - apiGroups: [""]
    resources: [limitranges, namespaces, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [get, list, watch]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [yunikorn-configs, yunikorn-defaults]
    verbs: [get, list, watch]
  - apiGroups: [image.openshift.io]
    resources: [images, imagestreams]
    verbs: [get]
  - apiGroups: [podgate.dev]
    resources: [podpolicies, policyexceptions]
    verbs: [list, watch]
  - apiGroups: [podgate.dev]
    resources: [podpolicies/status, policyexceptions/status]
    verbs: [update]
  # The pod that is being bound or entered.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  # To keep its CA bundle, and the rules that its policies need.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [podgate]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podgate
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podgate}
subjects:
  - {kind: ServiceAccount, name: podgate, namespace: "podgate"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podgate
  namespace: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podgate]
    verbs: [get, update]
  # RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podgate-state]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podgate-tls]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podgate
  namespace: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podgate}
subjects:
  - {kind: ServiceAccount, name: podgate, namespace: "podgate"}
---
apiVersion: v1
kind: Service
metadata:
  name: podgate
  namespace: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
spec:
  selector:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
    app.kubernetes.io/component: webhook
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podgate
  namespace: "podgate"
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: podgate
      app.kubernetes.io/instance: "podgate"
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/instance: podgate
        app.kubernetes.io/name: podgate
    spec:
      serviceAccountName: podgate
      priorityClassName: podgate
      # The delay, and then the longest that a request can take.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: podgate
              app.kubernetes.io/instance: "podgate"
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: podgate
              app.kubernetes.io/instance: "podgate"
              app.kubernetes.io/component: webhook
      containers:
        - name: podgate
          image: "registry.example/podgate:0.1.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - name: TOKIO_WORKER_THREADS
              value: "4"
          args:
            - serve
            - --listen=:10250
            - --metrics-listen=:9090
            - --in-cluster
            - --cluster-policies
            - --policy=/etc/podgate/policies
            - --install-namespace=podgate
            - --lease=podgate
            - --state-config-map=podgate-state
            - --revision=bd2c67df9c034a97
            - --policy-config-map=podgate-policies=/etc/podgate/policies
            - --webhook-rules=podgate
            - --inject-ca=podgate
            - --tls-overlap=5m
            - --tls-secret=podgate-tls
            - --tls-name=podgate.podgate.svc
            - --tls-lifetime=8760h
            - --shutdown-delay=10s
            - --log-level=info
            - --decision-log=findings
          ports:
            - {name: webhook, containerPort: 10250}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 64Mi
          volumeMounts:
            - {name: policies, mountPath: /etc/podgate/policies, readOnly: true}
      volumes:
        - name: policies
          configMap:
            name: podgate-policies
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: podgate
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
  annotations:
    # Otherwise AKS rewrites each namespaceSelector, and the next upgrade conflicts with it.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: mutate.podgate.dev
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: podgate
        namespace: "podgate"
        path: /mutate
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","podgate"]
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods], scope: Namespaced}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers, pods/resize], scope: Namespaced}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings], scope: Namespaced}
  - name: policies.mutate.podgate.dev
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 10
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: podgate
        namespace: "podgate"
        path: /mutate
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","podgate"]
  - name: system.mutate.podgate.dev
    # Nodes, leases and the like: a cluster cannot recover without them.
    failurePolicy: Ignore
    timeoutSeconds: 2
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: podgate
        namespace: "podgate"
        path: /mutate
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","podgate"]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: podgate
  labels:
    app.kubernetes.io/name: podgate
    app.kubernetes.io/instance: "podgate"
  annotations:
    # Otherwise AKS rewrites each namespaceSelector, and the next upgrade conflicts with it.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: validate.podgate.dev
    failurePolicy: Fail
    timeoutSeconds: 10
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: podgate
        namespace: "podgate"
        path: /validate
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","podgate"]
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods], scope: Namespaced}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers, pods/resize], scope: Namespaced}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings], scope: Namespaced}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers], scope: Namespaced}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [daemonsets, deployments, replicasets, statefulsets], scope: Namespaced}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [cronjobs, jobs], scope: Namespaced}
  - name: policies.validate.podgate.dev
    failurePolicy: Fail
    timeoutSeconds: 10
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: podgate
        namespace: "podgate"
        path: /validate
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","podgate"]
  - name: system.validate.podgate.dev
    # Nodes, leases and the like: a cluster cannot recover without them.
    failurePolicy: Ignore
    timeoutSeconds: 2
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: podgate
        namespace: "podgate"
        path: /validate
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","podgate"]
  # These two refuse a policy that does not load. They fail open, so that one can always be mended.
  - name: policy-resources.podgate.dev
    failurePolicy: Ignore
    timeoutSeconds: 10
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: podgate
        namespace: "podgate"
        path: /validate-policy
        port: 443
    rules:
      - {apiGroups: [podgate.dev], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [podpolicies, policyexceptions], scope: Cluster}
  - name: policy-files.podgate.dev
    failurePolicy: Ignore
    timeoutSeconds: 10
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: podgate
        namespace: "podgate"
        path: /validate-policy
        port: 443
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: "podgate"
    matchConditions:
      - name: holds-policies
        expression: "request.name in [\"podgate-policies\"]"
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], scope: Namespaced}
  - name: yunikorn.podgate.dev
    failurePolicy: Ignore
    timeoutSeconds: 10
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service:
        name: podgate
        namespace: "podgate"
        path: /validate
        port: 443
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: "yunikorn"
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], scope: Namespaced}
