# Generated from the chart by 'make generate'. Apply the output of 'quorate crds' first.
{apiVersion: v1, kind: Namespace, metadata: {name: quorate}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: quorate
  namespace: quorate
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/version: "0.1.0"
rules:
  - {apiGroups: [etcd.quorate.dev], resources: [etcdclusters], verbs: [get, list, watch, patch]}
  - {apiGroups: [etcd.quorate.dev], resources: [etcdmembers], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [etcd.quorate.dev], resources: [etcdpolicies], verbs: [get, list, watch]}
  - {apiGroups: [etcd.quorate.dev], resources: [etcdsnapshots], verbs: [get, list, watch, create, patch, delete]}
  - apiGroups: [etcd.quorate.dev]
    resources: [etcdclusters/status, etcdmembers/status, etcdpolicies/status, etcdsnapshots/status]
    verbs: [update]
  # Changing an object's owner, as adoption does, takes the permission to delete it. The ConfigMap quorate-facts is
  # watched in the operator's own namespace, whatever watchNamespace is.
  - {apiGroups: [""], resources: [pods, persistentvolumeclaims, services, configmaps], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [nodes, namespaces], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  # Certificates, passwords and pull secrets, each by its name. Secrets are never listed.
  - {apiGroups: [""], resources: [secrets], verbs: [get, create, update]}
  - {apiGroups: [cert-manager.io], resources: [certificates], verbs: [get, create, patch]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, patch, delete]}
  - {apiGroups: [etcd.aenix.io, etcd-operator.cozystack.io], resources: [etcdclusters, etcdmembers], verbs: [get, list, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quorate
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/version: "0.1.0"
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
    app.kubernetes.io/name: quorate
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/version: "0.1.0"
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
    app.kubernetes.io/name: quorate
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/version: "0.1.0"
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
    app.kubernetes.io/name: quorate
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/version: "0.1.0"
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
    app.kubernetes.io/name: quorate
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/version: "0.1.0"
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
    app.kubernetes.io/name: quorate
    app.kubernetes.io/instance: quorate
    app.kubernetes.io/version: "0.1.0"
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
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: quorate
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: localhost/quorate:0.1.0
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --lease=quorate
            - --metrics-address=0.0.0.0:8080
            - --agent-image=localhost/quorate:0.1.0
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
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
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
  name: quorate-volumes
spec:
  policyName: quorate-volumes
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
