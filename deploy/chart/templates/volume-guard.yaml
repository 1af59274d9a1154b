{{- if .Values.adoption.enabled }}
# If GitOps brings an adopted cluster's StatefulSet back, it must not start a second etcd on a member's volume.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "quorate.name" . }}-volumes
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
spec:
  policyName: {{ include "quorate.name" . }}-volumes
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
{{- end }}
