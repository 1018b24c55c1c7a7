# Each case is a ValidatingAdmissionPolicy's spec and its binding's, and changes to the pod that it judges.
# By default the policy matches the creation of pods, and the binding denies.
message:
  policy: {validations: [{expression: "false", message: "  no, thank you  "}]}
no-message:
  policy: {validations: [{expression: " object.spec.containers.size()\n  > 1 "}]}
passes:
  policy: {validations: [{expression: "object.spec.containers[0].imagePullPolicy == 'IfNotPresent'"}]}
reason:
  policy: {validations: [{expression: "false", reason: Forbidden}]}
reason-too-large:
  policy: {validations: [{expression: "false", reason: RequestEntityTooLarge}]}
message-expressions:
  binding: {validationActions: [Warn]}
  policy:
    validations:
      - {expression: "false", messageExpression: "' é: ' + object.metadata.name + ' '"}
      - {expression: "false", messageExpression: "string(object.nope)", message: after an error}
      - {expression: "false", messageExpression: "' '", message: after a blank}
      - {expression: "false", messageExpression: "'a\\nb'", message: after two lines}
      - {expression: "1 > 2", messageExpression: "'aaaaaaaaaaaaaaaaaa'.replace('a', 'aaaaaaaaaaaaaaaaaa').replace('a', 'aaaaaaaaaaaaaaaaaa')"}
zero-value:
  pod: {spec: {hostPID: false}}
  policy: {validations: [{expression: "object.spec.hostPID == false"}]}
canonical-quantity:
  pod: {spec: {containers: [{name: app, image: "nginx:1", resources: {limits: {cpu: 0.5}}}]}}
  policy: {validations: [{expression: "false", messageExpression: "string(object.spec.containers[0].resources.requests.cpu)"}]}
error-ignored:
  policy: {failurePolicy: Ignore, validations: [{expression: "object.nope == 1"}]}
error-ignored-beside-a-failure:
  policy: {failurePolicy: Ignore, validations: [{expression: "object.nope == 1"}, {expression: "false"}]}
error-warns:
  binding: {validationActions: [Warn, Audit]}
  policy: {validations: [{expression: "object.nope == 1"}]}
audit-only:
  binding: {validationActions: [Audit]}
  policy: {validations: [{expression: "false"}]}
variables:
  binding: {validationActions: [Warn]}
  policy:
    variables:
      - {name: names, expression: "object.spec.containers.map(c, c.name)"}
      - {name: first, expression: "variables.names[0]"}
      - {name: broken, expression: "object.nope"}
      - {name: worse, expression: "variables.broken.x"}
    validations:
      - {expression: "variables.first == 'x'", messageExpression: "'first is ' + variables.first"}
      - {expression: "variables.worse == 1"}
      - {expression: "!has(variables.first)"}
      - {expression: "has(variables.broken)"}
      - {expression: "!variables.?first.hasValue()"}
condition-false:
  policy:
    matchConditions: [{name: a, expression: "object.nope == 1"}, {name: b, expression: "false"}]
    validations: [{expression: "false"}]
condition-error:
  policy: {matchConditions: [{name: a, expression: "object.nope == 1"}], validations: [{expression: "true"}]}
condition-errors:
  binding: {validationActions: [Warn]}
  policy:
    matchConditions: [{name: a, expression: "object.one == 1"}, {name: b, expression: "object.two == 1"}]
    validations: [{expression: "true"}]
condition-error-ignored:
  policy: {failurePolicy: Ignore, matchConditions: [{name: a, expression: "object.nope == 1"}], validations: [{expression: "false"}]}
condition-has-no-namespace:
  policy: {matchConditions: [{name: a, expression: "namespaceObject.metadata.name == 'team'"}], validations: [{expression: "true"}]}
annotation-error-denies:
  binding: {validationActions: [Warn]}
  policy: {auditAnnotations: [{key: a, valueExpression: "string(object.nope)"}]}
annotation-null:
  policy: {auditAnnotations: [{key: a, valueExpression: "null"}, {key: b, valueExpression: "'x'"}]}
request:
  online: true
  policy: {validations: [{expression: "false", messageExpression: "'%s'.format([dyn(request)])"}]}
request-on-files:
  policy:
    validations:
      - expression: "false"
        messageExpression: "'%s'.format([[request.name, request.namespace, request.operation, dyn(request.requestKind), dyn(request.resource), request.options.kind, has(request.subResource), oldObject]])"
namespace:
  policy:
    validations:
      - expression: "false"
        messageExpression: "'%s'.format([[namespaceObject.metadata.labels, dyn(namespaceObject.spec), dyn(namespaceObject.status), dyn(namespaceObject).size(), dyn(namespaceObject.metadata).size() > 3, has(dyn(namespaceObject.metadata).managedFields)]])"
namespace-selected:
  binding: {matchResources: {namespaceSelector: {matchLabels: {tier: gold}}}}
  policy: {validations: [{expression: "false"}]}
namespace-not-selected:
  binding: {matchResources: {namespaceSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [gold]}]}}}
  policy: {validations: [{expression: "false"}]}
excluded-by-name:
  binding:
    matchResources:
      excludeResourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"], resourceNames: [excluded-by-name]}]
  policy: {validations: [{expression: "false"}]}
other-scope:
  binding: {matchResources: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"], scope: Cluster}]}}
  policy: {validations: [{expression: "false"}]}
any-subresource:
  binding: {matchResources: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: ["pods/*"]}]}}
  policy: {validations: [{expression: "false"}]}
other-version:
  binding: {matchResources: {resourceRules: [{apiGroups: [""], apiVersions: [v2], operations: [CREATE], resources: [pods]}]}}
  policy: {validations: [{expression: "false"}]}
param-by-name:
  binding: {paramRef: {name: small, parameterNotFoundAction: Deny}}
  policy:
    paramKind: {apiVersion: v1, kind: ConfigMap}
    validations: [{expression: "false", messageExpression: "params.kind + ' ' + params.metadata.namespace + ' ' + params.data.most"}]
params-by-selector:
  binding: {validationActions: [Warn], paramRef: {namespace: team, selector: {matchLabels: {limits: "yes"}}, parameterNotFoundAction: Deny}}
  policy:
    paramKind: {apiVersion: v1, kind: ConfigMap}
    validations: [{expression: "false", messageExpression: "'at most ' + params.data.most"}]
param-missing:
  binding: {validationActions: [Warn], paramRef: {name: nope, parameterNotFoundAction: Deny}}
  policy: {paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: "true"}]}
param-missing-allowed:
  binding: {paramRef: {name: nope, parameterNotFoundAction: Allow}}
  policy: {paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: "false"}]}
param-missing-ignored:
  binding: {paramRef: {name: nope, parameterNotFoundAction: Deny}}
  policy: {failurePolicy: Ignore, paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: "false"}]}
param-not-named:
  policy: {paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: "params != null"}]}
param-cluster-scoped:
  binding: {paramRef: {name: team, parameterNotFoundAction: Deny}}
  policy: {paramKind: {apiVersion: v1, kind: Namespace}, validations: [{expression: "params.metadata.labels.tier != 'gold'"}]}
param-cluster-scoped-in-a-namespace:
  binding: {paramRef: {name: team, namespace: team, parameterNotFoundAction: Deny}}
  policy: {paramKind: {apiVersion: v1, kind: Namespace}, validations: [{expression: "true"}]}
over-budget:
  policy:
    variables: [{name: s, expression: "'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'.replace('a', 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa')"}, {name: t, expression: "variables.s.replace('a', 'aaaaaa')"}]
    validations: [&dear {expression: "variables.t.contains(variables.t)"}, *dear, *dear, *dear, *dear, *dear, *dear, *dear, *dear, *dear, *dear, *dear, *dear, *dear]
authorizer:
  online: true
  binding: {validationActions: [Warn]}
  policy:
    variables: [{name: may, expression: "authorizer.requestResource.check('create').allowed()"}]
    validations:
      - {expression: "!variables.may", messageExpression: "string(variables.may)", message: messages have no authorizer}
      - {expression: "!authorizer.path('/healthz').check('get').allowed()"}
      - {expression: "authorizer.serviceAccount('team', 'default').group('').resource('secrets').namespace('team').check('get').allowed()"}
      - {expression: "!authorizer.serviceAccount('kube-system', 'namespace-controller').group('apps').resource('deployments').check('delete').reason().contains('namespace-controller')"}
