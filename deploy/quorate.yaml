# Generated from the chart by 'make generate'. Apply the output of 'quorate crds' first.
{apiVersion: v1, kind: Namespace, metadata: {name: quorate}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: quorate
  namespace: quorate
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
rules:
  - {apiGroups: [etcd.quorate.dev], resources: [etcdclusters], verbs: [get, list, watch, patch]}
  - {apiGroups: [etcd.quorate.dev], resources: [etcdmembers], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [etcd.quorate.dev], resources: [etcdpolicies, etcdusers], verbs: [get, list, watch]}
  - {apiGroups: [etcd.quorate.dev], resources: [etcdsnapshots], verbs: [get, list, watch, create, patch, delete]}
  - apiGroups: [etcd.quorate.dev]
    resources: [etcdclusters/status, etcdmembers/status, etcdpolicies/status, etcdsnapshots/status, etcdusers/status]
    verbs: [update]
  # Changing an object's owner, as adoption does, takes the permission to delete it. The ConfigMap quorate-facts is
  # watched in the operator's own namespace, whatever watchNamespace is.
  - {apiGroups: [""], resources: [pods, persistentvolumeclaims, services, configmaps], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch, create, patch, delete]}
  # The names of members that have been replaced, and spec.networkPolicy.
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [""], resources: [nodes, namespaces], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  # Certificates, passwords and pull secrets, each by its name. Secrets are never listed, nor deleted: that
  # permission is what it takes to become the owner of one that cert-manager or a backup tool has made.
  - {apiGroups: [""], resources: [secrets], verbs: [get, create, update, patch, delete]}
  - {apiGroups: [cert-manager.io], resources: [certificates], verbs: [get, create, patch, delete]}
  # To have a certificate issued again, and to say why one is not being issued.
  - {apiGroups: [cert-manager.io], resources: [certificates/status], verbs: [patch]}
  - {apiGroups: [cert-manager.io], resources: [certificaterequests], verbs: [get]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, patch, delete]}
  - {apiGroups: [etcd.aenix.io, etcd-operator.cozystack.io], resources: [etcdclusters, etcdmembers], verbs: [get, list, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quorate
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quorate}
subjects:
  - {kind: ServiceAccount, name: quorate, namespace: quorate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quorate
  namespace: quorate
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [quorate], verbs: [get, update]}
  # The index of the module cache.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [quorate-modules], verbs: [update]}
---
# Bind this to those who may run `quorate explain` and `quorate decisions`. It opens every cluster's log.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quorate-decisions-reader
  namespace: quorate
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [quorate], verbs: [get]}
  - {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: quorate
  namespace: quorate
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: quorate}
subjects:
  - {kind: ServiceAccount, name: quorate, namespace: quorate}
---
apiVersion: v1
kind: Service
metadata:
  name: quorate
  namespace: quorate
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/instance: quorate
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: quorate
  namespace: quorate
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: quorate
      app.kubernetes.io/instance: quorate
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: quorate
        app.kubernetes.io/name: quorate
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: quorate
      # The operator needs its token even if the service account says otherwise.
      automountServiceAccountToken: true
      securityContext: {"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}}
      containers:
        - name: operator
          image: localhost/quorate:0.2.0
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --lease=quorate
            - "--metrics-address=[::]:8080"
            - --agent-image=localhost/quorate:0.2.0
            - --cluster-domain=cluster.local
            - --max-concurrent-rollouts=10
            - --log-level=info
            - --log-format=json
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          ports:
            - {name: metrics, containerPort: 8080}
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
          resources: {"requests":{"cpu":"50m","memory":"64Mi"}}
          securityContext: {"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: quorate
                    app.kubernetes.io/instance: quorate
---
# If GitOps brings an adopted cluster's StatefulSet back, it must not start a second etcd on a member's volume.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quorate-volumes
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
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
# Nor may a source that comes back found a second, empty cluster on new volumes, behind the same Services.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quorate-sources
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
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
# Tells whoever applies an EtcdCluster what status.warnings is about to say. It refuses nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quorate-warnings
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [etcd.quorate.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [etcdclusters]}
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
  name: quorate-volumes
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: quorate-volumes
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: quorate-sources
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: quorate-sources
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: quorate-warnings
  labels:
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/name: quorate
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: quorate-warnings
  validationActions: [Warn]
