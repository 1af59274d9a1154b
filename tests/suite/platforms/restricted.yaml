# Stand-ins for OpenShift and for a service mesh, made of the API server's own admission policies.
apiVersion: v1
kind: Namespace
metadata: {name: quorate}
---
# The chart tells OpenShift by this API group.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: securitycontextconstraints.security.openshift.io}
spec:
  group: security.openshift.io
  scope: Cluster
  names: {kind: SecurityContextConstraints, plural: securitycontextconstraints}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: assign-and-inject}
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector: {matchLabels: {lab.local/strict: "true"}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  variables:
    - name: first
      expression: int(namespaceObject.metadata.annotations['openshift.io/sa.scc.uid-range'].split('/')[0])
  mutations:
    # OpenShift fills in what a Pod leaves unset.
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{spec: Object.spec{securityContext: Object.spec.securityContext{
            runAsUser: object.spec.?securityContext.?runAsUser.orValue(variables.first),
            fsGroup: object.spec.?securityContext.?fsGroup.orValue(variables.first)}}}
    # A mesh may put its proxy first, and that never ends by itself.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: 'add', path: '/spec/containers/0', value: Object.spec.containers{
            name: 'sidecar', image: 'lab.local/pause:1', imagePullPolicy: 'IfNotPresent',
            resources: Object.spec.containers.resources{
              requests: {'cpu': '1m', 'memory': '8Mi'}, limits: {'cpu': '100m', 'memory': '32Mi'}},
            securityContext: Object.spec.containers.securityContext{
              runAsNonRoot: true, allowPrivilegeEscalation: false,
              capabilities: Object.spec.containers.securityContext.capabilities{drop: ['ALL']},
              seccompProfile: Object.spec.containers.securityContext.seccompProfile{type: 'RuntimeDefault'}}}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: assign-and-inject}
spec: {policyName: assign-and-inject}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: uid-range}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {lab.local/strict: "true"}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  variables:
    - name: range
      expression: namespaceObject.metadata.annotations['openshift.io/sa.scc.uid-range'].split('/').map(part, int(part))
    - name: users
      expression: >-
        (object.spec.containers + object.spec.?initContainers.orValue([]))
          .map(container, container.?securityContext.?runAsUser.orValue(object.spec.securityContext.runAsUser))
  validations:
    - expression: variables.users.all(user, user >= variables.range[0] && user < variables.range[0] + variables.range[1])
      message: runAsUser must be in the namespace's range
    - expression: object.spec.securityContext.fsGroup == variables.range[0]
      message: fsGroup must be the first of the namespace's range
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: uid-range}
spec: {policyName: uid-range, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: required-labels}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {lab.local/strict: "true"}}
    resourceRules:
      - apiGroups: ["", apps, policy, networking.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods, services, persistentvolumeclaims, deployments, poddisruptionbudgets, networkpolicies]
  validations:
    - expression: has(object.metadata.labels) && 'team' in object.metadata.labels
      message: the label team is required
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: required-labels}
spec: {policyName: required-labels, validationActions: [Deny]}
