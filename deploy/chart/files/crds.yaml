apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podpolicies.podgate.dev
spec:
  group: podgate.dev
  scope: Cluster
  names:
    kind: PodPolicy
    plural: podpolicies
    categories:
    - podgate
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Action
      type: string
      jsonPath: ".spec.action"
    - name: Loaded
      type: string
      jsonPath: ".status.conditions[?(@.type==\"Loaded\")].status"
    - name: Problem
      type: string
      jsonPath: ".status.conditions[?(@.type==\"Loaded\")].message"
    - name: Age
      type: date
      jsonPath: ".metadata.creationTimestamp"
    schema:
      openAPIV3Schema:
        description: Which pods a policy covers, and what it asks of them. Every section is optional.
        type: object
        required:
        - metadata
        x-kubernetes-preserve-unknown-fields: true
        properties:
          metadata:
            type: object
          spec:
            type: object
            properties:
              action:
                type: string
                enum:
                - audit
                - warn
                - deny
                description: "`deny`, the default, enforces the policy. `warn` and `audit` report, and change nothing."
              match:
                type: object
                properties:
                  namespaces:
                    type: array
                    items:
                      type: string
                    description: Names of namespaces, where `*` stands for any text.
                  excludeNamespaces:
                    type: array
                    items:
                      type: string
                    description: Namespaces to leave out, where `*` stands for any text.
                  namespaceSelector:
                    type: object
                    properties:
                      matchLabels:
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            values:
                              type: array
                              items:
                                type: string
                          x-kubernetes-preserve-unknown-fields: true
                          required:
                          - key
                          - operator
                    x-kubernetes-preserve-unknown-fields: true
                    description: Selects by the Namespace's labels.
                  podSelector:
                    type: object
                    properties:
                      matchLabels:
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            values:
                              type: array
                              items:
                                type: string
                          x-kubernetes-preserve-unknown-fields: true
                          required:
                          - key
                          - operator
                    x-kubernetes-preserve-unknown-fields: true
                    description: Selects by the labels of the pod or pod template.
                x-kubernetes-preserve-unknown-fields: true
                description: "The pods to cover: those that meet every field given here. By default, all."
              exempt:
                type: object
                properties:
                  users:
                    type: array
                    items:
                      type: string
                    description: Names of requesters. A workload's pods are requested by its controller, not by whoever applied it.
                  groups:
                    type: array
                    items:
                      type: string
                    description: Groups of requesters.
                  runtimeClasses:
                    type: array
                    items:
                      type: string
                    description: Values of `runtimeClassName`.
                x-kubernetes-preserve-unknown-fields: true
                description: The requests to leave alone.
              workloads:
                type: array
                items:
                  type: object
                  properties:
                    group:
                      type: string
                      description: The API group, without a version.
                    kind:
                      type: string
                      description: The kind, such as `Task`.
                    template:
                      type: string
                      description: The path to the pod template (its `metadata` and `spec`), such as `spec.template`. `[*]` after a field steps into each item of a list. Give a kind one entry for each of its paths.
                  x-kubernetes-preserve-unknown-fields: true
                  description: A further kind that holds a pod template.
                  required:
                  - group
                  - kind
                  - template
                description: Further kinds whose pod templates every policy judges.
              podSecurity:
                type: object
                properties:
                  level:
                    type: string
                    enum:
                    - privileged
                    - baseline
                    - restricted
                    description: The level to meet. By default, that of the namespace's `enforce` label.
                  version:
                    type: string
                    description: "`latest` or `v1.NN`. By default `latest` or, if `level` is left out too, the namespace's."
                  fix:
                    type: boolean
                    description: Fills in unset fields so that a pod meets the level. What the author wrote stays, and is denied if it falls short.
                x-kubernetes-preserve-unknown-fields: true
                description: Holds pods to a level of the Pod Security Standards.
              require:
                type: object
                properties:
                  labels:
                    type: array
                    items:
                      type: string
                    description: Keys of labels that the pod must have, with a value.
                  annotations:
                    type: array
                    items:
                      type: string
                    description: Keys of annotations that the pod must have, with a value.
                  requests:
                    type: array
                    items:
                      type: string
                    description: Resources, such as `cpu`, that each container must request.
                  limits:
                    type: array
                    items:
                      type: string
                    description: Resources, such as `memory`, that each container must have a limit for.
                  probes:
                    type: array
                    items:
                      type: string
                      enum:
                      - liveness
                      - readiness
                      - startup
                    description: Probes that each container must have, unless its pod runs to completion.
                  serviceAccount:
                    type: boolean
                    description: Whether the pod must name a service account other than `default`.
                x-kubernetes-preserve-unknown-fields: true
                description: What every pod must set.
              antiAffinity:
                type: object
                properties:
                  topologyKeys:
                    type: array
                    items:
                      type: string
                    description: The keys that required pod anti-affinity may use. By default, only the host name.
                x-kubernetes-preserve-unknown-fields: true
                description: Keeps one pod from claiming a whole zone or region for itself.
              images:
                type: object
                properties:
                  rewrite:
                    type: array
                    items:
                      type: object
                      properties:
                        from:
                          type: string
                          description: A registry, and optionally whole segments of a path, such as `docker.io/library`.
                        to:
                          type: string
                          description: What takes its place.
                      x-kubernetes-preserve-unknown-fields: true
                      required:
                      - from
                      - to
                    description: Prefixes to replace. The longest that matches whole segments applies.
                  allow:
                    type: array
                    items:
                      type: string
                    description: The prefixes that images must have once rewritten, such as `quay.io/team`. If absent or empty, any.
                  denyTags:
                    type: array
                    items:
                      type: string
                    description: Tags to refuse. An image with neither tag nor digest has the tag `latest`.
                  requireDigest:
                    type: boolean
                    description: Refuse an image that has no digest.
                  pin:
                    type: boolean
                    description: Add each tag's digest, from a registry that `allow`, `verify` or a rewrite's `to` names.
                  verify:
                    type: array
                    items:
                      type: object
                      properties:
                        prefix:
                          type: string
                          description: A registry, and optionally whole segments of a path, such as `quay.io/team`.
                        keys:
                          type: array
                          items:
                            type: string
                          description: Public keys, as PEM text.
                        identities:
                          type: array
                          items:
                            type: object
                            properties:
                              issuer:
                                type: string
                                description: The OIDC issuer, such as `https://token.actions.githubusercontent.com`.
                              subject:
                                type: string
                                description: The exact email address or URI.
                              subjectRegex:
                                type: string
                                description: A regular expression for it. With neither `^` nor `$`, it must match the whole subject.
                            x-kubernetes-preserve-unknown-fields: true
                            description: A keyless signer, as its certificate names it.
                            required:
                            - issuer
                          description: Keyless signers.
                        attestations:
                          type: array
                          items:
                            type: string
                          description: Predicate types, such as `https://slsa.dev/provenance/v1`. An attestation of each is needed too, from one of these signers.
                        repository:
                          type: string
                          description: The repository that holds the signatures, if they are not beside the image.
                      x-kubernetes-preserve-unknown-fields: true
                      description: Who must have signed the images under a prefix. Any one key or identity will do.
                      required:
                      - prefix
                    description: The signatures that images need. Each entry whose prefix covers an image must pass, and the image is then pinned.
                x-kubernetes-preserve-unknown-fields: true
                description: Where images come from, and how exactly they are named.
              defaults:
                type: object
                properties:
                  labels:
                    type: object
                    additionalProperties:
                      type: string
                    description: Labels to add, if the pod lacks the key. An empty value counts as set.
                  annotations:
                    type: object
                    additionalProperties:
                      type: string
                    description: Annotations to add, if the pod lacks the key.
                  nodeSelector:
                    type: object
                    additionalProperties:
                      type: string
                    description: Node selector entries to add, if the pod lacks the key.
                  tolerations:
                    type: array
                    items:
                      type: object
                      properties:
                        key:
                          type: string
                        operator:
                          type: string
                          description: "`Equal`, the default, or `Exists`. From Kubernetes 1.35, also `Lt` or `Gt`."
                        value:
                          type: string
                        effect:
                          type: string
                          description: "`NoSchedule`, `PreferNoSchedule` or `NoExecute`. Without one, all three."
                        tolerationSeconds:
                          type: integer
                          format: int64
                      x-kubernetes-preserve-unknown-fields: true
                      description: A toleration, as in a pod.
                    description: Tolerations to add, if the pod has none for the same `key`.
                  env:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          type: object
                          properties:
                            fieldRef:
                              type: object
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              x-kubernetes-preserve-unknown-fields: true
                              required:
                              - fieldPath
                            resourceFieldRef:
                              type: object
                              properties:
                                containerName:
                                  type: string
                                resource:
                                  type: string
                                divisor:
                                  x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-preserve-unknown-fields: true
                              required:
                              - resource
                            configMapKeyRef:
                              type: object
                              properties:
                                name:
                                  type: string
                                key:
                                  type: string
                                optional:
                                  type: boolean
                              x-kubernetes-preserve-unknown-fields: true
                              required:
                              - name
                              - key
                            secretKeyRef:
                              type: object
                              properties:
                                name:
                                  type: string
                                key:
                                  type: string
                                optional:
                                  type: boolean
                              x-kubernetes-preserve-unknown-fields: true
                              required:
                              - name
                              - key
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                      description: An environment variable, as in a container.
                      required:
                      - name
                    description: Variables to add to each container that has none of the same name.
                  resources:
                    type: object
                    properties:
                      requests:
                        type: object
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                      limits:
                        type: object
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                    description: "`requests` and `limits` for each init and regular container that lacks them: `cpu`, `memory`, `ephemeral-storage` or extended resources, but not huge pages."
                  imagePullSecrets:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                      required:
                      - name
                    description: "Pull secrets to append, each as `{name: NAME}`, if the pod lacks them."
                x-kubernetes-preserve-unknown-fields: true
                description: Fills in what a new pod leaves unset. If policies disagree, the first by name wins.
              overrides:
                type: object
                properties:
                  labels:
                    type: object
                    additionalProperties:
                      type: string
                    description: Labels to set. Other keys stay.
                  annotations:
                    type: object
                    additionalProperties:
                      type: string
                    description: Annotations to set. Other keys stay.
                  nodeSelector:
                    type: object
                    additionalProperties:
                      type: string
                    description: Node selector entries to set. Other keys stay.
                  tolerations:
                    type: array
                    items:
                      type: object
                      properties:
                        key:
                          type: string
                        operator:
                          type: string
                          description: "`Equal`, the default, or `Exists`. From Kubernetes 1.35, also `Lt` or `Gt`."
                        value:
                          type: string
                        effect:
                          type: string
                          description: "`NoSchedule`, `PreferNoSchedule` or `NoExecute`. Without one, all three."
                        tolerationSeconds:
                          type: integer
                          format: int64
                      x-kubernetes-preserve-unknown-fields: true
                      description: A toleration, as in a pod.
                    description: These replace the pod's tolerations for the same keys. Its others stay.
                  imagePullPolicy:
                    type: string
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    description: The pull policy of every container and image volume.
                x-kubernetes-preserve-unknown-fields: true
                description: Sets fields, whatever the pod says. If policies disagree, the last by name wins.
              appArmor:
                type: object
                properties:
                  profile:
                    type: string
                    description: The profile of every container that `containers` does not name.
                  containers:
                    type: object
                    additionalProperties:
                      type: string
                    description: Profiles by container name. A name that a pod lacks is ignored.
                x-kubernetes-preserve-unknown-fields: true
                description: The AppArmor profile that containers run under, whatever they say themselves. Each is `runtime/default`, `unconfined` or `localhost/NAME`.
              legacyAnnotations:
                type: string
                enum:
                - warn
                - convert
                description: "`convert` moves old init container, toleration and affinity annotations into their fields."
              binding:
                type: object
                properties:
                  hostAnnotation:
                    type: string
                    description: The annotation that gets the node's name. By default, `podgate.dev/binding-host`.
                  taskAnnotation:
                    type: string
                    description: The annotation that gets a stable id for the pod. By default, `podgate.dev/task-id`.
                  copyNodeLabels:
                    type: array
                    items:
                      type: string
                    description: Labels of the node to copy, each to an annotation of the same key.
                  portAnnotationPrefix:
                    type: string
                    description: Records each host port as `PREFIX/port_PROTOCOL_NUMBER` and `PREFIX/portName_PROTOCOL_NAME`.
                x-kubernetes-preserve-unknown-fields: true
                description: Annotations that a pod gets as it is bound to a node.
              yunikorn:
                type: object
                properties:
                  namespace:
                    type: string
                    description: Where `yunikorn-defaults` and `yunikorn-configs` live. By default, `yunikorn`.
                x-kubernetes-preserve-unknown-fields: true
                description: Sends pods to the YuniKorn scheduler, as its own admission controller does.
            x-kubernetes-preserve-unknown-fields: true
            description: Which pods a policy covers, and what it asks of them. Every section is optional.
          status:
            type: object
            properties:
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      description: "`Loaded` or `Permitted`."
                    status:
                      type: string
                      description: "`True` or `False`."
                    observedGeneration:
                      type: integer
                      description: The generation that this is about.
                      format: int64
                    lastTransitionTime:
                      type: string
                      description: When `status` last changed.
                    reason:
                      type: string
                      description: The cause, in one word.
                    message:
                      type: string
                      description: What is wrong.
                  x-kubernetes-preserve-unknown-fields: true
                  description: One thing that is true or false of the object.
                description: "`Loaded`, and `Permitted` while podgate lacks a permission that the policy needs."
              lastGood:
                type: object
                properties:
                  generation:
                    type: integer
                    description: The object's generation at the time.
                    format: int64
                  spec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: Its spec.
                x-kubernetes-preserve-unknown-fields: true
                description: The newest version that loaded. It stays in force while the spec is broken.
                required:
                - generation
                - spec
            x-kubernetes-preserve-unknown-fields: true
            description: Whether podgate has loaded this object.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policyexceptions.podgate.dev
spec:
  group: podgate.dev
  scope: Cluster
  names:
    kind: PolicyException
    plural: policyexceptions
    categories:
    - podgate
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Expires
      type: string
      jsonPath: ".spec.expires"
    - name: Reason
      type: string
      jsonPath: ".spec.reason"
    - name: Loaded
      type: string
      jsonPath: ".status.conditions[?(@.type==\"Loaded\")].status"
    - name: Problem
      type: string
      jsonPath: ".status.conditions[?(@.type==\"Loaded\")].message"
    - name: Age
      type: date
      jsonPath: ".metadata.creationTimestamp"
    schema:
      openAPIV3Schema:
        description: Which rules to waive, for which pods, why, and until when.
        type: object
        required:
        - metadata
        - spec
        x-kubernetes-preserve-unknown-fields: true
        properties:
          metadata:
            type: object
          spec:
            type: object
            properties:
              rules:
                type: array
                items:
                  type: string
                description: Rule ids, such as `pod-security/host-namespaces`, where `*` stands for any text. An unknown one fails the load.
              policies:
                type: array
                items:
                  type: string
                description: Names of policies of any format, where `*` stands for any text. Give `rules`, `policies` or both. With both, a finding must match both.
              match:
                type: object
                properties:
                  namespaces:
                    type: array
                    items:
                      type: string
                    description: Names of namespaces, where `*` stands for any text. `["*"]` means everywhere.
                  excludeNamespaces:
                    type: array
                    items:
                      type: string
                    description: Namespaces to leave out, where `*` stands for any text.
                  namespaceSelector:
                    type: object
                    properties:
                      matchLabels:
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            values:
                              type: array
                              items:
                                type: string
                          x-kubernetes-preserve-unknown-fields: true
                          required:
                          - key
                          - operator
                    x-kubernetes-preserve-unknown-fields: true
                    description: Selects by the Namespace's labels.
                  podSelector:
                    type: object
                    properties:
                      matchLabels:
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            values:
                              type: array
                              items:
                                type: string
                          x-kubernetes-preserve-unknown-fields: true
                          required:
                          - key
                          - operator
                    x-kubernetes-preserve-unknown-fields: true
                    description: Selects by the labels of the pod or pod template.
                  containers:
                    type: array
                    items:
                      type: string
                    description: Names of containers, where `*` stands for any text. If given, findings on the pod's own fields are not waived.
                  images:
                    type: array
                    items:
                      type: string
                    description: Images, such as `quay.io/team/agent` for any tag, or `quay.io/team/*`. If given, a finding on the pod's own fields is waived only if every container has one of them.
                x-kubernetes-preserve-unknown-fields: true
                description: The pods and containers to waive the rules for. Without this, or with an empty list of namespaces or images, there are none.
              allow:
                type: object
                properties:
                  capabilities:
                    type: array
                    items:
                      type: string
                    description: The capabilities that containers may add, such as `NET_RAW`.
                  hostPaths:
                    type: array
                    items:
                      type: string
                    description: The paths that `hostPath` volumes may have, where `*` stands for any text.
                  hostPorts:
                    type: array
                    items:
                      type: integer
                      format: int64
                    description: The host ports that containers may use.
                x-kubernetes-preserve-unknown-fields: true
                description: Limits the exception to these values. A field that is left out sets no limit.
              reason:
                type: string
                description: Why these pods need it.
              expires:
                type: string
                description: "When it stops applying: an RFC 3339 time, or a date, which means 00:00 UTC on that day."
            x-kubernetes-preserve-unknown-fields: true
            description: Which rules to waive, for which pods, why, and until when.
            required:
            - reason
          status:
            type: object
            properties:
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      description: "`Loaded` or `Permitted`."
                    status:
                      type: string
                      description: "`True` or `False`."
                    observedGeneration:
                      type: integer
                      description: The generation that this is about.
                      format: int64
                    lastTransitionTime:
                      type: string
                      description: When `status` last changed.
                    reason:
                      type: string
                      description: The cause, in one word.
                    message:
                      type: string
                      description: What is wrong.
                  x-kubernetes-preserve-unknown-fields: true
                  description: One thing that is true or false of the object.
                description: "`Loaded`, and `Permitted` while podgate lacks a permission that the policy needs."
              lastGood:
                type: object
                properties:
                  generation:
                    type: integer
                    description: The object's generation at the time.
                    format: int64
                  spec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: Its spec.
                x-kubernetes-preserve-unknown-fields: true
                description: The newest version that loaded. It stays in force while the spec is broken.
                required:
                - generation
                - spec
            x-kubernetes-preserve-unknown-fields: true
            description: Whether podgate has loaded this object.
