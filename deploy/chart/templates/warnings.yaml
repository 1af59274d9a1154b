{{- if .Values.warnOnApply }}
# Tells whoever applies an EtcdCluster what status.warnings is about to say. It refuses nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "quorate.name" . }}-warnings
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [etcd.quorate.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [etcdclusters]}
    {{- with .Values.watch.namespace }}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ quote . }}}
    {{- end }}
  matchConditions:
    # The operator's own writes leave the spec alone.
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: spec
      expression: dyn(object.spec)
  validations:
    - expression: variables.spec.replicas == 0 || variables.spec.replicas % 2 == 1
      message: an even number of members survives no more failures than one fewer. Set replicas to an odd number
    - expression: variables.spec.auth.enabled || !has(variables.spec.auth.rootCredentialsSecretRef)
      message: auth.rootCredentialsSecretRef has no effect, and nobody is asked for a password. Set auth.enabled to true
    - expression: "!has(variables.spec.tls) || has(variables.spec.tls.client) || has(variables.spec.tls.peer)"
      message: "tls has neither client nor peer, so nothing is encrypted. Set tls: {client: {managed: {}}, peer: {managed: {}}}"
    - expression: variables.spec.replicas != 1 || variables.spec.storage.medium != 'Memory'
      message: with one member in Memory, all data is lost when its Pod goes. Set replicas to 3
    - expression: >-
        [variables.spec.?resources.?requests.?memory.orValue(0), variables.spec.?resources.?limits.?memory.orValue(0)]
          .map(amount, quantity(string(amount)))
          .all(amount, !amount.isGreaterThan(quantity('0')) || !amount.isLessThan(quantity('1Mi')))
      message: the memory in resources is less than 1Mi. Write megabytes as in 512Mi, not 512m or 512
    # This only counts the fields. The operator reads them.
    - expression: >-
        [variables.spec.?backup.?schedule.orValue('@daily'), variables.spec.?backup.?verify.?schedule.orValue('@daily')]
          .all(schedule, schedule.matches(r'^\s*(@[A-Za-z]+|\S+(\s+\S+){4,6})\s*$'))
      message: a schedule in backup is not in cron's syntax, so it will never run. Write it as in "0 */6 * * *" or @daily
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "quorate.name" . }}-warnings
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
spec:
  policyName: {{ include "quorate.name" . }}-warnings
  validationActions: [Warn]
{{- end }}
