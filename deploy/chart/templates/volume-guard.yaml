{{- if .Values.adoption.enabled }}
# If GitOps brings an adopted cluster's StatefulSet back, it must not start a second etcd on a member's volume.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "quorate.name" . }}-volumes
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
spec:
  # A fault here must never stop anyone else's StatefulSet.
  failurePolicy: Ignore
  paramKind: {apiVersion: etcd.quorate.dev/v1alpha1, kind: EtcdMember}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
    - name: of-a-statefulset
      expression: object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'StatefulSet')
  validations:
    - expression: >-
        !object.spec.?volumes.orValue([]).exists(volume,
          has(volume.persistentVolumeClaim) && volume.persistentVolumeClaim.claimName == params.spec.claimName)
      messageExpression: >-
        'its volume belongs to the EtcdMember ' + params.metadata.name + ': delete this StatefulSet'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "quorate.name" . }}-volumes
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
spec:
  policyName: {{ include "quorate.name" . }}-volumes
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
# Nor may a source that comes back found a second, empty cluster on new volumes, behind the same Services.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "quorate.name" . }}-sources
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: etcd.quorate.dev/v1alpha1, kind: EtcdCluster}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
    - name: of-an-adopted-source
      expression: >-
        object.metadata.?ownerReferences.orValue([]).exists(owner,
          owner.kind == 'StatefulSet' && owner.name == params.metadata.name &&
            params.spec.?bootstrap.?adopt.?kind.orValue('') != 'EtcdCluster.etcd-operator.cozystack.io' ||
          owner.apiVersion.startsWith('etcd-operator.cozystack.io/') && owner.kind == 'EtcdMember' &&
            object.metadata.?labels[?'etcd-operator.cozystack.io/cluster'].orValue('') == params.metadata.name)
  validations:
    - expression: >-
        !params.spec.?bootstrap.?adopt.hasValue() || !params.metadata.?annotations[?'etcd.quorate.dev/ledger'].hasValue()
      messageExpression: >-
        'Quorate has adopted the cluster ' + params.metadata.name + ': delete this source with --cascade=orphan'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "quorate.name" . }}-sources
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
spec:
  policyName: {{ include "quorate.name" . }}-sources
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
{{- end }}
