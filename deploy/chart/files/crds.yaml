---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: etcdclusters.etcd.quorate.dev
spec:
  group: etcd.quorate.dev
  names:
    categories:
    - quorate
    kind: EtcdCluster
    plural: etcdclusters
    shortNames:
    - etcd
    - qcluster
    - qclusters
    singular: etcdcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.readyMembers
      name: Healthy
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Stalled")].status
      name: Stalled
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An etcd cluster that Quorate runs.
        properties:
          spec:
            description: >-
              What the cluster should be. Every field can be changed while it runs, unless it
              says otherwise.
            properties:
              additionalMetadata:
                default: {}
                description: >-
                  Labels and annotations for every object of the cluster. They change in place,
                  with no restart.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to add. Keys under etcd.quorate.dev/ are refused.
                    maxProperties: 128
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to add. Keys under etcd.quorate.dev/ are refused.
                    maxProperties: 128
                    type: object
                type: object
                x-kubernetes-validations:
                - message: "keys under etcd.quorate.dev/ are the operator's: use another prefix"
                  rule: >-
                    (!has(self.labels) || self.labels.all(key,
                    !key.startsWith('etcd.quorate.dev/'))) && (!has(self.annotations) || self.annotations.all(key,
                    !key.startsWith('etcd.quorate.dev/')))
              affinity:
                description: "The affinity of the members' Pods. Default: members prefer different nodes."
                nullable: true
                properties:
                  nodeAffinity:
                    description: Describes node affinity scheduling rules for the pod.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        description: >-
                          The scheduler will prefer to schedule pods to nodes that satisfy the affinity
                          expressions specified by this field, but it may choose a node that violates one or
                          more of the expressions. The node that is most preferred is the one with the
                          greatest sum of weights, i.e. for each node that meets all of the scheduling
                          requirements (resource request, requiredDuringScheduling affinity expressions, etc.),
                          compute a sum by iterating through the elements of this field and adding "weight"
                          to the sum if the node matches the corresponding matchExpressions; the node(s)
                          with the highest sum are the most preferred.
                        items:
                          description: >-
                            An empty preferred scheduling term matches all objects with implicit weight 0
                            (i.e. it's a no-op). A null preferred scheduling term matches no objects (i.e. is
                            also a no-op).
                          properties:
                            preference:
                              description: A node selector term, associated with the corresponding weight.
                              properties:
                                matchExpressions:
                                  description: A list of node selector requirements by node's labels.
                                  items:
                                    description: >-
                                      A node selector requirement is a selector that contains values, a key, and an
                                      operator that relates the key and values.
                                    properties:
                                      key:
                                        description: The label key that the selector applies to.
                                        type: string
                                      operator:
                                        description: >-
                                          Represents a key's relationship to a set of values. Valid operators are In,
                                          NotIn, Exists, DoesNotExist. Gt, and Lt.
                                        type: string
                                      values:
                                        description: >-
                                          An array of string values. If the operator is In or NotIn, the values array
                                          must be non-empty. If the operator is Exists or DoesNotExist, the values array must
                                          be empty. If the operator is Gt or Lt, the values array must have a single
                                          element, which will be interpreted as an integer. This array is replaced during a
                                          strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  description: A list of node selector requirements by node's fields.
                                  items:
                                    description: >-
                                      A node selector requirement is a selector that contains values, a key, and an
                                      operator that relates the key and values.
                                    properties:
                                      key:
                                        description: The label key that the selector applies to.
                                        type: string
                                      operator:
                                        description: >-
                                          Represents a key's relationship to a set of values. Valid operators are In,
                                          NotIn, Exists, DoesNotExist. Gt, and Lt.
                                        type: string
                                      values:
                                        description: >-
                                          An array of string values. If the operator is In or NotIn, the values array
                                          must be non-empty. If the operator is Exists or DoesNotExist, the values array must
                                          be empty. If the operator is Gt or Lt, the values array must have a single
                                          element, which will be interpreted as an integer. This array is replaced during a
                                          strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                            weight:
                              description: >-
                                Weight associated with matching the corresponding nodeSelectorTerm, in the
                                range 1-100.
                              format: int32
                              type: integer
                          required:
                          - preference
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        description: >-
                          If the affinity requirements specified by this field are not met at scheduling
                          time, the pod will not be scheduled onto the node. If the affinity requirements
                          specified by this field cease to be met at some point during pod execution (e.g.
                          due to an update), the system may or may not try to eventually evict the pod from
                          its node.
                        properties:
                          nodeSelectorTerms:
                            description: Required. A list of node selector terms. The terms are ORed.
                            items:
                              description: >-
                                A null or empty node selector term matches no objects. The requirements of them
                                are ANDed. The TopologySelectorTerm type implements a subset of the
                                NodeSelectorTerm.
                              properties:
                                matchExpressions:
                                  description: A list of node selector requirements by node's labels.
                                  items:
                                    description: >-
                                      A node selector requirement is a selector that contains values, a key, and an
                                      operator that relates the key and values.
                                    properties:
                                      key:
                                        description: The label key that the selector applies to.
                                        type: string
                                      operator:
                                        description: >-
                                          Represents a key's relationship to a set of values. Valid operators are In,
                                          NotIn, Exists, DoesNotExist. Gt, and Lt.
                                        type: string
                                      values:
                                        description: >-
                                          An array of string values. If the operator is In or NotIn, the values array
                                          must be non-empty. If the operator is Exists or DoesNotExist, the values array must
                                          be empty. If the operator is Gt or Lt, the values array must have a single
                                          element, which will be interpreted as an integer. This array is replaced during a
                                          strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  description: A list of node selector requirements by node's fields.
                                  items:
                                    description: >-
                                      A node selector requirement is a selector that contains values, a key, and an
                                      operator that relates the key and values.
                                    properties:
                                      key:
                                        description: The label key that the selector applies to.
                                        type: string
                                      operator:
                                        description: >-
                                          Represents a key's relationship to a set of values. Valid operators are In,
                                          NotIn, Exists, DoesNotExist. Gt, and Lt.
                                        type: string
                                      values:
                                        description: >-
                                          An array of string values. If the operator is In or NotIn, the values array
                                          must be non-empty. If the operator is Exists or DoesNotExist, the values array must
                                          be empty. If the operator is Gt or Lt, the values array must have a single
                                          element, which will be interpreted as an integer. This array is replaced during a
                                          strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                            type: array
                        required:
                        - nodeSelectorTerms
                        type: object
                    type: object
                  podAffinity:
                    description: >-
                      Describes pod affinity scheduling rules (e.g. co-locate this pod in the same
                      node, zone, etc. as some other pod(s)).
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        description: >-
                          The scheduler will prefer to schedule pods to nodes that satisfy the affinity
                          expressions specified by this field, but it may choose a node that violates one or
                          more of the expressions. The node that is most preferred is the one with the
                          greatest sum of weights, i.e. for each node that meets all of the scheduling
                          requirements (resource request, requiredDuringScheduling affinity expressions, etc.),
                          compute a sum by iterating through the elements of this field and adding "weight"
                          to the sum if the node has pods which matches the corresponding podAffinityTerm;
                          the node(s) with the highest sum are the most preferred.
                        items:
                          description: >-
                            The weights of all of the matched WeightedPodAffinityTerm fields are added
                            per-node to find the most preferred node(s)
                          properties:
                            podAffinityTerm:
                              description: Required. A pod affinity term, associated with the corresponding weight.
                              properties:
                                labelSelector:
                                  description: >-
                                    A label query over a set of resources, in this case pods. If it's null, this
                                    PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: >-
                                        matchExpressions is a list of label selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: >-
                                          A label selector requirement is a selector that contains values, a key, and an
                                          operator that relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              operator represents a key's relationship to a set of values. Valid operators
                                              are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: >-
                                              values is an array of string values. If the operator is In or NotIn, the values
                                              array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                              array must be empty. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: >-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                        matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                        "key", the operator is "In", and the values array contains only "value". The
                                        requirements are ANDed.
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  description: >-
                                    MatchLabelKeys is a set of pod label keys to select which pods will be taken
                                    into consideration. The keys are used to lookup values from the incoming pod
                                    labels, those key-value labels are merged with `labelSelector` as `key in (value)` to
                                    select the group of existing pods which pods will be taken into consideration for
                                    the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod
                                    labels will be ignored. The default value is empty. The same key is forbidden to
                                    exist in both matchLabelKeys and labelSelector. Also, matchLabelKeys cannot be
                                    set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  description: >-
                                    MismatchLabelKeys is a set of pod label keys to select which pods will be taken
                                    into consideration. The keys are used to lookup values from the incoming pod
                                    labels, those key-value labels are merged with `labelSelector` as `key notin
                                    (value)` to select the group of existing pods which pods will be taken into
                                    consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the
                                    incoming pod labels will be ignored. The default value is empty. The same key is
                                    forbidden to exist in both mismatchLabelKeys and labelSelector. Also, mismatchLabelKeys
                                    cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  description: >-
                                    A label query over the set of namespaces that the term applies to. The term is
                                    applied to the union of the namespaces selected by this field and the ones listed
                                    in the namespaces field. null selector and null or empty namespaces list means
                                    "this pod's namespace". An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: >-
                                        matchExpressions is a list of label selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: >-
                                          A label selector requirement is a selector that contains values, a key, and an
                                          operator that relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              operator represents a key's relationship to a set of values. Valid operators
                                              are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: >-
                                              values is an array of string values. If the operator is In or NotIn, the values
                                              array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                              array must be empty. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: >-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                        matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                        "key", the operator is "In", and the values array contains only "value". The
                                        requirements are ANDed.
                                      type: object
                                  type: object
                                namespaces:
                                  description: >-
                                    namespaces specifies a static list of namespace names that the term applies to.
                                    The term is applied to the union of the namespaces listed in this field and the
                                    ones selected by namespaceSelector. null or empty namespaces list and null
                                    namespaceSelector means "this pod's namespace".
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  description: >-
                                    This pod should be co-located (affinity) or not co-located (anti-affinity) with
                                    the pods matching the labelSelector in the specified namespaces, where
                                    co-located is defined as running on a node whose value of the label with key topologyKey
                                    matches that of any node on which any of the selected pods is running. Empty
                                    topologyKey is not allowed.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              description: >-
                                weight associated with matching the corresponding podAffinityTerm, in the range
                                1-100.
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        description: >-
                          If the affinity requirements specified by this field are not met at scheduling
                          time, the pod will not be scheduled onto the node. If the affinity requirements
                          specified by this field cease to be met at some point during pod execution (e.g.
                          due to a pod label update), the system may or may not try to eventually evict the
                          pod from its node. When there are multiple elements, the lists of nodes
                          corresponding to each podAffinityTerm are intersected, i.e. all terms must be satisfied.
                        items:
                          description: >-
                            Defines a set of pods (namely those matching the labelSelector relative to the
                            given namespace(s)) that this pod should be co-located (affinity) or not
                            co-located (anti-affinity) with, where co-located is defined as running on a node whose
                            value of the label with key <topologyKey> matches that of any node on which a pod
                            of the set of pods is running
                          properties:
                            labelSelector:
                              description: >-
                                A label query over a set of resources, in this case pods. If it's null, this
                                PodAffinityTerm matches with no Pods.
                              properties:
                                matchExpressions:
                                  description: >-
                                    matchExpressions is a list of label selector requirements. The requirements are
                                    ANDed.
                                  items:
                                    description: >-
                                      A label selector requirement is a selector that contains values, a key, and an
                                      operator that relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the selector applies to.
                                        type: string
                                      operator:
                                        description: >-
                                          operator represents a key's relationship to a set of values. Valid operators
                                          are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: >-
                                          values is an array of string values. If the operator is In or NotIn, the values
                                          array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                          array must be empty. This array is replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: >-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                    matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                    "key", the operator is "In", and the values array contains only "value". The
                                    requirements are ANDed.
                                  type: object
                              type: object
                            matchLabelKeys:
                              description: >-
                                MatchLabelKeys is a set of pod label keys to select which pods will be taken
                                into consideration. The keys are used to lookup values from the incoming pod
                                labels, those key-value labels are merged with `labelSelector` as `key in (value)` to
                                select the group of existing pods which pods will be taken into consideration for
                                the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod
                                labels will be ignored. The default value is empty. The same key is forbidden to
                                exist in both matchLabelKeys and labelSelector. Also, matchLabelKeys cannot be
                                set when labelSelector isn't set.
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              description: >-
                                MismatchLabelKeys is a set of pod label keys to select which pods will be taken
                                into consideration. The keys are used to lookup values from the incoming pod
                                labels, those key-value labels are merged with `labelSelector` as `key notin
                                (value)` to select the group of existing pods which pods will be taken into
                                consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the
                                incoming pod labels will be ignored. The default value is empty. The same key is
                                forbidden to exist in both mismatchLabelKeys and labelSelector. Also, mismatchLabelKeys
                                cannot be set when labelSelector isn't set.
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              description: >-
                                A label query over the set of namespaces that the term applies to. The term is
                                applied to the union of the namespaces selected by this field and the ones listed
                                in the namespaces field. null selector and null or empty namespaces list means
                                "this pod's namespace". An empty selector ({}) matches all namespaces.
                              properties:
                                matchExpressions:
                                  description: >-
                                    matchExpressions is a list of label selector requirements. The requirements are
                                    ANDed.
                                  items:
                                    description: >-
                                      A label selector requirement is a selector that contains values, a key, and an
                                      operator that relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the selector applies to.
                                        type: string
                                      operator:
                                        description: >-
                                          operator represents a key's relationship to a set of values. Valid operators
                                          are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: >-
                                          values is an array of string values. If the operator is In or NotIn, the values
                                          array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                          array must be empty. This array is replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: >-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                    matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                    "key", the operator is "In", and the values array contains only "value". The
                                    requirements are ANDed.
                                  type: object
                              type: object
                            namespaces:
                              description: >-
                                namespaces specifies a static list of namespace names that the term applies to.
                                The term is applied to the union of the namespaces listed in this field and the
                                ones selected by namespaceSelector. null or empty namespaces list and null
                                namespaceSelector means "this pod's namespace".
                              items:
                                type: string
                              type: array
                            topologyKey:
                              description: >-
                                This pod should be co-located (affinity) or not co-located (anti-affinity) with
                                the pods matching the labelSelector in the specified namespaces, where
                                co-located is defined as running on a node whose value of the label with key topologyKey
                                matches that of any node on which any of the selected pods is running. Empty
                                topologyKey is not allowed.
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                  podAntiAffinity:
                    description: >-
                      Describes pod anti-affinity scheduling rules (e.g. avoid putting this pod in
                      the same node, zone, etc. as some other pod(s)).
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        description: >-
                          The scheduler will prefer to schedule pods to nodes that satisfy the
                          anti-affinity expressions specified by this field, but it may choose a node that violates
                          one or more of the expressions. The node that is most preferred is the one with
                          the greatest sum of weights, i.e. for each node that meets all of the scheduling
                          requirements (resource request, requiredDuringScheduling anti-affinity expressions,
                          etc.), compute a sum by iterating through the elements of this field and adding
                          "weight" to the sum if the node has pods which matches the corresponding
                          podAffinityTerm; the node(s) with the highest sum are the most preferred.
                        items:
                          description: >-
                            The weights of all of the matched WeightedPodAffinityTerm fields are added
                            per-node to find the most preferred node(s)
                          properties:
                            podAffinityTerm:
                              description: Required. A pod affinity term, associated with the corresponding weight.
                              properties:
                                labelSelector:
                                  description: >-
                                    A label query over a set of resources, in this case pods. If it's null, this
                                    PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: >-
                                        matchExpressions is a list of label selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: >-
                                          A label selector requirement is a selector that contains values, a key, and an
                                          operator that relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              operator represents a key's relationship to a set of values. Valid operators
                                              are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: >-
                                              values is an array of string values. If the operator is In or NotIn, the values
                                              array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                              array must be empty. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: >-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                        matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                        "key", the operator is "In", and the values array contains only "value". The
                                        requirements are ANDed.
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  description: >-
                                    MatchLabelKeys is a set of pod label keys to select which pods will be taken
                                    into consideration. The keys are used to lookup values from the incoming pod
                                    labels, those key-value labels are merged with `labelSelector` as `key in (value)` to
                                    select the group of existing pods which pods will be taken into consideration for
                                    the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod
                                    labels will be ignored. The default value is empty. The same key is forbidden to
                                    exist in both matchLabelKeys and labelSelector. Also, matchLabelKeys cannot be
                                    set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  description: >-
                                    MismatchLabelKeys is a set of pod label keys to select which pods will be taken
                                    into consideration. The keys are used to lookup values from the incoming pod
                                    labels, those key-value labels are merged with `labelSelector` as `key notin
                                    (value)` to select the group of existing pods which pods will be taken into
                                    consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the
                                    incoming pod labels will be ignored. The default value is empty. The same key is
                                    forbidden to exist in both mismatchLabelKeys and labelSelector. Also, mismatchLabelKeys
                                    cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  description: >-
                                    A label query over the set of namespaces that the term applies to. The term is
                                    applied to the union of the namespaces selected by this field and the ones listed
                                    in the namespaces field. null selector and null or empty namespaces list means
                                    "this pod's namespace". An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: >-
                                        matchExpressions is a list of label selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: >-
                                          A label selector requirement is a selector that contains values, a key, and an
                                          operator that relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              operator represents a key's relationship to a set of values. Valid operators
                                              are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: >-
                                              values is an array of string values. If the operator is In or NotIn, the values
                                              array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                              array must be empty. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: >-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                        matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                        "key", the operator is "In", and the values array contains only "value". The
                                        requirements are ANDed.
                                      type: object
                                  type: object
                                namespaces:
                                  description: >-
                                    namespaces specifies a static list of namespace names that the term applies to.
                                    The term is applied to the union of the namespaces listed in this field and the
                                    ones selected by namespaceSelector. null or empty namespaces list and null
                                    namespaceSelector means "this pod's namespace".
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  description: >-
                                    This pod should be co-located (affinity) or not co-located (anti-affinity) with
                                    the pods matching the labelSelector in the specified namespaces, where
                                    co-located is defined as running on a node whose value of the label with key topologyKey
                                    matches that of any node on which any of the selected pods is running. Empty
                                    topologyKey is not allowed.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              description: >-
                                weight associated with matching the corresponding podAffinityTerm, in the range
                                1-100.
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        description: >-
                          If the anti-affinity requirements specified by this field are not met at
                          scheduling time, the pod will not be scheduled onto the node. If the anti-affinity
                          requirements specified by this field cease to be met at some point during pod
                          execution (e.g. due to a pod label update), the system may or may not try to eventually
                          evict the pod from its node. When there are multiple elements, the lists of nodes
                          corresponding to each podAffinityTerm are intersected, i.e. all terms must be
                          satisfied.
                        items:
                          description: >-
                            Defines a set of pods (namely those matching the labelSelector relative to the
                            given namespace(s)) that this pod should be co-located (affinity) or not
                            co-located (anti-affinity) with, where co-located is defined as running on a node whose
                            value of the label with key <topologyKey> matches that of any node on which a pod
                            of the set of pods is running
                          properties:
                            labelSelector:
                              description: >-
                                A label query over a set of resources, in this case pods. If it's null, this
                                PodAffinityTerm matches with no Pods.
                              properties:
                                matchExpressions:
                                  description: >-
                                    matchExpressions is a list of label selector requirements. The requirements are
                                    ANDed.
                                  items:
                                    description: >-
                                      A label selector requirement is a selector that contains values, a key, and an
                                      operator that relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the selector applies to.
                                        type: string
                                      operator:
                                        description: >-
                                          operator represents a key's relationship to a set of values. Valid operators
                                          are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: >-
                                          values is an array of string values. If the operator is In or NotIn, the values
                                          array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                          array must be empty. This array is replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: >-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                    matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                    "key", the operator is "In", and the values array contains only "value". The
                                    requirements are ANDed.
                                  type: object
                              type: object
                            matchLabelKeys:
                              description: >-
                                MatchLabelKeys is a set of pod label keys to select which pods will be taken
                                into consideration. The keys are used to lookup values from the incoming pod
                                labels, those key-value labels are merged with `labelSelector` as `key in (value)` to
                                select the group of existing pods which pods will be taken into consideration for
                                the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod
                                labels will be ignored. The default value is empty. The same key is forbidden to
                                exist in both matchLabelKeys and labelSelector. Also, matchLabelKeys cannot be
                                set when labelSelector isn't set.
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              description: >-
                                MismatchLabelKeys is a set of pod label keys to select which pods will be taken
                                into consideration. The keys are used to lookup values from the incoming pod
                                labels, those key-value labels are merged with `labelSelector` as `key notin
                                (value)` to select the group of existing pods which pods will be taken into
                                consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the
                                incoming pod labels will be ignored. The default value is empty. The same key is
                                forbidden to exist in both mismatchLabelKeys and labelSelector. Also, mismatchLabelKeys
                                cannot be set when labelSelector isn't set.
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              description: >-
                                A label query over the set of namespaces that the term applies to. The term is
                                applied to the union of the namespaces selected by this field and the ones listed
                                in the namespaces field. null selector and null or empty namespaces list means
                                "this pod's namespace". An empty selector ({}) matches all namespaces.
                              properties:
                                matchExpressions:
                                  description: >-
                                    matchExpressions is a list of label selector requirements. The requirements are
                                    ANDed.
                                  items:
                                    description: >-
                                      A label selector requirement is a selector that contains values, a key, and an
                                      operator that relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the selector applies to.
                                        type: string
                                      operator:
                                        description: >-
                                          operator represents a key's relationship to a set of values. Valid operators
                                          are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: >-
                                          values is an array of string values. If the operator is In or NotIn, the values
                                          array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                          array must be empty. This array is replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: >-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                    matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                    "key", the operator is "In", and the values array contains only "value". The
                                    requirements are ANDed.
                                  type: object
                              type: object
                            namespaces:
                              description: >-
                                namespaces specifies a static list of namespace names that the term applies to.
                                The term is applied to the union of the namespaces listed in this field and the
                                ones selected by namespaceSelector. null or empty namespaces list and null
                                namespaceSelector means "this pod's namespace".
                              items:
                                type: string
                              type: array
                            topologyKey:
                              description: >-
                                This pod should be co-located (affinity) or not co-located (anti-affinity) with
                                the pods matching the labelSelector in the specified namespaces, where
                                co-located is defined as running on a node whose value of the label with key topologyKey
                                matches that of any node on which any of the selected pods is running. Empty
                                topologyKey is not allowed.
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                type: object
              agent:
                description: Settings for the Pods that save, ship, check and restore backups.
                nullable: true
                properties:
                  podTemplate:
                    description: |-
                      A Pod's metadata and spec, which are merged into each of the agent's Pods, with lists merged by name. The
                      container `agent` stands for all of the agent's.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: |-
                      The requests and limits of the agent's containers. Default: requests of 10m CPU and 64Mi memory, with limits of
                      500m and 256Mi where the members have limits. A Pod that restores gets the members' resources.
                    nullable: true
                    properties:
                      limits:
                        additionalProperties:
                          anyOf:
                          - enum:
                            - a whole number, or an amount with its unit, such as 1.5Gi or 500m
                          - multipleOf: 1.0
                          maxLength: 32
                          minimum: 0.0
                          x-kubernetes-int-or-string: true
                        description: "The most of each resource that the container may use, such as memory: 1Gi."
                        type: object
                        x-kubernetes-validations:
                        - message: cpu must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                          rule: "!('cpu' in self) || type(self['cpu']) != string || isQuantity(self['cpu']) && !self['cpu'].matches('^[^+.0-9]|[nu]$')"
                        - message: memory must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                          rule: "!('memory' in self) || type(self['memory']) != string || isQuantity(self['memory']) && !self['memory'].matches('^[^+.0-9]|[nu]$')"
                        - message: >-
                            ephemeral-storage must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B
                            and no space
                          rule: "!('ephemeral-storage' in self) || type(self['ephemeral-storage']) != string || isQuantity(self['ephemeral-storage']) && !self['ephemeral-storage'].matches('^[^+.0-9]|[nu]$')"
                      requests:
                        additionalProperties:
                          anyOf:
                          - enum:
                            - a whole number, or an amount with its unit, such as 1.5Gi or 500m
                          - multipleOf: 1.0
                          maxLength: 32
                          minimum: 0.0
                          x-kubernetes-int-or-string: true
                        description: "The amount of each resource that is set aside for the container, such as cpu: 100m."
                        type: object
                        x-kubernetes-validations:
                        - message: cpu must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                          rule: "!('cpu' in self) || type(self['cpu']) != string || isQuantity(self['cpu']) && !self['cpu'].matches('^[^+.0-9]|[nu]$')"
                        - message: memory must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                          rule: "!('memory' in self) || type(self['memory']) != string || isQuantity(self['memory']) && !self['memory'].matches('^[^+.0-9]|[nu]$')"
                        - message: >-
                            ephemeral-storage must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B
                            and no space
                          rule: "!('ephemeral-storage' in self) || type(self['ephemeral-storage']) != string || isQuantity(self['ephemeral-storage']) && !self['ephemeral-storage'].matches('^[^+.0-9]|[nu]$')"
                    type: object
                type: object
              auth:
                default:
                  enabled: false
                description: >-
                  etcd's own authentication. The operator keeps root and the EtcdUsers, and
                  touches no other user or role.
                properties:
                  allowedNamespaces:
                    description: >-
                      The other namespaces that may have EtcdUsers of this cluster. Taking one off
                      revokes its users.
                    items:
                      properties:
                        name:
                          description: The namespace's name.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: "must be the name of a namespace: up to 63 lower-case letters, digits and hyphens"
                            rule: self.matches(r'^[a-z0-9-]{1,63}$')
                        prefixes:
                          description: "Its users may ask only for keys that start with one of these. Default: any key."
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 64
                          minItems: 1
                          nullable: true
                          type: array
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                  enabled:
                    default: false
                    description: "Turns etcd's authentication on. It needs rootCredentialsSecretRef. Default: false."
                    type: boolean
                  jwt:
                    description: "Signs tokens with a private key, so that they outlive a member's restart. Default: etcd's simple tokens."
                    nullable: true
                    properties:
                      key:
                        description: The key of that Secret which holds it.
                        type: string
                      options:
                        description: The rest of etcd's --auth-token, such as sign-method=RS256,ttl=10m.
                        type: string
                        x-kubernetes-validations:
                        - message: >-
                            must be pairs with commas between them and no paths, such as
                            sign-method=RS256,ttl=10m
                          rule: self.matches(r'^[a-z-]+=[A-Za-z0-9]+(,[a-z-]+=[A-Za-z0-9]+)*$')
                      secretName:
                        description: The name of the Secret in this namespace that holds the private key.
                        type: string
                    required:
                    - key
                    - options
                    - secretName
                    type: object
                  passwordKey:
                    description: "The password's key in that Secret. Default: password."
                    nullable: true
                    type: string
                  rootCredentialsSecretRef:
                    description: >-
                      The Secret in this namespace that holds root's password. Change it there to
                      rotate it.
                    nullable: true
                    properties:
                      name:
                        description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: enabled needs rootCredentialsSecretRef, a Secret with the key password
                  rule: "!self.enabled || has(self.rootCredentialsSecretRef)"
              backup:
                description: "Takes EtcdSnapshots on a schedule, and deletes the old ones with their files. Default: there are no backups."
                nullable: true
                properties:
                  continuous:
                    description: |-
                      Also ships every change to the archive, so that any moment between the snapshots can be restored. {} turns it
                      on.
                    nullable: true
                    properties:
                      intervalSeconds:
                        anyOf:
                        - enum:
                          - a number of seconds with no unit, such as 2
                        - maxLength: 0
                          minLength: 1
                        default: 2
                        description: |-
                          For how many seconds changes are gathered before they are stored, and so about how much a disaster can lose.
                          Default: 2.
                        format: int32
                        maximum: 60.0
                        minimum: 1.0
                        type: integer
                    type: object
                  destination:
                    description: "The archive: a folder in a bucket or on a volume. Give each cluster a folder of its own."
                    properties:
                      azure:
                        description: A folder in Azure Blob Storage.
                        nullable: true
                        properties:
                          account:
                            description: The name of the storage account.
                            type: string
                            x-kubernetes-validations:
                            - message: "must be the name of a storage account: 3 to 24 lower-case letters and digits"
                              rule: self.matches(r'^[a-z0-9]{3,24}$')
                          ambientCredentials:
                            description: |-
                              Where no Secret gives a key or token, uses the identity of the Pod's service account, or else of its node.
                              Default: false.
                            type: boolean
                          container:
                            description: The name of the container, which must exist.
                            type: string
                            x-kubernetes-validations:
                            - message: "must be the name of a container: 3 to 63 lower-case letters, digits and hyphens"
                              rule: self.matches(r'^[a-z0-9][a-z0-9-]{2,62}$')
                          credentialsSecretRef:
                            description: |-
                              A Secret in this namespace with AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN. If it has ca.crt, that is
                              trusted too.
                            nullable: true
                            properties:
                              name:
                                description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                type: string
                            required:
                            - name
                            type: object
                          endpoint:
                            description: "The account's URL. Default: https://ACCOUNT.blob.core.windows.net."
                            maxLength: 512
                            nullable: true
                            type: string
                            x-kubernetes-validations:
                            - message: >-
                                must be a URL with no query or credentials, such as
                                https://ACCOUNT.blob.core.windows.net
                              rule: self.matches(r'^https?://[^@?#\s]+$')
                          key:
                            default: ""
                            description: "The path of the archive's folder in the container. Default: the top of the container."
                            maxLength: 700
                            type: string
                        required:
                        - account
                        - container
                        type: object
                        x-kubernetes-validations:
                        - message: >-
                            give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                            identity
                          rule: >-
                            has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                            self.ambientCredentials
                      compression:
                        description: |-
                          How snapshots are compressed as they are written. Default: they are plain files, which etcdutl restores. The
                          change log is always compressed.
                        enum:
                        - zstd
                        - null
                        nullable: true
                        type: string
                      encryption:
                        description: "Encrypts keys and values with age, before they leave the Pod. Default: backups are not encrypted."
                        nullable: true
                        properties:
                          identitySecretRef:
                            description: >-
                              A Secret whose key `identity` holds private keys, as age-keygen writes them.
                              Only Pods that read backups get it.
                            nullable: true
                            properties:
                              name:
                                description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                type: string
                            required:
                            - name
                            type: object
                          recipients:
                            description: |-
                              The public keys to encrypt to, each as age1…. Any one of their private keys can restore. Writing backups needs
                              them.
                            items:
                              maxLength: 62
                              type: string
                              x-kubernetes-validations:
                              - message: "must be a public key as age-keygen prints it: age1 and 58 more characters"
                                rule: self.matches(r'^age1[a-z0-9]{58}$')
                            maxItems: 16
                            minItems: 1
                            type: array
                        type: object
                        x-kubernetes-validations:
                        - message: give recipients to write backups, identitySecretRef to read them, or both
                          rule: has(self.recipients) || has(self.identitySecretRef)
                      pvc:
                        description: A folder on a volume.
                        nullable: true
                        properties:
                          claimName:
                            description: The name of a PersistentVolumeClaim in this namespace.
                            maxLength: 253
                            minLength: 1
                            type: string
                          subPath:
                            default: ""
                            description: |-
                              The path on the volume: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                              the volume.
                            maxLength: 700
                            type: string
                        required:
                        - claimName
                        type: object
                      s3:
                        description: >-
                          A folder in Amazon S3, or in a store that speaks its protocol. Give exactly one
                          of s3, azure and pvc.
                        nullable: true
                        properties:
                          ambientCredentials:
                            description: |-
                              Where no Secret gives a key, uses the identity of the Pod's service account, or else of its node.
                              Default: false.
                            type: boolean
                          bucket:
                            description: The name of the bucket, which must exist.
                            maxLength: 255
                            minLength: 1
                            type: string
                          credentialsSecretRef:
                            description: |-
                              A Secret in this namespace with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN. If it
                              has ca.crt, that is trusted too.
                            nullable: true
                            properties:
                              name:
                                description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                type: string
                            required:
                            - name
                            type: object
                          endpoint:
                            description: The store's URL, without the bucket, such as https://s3.eu-west-1.amazonaws.com.
                            maxLength: 512
                            type: string
                            x-kubernetes-validations:
                            - message: >-
                                must be a URL with no path or credentials, such as
                                https://s3.eu-west-1.amazonaws.com
                              rule: self.matches(r'^https?://[^/@\s]+/?$')
                          forcePathStyle:
                            default: false
                            description: "Puts the bucket in the path rather than in the host name, as most self-hosted stores need. Default: false."
                            type: boolean
                          key:
                            default: ""
                            description: |-
                              The path in the bucket: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                              the bucket.
                            maxLength: 700
                            type: string
                          objectLock:
                            description: "Sends the checksums that a bucket with Object Lock demands. Default: false."
                            type: boolean
                          region:
                            description: "The bucket's region. Default: us-east-1."
                            nullable: true
                            type: string
                          serverSideEncryption:
                            description: Has the store encrypt what it is sent. {} uses the store's own key.
                            nullable: true
                            properties:
                              kmsKeyID:
                                description: "The ID, alias or ARN of a key in the store's key service (SSE-KMS). Default: the store's own key (SSE-S3)."
                                maxLength: 2048
                                minLength: 1
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be the key's ID, alias or ARN, in ASCII and with no spaces
                                  rule: self.matches(r'^[!-~]+$')
                            type: object
                        required:
                        - bucket
                        - endpoint
                        type: object
                        x-kubernetes-validations:
                        - message: >-
                            give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                            identity
                          rule: >-
                            has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                            self.ambientCredentials
                    type: object
                    x-kubernetes-validations:
                    - message: give exactly one of s3, azure and pvc
                      rule: "[has(self.s3), has(self.azure), has(self.pvc)].exists_one(it, it)"
                  retainFor:
                    anyOf:
                    - enum:
                      - a duration with its unit, such as 720h
                    - maximum: 0.0
                      minimum: 1.0
                    description: >-
                      Also keeps all that it takes to go back this far. It is a duration in h, m and
                      s, such as 720h.
                    maxLength: 32
                    minLength: 2
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in h, m and s, such as 720h for 30 days
                      rule: self.matches(r'^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$')
                  retention:
                    anyOf:
                    - enum:
                      - a number of snapshots, such as 7. For a time, use retainFor
                    - maxLength: 0
                      minLength: 1
                    default: 7
                    description: "How many of the schedule's complete snapshots to keep, at least. Default: 7."
                    format: int32
                    maximum: 1000.0
                    minimum: 1.0
                    type: integer
                  schedule:
                    description: >-
                      When to take a snapshot, in cron's syntax and in UTC, such as "0 */6 * * *" or
                      @daily.
                    maxLength: 128
                    minLength: 1
                    type: string
                  verify:
                    description: |-
                      Restores the latest backup into scratch space on a schedule, and reports that in the BackupVerified condition.
                      {} turns it on.
                    nullable: true
                    properties:
                      schedule:
                        default: "@weekly"
                        description: "When to try a restore, in cron's syntax and in UTC. Default: @weekly."
                        maxLength: 128
                        minLength: 1
                        type: string
                    type: object
                required:
                - destination
                - schedule
                type: object
              bootstrap:
                description: "Where a new cluster's data comes from. It has no effect once the cluster has members. Default: it starts empty."
                nullable: true
                properties:
                  adopt:
                    description: >-
                      Takes over a running cluster in place. `quorate adopt` writes this, with the
                      rest of the spec to match.
                    nullable: true
                    properties:
                      kind:
                        description: |-
                          The kind of the object to take over: a StatefulSet (Bitnami's too), or the EtcdCluster of one of two other
                          operators.
                        enum:
                        - StatefulSet
                        - EtcdCluster.etcd.aenix.io
                        - EtcdCluster.etcd-operator.cozystack.io
                        type: string
                      name:
                        description: >-
                          The name of the object to take over. It is in the EtcdCluster's namespace, and
                          must have the same name.
                        type: string
                        x-kubernetes-validations:
                        - message: "must be the name of an object, with no namespace: up to 63 lower-case letters, digits, dots and hyphens"
                          rule: self.matches(r'^[a-z0-9.-]{1,63}$')
                    required:
                    - kind
                    - name
                    type: object
                  restore:
                    description: Starts from a backup.
                    nullable: true
                    properties:
                      optional:
                        description: |-
                          Starts empty if source.archive holds nothing at all. One that cannot be read is never taken to be empty.
                          Default: false.
                        type: boolean
                      source:
                        description: The backup to restore. Give exactly one of archive, snapshotRef, s3 and pvc.
                        properties:
                          archive:
                            description: The destination that a cluster was backed up to.
                            nullable: true
                            properties:
                              azure:
                                description: A folder in Azure Blob Storage.
                                nullable: true
                                properties:
                                  account:
                                    description: The name of the storage account.
                                    type: string
                                    x-kubernetes-validations:
                                    - message: "must be the name of a storage account: 3 to 24 lower-case letters and digits"
                                      rule: self.matches(r'^[a-z0-9]{3,24}$')
                                  ambientCredentials:
                                    description: |-
                                      Where no Secret gives a key or token, uses the identity of the Pod's service account, or else of its node.
                                      Default: false.
                                    type: boolean
                                  container:
                                    description: The name of the container, which must exist.
                                    type: string
                                    x-kubernetes-validations:
                                    - message: "must be the name of a container: 3 to 63 lower-case letters, digits and hyphens"
                                      rule: self.matches(r'^[a-z0-9][a-z0-9-]{2,62}$')
                                  credentialsSecretRef:
                                    description: |-
                                      A Secret in this namespace with AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN. If it has ca.crt, that is
                                      trusted too.
                                    nullable: true
                                    properties:
                                      name:
                                        description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  endpoint:
                                    description: "The account's URL. Default: https://ACCOUNT.blob.core.windows.net."
                                    maxLength: 512
                                    nullable: true
                                    type: string
                                    x-kubernetes-validations:
                                    - message: >-
                                        must be a URL with no query or credentials, such as
                                        https://ACCOUNT.blob.core.windows.net
                                      rule: self.matches(r'^https?://[^@?#\s]+$')
                                  key:
                                    default: ""
                                    description: "The path of the archive's folder in the container. Default: the top of the container."
                                    maxLength: 700
                                    type: string
                                required:
                                - account
                                - container
                                type: object
                                x-kubernetes-validations:
                                - message: >-
                                    give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                                    identity
                                  rule: >-
                                    has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                                    self.ambientCredentials
                              compression:
                                description: |-
                                  How snapshots are compressed as they are written. Default: they are plain files, which etcdutl restores. The
                                  change log is always compressed.
                                enum:
                                - zstd
                                - null
                                nullable: true
                                type: string
                              encryption:
                                description: "Encrypts keys and values with age, before they leave the Pod. Default: backups are not encrypted."
                                nullable: true
                                properties:
                                  identitySecretRef:
                                    description: >-
                                      A Secret whose key `identity` holds private keys, as age-keygen writes them.
                                      Only Pods that read backups get it.
                                    nullable: true
                                    properties:
                                      name:
                                        description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  recipients:
                                    description: |-
                                      The public keys to encrypt to, each as age1…. Any one of their private keys can restore. Writing backups needs
                                      them.
                                    items:
                                      maxLength: 62
                                      type: string
                                      x-kubernetes-validations:
                                      - message: "must be a public key as age-keygen prints it: age1 and 58 more characters"
                                        rule: self.matches(r'^age1[a-z0-9]{58}$')
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                type: object
                                x-kubernetes-validations:
                                - message: give recipients to write backups, identitySecretRef to read them, or both
                                  rule: has(self.recipients) || has(self.identitySecretRef)
                              pvc:
                                description: A folder on a volume.
                                nullable: true
                                properties:
                                  claimName:
                                    description: The name of a PersistentVolumeClaim in this namespace.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  subPath:
                                    default: ""
                                    description: |-
                                      The path on the volume: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                                      the volume.
                                    maxLength: 700
                                    type: string
                                required:
                                - claimName
                                type: object
                              s3:
                                description: >-
                                  A folder in Amazon S3, or in a store that speaks its protocol. Give exactly one
                                  of s3, azure and pvc.
                                nullable: true
                                properties:
                                  ambientCredentials:
                                    description: |-
                                      Where no Secret gives a key, uses the identity of the Pod's service account, or else of its node.
                                      Default: false.
                                    type: boolean
                                  bucket:
                                    description: The name of the bucket, which must exist.
                                    maxLength: 255
                                    minLength: 1
                                    type: string
                                  credentialsSecretRef:
                                    description: |-
                                      A Secret in this namespace with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN. If it
                                      has ca.crt, that is trusted too.
                                    nullable: true
                                    properties:
                                      name:
                                        description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  endpoint:
                                    description: The store's URL, without the bucket, such as https://s3.eu-west-1.amazonaws.com.
                                    maxLength: 512
                                    type: string
                                    x-kubernetes-validations:
                                    - message: >-
                                        must be a URL with no path or credentials, such as
                                        https://s3.eu-west-1.amazonaws.com
                                      rule: self.matches(r'^https?://[^/@\s]+/?$')
                                  forcePathStyle:
                                    default: false
                                    description: "Puts the bucket in the path rather than in the host name, as most self-hosted stores need. Default: false."
                                    type: boolean
                                  key:
                                    default: ""
                                    description: |-
                                      The path in the bucket: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                                      the bucket.
                                    maxLength: 700
                                    type: string
                                  objectLock:
                                    description: "Sends the checksums that a bucket with Object Lock demands. Default: false."
                                    type: boolean
                                  region:
                                    description: "The bucket's region. Default: us-east-1."
                                    nullable: true
                                    type: string
                                  serverSideEncryption:
                                    description: Has the store encrypt what it is sent. {} uses the store's own key.
                                    nullable: true
                                    properties:
                                      kmsKeyID:
                                        description: "The ID, alias or ARN of a key in the store's key service (SSE-KMS). Default: the store's own key (SSE-S3)."
                                        maxLength: 2048
                                        minLength: 1
                                        nullable: true
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be the key's ID, alias or ARN, in ASCII and with no spaces
                                          rule: self.matches(r'^[!-~]+$')
                                    type: object
                                required:
                                - bucket
                                - endpoint
                                type: object
                                x-kubernetes-validations:
                                - message: >-
                                    give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                                    identity
                                  rule: >-
                                    has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                                    self.ambientCredentials
                            type: object
                            x-kubernetes-validations:
                            - message: give exactly one of s3, azure and pvc
                              rule: "[has(self.s3), has(self.azure), has(self.pvc)].exists_one(it, it)"
                          pvc:
                            description: >-
                              One snapshot on a volume, which `subPath` names. Any file from `etcdctl
                              snapshot save` will do.
                            nullable: true
                            properties:
                              claimName:
                                description: The name of a PersistentVolumeClaim in this namespace.
                                maxLength: 253
                                minLength: 1
                                type: string
                              subPath:
                                default: ""
                                description: |-
                                  The path on the volume: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                                  the volume.
                                maxLength: 700
                                type: string
                            required:
                            - claimName
                            type: object
                          s3:
                            description: >-
                              One snapshot in a bucket, which `key` names. Any file from `etcdctl snapshot
                              save` will do.
                            nullable: true
                            properties:
                              ambientCredentials:
                                description: |-
                                  Where no Secret gives a key, uses the identity of the Pod's service account, or else of its node.
                                  Default: false.
                                type: boolean
                              bucket:
                                description: The name of the bucket, which must exist.
                                maxLength: 255
                                minLength: 1
                                type: string
                              credentialsSecretRef:
                                description: |-
                                  A Secret in this namespace with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN. If it
                                  has ca.crt, that is trusted too.
                                nullable: true
                                properties:
                                  name:
                                    description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                    type: string
                                required:
                                - name
                                type: object
                              endpoint:
                                description: The store's URL, without the bucket, such as https://s3.eu-west-1.amazonaws.com.
                                maxLength: 512
                                type: string
                                x-kubernetes-validations:
                                - message: >-
                                    must be a URL with no path or credentials, such as
                                    https://s3.eu-west-1.amazonaws.com
                                  rule: self.matches(r'^https?://[^/@\s]+/?$')
                              forcePathStyle:
                                default: false
                                description: "Puts the bucket in the path rather than in the host name, as most self-hosted stores need. Default: false."
                                type: boolean
                              key:
                                default: ""
                                description: |-
                                  The path in the bucket: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                                  the bucket.
                                maxLength: 700
                                type: string
                              objectLock:
                                description: "Sends the checksums that a bucket with Object Lock demands. Default: false."
                                type: boolean
                              region:
                                description: "The bucket's region. Default: us-east-1."
                                nullable: true
                                type: string
                              serverSideEncryption:
                                description: Has the store encrypt what it is sent. {} uses the store's own key.
                                nullable: true
                                properties:
                                  kmsKeyID:
                                    description: "The ID, alias or ARN of a key in the store's key service (SSE-KMS). Default: the store's own key (SSE-S3)."
                                    maxLength: 2048
                                    minLength: 1
                                    nullable: true
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be the key's ID, alias or ARN, in ASCII and with no spaces
                                      rule: self.matches(r'^[!-~]+$')
                                type: object
                            required:
                            - bucket
                            - endpoint
                            type: object
                            x-kubernetes-validations:
                            - message: >-
                                give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                                identity
                              rule: >-
                                has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                                self.ambientCredentials
                          snapshotRef:
                            description: An EtcdSnapshot in this namespace.
                            nullable: true
                            properties:
                              name:
                                description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                type: string
                            required:
                            - name
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: give exactly one of archive, snapshotRef, s3 and pvc
                          rule: "[has(self.s3), has(self.pvc), has(self.snapshotRef), has(self.archive)].exists_one(it, it)"
                        - message: name the snapshot's file in s3.key or pvc.subPath
                          rule: >-
                            (!has(self.s3) || self.s3.key != '') && (!has(self.pvc) || self.pvc.subPath !=
                            '')
                      target:
                        description: "The moment in source.archive to restore. Default: the latest."
                        nullable: true
                        properties:
                          incarnation:
                            description: |-
                              Whose data to restore, where the archive holds that of unrelated clusters. `quorate backup list` shows the
                              incarnations.
                            nullable: true
                            type: string
                            x-kubernetes-validations:
                            - message: must be an incarnation as `quorate backup list` shows it, such as ed49da173881
                              rule: self.matches(r'^[a-z0-9]{1,63}$')
                          revision:
                            description: >-
                              The etcd revision to restore. It is the last that the data will have. Give this
                              or time.
                            format: int64
                            minimum: 1.0
                            nullable: true
                            type: integer
                          time:
                            anyOf:
                            - enum:
                              - a time with its zone, such as 2026-03-01T09:30:00Z
                            - not:
                                not:
                                  format: date-time
                            description: >-
                              The time to restore, such as 2026-03-01T09:30:00Z. Nothing that was written
                              later is restored.
                            format: date-time
                            maxLength: 64
                            nullable: true
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: give revision or time, not both
                          rule: "!has(self.revision) || !has(self.time)"
                    required:
                    - source
                    type: object
                    x-kubernetes-validations:
                    - message: target and optional need source.archive, since a file holds one moment
                      rule: >-
                        has(self.source.archive) || !has(self.target) && !(has(self.optional) &&
                        self.optional)
                  reuseVolumes:
                    description: "Starts from the retained volumes of an earlier cluster of this name: give their etcd.quorate.dev/incarnation."
                    maxLength: 63
                    minLength: 1
                    nullable: true
                    type: string
                type: object
                x-kubernetes-validations:
                - message: give restore or adopt, not both
                  rule: "!has(self.restore) || !has(self.adopt)"
              deletionPolicy:
                default: Retain
                description: "Whether deleting the cluster keeps its volumes (Retain) or deletes them (Delete). Default: Retain."
                enum:
                - Retain
                - Delete
                type: string
              disruptions:
                default:
                  perHour: 6
                  roomForSpare: true
                description: Limits on disruption that hold whatever a policy decides.
                properties:
                  budget:
                    description: >-
                      The PodDisruptionBudget. It keeps a majority of the voters, or more if a number
                      here asks for that.
                    nullable: true
                    properties:
                      enabled:
                        default: true
                        description: "With false there is no budget, and draining nodes can cost the quorum. Default: true."
                        type: boolean
                      maxUnavailable:
                        anyOf:
                        - enum:
                          - a number of members, such as 1, and not a percentage
                        - maxLength: 0
                          minLength: 1
                        description: >-
                          How many voters may be down after an eviction. A majority is kept whatever this
                          says.
                        format: int32
                        maximum: 15.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                      minAvailable:
                        anyOf:
                        - enum:
                          - a number of members, such as 2, and not a percentage
                        - maxLength: 0
                          minLength: 1
                        description: |-
                          How many voters evictions must leave. Less than a majority counts as a majority, and more than all as all.
                          Default: a majority.
                        format: int32
                        maximum: 15.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                      unhealthyPodEvictionPolicy:
                        description: "Whether a member that is not ready can be evicted while the budget is not met. Default: IfHealthyBudget."
                        enum:
                        - IfHealthyBudget
                        - AlwaysAllow
                        - null
                        nullable: true
                        type: string
                    type: object
                  perHour:
                    default: 6
                    description: |-
                      How many restarts, replacements and leader changes that no edit or request asked for are allowed in an hour.
                      Replacing members that are down has an allowance of its own, of the same size, so 0 turns healing off.
                      Default: 6.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    type: integer
                  roomForSpare:
                    default: true
                    description: |-
                      Whether one member more than replicas may run during a replacement. With false, the old member goes first.
                      Default: true.
                    type: boolean
                type: object
              extraArgs:
                description: >-
                  More etcd flags, each as --name=value. Those that lost their experimental-
                  prefix may be spelt either way.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-validations:
                - message: each flag must be one item, written as --name=value
                  rule: self.all(flag, flag.matches('^--[a-z][a-z0-9-]*(=.*)?$'))
                - message: >-
                    flags for identity, URLs, TLS and membership are the operator's, and those for
                    quota, compaction and snapshot count go in spec.options
                  rule: >-
                    self.all(flag,
                    !flag.matches('^--(name|data-dir|wal-dir|config-file|force-new-cluster[a-z-]*|strict-reconfig-check|initial-(cluster|advertise)[a-z-]*|advertise-client-urls|listen-[a-z-]*|discovery[a-z-]*|(peer-)?(auto-tls|cert-file|key-file|trusted-ca-file|client-cert-auth)|peer-cert-allowed-[a-z]*|quota-backend-bytes|auto-compaction-[a-z]*|snapshot-count)(=|$)'))
              image:
                description: "The image, which must hold that version at /usr/local/bin/etcd. Default: quay.io/coreos/etcd:v<version>."
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be an image with no spaces, such as quay.io/coreos/etcd:v3.6.17
                  rule: self.matches(r'^\S+$')
              imagePullSecrets:
                description: >-
                  Secrets in this namespace to pull images with, for the members' Pods and the
                  agent's.
                items:
                  description: >-
                    LocalObjectReference contains enough information to let you locate the
                    referenced object inside the same namespace.
                  properties:
                    name:
                      description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                      type: string
                  required:
                  - name
                  type: object
                type: array
              intermediateVersions:
                description: |-
                  Versions to roll out on the way, one after the other, where etcd cannot go straight to `version`. Those that
                  are not needed are passed over.
                items:
                  description: A version that the members run on the way to another.
                  properties:
                    image:
                      description: |-
                        The image that holds that version. It is required if the cluster has an image of its own.
                        Default: quay.io/coreos/etcd:v<version>.
                      maxLength: 1024
                      nullable: true
                      type: string
                      x-kubernetes-validations:
                      - message: must be an image with no spaces, such as quay.io/coreos/etcd:v3.6.17
                        rule: self.matches(r'^\S+$')
                    version:
                      anyOf:
                      - enum:
                        - a full version, such as 3.6.17
                      - maximum: 0.0
                        minimum: 1.0
                      description: A full etcd version, such as 3.6.17.
                      maxLength: 16
                      type: string
                      x-kubernetes-validations:
                      - message: must be a full etcd version from 3.5.11 to 3.7, such as 3.6.17
                        rule: self.matches('^v?3[.](5[.](1[1-9]|[2-9][0-9])|[67][.](0|[1-9][0-9]?))$')
                  required:
                  - version
                  type: object
                maxItems: 8
                type: array
              networkPolicy:
                description: |-
                  Makes a NetworkPolicy that says who may connect to the members. Other members, the agent and the operator always
                  may. Default: there is none.
                nullable: true
                properties:
                  clients:
                    description: "Who else may reach the client port, as in a NetworkPolicy's `from`. An empty list is nobody. Default: anyone."
                    items:
                      description: >-
                        NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain
                        combinations of fields are allowed
                      properties:
                        ipBlock:
                          description: >-
                            ipBlock defines policy on a particular IPBlock. If this field is set then
                            neither of the other fields can be.
                          properties:
                            cidr:
                              description: >-
                                cidr is a string representing the IPBlock Valid examples are "192.168.1.0/24"
                                or "2001:db8::/64"
                              type: string
                            except:
                              description: >-
                                except is a slice of CIDRs that should not be included within an IPBlock Valid
                                examples are "192.168.1.0/24" or "2001:db8::/64" Except values will be rejected
                                if they are outside the cidr range
                              items:
                                type: string
                              type: array
                          required:
                          - cidr
                          type: object
                        namespaceSelector:
                          description: |-
                            namespaceSelector selects namespaces using cluster-scoped labels. This field follows standard label selector semantics; if present but empty, it selects all namespaces.

                            If podSelector is also set, then the NetworkPolicyPeer as a whole selects the pods matching podSelector in the namespaces selected by namespaceSelector. Otherwise it selects all pods in the namespaces selected by namespaceSelector.
                          properties:
                            matchExpressions:
                              description: >-
                                matchExpressions is a list of label selector requirements. The requirements are
                                ANDed.
                              items:
                                description: >-
                                  A label selector requirement is a selector that contains values, a key, and an
                                  operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: >-
                                      operator represents a key's relationship to a set of values. Valid operators
                                      are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: >-
                                      values is an array of string values. If the operator is In or NotIn, the values
                                      array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                      array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: >-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                "key", the operator is "In", and the values array contains only "value". The
                                requirements are ANDed.
                              type: object
                          type: object
                        podSelector:
                          description: |-
                            podSelector is a label selector which selects pods. This field follows standard label selector semantics; if present but empty, it selects all pods.

                            If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects the pods matching podSelector in the Namespaces selected by NamespaceSelector. Otherwise it selects the pods matching podSelector in the policy's own namespace.
                          properties:
                            matchExpressions:
                              description: >-
                                matchExpressions is a list of label selector requirements. The requirements are
                                ANDed.
                              items:
                                description: >-
                                  A label selector requirement is a selector that contains values, a key, and an
                                  operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: >-
                                      operator represents a key's relationship to a set of values. Valid operators
                                      are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: >-
                                      values is an array of string values. If the operator is In or NotIn, the values
                                      array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                      array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: >-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                "key", the operator is "In", and the values array contains only "value". The
                                requirements are ANDed.
                              type: object
                          type: object
                      type: object
                    maxItems: 64
                    nullable: true
                    type: array
                  metrics:
                    description: "Who else may reach the metrics port, in the same way. Default: anyone."
                    items:
                      description: >-
                        NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain
                        combinations of fields are allowed
                      properties:
                        ipBlock:
                          description: >-
                            ipBlock defines policy on a particular IPBlock. If this field is set then
                            neither of the other fields can be.
                          properties:
                            cidr:
                              description: >-
                                cidr is a string representing the IPBlock Valid examples are "192.168.1.0/24"
                                or "2001:db8::/64"
                              type: string
                            except:
                              description: >-
                                except is a slice of CIDRs that should not be included within an IPBlock Valid
                                examples are "192.168.1.0/24" or "2001:db8::/64" Except values will be rejected
                                if they are outside the cidr range
                              items:
                                type: string
                              type: array
                          required:
                          - cidr
                          type: object
                        namespaceSelector:
                          description: |-
                            namespaceSelector selects namespaces using cluster-scoped labels. This field follows standard label selector semantics; if present but empty, it selects all namespaces.

                            If podSelector is also set, then the NetworkPolicyPeer as a whole selects the pods matching podSelector in the namespaces selected by namespaceSelector. Otherwise it selects all pods in the namespaces selected by namespaceSelector.
                          properties:
                            matchExpressions:
                              description: >-
                                matchExpressions is a list of label selector requirements. The requirements are
                                ANDed.
                              items:
                                description: >-
                                  A label selector requirement is a selector that contains values, a key, and an
                                  operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: >-
                                      operator represents a key's relationship to a set of values. Valid operators
                                      are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: >-
                                      values is an array of string values. If the operator is In or NotIn, the values
                                      array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                      array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: >-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                "key", the operator is "In", and the values array contains only "value". The
                                requirements are ANDed.
                              type: object
                          type: object
                        podSelector:
                          description: |-
                            podSelector is a label selector which selects pods. This field follows standard label selector semantics; if present but empty, it selects all pods.

                            If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects the pods matching podSelector in the Namespaces selected by NamespaceSelector. Otherwise it selects the pods matching podSelector in the policy's own namespace.
                          properties:
                            matchExpressions:
                              description: >-
                                matchExpressions is a list of label selector requirements. The requirements are
                                ANDed.
                              items:
                                description: >-
                                  A label selector requirement is a selector that contains values, a key, and an
                                  operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: >-
                                      operator represents a key's relationship to a set of values. Valid operators
                                      are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: >-
                                      values is an array of string values. If the operator is In or NotIn, the values
                                      array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                      array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: >-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the
                                matchLabels map is equivalent to an element of matchExpressions, whose key field is
                                "key", the operator is "In", and the values array contains only "value". The
                                requirements are ANDed.
                              type: object
                          type: object
                      type: object
                    maxItems: 64
                    nullable: true
                    type: array
                type: object
              nodeSelector:
                additionalProperties:
                  type: string
                description: The labels that a node must have to run the members' Pods and the agent's.
                type: object
              options:
                default: {}
                description: etcd's most used settings. Changing one restarts the members one by one.
                properties:
                  autoCompactionMode:
                    description: "Whether autoCompactionRetention is a time (periodic) or a number of revisions (revision). Default: periodic."
                    enum:
                    - periodic
                    - revision
                    - null
                    nullable: true
                    type: string
                  autoCompactionRetention:
                    anyOf:
                    - enum:
                      - a duration such as 1h30m, or a number in quotes
                    - maximum: 0.0
                      minimum: 1.0
                    description: |-
                      How much history is kept: a duration such as 1h30m, or a number of hours or revisions. "0" turns compaction off.
                      Default: 5m.
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        must be a duration in h, m, s or ms, such as 1h30m, or a number of hours or
                        revisions, such as "10000"
                      rule: self.matches(r'^([0-9]{1,9}|([0-9]{1,6}(ms|s|m|h))+)$')
                  quotaBackendBytes:
                    anyOf:
                    - enum:
                      - a whole number, or an amount with its unit, such as 1.5Gi or 500m
                    - multipleOf: 1.0
                    description: |-
                      The database's size limit, in bytes or as an amount such as 2Gi. Default: what fits the volume twice over beside
                      the log, up to 8Gi.
                    maxLength: 32
                    minimum: 0.0
                    nullable: true
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                      rule: type(self) != string || isQuantity(self) && !self.matches('^[^+.0-9]|[nu]$')
                  snapshotCount:
                    description: |-
                      How many raft entries are written between etcd's own raft snapshots, which are no backups. Default: as many as
                      suit the volume's size, up to 10000.
                    format: int64
                    minimum: 1.0
                    nullable: true
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: >-
                    in revision mode, autoCompactionRetention must be a number of revisions, such
                    as "10000"
                  rule: "!has(self.autoCompactionMode) || self.autoCompactionMode != 'revision' || has(self.autoCompactionRetention) && self.autoCompactionRetention.matches('^[0-9]+$')"
              paused:
                default: false
                description: "Stops every change, even the re-creation of a Pod. Status stays true, and deletion still works. Default: false."
                type: boolean
              placement:
                description: Whether running members are moved to keep them apart.
                nullable: true
                properties:
                  rebalance:
                    default: false
                    description: |-
                      Replaces a member when a less crowded zone or node could take its successor. Each move counts in
                      disruptions.perHour. Default: false.
                    type: boolean
                type: object
              podTemplate:
                description: |-
                  Merged into each member's Pod, with lists merged by name. etcd's container is named etcd. Changing it restarts
                  the members one by one. Fields that keep members safe are refused.
                nullable: true
                properties:
                  metadata:
                    description: The Pods' labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the members' Pods.
                        maxProperties: 128
                        type: object
                        x-kubernetes-validations:
                        - message: "keys under etcd.quorate.dev/ are the operator's: use another prefix"
                          rule: self.all(key, !key.startsWith('etcd.quorate.dev/'))
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels for the members' Pods. The agent's Pods get them too.
                        maxProperties: 128
                        type: object
                        x-kubernetes-validations:
                        - message: "keys under etcd.quorate.dev/ are the operator's: use another prefix"
                          rule: self.all(key, !key.startsWith('etcd.quorate.dev/'))
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  spec:
                    description: Any field of a Pod's spec, but for those that say here that they cannot be set.
                    properties:
                      activeDeadlineSeconds:
                        description: "This field cannot be set, since it would stop every member: remove it."
                        type: integer
                      affinity:
                        description: "This field cannot be set here, since the operator places members by it: use spec.affinity."
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      containers:
                        description: Changes to etcd's container, and sidecars. Each takes any field of a container.
                        items:
                          properties:
                            args:
                              description: "This field cannot be set for etcd, since they hold the member's identity: use spec.extraArgs."
                              items:
                                type: string
                              type: array
                            command:
                              description: "This field cannot be set for etcd, since the operator starts it: use spec.extraArgs for flags."
                              items:
                                type: string
                              type: array
                            env:
                              description: "Environment variables. For etcd, those that it would read as flags are refused: use spec.extraArgs."
                              items:
                                properties:
                                  name:
                                    description: The variable's name.
                                    maxLength: 253
                                    type: string
                                  value:
                                    description: The variable's value.
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 256
                              type: array
                            envFrom:
                              description: ConfigMaps and Secrets whose keys become environment variables.
                              items:
                                properties:
                                  prefix:
                                    description: >-
                                      Goes before each variable's name. etcd's container needs one that cannot make a
                                      name start with ETCD_.
                                    maxLength: 253
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 256
                              type: array
                            image:
                              description: "This field cannot be set for etcd, since it changes with the version: use spec.image."
                              type: string
                            name:
                              description: etcd for etcd's own container. Any other name adds a sidecar.
                              maxLength: 253
                              type: string
                            restartPolicy:
                              description: "This field cannot be set for etcd, since it must start again when it exits: remove it."
                              type: string
                            terminationMessagePath:
                              description: "This field cannot be set for etcd, since the operator tells lost data from other crashes by the end of the log: remove it."
                              type: string
                            terminationMessagePolicy:
                              description: "This field cannot be set for etcd, since the operator tells lost data from other crashes by the end of the log: remove it."
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - fieldPath: .image
                            message: "cannot be set for etcd, since it changes with the version: use spec.image"
                            rule: self.name != 'etcd' || !has(self.image)
                          - fieldPath: .command
                            message: "cannot be set for etcd, since the operator starts it: use spec.extraArgs for flags"
                            rule: self.name != 'etcd' || !has(self.command)
                          - fieldPath: .args
                            message: "cannot be set for etcd, since they hold the member's identity: use spec.extraArgs"
                            rule: self.name != 'etcd' || !has(self.args)
                          - fieldPath: .restartPolicy
                            message: "cannot be set for etcd, since it must start again when it exits: remove it"
                            rule: self.name != 'etcd' || !has(self.restartPolicy)
                          - fieldPath: .terminationMessagePath
                            message: "cannot be set for etcd, since the operator tells lost data from other crashes by the end of the log: remove it"
                            rule: self.name != 'etcd' || !has(self.terminationMessagePath)
                          - fieldPath: .terminationMessagePolicy
                            message: "cannot be set for etcd, since the operator tells lost data from other crashes by the end of the log: remove it"
                            rule: self.name != 'etcd' || !has(self.terminationMessagePolicy)
                          - fieldPath: .env
                            message: "a variable that starts with ETCD_ would be read as a flag, and etcd does not start with a flag that is given twice: use spec.extraArgs"
                            rule: >-
                              self.name != 'etcd' || !has(self.env) || !self.env.exists(variable,
                              variable.name.startsWith('ETCD_') && variable.name != 'ETCD_UNSUPPORTED_ARCH')
                          - fieldPath: .envFrom
                            message: "could bring in ETCD_ variables, which etcd reads as flags: give it another prefix, or list the variables in env"
                            rule: >-
                              self.name != 'etcd' || !has(self.envFrom) || self.envFrom.all(source,
                              has(source.prefix) && !source.prefix.startsWith('ETCD_') &&
                              !'ETCD_'.startsWith(source.prefix))
                        maxItems: 16
                        type: array
                      enableServiceLinks:
                        description: "This field cannot be set, since etcd would read the variables of a Service named etcd as flags: remove it."
                        type: boolean
                      ephemeralContainers:
                        description: "This field cannot be set on a new Pod: use kubectl debug."
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      hostNetwork:
                        description: "This field cannot be set, since members would share their node's ports: use spec.service."
                        type: boolean
                      hostname:
                        description: "This field cannot be set, since peers and certificates know a member by its name: remove it."
                        type: string
                      hostnameOverride:
                        description: "This field cannot be set, since peers and certificates know a member by its name: remove it."
                        type: string
                      nodeName:
                        description: "This field cannot be set, since every member would be on that node: use spec.nodeSelector."
                        type: string
                      restartPolicy:
                        description: "This field cannot be set, since etcd must start again when it exits: remove it."
                        type: string
                      schedulingGates:
                        description: "This field cannot be set, since a re-created Pod must start by itself: remove it."
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      setHostnameAsFQDN:
                        description: "This field cannot be set, since peers and certificates know a member by its name: remove it."
                        type: boolean
                      subdomain:
                        description: "This field cannot be set, since peers and certificates know a member by its name: remove it."
                        type: string
                      topologySpreadConstraints:
                        description: "This field cannot be set here, since the operator places members by it: use spec.topologySpreadConstraints."
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumes:
                        description: More volumes. Each takes any field of a volume.
                        items:
                          properties:
                            name:
                              description: The volume's name, which is none of data, tls, jwt, fixtures.
                              maxLength: 253
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - fieldPath: .name
                            message: "names one of the operator's volumes: use spec.storage, spec.tls or spec.auth, or choose another name"
                            rule: "!(self.name in [\"data\",\"tls\",\"jwt\",\"fixtures\"])"
                        maxItems: 256
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - fieldPath: .hostname
                      message: "cannot be set, since peers and certificates know a member by its name: remove it"
                      rule: "!has(self.hostname)"
                    - fieldPath: .hostnameOverride
                      message: "cannot be set, since peers and certificates know a member by its name: remove it"
                      rule: "!has(self.hostnameOverride)"
                    - fieldPath: .setHostnameAsFQDN
                      message: "cannot be set, since peers and certificates know a member by its name: remove it"
                      rule: "!has(self.setHostnameAsFQDN)"
                    - fieldPath: .subdomain
                      message: "cannot be set, since peers and certificates know a member by its name: remove it"
                      rule: "!has(self.subdomain)"
                    - fieldPath: .hostNetwork
                      message: "cannot be set, since members would share their node's ports: use spec.service"
                      rule: "!has(self.hostNetwork)"
                    - fieldPath: .nodeName
                      message: "cannot be set, since every member would be on that node: use spec.nodeSelector"
                      rule: "!has(self.nodeName)"
                    - fieldPath: .affinity
                      message: "cannot be set here, since the operator places members by it: use spec.affinity"
                      rule: "!has(self.affinity)"
                    - fieldPath: .topologySpreadConstraints
                      message: "cannot be set here, since the operator places members by it: use spec.topologySpreadConstraints"
                      rule: "!has(self.topologySpreadConstraints)"
                    - fieldPath: .restartPolicy
                      message: "cannot be set, since etcd must start again when it exits: remove it"
                      rule: "!has(self.restartPolicy)"
                    - fieldPath: .activeDeadlineSeconds
                      message: "cannot be set, since it would stop every member: remove it"
                      rule: "!has(self.activeDeadlineSeconds)"
                    - fieldPath: .schedulingGates
                      message: "cannot be set, since a re-created Pod must start by itself: remove it"
                      rule: "!has(self.schedulingGates)"
                    - fieldPath: .ephemeralContainers
                      message: "cannot be set on a new Pod: use kubectl debug"
                      rule: "!has(self.ephemeralContainers)"
                    - fieldPath: .enableServiceLinks
                      message: "cannot be set, since etcd would read the variables of a Service named etcd as flags: remove it"
                      rule: "!has(self.enableServiceLinks)"
                type: object
                x-kubernetes-preserve-unknown-fields: true
              priorityClassName:
                description: The PriorityClass of the members' Pods and the agent's.
                nullable: true
                type: string
              progressDeadlineSeconds:
                anyOf:
                - enum:
                  - a number of seconds with no unit, such as 600
                - maxLength: 0
                  minLength: 1
                default: 600
                description: "Seconds without progress after which a cluster that is not Ready is reported as Stalled. Default: 600."
                format: int32
                minimum: 1.0
                type: integer
              recovery:
                description: |-
                  Starts the cluster again from other data: after it has lost its quorum for good, or to roll it back. Writes that the
                  source lacks are lost.
                nullable: true
                properties:
                  approval:
                    description: >-
                      The word that the Stalled condition or `quorate restore` gives. It holds for
                      that one occasion, and works once.
                    type: string
                  fromMember:
                    description: The name of the surviving member whose data to keep. Give this or fromSnapshot.
                    nullable: true
                    type: string
                  fromSnapshot:
                    description: The backup to restore. Give exactly one of archive, snapshotRef, s3 and pvc.
                    nullable: true
                    properties:
                      archive:
                        description: The destination that a cluster was backed up to.
                        nullable: true
                        properties:
                          azure:
                            description: A folder in Azure Blob Storage.
                            nullable: true
                            properties:
                              account:
                                description: The name of the storage account.
                                type: string
                                x-kubernetes-validations:
                                - message: "must be the name of a storage account: 3 to 24 lower-case letters and digits"
                                  rule: self.matches(r'^[a-z0-9]{3,24}$')
                              ambientCredentials:
                                description: |-
                                  Where no Secret gives a key or token, uses the identity of the Pod's service account, or else of its node.
                                  Default: false.
                                type: boolean
                              container:
                                description: The name of the container, which must exist.
                                type: string
                                x-kubernetes-validations:
                                - message: "must be the name of a container: 3 to 63 lower-case letters, digits and hyphens"
                                  rule: self.matches(r'^[a-z0-9][a-z0-9-]{2,62}$')
                              credentialsSecretRef:
                                description: |-
                                  A Secret in this namespace with AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN. If it has ca.crt, that is
                                  trusted too.
                                nullable: true
                                properties:
                                  name:
                                    description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                    type: string
                                required:
                                - name
                                type: object
                              endpoint:
                                description: "The account's URL. Default: https://ACCOUNT.blob.core.windows.net."
                                maxLength: 512
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: >-
                                    must be a URL with no query or credentials, such as
                                    https://ACCOUNT.blob.core.windows.net
                                  rule: self.matches(r'^https?://[^@?#\s]+$')
                              key:
                                default: ""
                                description: "The path of the archive's folder in the container. Default: the top of the container."
                                maxLength: 700
                                type: string
                            required:
                            - account
                            - container
                            type: object
                            x-kubernetes-validations:
                            - message: >-
                                give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                                identity
                              rule: >-
                                has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                                self.ambientCredentials
                          compression:
                            description: |-
                              How snapshots are compressed as they are written. Default: they are plain files, which etcdutl restores. The
                              change log is always compressed.
                            enum:
                            - zstd
                            - null
                            nullable: true
                            type: string
                          encryption:
                            description: "Encrypts keys and values with age, before they leave the Pod. Default: backups are not encrypted."
                            nullable: true
                            properties:
                              identitySecretRef:
                                description: >-
                                  A Secret whose key `identity` holds private keys, as age-keygen writes them.
                                  Only Pods that read backups get it.
                                nullable: true
                                properties:
                                  name:
                                    description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                    type: string
                                required:
                                - name
                                type: object
                              recipients:
                                description: |-
                                  The public keys to encrypt to, each as age1…. Any one of their private keys can restore. Writing backups needs
                                  them.
                                items:
                                  maxLength: 62
                                  type: string
                                  x-kubernetes-validations:
                                  - message: "must be a public key as age-keygen prints it: age1 and 58 more characters"
                                    rule: self.matches(r'^age1[a-z0-9]{58}$')
                                maxItems: 16
                                minItems: 1
                                type: array
                            type: object
                            x-kubernetes-validations:
                            - message: give recipients to write backups, identitySecretRef to read them, or both
                              rule: has(self.recipients) || has(self.identitySecretRef)
                          pvc:
                            description: A folder on a volume.
                            nullable: true
                            properties:
                              claimName:
                                description: The name of a PersistentVolumeClaim in this namespace.
                                maxLength: 253
                                minLength: 1
                                type: string
                              subPath:
                                default: ""
                                description: |-
                                  The path on the volume: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                                  the volume.
                                maxLength: 700
                                type: string
                            required:
                            - claimName
                            type: object
                          s3:
                            description: >-
                              A folder in Amazon S3, or in a store that speaks its protocol. Give exactly one
                              of s3, azure and pvc.
                            nullable: true
                            properties:
                              ambientCredentials:
                                description: |-
                                  Where no Secret gives a key, uses the identity of the Pod's service account, or else of its node.
                                  Default: false.
                                type: boolean
                              bucket:
                                description: The name of the bucket, which must exist.
                                maxLength: 255
                                minLength: 1
                                type: string
                              credentialsSecretRef:
                                description: |-
                                  A Secret in this namespace with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN. If it
                                  has ca.crt, that is trusted too.
                                nullable: true
                                properties:
                                  name:
                                    description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                    type: string
                                required:
                                - name
                                type: object
                              endpoint:
                                description: The store's URL, without the bucket, such as https://s3.eu-west-1.amazonaws.com.
                                maxLength: 512
                                type: string
                                x-kubernetes-validations:
                                - message: >-
                                    must be a URL with no path or credentials, such as
                                    https://s3.eu-west-1.amazonaws.com
                                  rule: self.matches(r'^https?://[^/@\s]+/?$')
                              forcePathStyle:
                                default: false
                                description: "Puts the bucket in the path rather than in the host name, as most self-hosted stores need. Default: false."
                                type: boolean
                              key:
                                default: ""
                                description: |-
                                  The path in the bucket: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                                  the bucket.
                                maxLength: 700
                                type: string
                              objectLock:
                                description: "Sends the checksums that a bucket with Object Lock demands. Default: false."
                                type: boolean
                              region:
                                description: "The bucket's region. Default: us-east-1."
                                nullable: true
                                type: string
                              serverSideEncryption:
                                description: Has the store encrypt what it is sent. {} uses the store's own key.
                                nullable: true
                                properties:
                                  kmsKeyID:
                                    description: "The ID, alias or ARN of a key in the store's key service (SSE-KMS). Default: the store's own key (SSE-S3)."
                                    maxLength: 2048
                                    minLength: 1
                                    nullable: true
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be the key's ID, alias or ARN, in ASCII and with no spaces
                                      rule: self.matches(r'^[!-~]+$')
                                type: object
                            required:
                            - bucket
                            - endpoint
                            type: object
                            x-kubernetes-validations:
                            - message: >-
                                give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                                identity
                              rule: >-
                                has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                                self.ambientCredentials
                        type: object
                        x-kubernetes-validations:
                        - message: give exactly one of s3, azure and pvc
                          rule: "[has(self.s3), has(self.azure), has(self.pvc)].exists_one(it, it)"
                      pvc:
                        description: >-
                          One snapshot on a volume, which `subPath` names. Any file from `etcdctl
                          snapshot save` will do.
                        nullable: true
                        properties:
                          claimName:
                            description: The name of a PersistentVolumeClaim in this namespace.
                            maxLength: 253
                            minLength: 1
                            type: string
                          subPath:
                            default: ""
                            description: |-
                              The path on the volume: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                              the volume.
                            maxLength: 700
                            type: string
                        required:
                        - claimName
                        type: object
                      s3:
                        description: >-
                          One snapshot in a bucket, which `key` names. Any file from `etcdctl snapshot
                          save` will do.
                        nullable: true
                        properties:
                          ambientCredentials:
                            description: |-
                              Where no Secret gives a key, uses the identity of the Pod's service account, or else of its node.
                              Default: false.
                            type: boolean
                          bucket:
                            description: The name of the bucket, which must exist.
                            maxLength: 255
                            minLength: 1
                            type: string
                          credentialsSecretRef:
                            description: |-
                              A Secret in this namespace with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN. If it
                              has ca.crt, that is trusted too.
                            nullable: true
                            properties:
                              name:
                                description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                                type: string
                            required:
                            - name
                            type: object
                          endpoint:
                            description: The store's URL, without the bucket, such as https://s3.eu-west-1.amazonaws.com.
                            maxLength: 512
                            type: string
                            x-kubernetes-validations:
                            - message: >-
                                must be a URL with no path or credentials, such as
                                https://s3.eu-west-1.amazonaws.com
                              rule: self.matches(r'^https?://[^/@\s]+/?$')
                          forcePathStyle:
                            default: false
                            description: "Puts the bucket in the path rather than in the host name, as most self-hosted stores need. Default: false."
                            type: boolean
                          key:
                            default: ""
                            description: |-
                              The path in the bucket: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                              the bucket.
                            maxLength: 700
                            type: string
                          objectLock:
                            description: "Sends the checksums that a bucket with Object Lock demands. Default: false."
                            type: boolean
                          region:
                            description: "The bucket's region. Default: us-east-1."
                            nullable: true
                            type: string
                          serverSideEncryption:
                            description: Has the store encrypt what it is sent. {} uses the store's own key.
                            nullable: true
                            properties:
                              kmsKeyID:
                                description: "The ID, alias or ARN of a key in the store's key service (SSE-KMS). Default: the store's own key (SSE-S3)."
                                maxLength: 2048
                                minLength: 1
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be the key's ID, alias or ARN, in ASCII and with no spaces
                                  rule: self.matches(r'^[!-~]+$')
                            type: object
                        required:
                        - bucket
                        - endpoint
                        type: object
                        x-kubernetes-validations:
                        - message: >-
                            give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                            identity
                          rule: >-
                            has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                            self.ambientCredentials
                      snapshotRef:
                        description: An EtcdSnapshot in this namespace.
                        nullable: true
                        properties:
                          name:
                            description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: give exactly one of archive, snapshotRef, s3 and pvc
                      rule: "[has(self.s3), has(self.pvc), has(self.snapshotRef), has(self.archive)].exists_one(it, it)"
                    - message: name the snapshot's file in s3.key or pvc.subPath
                      rule: >-
                        (!has(self.s3) || self.s3.key != '') && (!has(self.pvc) || self.pvc.subPath !=
                        '')
                  target:
                    description: "The moment in fromSnapshot.archive to restore. Default: the latest."
                    nullable: true
                    properties:
                      incarnation:
                        description: |-
                          Whose data to restore, where the archive holds that of unrelated clusters. `quorate backup list` shows the
                          incarnations.
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: must be an incarnation as `quorate backup list` shows it, such as ed49da173881
                          rule: self.matches(r'^[a-z0-9]{1,63}$')
                      revision:
                        description: >-
                          The etcd revision to restore. It is the last that the data will have. Give this
                          or time.
                        format: int64
                        minimum: 1.0
                        nullable: true
                        type: integer
                      time:
                        anyOf:
                        - enum:
                          - a time with its zone, such as 2026-03-01T09:30:00Z
                        - not:
                            not:
                              format: date-time
                        description: >-
                          The time to restore, such as 2026-03-01T09:30:00Z. Nothing that was written
                          later is restored.
                        format: date-time
                        maxLength: 64
                        nullable: true
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: give revision or time, not both
                      rule: "!has(self.revision) || !has(self.time)"
                required:
                - approval
                type: object
                x-kubernetes-validations:
                - message: give exactly one of fromMember and fromSnapshot
                  rule: has(self.fromMember) != has(self.fromSnapshot)
                - message: target needs fromSnapshot.archive, since a file or a member holds one moment
                  rule: "!has(self.target) || has(self.fromSnapshot) && has(self.fromSnapshot.archive)"
              replicas:
                default: 3
                description: |-
                  The number of members. An odd number is best. 0 stops every Pod, and keeps the membership and the volumes.
                  Default: 3.
                format: int32
                maximum: 15.0
                minimum: 0.0
                type: integer
              requests:
                description: |-
                  Work to do once. Each request is carried out from its time on, as gates and the safety rules allow. A later time
                  asks again, and an earlier one does nothing. Removing one cancels what is left of it.
                nullable: true
                properties:
                  defragment:
                    description: Defragments the voters one by one, the leader last.
                    nullable: true
                    properties:
                      at:
                        anyOf:
                        - enum:
                          - a time with its zone, such as 2026-03-01T09:30:00Z
                        - not:
                            not:
                              format: date-time
                        description: The time from which to do it, such as 2026-03-01T09:30:00Z.
                        format: date-time
                        type: string
                    required:
                    - at
                    type: object
                  moveLeader:
                    description: Has the leader hand over to another member.
                    nullable: true
                    properties:
                      at:
                        anyOf:
                        - enum:
                          - a time with its zone, such as 2026-03-01T09:30:00Z
                        - not:
                            not:
                              format: date-time
                        description: The time from which to do it, such as 2026-03-01T09:30:00Z.
                        format: date-time
                        type: string
                      to:
                        description: "The name of the member that is to lead. Default: any other."
                        maxLength: 63
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: "must be the name of an object, with no namespace: up to 63 lower-case letters, digits, dots and hyphens"
                          rule: self.matches(r'^[a-z0-9.-]{1,63}$')
                    required:
                    - at
                    type: object
                  replace:
                    description: Has new members, on new volumes, take the place of some that are there.
                    nullable: true
                    properties:
                      at:
                        anyOf:
                        - enum:
                          - a time with its zone, such as 2026-03-01T09:30:00Z
                        - not:
                            not:
                              format: date-time
                        description: The time from which to do it, such as 2026-03-01T09:30:00Z.
                        format: date-time
                        type: string
                      members:
                        description: The names of the members to replace.
                        items:
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: "must be the name of an object, with no namespace: up to 63 lower-case letters, digits, dots and hyphens"
                            rule: self.matches(r'^[a-z0-9.-]{1,63}$')
                        maxItems: 16
                        minItems: 1
                        type: array
                    required:
                    - at
                    - members
                    type: object
                  restart:
                    description: Restarts, one by one, each member whose Pod was made up to the time in `at`.
                    nullable: true
                    properties:
                      at:
                        anyOf:
                        - enum:
                          - a time with its zone, such as 2026-03-01T09:30:00Z
                        - not:
                            not:
                              format: date-time
                        description: The time from which to do it, such as 2026-03-01T09:30:00Z.
                        format: date-time
                        type: string
                    required:
                    - at
                    type: object
                type: object
              resources:
                description: "The requests and limits of etcd's container. Default: requests of 100m CPU and 128Mi memory, and no limits."
                nullable: true
                properties:
                  limits:
                    additionalProperties:
                      anyOf:
                      - enum:
                        - a whole number, or an amount with its unit, such as 1.5Gi or 500m
                      - multipleOf: 1.0
                      maxLength: 32
                      minimum: 0.0
                      x-kubernetes-int-or-string: true
                    description: "The most of each resource that the container may use, such as memory: 1Gi."
                    type: object
                    x-kubernetes-validations:
                    - message: cpu must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                      rule: "!('cpu' in self) || type(self['cpu']) != string || isQuantity(self['cpu']) && !self['cpu'].matches('^[^+.0-9]|[nu]$')"
                    - message: memory must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                      rule: "!('memory' in self) || type(self['memory']) != string || isQuantity(self['memory']) && !self['memory'].matches('^[^+.0-9]|[nu]$')"
                    - message: >-
                        ephemeral-storage must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B
                        and no space
                      rule: "!('ephemeral-storage' in self) || type(self['ephemeral-storage']) != string || isQuantity(self['ephemeral-storage']) && !self['ephemeral-storage'].matches('^[^+.0-9]|[nu]$')"
                  requests:
                    additionalProperties:
                      anyOf:
                      - enum:
                        - a whole number, or an amount with its unit, such as 1.5Gi or 500m
                      - multipleOf: 1.0
                      maxLength: 32
                      minimum: 0.0
                      x-kubernetes-int-or-string: true
                    description: "The amount of each resource that is set aside for the container, such as cpu: 100m."
                    type: object
                    x-kubernetes-validations:
                    - message: cpu must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                      rule: "!('cpu' in self) || type(self['cpu']) != string || isQuantity(self['cpu']) && !self['cpu'].matches('^[^+.0-9]|[nu]$')"
                    - message: memory must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                      rule: "!('memory' in self) || type(self['memory']) != string || isQuantity(self['memory']) && !self['memory'].matches('^[^+.0-9]|[nu]$')"
                    - message: >-
                        ephemeral-storage must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B
                        and no space
                      rule: "!('ephemeral-storage' in self) || type(self['ephemeral-storage']) != string || isQuantity(self['ephemeral-storage']) && !self['ephemeral-storage'].matches('^[^+.0-9]|[nu]$')"
                type: object
              securityContext:
                description: |-
                  Who etcd and the agent run as. They must be able to read the data that is there. Default: user, group and
                  fsGroup 65532, or those that OpenShift assigns to the namespace.
                nullable: true
                properties:
                  fsGroup:
                    description: "The ID of the group that is given the volume's files. Default: their owner is left as it is."
                    format: int64
                    nullable: true
                    type: integer
                  runAsGroup:
                    description: "The ID of the primary group. Default: the container runtime's choice."
                    format: int64
                    nullable: true
                    type: integer
                  runAsUser:
                    description: "The user's ID. Default: the image's user."
                    format: int64
                    nullable: true
                    type: integer
                type: object
              service:
                description: |-
                  The Service that applications use. It changes in place, with no restart. A setting that is not given here is left
                  as it is on the Service, and one that is taken out goes back to its default.
                nullable: true
                properties:
                  allocateLoadBalancerNodePorts:
                    description: "Whether a load balancer's ports get node ports too. Default: true."
                    nullable: true
                    type: boolean
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for this Service alone. They win over additionalMetadata.
                    maxProperties: 128
                    type: object
                  externalTrafficPolicy:
                    description: |-
                      Whether traffic from outside goes to any member (Cluster), or only to one on the node that it reaches (Local).
                      Default: Cluster.
                    enum:
                    - Cluster
                    - Local
                    - null
                    nullable: true
                    type: string
                  internalTrafficPolicy:
                    description: "Whether a Pod's traffic goes to any member (Cluster), or only to one on its own node (Local). Default: Cluster."
                    enum:
                    - Cluster
                    - Local
                    - null
                    nullable: true
                    type: string
                  ipFamilies:
                    description: |-
                      The IP families of the Service's addresses. Kubernetes does not let the first change once the Service exists.
                      Default: Kubernetes chooses.
                    items:
                      enum:
                      - IPv4
                      - IPv6
                      type: string
                    maxItems: 2
                    type: array
                  ipFamilyPolicy:
                    description: "Whether the Service has an address in one IP family or in both. Default: SingleStack."
                    enum:
                    - SingleStack
                    - PreferDualStack
                    - RequireDualStack
                    - null
                    nullable: true
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for this Service alone. They win over additionalMetadata.
                    maxProperties: 128
                    type: object
                  loadBalancerClass:
                    description: >-
                      The class of the load balancer. Kubernetes lets it change only together with
                      the type.
                    maxLength: 317
                    minLength: 1
                    nullable: true
                    type: string
                  loadBalancerSourceRanges:
                    description: "The addresses that may reach the load balancer, such as 192.0.2.0/24. Default: any."
                    items:
                      maxLength: 43
                      type: string
                    maxItems: 256
                    type: array
                  ports:
                    description: "All of the Service's ports. Default: client, on 2379, or those that an adopted Service had."
                    items:
                      properties:
                        appProtocol:
                          description: The protocol that a service mesh or a load balancer should expect, such as grpc.
                          maxLength: 317
                          minLength: 1
                          nullable: true
                          type: string
                        name:
                          default: client
                          description: "The port's name, which no other may have. Default: client."
                          maxLength: 63
                          minLength: 1
                          type: string
                        nodePort:
                          description: "The port on each node, with type NodePort or LoadBalancer. Default: the one that it has, or any that is free."
                          format: int32
                          maximum: 65535.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                        port:
                          default: 2379
                          description: "The number that clients connect to. Default: 2379."
                          format: int32
                          maximum: 65535.0
                          minimum: 1.0
                          type: integer
                        targetPort:
                          description: |-
                            The number or name of the Pods' port. Default: 2380 if the name is peer, 2381 if it is metrics, and otherwise
                            2379.
                          maxLength: 15
                          nullable: true
                          x-kubernetes-int-or-string: true
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: each port number can be given only once
                      rule: self.all(one, self.exists_one(other, other.port == one.port))
                    - message: "one port must lead to etcd's clients' port: add one named client, with no targetPort"
                      rule: "size(self) == 0 || self.exists(port, has(port.targetPort) ? string(port.targetPort) in ['2379', 'client'] : !(port.name in ['peer', 'metrics']))"
                  sessionAffinity:
                    description: "With ClientIP, each client's connections go to the same member. Default: None."
                    enum:
                    - None
                    - ClientIP
                    - null
                    nullable: true
                    type: string
                  trafficDistribution:
                    description: "Which members a client's traffic should prefer, such as PreferSameZone. Default: none is preferred."
                    maxLength: 63
                    minLength: 1
                    nullable: true
                    type: string
                  type:
                    description: "The Service's type. Default: ClusterIP, or the type that an adopted Service had."
                    enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    - null
                    nullable: true
                    type: string
                type: object
                x-kubernetes-validations:
                - message: "keys under etcd.quorate.dev/ are the operator's: use another prefix"
                  rule: >-
                    (!has(self.labels) || self.labels.all(key,
                    !key.startsWith('etcd.quorate.dev/'))) && (!has(self.annotations) || self.annotations.all(key,
                    !key.startsWith('etcd.quorate.dev/')))
                - message: "nodePort and externalTrafficPolicy need type: NodePort or LoadBalancer"
                  rule: >-
                    has(self.type) && self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)
                    && (!has(self.ports) || self.ports.all(port, !has(port.nodePort)))
                - message: "loadBalancerClass, loadBalancerSourceRanges and allocateLoadBalancerNodePorts need type: LoadBalancer"
                  rule: >-
                    has(self.type) && self.type == 'LoadBalancer' || !has(self.loadBalancerClass)
                    && !has(self.loadBalancerSourceRanges) && !has(self.allocateLoadBalancerNodePorts)
                - message: "two ipFamilies need ipFamilyPolicy: PreferDualStack or RequireDualStack"
                  rule: "!has(self.ipFamilies) || size(self.ipFamilies) < 2 || has(self.ipFamilyPolicy) && self.ipFamilyPolicy != 'SingleStack'"
              storage:
                default:
                  medium: ""
                  size: 1Gi
                description: Where each member keeps its data.
                properties:
                  accessModes:
                    description: |-
                      The access modes of claims that are made from now on, since Kubernetes cannot change those of a claim.
                      ReadOnlyMany is refused. Default: ReadWriteOnce.
                    items:
                      enum:
                      - ReadWriteOnce
                      - ReadWriteOncePod
                      - ReadWriteMany
                      - ReadOnlyMany
                      type: string
                    maxItems: 4
                    type: array
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the claims. They change in place, with no restart.
                    maxProperties: 128
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the claims. They change in place, with no restart.
                    maxProperties: 128
                    type: object
                  medium:
                    default: ""
                    description: "Empty for a volume, or Memory for data that goes with its Pod. It cannot be changed. Default: a volume."
                    enum:
                    - ""
                    - Memory
                    type: string
                    x-kubernetes-validations:
                    - message: "cannot be changed: create a new cluster"
                      rule: self == oldSelf
                  size:
                    anyOf:
                    - enum:
                      - a whole number, or an amount with its unit, such as 1.5Gi or 500m
                    - multipleOf: 1.0
                    default: 1Gi
                    description: |-
                      The size of each member's volume. Volumes grow in place if their class allows, and otherwise by replacing the
                      members one by one. It can go back no further than status.volumeSize. Default: 1Gi.
                    maxLength: 32
                    minimum: 0.0
                    nullable: true
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be at least 64Mi. Write the unit too, as in 10Gi
                      rule: "!isQuantity(string(self)) || quantity(string(self)).compareTo(quantity('64Mi')) >= 0"
                    - message: must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                      rule: type(self) != string || isQuantity(self) && !self.matches('^[^+.0-9]|[nu]$')
                  storageClassName:
                    description: "The StorageClass of the claims. Changing it replaces the members one by one. Default: the default class."
                    nullable: true
                    type: string
                type: object
                x-kubernetes-validations:
                - message: "a cluster in Memory has no volumes: remove storageClassName"
                  rule: self.medium != 'Memory' || !has(self.storageClassName)
                - fieldPath: .accessModes
                  message: "etcd must write to its volume: remove ReadOnlyMany"
                  rule: "!has(self.accessModes) || !('ReadOnlyMany' in self.accessModes)"
                - fieldPath: .accessModes
                  message: "Kubernetes allows no other mode beside ReadWriteOncePod: give it alone"
                  rule: "!has(self.accessModes) || size(self.accessModes) == 1 || !('ReadWriteOncePod' in self.accessModes)"
                - message: "keys under etcd.quorate.dev/ are the operator's: use another prefix"
                  rule: >-
                    (!has(self.labels) || self.labels.all(key,
                    !key.startsWith('etcd.quorate.dev/'))) && (!has(self.annotations) || self.annotations.all(key,
                    !key.startsWith('etcd.quorate.dev/')))
              tls:
                description: |-
                  TLS for clients and for peers. Each can be turned on, and its source changed, while the cluster runs. Default: there
                  is none.
                nullable: true
                properties:
                  client:
                    description: >-
                      TLS between applications and members. Give exactly one of managed,
                      serverSecretRef and certManager.
                    nullable: true
                    properties:
                      allowPlaintext:
                        description: |-
                          Also takes plaintext on the same port, while applications move over. It lets anyone in without a certificate.
                          Default: false.
                        type: boolean
                      certManager:
                        description: Has cert-manager issue the certificates.
                        nullable: true
                        properties:
                          dnsNames:
                            description: >-
                              More names for the members' server certificate, such as a load balancer's. A
                              change restarts nothing.
                            items:
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: >-
                                  must be a DNS name such as etcd.corp.example or *.corp.example, with no scheme,
                                  port or final dot; an address goes in ipAddresses
                                rule: >-
                                  self.matches('^([*][.])?[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?([.][A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?)*$') && !self.matches('(^|[.])[0-9]+$')
                            maxItems: 64
                            type: array
                          duration:
                            anyOf:
                            - enum:
                              - a duration with its unit, such as 720h
                            - maximum: 0.0
                              minimum: 1.0
                            description: "How long a certificate should last, in h, m or s, and at least 1h. Default: cert-manager's, which is 2160h."
                            maxLength: 16
                            nullable: true
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration in h, m or s of at least 1h, such as 720h
                              rule: >-
                                self.matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self) >= duration('1h')
                          ipAddresses:
                            description: >-
                              More IPv4 or IPv6 addresses for the members' server certificate. A change
                              restarts nothing.
                            items:
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: >-
                                  must be one IP address such as 192.0.2.7 or 2001:db8::7, with no brackets, port
                                  or prefix length; a name goes in dnsNames
                                rule: >-
                                  self.matches('^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])([.](25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])){3}|(([0-9A-Fa-f]{1,4}:){6}|::([0-9A-Fa-f]{1,4}:){5}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,0})?::([0-9A-Fa-f]{1,4}:){4}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,1})?::([0-9A-Fa-f]{1,4}:){3}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,2})?::([0-9A-Fa-f]{1,4}:){2}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,3})?::([0-9A-Fa-f]{1,4}:){1}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,4})?::([0-9A-Fa-f]{1,4}:){0})([0-9A-Fa-f]{1,4}:[0-9A-Fa-f]{1,4}|(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])([.](25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])){3})|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,5})?::[0-9A-Fa-f]{1,4}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,6})?::)$')
                            maxItems: 64
                            type: array
                          operatorClientIssuerRef:
                            description: >-
                              The issuer of the operator's certificate and of <cluster>-client-tls. With it,
                              every client needs a certificate.
                            nullable: true
                            properties:
                              caKey:
                                description: "The key of the Secret that holds the CA. Default: ca.crt."
                                nullable: true
                                type: string
                              caName:
                                description: A Secret to take the issuer's CA from, if it fills in no ca.crt.
                                maxLength: 253
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be the name of a Secret in this namespace
                                  rule: self.matches('^[a-z0-9.-]+$')
                              group:
                                description: "The API group of an external issuer. Default: cert-manager.io."
                                maxLength: 253
                                minLength: 1
                                nullable: true
                                type: string
                              kind:
                                default: Issuer
                                description: "Issuer, ClusterIssuer, or with group, the kind of an external issuer. Default: Issuer."
                                maxLength: 63
                                minLength: 1
                                type: string
                              name:
                                description: The issuer's name. An Issuer must be in this namespace.
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: >-
                                kind must be Issuer or ClusterIssuer, unless group names an external issuer,
                                such as awspca.cert-manager.io
                              rule: >-
                                self.kind in ['Issuer', 'ClusterIssuer'] || has(self.group) && self.group !=
                                'cert-manager.io'
                          privateKey:
                            description: "The kind of key to ask for. Default: cert-manager's, which is RSA with 2048 bits."
                            nullable: true
                            properties:
                              algorithm:
                                description: The key's algorithm.
                                enum:
                                - RSA
                                - ECDSA
                                - Ed25519
                                type: string
                              size:
                                description: |-
                                  The key's size in bits: 2048, 3072 or 4096 for RSA, and 256 or 384 for ECDSA. Ed25519 has none. Default: the
                                  smallest.
                                format: int32
                                nullable: true
                                type: integer
                            required:
                            - algorithm
                            type: object
                            x-kubernetes-validations:
                            - message: >-
                                size must be 2048, 3072 or 4096 for RSA, 256 or 384 for ECDSA, and left out for
                                Ed25519
                              rule: "!has(self.size) || self.algorithm == 'RSA' && self.size in [2048, 3072, 4096] || self.algorithm == 'ECDSA' && self.size in [256, 384]"
                          serverIssuerRef:
                            description: The issuer of the members' server certificate.
                            properties:
                              caKey:
                                description: "The key of the Secret that holds the CA. Default: ca.crt."
                                nullable: true
                                type: string
                              caName:
                                description: A Secret to take the issuer's CA from, if it fills in no ca.crt.
                                maxLength: 253
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be the name of a Secret in this namespace
                                  rule: self.matches('^[a-z0-9.-]+$')
                              group:
                                description: "The API group of an external issuer. Default: cert-manager.io."
                                maxLength: 253
                                minLength: 1
                                nullable: true
                                type: string
                              kind:
                                default: Issuer
                                description: "Issuer, ClusterIssuer, or with group, the kind of an external issuer. Default: Issuer."
                                maxLength: 63
                                minLength: 1
                                type: string
                              name:
                                description: The issuer's name. An Issuer must be in this namespace.
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: >-
                                kind must be Issuer or ClusterIssuer, unless group names an external issuer,
                                such as awspca.cert-manager.io
                              rule: >-
                                self.kind in ['Issuer', 'ClusterIssuer'] || has(self.group) && self.group !=
                                'cert-manager.io'
                        required:
                        - serverIssuerRef
                        type: object
                      managed:
                        description: |-
                          Has the operator issue the certificates, for mutual TLS. Applications use the Secret <cluster>-client-tls. {}
                          turns it on.
                        nullable: true
                        properties:
                          caGeneration:
                            default: 0
                            description: "Raise this number to rotate the CA now. Default: 0."
                            format: int32
                            minimum: 0.0
                            type: integer
                          caLifetime:
                            anyOf:
                            - enum:
                              - a duration with its unit, such as 720h
                            - maximum: 0.0
                              minimum: 1.0
                            default: 87600h
                            description: |-
                              How long a CA lasts, in h, m or s. It is rotated after two thirds of that, which takes three rollouts.
                              Default: 87600h, which is ten years.
                            maxLength: 16
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration in h, m or s of at least 10m, such as 720h
                              rule: >-
                                self.matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self) >= duration('10m')
                          caOverlap:
                            anyOf:
                            - enum:
                              - a duration with its unit, such as 720h
                            - maximum: 0.0
                              minimum: 1.0
                            default: 720h
                            description: |-
                              How long a new CA is trusted before it signs, and the old one after, in h, m or s. At most a ninth of caLifetime
                              is used. Default: 720h, which is 30 days.
                            maxLength: 16
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration in h, m or s of at least 0s, such as 720h
                              rule: >-
                                self.matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self) >= duration('0s')
                          clientCertificates:
                            description: |-
                              Whether every client must show a certificate. With false, <cluster>-client-tls holds only ca.crt, and it takes
                              auth to keep anyone out. Default: true.
                            nullable: true
                            type: boolean
                          clientName:
                            default: client
                            description: |-
                              The common name in <cluster>-client-tls, which is the etcd user once auth is enabled. "" is none, which clients
                              of etcd's HTTP gateway need. Default: client.
                            maxLength: 64
                            type: string
                          dnsNames:
                            description: >-
                              More names for the members' server certificate, such as a load balancer's. A
                              change restarts nothing.
                            items:
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: >-
                                  must be a DNS name such as etcd.corp.example or *.corp.example, with no scheme,
                                  port or final dot; an address goes in ipAddresses
                                rule: >-
                                  self.matches('^([*][.])?[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?([.][A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?)*$') && !self.matches('(^|[.])[0-9]+$')
                            maxItems: 64
                            type: array
                          ipAddresses:
                            description: >-
                              More IPv4 or IPv6 addresses for the members' server certificate. A change
                              restarts nothing.
                            items:
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: >-
                                  must be one IP address such as 192.0.2.7 or 2001:db8::7, with no brackets, port
                                  or prefix length; a name goes in dnsNames
                                rule: >-
                                  self.matches('^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])([.](25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])){3}|(([0-9A-Fa-f]{1,4}:){6}|::([0-9A-Fa-f]{1,4}:){5}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,0})?::([0-9A-Fa-f]{1,4}:){4}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,1})?::([0-9A-Fa-f]{1,4}:){3}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,2})?::([0-9A-Fa-f]{1,4}:){2}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,3})?::([0-9A-Fa-f]{1,4}:){1}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,4})?::([0-9A-Fa-f]{1,4}:){0})([0-9A-Fa-f]{1,4}:[0-9A-Fa-f]{1,4}|(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])([.](25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])){3})|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,5})?::[0-9A-Fa-f]{1,4}|([0-9A-Fa-f]{1,4}(:[0-9A-Fa-f]{1,4}){0,6})?::)$')
                            maxItems: 64
                            type: array
                          lifetime:
                            anyOf:
                            - enum:
                              - a duration with its unit, such as 720h
                            - maximum: 0.0
                              minimum: 1.0
                            default: 2160h
                            description: |-
                              How long a certificate lasts, in h, m or s. It is renewed after two thirds of that, with no restart.
                              Default: 2160h, which is 90 days.
                            maxLength: 16
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration in h, m or s of at least 1m, such as 720h
                              rule: >-
                                self.matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self) >= duration('1m')
                        type: object
                      operatorClientSecretRef:
                        description: |-
                          A Secret with the operator's certificate, for use with serverSecretRef. With it, every client needs one, from
                          the server's CA unless caName gives another.
                        nullable: true
                        properties:
                          caKey:
                            description: "The key of the Secret that holds the CA. Default: ca.crt."
                            nullable: true
                            type: string
                          caName:
                            description: The name of another Secret to take the CA from.
                            nullable: true
                            type: string
                            x-kubernetes-validations:
                            - message: "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens"
                              rule: self.matches(r'^[a-z0-9.-]{1,253}$')
                          certKey:
                            description: "The key of the Secret that holds the certificate. Default: tls.crt."
                            nullable: true
                            type: string
                          keyKey:
                            description: "The key of the Secret that holds the private key. Default: tls.key."
                            nullable: true
                            type: string
                          name:
                            description: >-
                              The name of a Secret in this namespace. A change to that Secret is checked, and
                              then picked up.
                            type: string
                            x-kubernetes-validations:
                            - message: "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens"
                              rule: self.matches(r'^[a-z0-9.-]{1,253}$')
                        required:
                        - name
                        type: object
                      serverSecretRef:
                        description: |-
                          A Secret with the members' certificate, in tls.crt, tls.key and ca.crt. It must be valid for
                          <cluster>.<namespace>.svc, or for the members' own names.
                        nullable: true
                        properties:
                          caKey:
                            description: "The key of the Secret that holds the CA. Default: ca.crt."
                            nullable: true
                            type: string
                          caName:
                            description: The name of another Secret to take the CA from.
                            nullable: true
                            type: string
                            x-kubernetes-validations:
                            - message: "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens"
                              rule: self.matches(r'^[a-z0-9.-]{1,253}$')
                          certKey:
                            description: "The key of the Secret that holds the certificate. Default: tls.crt."
                            nullable: true
                            type: string
                          keyKey:
                            description: "The key of the Secret that holds the private key. Default: tls.key."
                            nullable: true
                            type: string
                          name:
                            description: >-
                              The name of a Secret in this namespace. A change to that Secret is checked, and
                              then picked up.
                            type: string
                            x-kubernetes-validations:
                            - message: "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens"
                              rule: self.matches(r'^[a-z0-9.-]{1,253}$')
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: give exactly one of managed, serverSecretRef and certManager
                      rule: "[has(self.managed), has(self.serverSecretRef), has(self.certManager)].exists_one(it, it)"
                    - message: operatorClientSecretRef goes only with serverSecretRef
                      rule: "!has(self.operatorClientSecretRef) || has(self.serverSecretRef)"
                  peer:
                    description: >-
                      TLS among the members, which is mutual but for auto. Give exactly one of
                      managed, secretRef, certManager and auto.
                    nullable: true
                    properties:
                      auto:
                        description: |-
                          Uses etcd's --peer-auto-tls, which encrypts but verifies nobody. It is for adopting a cluster that has it. {}
                          turns it on.
                        nullable: true
                        type: object
                      certManager:
                        description: Has cert-manager issue the certificate.
                        nullable: true
                        properties:
                          duration:
                            anyOf:
                            - enum:
                              - a duration with its unit, such as 720h
                            - maximum: 0.0
                              minimum: 1.0
                            description: "How long a certificate should last, in h, m or s, and at least 1h. Default: cert-manager's, which is 2160h."
                            maxLength: 16
                            nullable: true
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration in h, m or s of at least 1h, such as 720h
                              rule: >-
                                self.matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self) >= duration('1h')
                          issuerRef:
                            description: The issuer of the certificate that the members show each other.
                            properties:
                              caKey:
                                description: "The key of the Secret that holds the CA. Default: ca.crt."
                                nullable: true
                                type: string
                              caName:
                                description: A Secret to take the issuer's CA from, if it fills in no ca.crt.
                                maxLength: 253
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be the name of a Secret in this namespace
                                  rule: self.matches('^[a-z0-9.-]+$')
                              group:
                                description: "The API group of an external issuer. Default: cert-manager.io."
                                maxLength: 253
                                minLength: 1
                                nullable: true
                                type: string
                              kind:
                                default: Issuer
                                description: "Issuer, ClusterIssuer, or with group, the kind of an external issuer. Default: Issuer."
                                maxLength: 63
                                minLength: 1
                                type: string
                              name:
                                description: The issuer's name. An Issuer must be in this namespace.
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: >-
                                kind must be Issuer or ClusterIssuer, unless group names an external issuer,
                                such as awspca.cert-manager.io
                              rule: >-
                                self.kind in ['Issuer', 'ClusterIssuer'] || has(self.group) && self.group !=
                                'cert-manager.io'
                          privateKey:
                            description: "The kind of key to ask for. Default: cert-manager's, which is RSA with 2048 bits."
                            nullable: true
                            properties:
                              algorithm:
                                description: The key's algorithm.
                                enum:
                                - RSA
                                - ECDSA
                                - Ed25519
                                type: string
                              size:
                                description: |-
                                  The key's size in bits: 2048, 3072 or 4096 for RSA, and 256 or 384 for ECDSA. Ed25519 has none. Default: the
                                  smallest.
                                format: int32
                                nullable: true
                                type: integer
                            required:
                            - algorithm
                            type: object
                            x-kubernetes-validations:
                            - message: >-
                                size must be 2048, 3072 or 4096 for RSA, 256 or 384 for ECDSA, and left out for
                                Ed25519
                              rule: "!has(self.size) || self.algorithm == 'RSA' && self.size in [2048, 3072, 4096] || self.algorithm == 'ECDSA' && self.size in [256, 384]"
                        required:
                        - issuerRef
                        type: object
                      managed:
                        description: >-
                          Has the operator issue the certificate, from a CA that is this cluster's alone.
                          {} turns it on.
                        nullable: true
                        properties:
                          caGeneration:
                            default: 0
                            description: "Raise this number to rotate the CA now. Default: 0."
                            format: int32
                            minimum: 0.0
                            type: integer
                          caLifetime:
                            anyOf:
                            - enum:
                              - a duration with its unit, such as 720h
                            - maximum: 0.0
                              minimum: 1.0
                            default: 87600h
                            description: |-
                              How long a CA lasts, in h, m or s. It is rotated after two thirds of that, which takes three rollouts.
                              Default: 87600h, which is ten years.
                            maxLength: 16
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration in h, m or s of at least 10m, such as 720h
                              rule: >-
                                self.matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self) >= duration('10m')
                          caOverlap:
                            anyOf:
                            - enum:
                              - a duration with its unit, such as 720h
                            - maximum: 0.0
                              minimum: 1.0
                            default: 720h
                            description: |-
                              How long a new CA is trusted before it signs, and the old one after, in h, m or s. At most a ninth of caLifetime
                              is used. Default: 720h, which is 30 days.
                            maxLength: 16
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration in h, m or s of at least 0s, such as 720h
                              rule: >-
                                self.matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self) >= duration('0s')
                          lifetime:
                            anyOf:
                            - enum:
                              - a duration with its unit, such as 720h
                            - maximum: 0.0
                              minimum: 1.0
                            default: 2160h
                            description: |-
                              How long a certificate lasts, in h, m or s. It is renewed after two thirds of that, with no restart.
                              Default: 2160h, which is 90 days.
                            maxLength: 16
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration in h, m or s of at least 1m, such as 720h
                              rule: >-
                                self.matches('^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$') && duration(self) >= duration('1m')
                        type: object
                      secretRef:
                        description: |-
                          A Secret with one certificate for all members, in tls.crt, tls.key and ca.crt. It must be valid for
                          *.<cluster>-headless.<namespace>.svc, as a server and as a client.
                        nullable: true
                        properties:
                          caKey:
                            description: "The key of the Secret that holds the CA. Default: ca.crt."
                            nullable: true
                            type: string
                          caName:
                            description: The name of another Secret to take the CA from.
                            nullable: true
                            type: string
                            x-kubernetes-validations:
                            - message: "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens"
                              rule: self.matches(r'^[a-z0-9.-]{1,253}$')
                          certKey:
                            description: "The key of the Secret that holds the certificate. Default: tls.crt."
                            nullable: true
                            type: string
                          keyKey:
                            description: "The key of the Secret that holds the private key. Default: tls.key."
                            nullable: true
                            type: string
                          name:
                            description: >-
                              The name of a Secret in this namespace. A change to that Secret is checked, and
                              then picked up.
                            type: string
                            x-kubernetes-validations:
                            - message: "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens"
                              rule: self.matches(r'^[a-z0-9.-]{1,253}$')
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: give exactly one of managed, secretRef, certManager and auto
                      rule: "[has(self.managed), has(self.secretRef), has(self.certManager), has(self.auto)].exists_one(it, it)"
                type: object
              tolerations:
                description: The taints that the members' Pods and the agent's tolerate.
                items:
                  description: >-
                    The pod this Toleration is attached to tolerates any taint that matches the
                    triple <key,value,effect> using the matching operator <operator>.
                  properties:
                    effect:
                      description: >-
                        Effect indicates the taint effect to match. Empty means match all taint
                        effects. When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: >-
                        Key is the taint key that the toleration applies to. Empty means match all
                        taint keys. If the key is empty, operator must be Exists; this combination means to
                        match all values and all keys.
                      type: string
                    operator:
                      description: >-
                        Operator represents a key's relationship to the value. Valid operators are
                        Exists and Equal. Defaults to Equal. Exists is equivalent to wildcard for value, so
                        that a pod can tolerate all taints of a particular category.
                      type: string
                    tolerationSeconds:
                      description: >-
                        TolerationSeconds represents the period of time the toleration (which must be
                        of effect NoExecute, otherwise this field is ignored) tolerates the taint. By
                        default, it is not set, which means tolerate the taint forever (do not evict). Zero
                        and negative values will be treated as 0 (evict immediately) by the system.
                      format: int64
                      type: integer
                    value:
                      description: >-
                        Value is the taint value the toleration matches to. If the operator is Exists,
                        the value should be empty, otherwise just a regular string.
                      type: string
                  type: object
                type: array
              topologySpreadConstraints:
                description: "How the members' Pods are spread. Default: members prefer different zones."
                items:
                  description: >-
                    TopologySpreadConstraint specifies how to spread matching pods among the given
                    topology.
                  properties:
                    labelSelector:
                      description: >-
                        LabelSelector is used to find matching pods. Pods that match this label
                        selector are counted to determine the number of pods in their corresponding topology
                        domain.
                      properties:
                        matchExpressions:
                          description: >-
                            matchExpressions is a list of label selector requirements. The requirements are
                            ANDed.
                          items:
                            description: >-
                              A label selector requirement is a selector that contains values, a key, and an
                              operator that relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector applies to.
                                type: string
                              operator:
                                description: >-
                                  operator represents a key's relationship to a set of values. Valid operators
                                  are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: >-
                                  values is an array of string values. If the operator is In or NotIn, the values
                                  array must be non-empty. If the operator is Exists or DoesNotExist, the values
                                  array must be empty. This array is replaced during a strategic merge patch.
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: >-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the
                            matchLabels map is equivalent to an element of matchExpressions, whose key field is
                            "key", the operator is "In", and the values array contains only "value". The
                            requirements are ANDed.
                          type: object
                      type: object
                    matchLabelKeys:
                      description: |-
                        MatchLabelKeys is a set of pod label keys to select the pods over which spreading will be calculated. The keys are used to lookup values from the incoming pod labels, those key-value labels are ANDed with labelSelector to select the group of existing pods over which spreading will be calculated for the incoming pod. The same key is forbidden to exist in both MatchLabelKeys and LabelSelector. MatchLabelKeys cannot be set when LabelSelector isn't set. Keys that don't exist in the incoming pod labels will be ignored. A null or empty list means only match against labelSelector.

                        This is a beta field and requires the MatchLabelKeysInPodTopologySpread feature gate to be enabled (enabled by default).
                      items:
                        type: string
                      type: array
                    maxSkew:
                      description: "MaxSkew describes the degree to which pods may be unevenly distributed. When `whenUnsatisfiable=DoNotSchedule`, it is the maximum permitted difference between the number of matching pods in the target topology and the global minimum. The global minimum is the minimum number of matching pods in an eligible domain or zero if the number of eligible domains is less than MinDomains. For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same labelSelector spread as 2/2/1: In this case, the global minimum is 1. | zone1 | zone2 | zone3 | |  P P  |  P P  |   P   | - if MaxSkew is 1, incoming pod can only be scheduled to zone3 to become 2/2/2; scheduling it onto zone1(zone2) would make the ActualSkew(3-1) on zone1(zone2) violate MaxSkew(1). - if MaxSkew is 2, incoming pod can be scheduled onto any zone. When `whenUnsatisfiable=ScheduleAnyway`, it is used to give higher precedence to topologies that satisfy it. It's a required field. Default value is 1 and 0 is not allowed."
                      format: int32
                      type: integer
                    minDomains:
                      description: |-
                        MinDomains indicates a minimum number of eligible domains. When the number of eligible domains with matching topology keys is less than minDomains, Pod Topology Spread treats "global minimum" as 0, and then the calculation of Skew is performed. And when the number of eligible domains with matching topology keys equals or greater than minDomains, this value has no effect on scheduling. As a result, when the number of eligible domains is less than minDomains, scheduler won't schedule more than maxSkew Pods to those domains. If value is nil, the constraint behaves as if MinDomains is equal to 1. Valid values are integers greater than 0. When value is not nil, WhenUnsatisfiable must be DoNotSchedule.

                        For example, in a 3-zone cluster, MaxSkew is set to 2, MinDomains is set to 5 and pods with the same labelSelector spread as 2/2/2: | zone1 | zone2 | zone3 | |  P P  |  P P  |  P P  | The number of domains is less than 5(MinDomains), so "global minimum" is treated as 0. In this situation, new pod with the same labelSelector cannot be scheduled, because computed skew will be 3(3 - 0) if new Pod is scheduled to any of the three zones, it will violate MaxSkew.
                      format: int32
                      type: integer
                    nodeAffinityPolicy:
                      description: |-
                        NodeAffinityPolicy indicates how we will treat Pod's nodeAffinity/nodeSelector when calculating pod topology spread skew. Options are: - Honor: only nodes matching nodeAffinity/nodeSelector are included in the calculations. - Ignore: nodeAffinity/nodeSelector are ignored. All nodes are included in the calculations.

                        If this value is nil, the behavior is equivalent to the Honor policy.
                      type: string
                    nodeTaintsPolicy:
                      description: |-
                        NodeTaintsPolicy indicates how we will treat node taints when calculating pod topology spread skew. Options are: - Honor: nodes without taints, along with tainted nodes for which the incoming pod has a toleration, are included. - Ignore: node taints are ignored. All nodes are included.

                        If this value is nil, the behavior is equivalent to the Ignore policy.
                      type: string
                    topologyKey:
                      description: >-
                        TopologyKey is the key of node labels. Nodes that have a label with this key
                        and identical values are considered to be in the same topology. We consider each
                        <key, value> as a "bucket", and try to put balanced number of pods into each
                        bucket. We define a domain as a particular instance of a topology. Also, we define an
                        eligible domain as a domain whose nodes meet the requirements of
                        nodeAffinityPolicy and nodeTaintsPolicy. e.g. If TopologyKey is "kubernetes.io/hostname", each
                        Node is a domain of that topology. And, if TopologyKey is
                        "topology.kubernetes.io/zone", each zone is a domain of that topology. It's a required field.
                      type: string
                    whenUnsatisfiable:
                      description: |-
                        WhenUnsatisfiable indicates how to deal with a pod if it doesn't satisfy the spread constraint. - DoNotSchedule (default) tells the scheduler not to schedule it. - ScheduleAnyway tells the scheduler to schedule the pod in any location,
                          but giving higher precedence to topologies that would help reduce the
                          skew.
                        A constraint is considered "Unsatisfiable" for an incoming pod if and only if every possible node assignment for that pod would violate "MaxSkew" on some topology. For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same labelSelector spread as 3/1/1: | zone1 | zone2 | zone3 | | P P P |   P   |   P   | If WhenUnsatisfiable is set to DoNotSchedule, incoming pod can only be scheduled to zone2(zone3) to become 3/2/1(3/1/2) as ActualSkew(2-1) on zone2(zone3) satisfies MaxSkew(1). In other words, the cluster can still be imbalanced, but scheduler won't make it *more* imbalanced. It's a required field.
                      type: string
                  required:
                  - maxSkew
                  - topologyKey
                  - whenUnsatisfiable
                  type: object
                type: array
              version:
                anyOf:
                - enum:
                  - a full version, such as 3.6.17
                - maximum: 0.0
                  minimum: 1.0
                description: |-
                  The etcd version, from 3.5.11 to 3.7, such as 3.6.17. It can move by one minor version at a time, in either
                  direction.
                maxLength: 16
                type: string
                x-kubernetes-validations:
                - message: must be a full etcd version from 3.5.11 to 3.7, such as 3.6.17
                  rule: self.matches('^v?3[.](5[.](1[1-9]|[2-9][0-9])|[67][.](0|[1-9][0-9]?))$')
            required:
            - version
            type: object
            x-kubernetes-validations:
            - message: "replicas: 0 would lose the data of a cluster whose storage.medium is Memory: delete the cluster instead"
              rule: self.replicas > 0 || self.storage.medium != 'Memory'
            - message: "data cannot be restored into a cluster whose storage.medium is Memory: use volumes"
              rule: >-
                self.storage.medium != 'Memory' || !has(self.recovery) && (!has(self.bootstrap)
                || !has(self.bootstrap.restore))
            - message: "a single member cannot be replaced without a spare: set disruptions.roomForSpare to true"
              rule: self.replicas != 1 || self.disruptions.roomForSpare
            - message: "the cluster has an image of its own: give each of intermediateVersions an image too"
              rule: "!has(self.image) || !has(self.intermediateVersions) || self.intermediateVersions.all(stop, has(stop.image))"
          status:
            description: What the operator last saw of the cluster.
            nullable: true
            properties:
              agentImage:
                description: The image of the Pods that move backups.
                nullable: true
                type: string
              certificates:
                description: When each certificate in use expires.
                items:
                  properties:
                    name:
                      description: "Which certificate it is: peer, server, operator, application, or a CA: peer-ca, server-ca or client-ca."
                      type: string
                    notAfter:
                      description: When it expires.
                      format: date-time
                      type: string
                  required:
                  - name
                  - notAfter
                  type: object
                type: array
              clusterID:
                description: etcd's ID of the cluster, in hexadecimal.
                nullable: true
                type: string
              conditions:
                description: |-
                  Initialized (it has formed), Available (a linearizable read just succeeded), Ready (it matches the whole spec),
                  Stalled (it makes no progress, and why), Held (a gate says no) and Spread (no node or zone holds a majority of
                  the voters that need not). With spec.backup, also BackedUp, and with its `verify`, BackupVerified.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              continuousBackup:
                description: |-
                  The latest stretch of history in which any moment can be restored. While the cluster is written to, it is brought up
                  to date twice a minute.
                nullable: true
                properties:
                  from:
                    description: The first moment of that stretch.
                    properties:
                      revision:
                        description: The etcd revision.
                        format: int64
                        type: integer
                      time:
                        description: A time by which that revision had been written.
                        format: date-time
                        type: string
                    required:
                    - revision
                    - time
                    type: object
                  lagSeconds:
                    description: For how many seconds the oldest write that is not stored yet has waited.
                    format: int64
                    type: integer
                  to:
                    description: The last moment of that stretch.
                    properties:
                      revision:
                        description: The etcd revision.
                        format: int64
                        type: integer
                      time:
                        description: A time by which that revision had been written.
                        format: date-time
                        type: string
                    required:
                    - revision
                    - time
                    type: object
                required:
                - from
                - lagSeconds
                - to
                type: object
              holds:
                description: Each gate that says no, and to what.
                items:
                  properties:
                    change:
                      description: What it holds, such as "restarting demo-1".
                      type: string
                    changeID:
                      description: The ID by which a person can approve that change.
                      type: string
                    failed:
                      description: Whether the gate holds because it failed, or has not loaded.
                      type: boolean
                    gate:
                      description: The name of the EtcdPolicy.
                      type: string
                    reason:
                      description: Why the gate says no.
                      type: string
                    until:
                      description: When the gate expects to allow it.
                      format: date-time
                      nullable: true
                      type: string
                  required:
                  - change
                  - changeID
                  - gate
                  - reason
                  type: object
                type: array
              incarnation:
                description: >-
                  The random ID that every object of this cluster carries. It tells the cluster
                  from an earlier one of its name.
                nullable: true
                type: string
              lastBackup:
                description: The latest scheduled snapshot that is complete.
                nullable: true
                properties:
                  snapshot:
                    description: The EtcdSnapshot's name.
                    type: string
                  time:
                    description: When it was taken.
                    format: date-time
                    type: string
                required:
                - snapshot
                - time
                type: object
              members:
                description: Each member, including those that are joining or leaving.
                items:
                  description: What the operator last saw of the member.
                  properties:
                    alarms:
                      description: The alarms that etcd has raised for it, such as NOSPACE or CORRUPT.
                      items:
                        type: string
                      type: array
                    health:
                      description: Whether it is healthy, unhealthy or unknown.
                      type: string
                    healthSince:
                      description: When its health last changed.
                      format: date-time
                      type: string
                    leader:
                      description: Whether it is the leader.
                      type: boolean
                    memberID:
                      description: Its etcd ID, in hexadecimal.
                      nullable: true
                      type: string
                    name:
                      description: The name of the member, of its Pod and of its EtcdMember.
                      type: string
                    node:
                      description: The node that its Pod is on.
                      nullable: true
                      type: string
                    outdated:
                      description: Whether its Pod was made from an older spec.
                      type: boolean
                    ownership:
                      description: |-
                        owned (it counts as a replica), disowned (it runs until it is retired) or foreign (someone else added it to
                        etcd).
                      type: string
                    problem:
                      description: Why it is not healthy, such as data-lost, crash-loop or no-quorum.
                      nullable: true
                      type: string
                    role:
                      description: "Its place in etcd's membership: pending (not added yet), learner, voter or removed."
                      type: string
                    version:
                      description: The etcd version that last ran on its data.
                      nullable: true
                      type: string
                  required:
                  - health
                  - healthSince
                  - leader
                  - name
                  - outdated
                  - ownership
                  - role
                  type: object
                type: array
              observedGeneration:
                description: The metadata.generation that this status is about.
                format: int64
                nullable: true
                type: integer
              operator:
                description: The namespace and name of the Lease of the operator that runs this cluster.
                nullable: true
                type: string
              pendingEdit:
                description: The edit that has yet to reach every member.
                nullable: true
                properties:
                  fields:
                    description: The fields of the spec that differ from what runs.
                    items:
                      type: string
                    type: array
                  id:
                    description: The edit's ID, as gates see it.
                    type: string
                  since:
                    description: When the operator first saw the edit.
                    format: date-time
                    type: string
                required:
                - id
                - since
                type: object
              policies:
                description: The policy that serves each hook, and each gate.
                items:
                  properties:
                    digest:
                      description: The digest of its module, as sha256:….
                      type: string
                    hook:
                      description: The hook that it serves, such as rollout or gate.
                      type: string
                    name:
                      description: The name of the EtcdPolicy or of the module's file, or builtin.
                      type: string
                    problem:
                      description: >-
                        Why it failed or was refused, or why another that selects this cluster is not
                        in force.
                      nullable: true
                      type: string
                  required:
                  - hook
                  - name
                  type: object
                type: array
              progress:
                description: How far the members have got, while they are being rolled, replaced or scaled.
                nullable: true
                properties:
                  activity:
                    description: "What is being done: upgrading, downgrading, updating, restarting, replacing or scaling."
                    type: string
                  done:
                    description: How many members are as they should be.
                    format: int32
                    type: integer
                  total:
                    description: How many members that is out of.
                    format: int32
                    type: integer
                required:
                - activity
                - done
                - total
                type: object
              readyMembers:
                default: 0
                description: How many voters are healthy.
                format: int32
                type: integer
              replicas:
                default: 0
                description: How many members count as replicas.
                format: int32
                type: integer
              requests:
                description: How each of spec.requests stands.
                items:
                  properties:
                    at:
                      description: The time that the request gives.
                      format: date-time
                      type: string
                    kind:
                      description: Its key in spec.requests.
                      type: string
                    message:
                      description: How it stands, or why it was refused.
                      type: string
                    phase:
                      description: How far it has got.
                      enum:
                      - Scheduled
                      - InProgress
                      - Done
                      - Refused
                      type: string
                  required:
                  - at
                  - kind
                  - message
                  - phase
                  type: object
                type: array
              selector:
                description: The label selector of the cluster's Pods, for the scale subresource.
                nullable: true
                type: string
              version:
                description: The oldest etcd version that a member runs.
                nullable: true
                type: string
              versionSince:
                description: Since when every member has run that version.
                format: date-time
                nullable: true
                type: string
              volumeSize:
                description: The size that the smallest of the members' volumes really has.
                maxLength: 32
                minimum: 0.0
                nullable: true
                pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                x-kubernetes-int-or-string: true
              waitingFor:
                description: What stands between the cluster and its spec, and what is due at a set time.
                items:
                  type: string
                type: array
              warnings:
                description: Risks, and parts of the spec that have no effect.
                items:
                  properties:
                    message:
                      description: The cause, and what to do.
                      type: string
                    reason:
                      description: One word for the kind of warning, such as EvenSize.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                type: array
            type: object
        required:
        - spec
        title: EtcdCluster
        type: object
        x-kubernetes-validations:
        - message: >-
            the name must be at most 54 characters, start with a letter and have no dots,
            since Services are named after it
          rule: >-
            size(self.metadata.name) <= 54 &&
            self.metadata.name.matches('^[a-z][-a-z0-9]*$')
        - fieldPath: .spec.storage.size
          message: >-
            cannot shrink below status.volumeSize, which the volumes have, since the data
            may no longer fit
          rule: "!isQuantity(string(self.spec.storage.size)) || quantity(string(self.spec.storage.size)).compareTo(quantity(string(oldSelf.spec.storage.size))) >= 0 || has(oldSelf.status) && has(oldSelf.status.volumeSize) && quantity(string(self.spec.storage.size)).compareTo(quantity(string(oldSelf.status.volumeSize))) >= 0"
        - fieldPath: .spec.version
          message: "the members run 3.5, and etcd cannot skip a minor version: roll out 3.6.11 or a later 3.6 first, or name it in intermediateVersions"
          rule: "!(oldSelf.spec.version.matches('^v?3[.]5[.]') && self.spec.version.matches('^v?3[.]7[.]') && !has(self.spec.intermediateVersions) && !has(self.spec.recovery) && has(oldSelf.status) && has(oldSelf.status.readyMembers) && oldSelf.status.readyMembers > 0 && has(oldSelf.status.version) && oldSelf.status.version.startsWith('3.5.'))"
        - fieldPath: .spec.version
          message: "the members run 3.7, and etcd cannot skip a minor version: roll out 3.6 first, or name it in intermediateVersions"
          rule: "!(oldSelf.spec.version.matches('^v?3[.]7[.]') && self.spec.version.matches('^v?3[.]5[.]') && !has(self.spec.intermediateVersions) && !has(self.spec.recovery) && has(oldSelf.status) && has(oldSelf.status.readyMembers) && oldSelf.status.readyMembers > 0 && has(oldSelf.status.version) && oldSelf.status.version.startsWith('3.7.'))"
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: etcdmembers.etcd.quorate.dev
spec:
  group: etcd.quorate.dev
  names:
    categories:
    - quorate
    kind: EtcdMember
    plural: etcdmembers
    shortNames:
    - qmember
    - qmembers
    singular: etcdmember
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.role
      name: Role
      type: string
    - jsonPath: .status.leader
      name: Leader
      type: boolean
    - jsonPath: .status.health
      name: Health
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.node
      name: Node
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          One member of an EtcdCluster. Annotate it with etcd.quorate.dev/replace to have
          it replaced. Deleting it changes nothing.
        properties:
          spec:
            description: >-
              Which cluster the member belongs to. The operator writes it, and it cannot be
              changed.
            properties:
              claimName:
                description: The PersistentVolumeClaim that holds its data, unless that is in memory.
                maxLength: 253
                type: string
              clusterName:
                description: The name of the EtcdCluster, in this namespace.
                maxLength: 54
                minLength: 1
                type: string
            required:
            - claimName
            - clusterName
            type: object
            x-kubernetes-validations:
            - message: "cannot be changed: edit the EtcdCluster"
              rule: self == oldSelf
          status:
            description: What the operator last saw of the member.
            nullable: true
            properties:
              alarms:
                description: The alarms that etcd has raised for it, such as NOSPACE or CORRUPT.
                items:
                  type: string
                type: array
              health:
                description: Whether it is healthy, unhealthy or unknown.
                type: string
              healthSince:
                description: When its health last changed.
                format: date-time
                type: string
              leader:
                description: Whether it is the leader.
                type: boolean
              memberID:
                description: Its etcd ID, in hexadecimal.
                nullable: true
                type: string
              node:
                description: The node that its Pod is on.
                nullable: true
                type: string
              outdated:
                description: Whether its Pod was made from an older spec.
                type: boolean
              ownership:
                description: |-
                  owned (it counts as a replica), disowned (it runs until it is retired) or foreign (someone else added it to
                  etcd).
                type: string
              problem:
                description: Why it is not healthy, such as data-lost, crash-loop or no-quorum.
                nullable: true
                type: string
              role:
                description: "Its place in etcd's membership: pending (not added yet), learner, voter or removed."
                type: string
              version:
                description: The etcd version that last ran on its data.
                nullable: true
                type: string
            required:
            - health
            - healthSince
            - leader
            - outdated
            - ownership
            - role
            type: object
        required:
        - spec
        title: EtcdMember
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: etcdpolicies.etcd.quorate.dev
spec:
  group: etcd.quorate.dev
  names:
    categories:
    - quorate
    kind: EtcdPolicy
    plural: etcdpolicies
    shortNames:
    - qpolicy
    - qpolicies
    singular: etcdpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.hook
      name: Hook
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Serving")].reason
      name: State
      type: string
    - jsonPath: .status.clusters
      name: Clusters
      type: integer
    - jsonPath: .status.shadow.differences
      name: Differences
      type: integer
    - jsonPath: .status.digest
      name: Digest
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A WebAssembly policy for one of Quorate's hooks. It is cluster-scoped, so that
          tenants cannot load code.
        properties:
          spec:
            description: The module, the hook that it serves, and the clusters that it serves it for.
            properties:
              clusterSelector:
                description: "Selects EtcdClusters by their labels. Default: all."
                nullable: true
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
              facts:
                description: >-
                  Facts that are gathered only for the clusters of a policy that asks for them.
                  The only one is latency.
                items:
                  description: latency is each member's disk and peer latency, from etcd's metrics.
                  enum:
                  - latency
                  type: string
                maxItems: 16
                type: array
              holdsRepairs:
                description: |-
                  Has a gate asked about repairs too, such as replacing a member that is down, so that it can hold them.
                  Default: false.
                type: boolean
              hook:
                description: >-
                  The question that the module answers. One policy serves each hook of a cluster,
                  but any number can be its gates.
                enum:
                - adoption
                - discovery
                - disowning
                - membership
                - rollout
                - maintenance
                - gate
                type: string
              limits:
                default: {}
                description: What the module may use. The defaults fit a Python or JavaScript policy.
                properties:
                  fuel:
                    description: "About how many WebAssembly instructions one call may take. Default: 50000000."
                    format: int64
                    maximum: 1000000000.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  memory:
                    anyOf:
                    - enum:
                      - a whole number, or an amount with its unit, such as 1.5Gi or 500m
                    - multipleOf: 1.0
                    description: "The memory that one call may use, up to 256Mi. Default: 64Mi."
                    maxLength: 32
                    minimum: 0.0
                    nullable: true
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                      rule: type(self) != string || isQuantity(self) && !self.matches('^[^+.0-9]|[nu]$')
                  moduleSize:
                    anyOf:
                    - enum:
                      - a whole number, or an amount with its unit, such as 1.5Gi or 500m
                    - multipleOf: 1.0
                    description: "How large the module may be, up to 64Mi. Default: 32Mi."
                    maxLength: 32
                    minimum: 0.0
                    nullable: true
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space
                      rule: type(self) != string || isQuantity(self) && !self.matches('^[^+.0-9]|[nu]$')
                type: object
              mode:
                default: Enforce
                description: |-
                  Enforce acts on the module's decisions. Shadow only compares them with those of the policy in force.
                  Default: Enforce.
                enum:
                - Enforce
                - Shadow
                type: string
              module:
                description: >-
                  Where the module comes from. Give exactly one of configMap, oci, file and
                  builtin.
                properties:
                  builtin:
                    description: The built-in module for this hook, for giving it other settings. Write it as {}.
                    nullable: true
                    type: object
                  configMap:
                    description: A ConfigMap's binary data. A change to it is picked up at once.
                    nullable: true
                    properties:
                      key:
                        default: policy.wasm
                        description: "The key that holds the module. Default: policy.wasm."
                        type: string
                      name:
                        description: The ConfigMap's name.
                        type: string
                        x-kubernetes-validations:
                        - message: "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens"
                          rule: self.matches(r'^[a-z0-9.-]{1,253}$')
                      namespace:
                        description: The ConfigMap's namespace.
                        type: string
                        x-kubernetes-validations:
                        - message: "must be the name of a namespace: up to 63 lower-case letters, digits and hyphens"
                          rule: self.matches(r'^[a-z0-9-]{1,63}$')
                    required:
                    - name
                    - namespace
                    type: object
                  digest:
                    description: >-
                      Refuses any module but the one with this digest, as `quorate policy inspect`
                      prints it.
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: "must be sha256: and 64 hexadecimal digits, as `quorate policy inspect` prints it"
                      rule: self.matches(r'^sha256:[0-9a-f]{64}$')
                  file:
                    description: A file in the operator's container. A change to it is picked up within seconds.
                    nullable: true
                    properties:
                      path:
                        description: The file's absolute path.
                        type: string
                        x-kubernetes-validations:
                        - message: must be an absolute path, such as /policies/rollout.wasm
                          rule: self.matches(r'^/')
                    required:
                    - path
                    type: object
                  oci:
                    description: An artifact in a registry, as `quorate policy push` writes it.
                    nullable: true
                    properties:
                      caBundle:
                        description: Certificates in PEM to trust for this registry, besides the system's.
                        nullable: true
                        type: string
                      plainHTTP:
                        default: false
                        description: "Uses HTTP instead of HTTPS. Default: false."
                        type: boolean
                      pullSecret:
                        description: The name of a kubernetes.io/dockerconfigjson Secret in the operator's namespace.
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens"
                          rule: self.matches(r'^[a-z0-9.-]{1,253}$')
                      reference:
                        description: |-
                          The artifact's reference, with a digest or a tag. A tag is resolved once, and the result is kept in
                          status.resolved.
                        type: string
                    required:
                    - reference
                    type: object
                type: object
                x-kubernetes-validations:
                - message: give exactly one of configMap, oci, file and builtin
                  rule: "[has(self.configMap), has(self.oci), has(self.file), has(self.builtin)].exists_one(it, it)"
              namespaceSelector:
                description: "Selects EtcdClusters by their namespace's labels as well. Default: all."
                nullable: true
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
              onFailure:
                default: Hold
                description: |-
                  When the module fails or its answer is refused, Hold does nothing for that hook, and FallBack asks the built-in
                  policy. Discovery always falls back, and a gate never does. Default: Hold.
                enum:
                - Hold
                - FallBack
                type: string
              priority:
                default: 0
                description: |-
                  Of several enforcing policies that select a cluster for one hook, the highest serves, and then the first by
                  name. Gates have no order: every one that selects a cluster is asked. Default: 0.
                format: int32
                type: integer
              required:
                description: |-
                  Until the module has loaded, its hook does nothing, instead of being left to another policy. A gate is always
                  required. Default: false.
                type: boolean
              settings:
                description: Any object. It is passed to the module, which checks it before it serves.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - hook
            - module
            type: object
          status:
            description: Whether the module has loaded, and how it fares.
            nullable: true
            properties:
              clusters:
                default: 0
                description: How many clusters it serves or shadows, including those on which it is failing.
                format: int64
                type: integer
              conditions:
                description: |-
                  Ready: the spec as it stands has been loaded. While it is False, the last good one stays in force.
                  Serving: it is at work on some cluster, and failing on none. The reason is Serving or Shadowing, or else
                  Failing, Superseded, NoClusters or NotLoaded.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              digest:
                description: The digest of the last module that was loaded.
                nullable: true
                type: string
              failing:
                description: >-
                  The clusters on which its last answer was a failure or was refused, or for
                  which it has no module.
                nullable: true
                properties:
                  clusters:
                    description: How many such clusters there are.
                    format: int64
                    type: integer
                  example:
                    description: One of them, as namespace/name.
                    type: string
                  message:
                    description: What went wrong there.
                    type: string
                required:
                - clusters
                - example
                - message
                type: object
              resolved:
                description: What an OCI reference stood for when it first loaded.
                nullable: true
                properties:
                  manifestDigest:
                    description: The digest of the manifest that the registry gave for it.
                    type: string
                  reference:
                    description: The reference, as the spec gave it.
                    type: string
                required:
                - manifestDigest
                - reference
                type: object
              shadow:
                description: >-
                  How a shadow policy compares, since it was loaded. A pair of answers that only
                  repeats is counted once.
                nullable: true
                properties:
                  agreements:
                    description: How often it has answered as the policy in force did.
                    format: int64
                    type: integer
                  differences:
                    description: How often it has answered otherwise.
                    format: int64
                    type: integer
                  examples:
                    description: The latest differences.
                    items:
                      properties:
                        cluster:
                          description: The cluster that they were asked about.
                          type: string
                        enforced:
                          description: The answer of the policy in force.
                          type: string
                        shadow:
                          description: This policy's answer, or why it failed.
                          type: string
                        time:
                          description: When the two were asked.
                          format: date-time
                          type: string
                      required:
                      - cluster
                      - enforced
                      - shadow
                      - time
                      type: object
                    type: array
                required:
                - agreements
                - differences
                type: object
              shards:
                description: >-
                  Where several operators each run some of the clusters, what each has counted.
                  The fields above are the sums.
                items:
                  properties:
                    clusterSelector:
                      description: The operator's --cluster-selector.
                      nullable: true
                      type: string
                    clusters:
                      description: How many of that operator's clusters the policy serves or shadows.
                      format: int64
                      type: integer
                    failing:
                      description: >-
                        The clusters on which its last answer was a failure or was refused, or for
                        which it has no module.
                      nullable: true
                      properties:
                        clusters:
                          description: How many such clusters there are.
                          format: int64
                          type: integer
                        example:
                          description: One of them, as namespace/name.
                          type: string
                        message:
                          description: What went wrong there.
                          type: string
                      required:
                      - clusters
                      - example
                      - message
                      type: object
                    namespace:
                      description: The operator's --watch-namespace.
                      nullable: true
                      type: string
                    superseded:
                      description: >-
                        Where it selects one of that operator's clusters, and another policy serves the
                        hook.
                      items:
                        properties:
                          by:
                            description: The EtcdPolicy that serves in its place.
                            type: string
                          clusters:
                            description: On how many clusters it does so.
                            format: int64
                            type: integer
                          examples:
                            default: []
                            description: Up to three of those clusters, as namespace/name.
                            items:
                              type: string
                            type: array
                        required:
                        - by
                        - clusters
                        type: object
                      type: array
                  required:
                  - clusters
                  type: object
                type: array
              superseded:
                description: >-
                  Where it selects a cluster and another policy serves the hook. The five that
                  take most clusters are listed.
                items:
                  properties:
                    by:
                      description: The EtcdPolicy that serves in its place.
                      type: string
                    clusters:
                      description: On how many clusters it does so.
                      format: int64
                      type: integer
                    examples:
                      default: []
                      description: Up to three of those clusters, as namespace/name.
                      items:
                        type: string
                      type: array
                  required:
                  - by
                  - clusters
                  type: object
                type: array
            type: object
        required:
        - spec
        title: EtcdPolicy
        type: object
        x-kubernetes-validations:
        - message: "the name builtin is reserved: choose another"
          rule: self.metadata.name != 'builtin'
        - message: "only a gate can hold repairs: remove holdsRepairs, or use hook: gate"
          rule: >-
            self.spec.hook == 'gate' || !has(self.spec.holdsRepairs) ||
            !self.spec.holdsRepairs
        - message: "a gate that fails always holds, and has nothing to fall back on: remove onFailure"
          rule: >-
            self.spec.hook != 'gate' || !has(self.spec.onFailure) || self.spec.onFailure !=
            'FallBack'
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: etcdsnapshots.etcd.quorate.dev
spec:
  group: etcd.quorate.dev
  names:
    categories:
    - quorate
    kind: EtcdSnapshot
    plural: etcdsnapshots
    shortNames:
    - qsnapshot
    - qsnapshots
    singular: etcdsnapshot
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterRef.name
      name: Cluster
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.artifact.revision
      name: Revision
      type: integer
    - jsonPath: .status.artifact.sizeBytes
      name: Bytes
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One snapshot of an EtcdCluster. Deleting it leaves its file alone.
        properties:
          spec:
            description: >-
              Which cluster to take a snapshot of, and where to store it. It cannot be
              changed.
            properties:
              clusterRef:
                description: The EtcdCluster, in this namespace.
                properties:
                  name:
                    description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                    type: string
                required:
                - name
                type: object
              destination:
                description: "An archive, in which the file gets a name of its own. Default: the cluster's backup.destination."
                nullable: true
                properties:
                  azure:
                    description: A folder in Azure Blob Storage.
                    nullable: true
                    properties:
                      account:
                        description: The name of the storage account.
                        type: string
                        x-kubernetes-validations:
                        - message: "must be the name of a storage account: 3 to 24 lower-case letters and digits"
                          rule: self.matches(r'^[a-z0-9]{3,24}$')
                      ambientCredentials:
                        description: |-
                          Where no Secret gives a key or token, uses the identity of the Pod's service account, or else of its node.
                          Default: false.
                        type: boolean
                      container:
                        description: The name of the container, which must exist.
                        type: string
                        x-kubernetes-validations:
                        - message: "must be the name of a container: 3 to 63 lower-case letters, digits and hyphens"
                          rule: self.matches(r'^[a-z0-9][a-z0-9-]{2,62}$')
                      credentialsSecretRef:
                        description: |-
                          A Secret in this namespace with AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN. If it has ca.crt, that is
                          trusted too.
                        nullable: true
                        properties:
                          name:
                            description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                            type: string
                        required:
                        - name
                        type: object
                      endpoint:
                        description: "The account's URL. Default: https://ACCOUNT.blob.core.windows.net."
                        maxLength: 512
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: >-
                            must be a URL with no query or credentials, such as
                            https://ACCOUNT.blob.core.windows.net
                          rule: self.matches(r'^https?://[^@?#\s]+$')
                      key:
                        default: ""
                        description: "The path of the archive's folder in the container. Default: the top of the container."
                        maxLength: 700
                        type: string
                    required:
                    - account
                    - container
                    type: object
                    x-kubernetes-validations:
                    - message: >-
                        give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                        identity
                      rule: >-
                        has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                        self.ambientCredentials
                  compression:
                    description: |-
                      How snapshots are compressed as they are written. Default: they are plain files, which etcdutl restores. The
                      change log is always compressed.
                    enum:
                    - zstd
                    - null
                    nullable: true
                    type: string
                  encryption:
                    description: "Encrypts keys and values with age, before they leave the Pod. Default: backups are not encrypted."
                    nullable: true
                    properties:
                      identitySecretRef:
                        description: >-
                          A Secret whose key `identity` holds private keys, as age-keygen writes them.
                          Only Pods that read backups get it.
                        nullable: true
                        properties:
                          name:
                            description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                            type: string
                        required:
                        - name
                        type: object
                      recipients:
                        description: |-
                          The public keys to encrypt to, each as age1…. Any one of their private keys can restore. Writing backups needs
                          them.
                        items:
                          maxLength: 62
                          type: string
                          x-kubernetes-validations:
                          - message: "must be a public key as age-keygen prints it: age1 and 58 more characters"
                            rule: self.matches(r'^age1[a-z0-9]{58}$')
                        maxItems: 16
                        minItems: 1
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - message: give recipients to write backups, identitySecretRef to read them, or both
                      rule: has(self.recipients) || has(self.identitySecretRef)
                  pvc:
                    description: A folder on a volume.
                    nullable: true
                    properties:
                      claimName:
                        description: The name of a PersistentVolumeClaim in this namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                      subPath:
                        default: ""
                        description: |-
                          The path on the volume: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                          the volume.
                        maxLength: 700
                        type: string
                    required:
                    - claimName
                    type: object
                  s3:
                    description: >-
                      A folder in Amazon S3, or in a store that speaks its protocol. Give exactly one
                      of s3, azure and pvc.
                    nullable: true
                    properties:
                      ambientCredentials:
                        description: |-
                          Where no Secret gives a key, uses the identity of the Pod's service account, or else of its node.
                          Default: false.
                        type: boolean
                      bucket:
                        description: The name of the bucket, which must exist.
                        maxLength: 255
                        minLength: 1
                        type: string
                      credentialsSecretRef:
                        description: |-
                          A Secret in this namespace with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN. If it
                          has ca.crt, that is trusted too.
                        nullable: true
                        properties:
                          name:
                            description: "Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names"
                            type: string
                        required:
                        - name
                        type: object
                      endpoint:
                        description: The store's URL, without the bucket, such as https://s3.eu-west-1.amazonaws.com.
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: >-
                            must be a URL with no path or credentials, such as
                            https://s3.eu-west-1.amazonaws.com
                          rule: self.matches(r'^https?://[^/@\s]+/?$')
                      forcePathStyle:
                        default: false
                        description: "Puts the bucket in the path rather than in the host name, as most self-hosted stores need. Default: false."
                        type: boolean
                      key:
                        default: ""
                        description: |-
                          The path in the bucket: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
                          the bucket.
                        maxLength: 700
                        type: string
                      objectLock:
                        description: "Sends the checksums that a bucket with Object Lock demands. Default: false."
                        type: boolean
                      region:
                        description: "The bucket's region. Default: us-east-1."
                        nullable: true
                        type: string
                      serverSideEncryption:
                        description: Has the store encrypt what it is sent. {} uses the store's own key.
                        nullable: true
                        properties:
                          kmsKeyID:
                            description: "The ID, alias or ARN of a key in the store's key service (SSE-KMS). Default: the store's own key (SSE-S3)."
                            maxLength: 2048
                            minLength: 1
                            nullable: true
                            type: string
                            x-kubernetes-validations:
                            - message: must be the key's ID, alias or ARN, in ASCII and with no spaces
                              rule: self.matches(r'^[!-~]+$')
                        type: object
                    required:
                    - bucket
                    - endpoint
                    type: object
                    x-kubernetes-validations:
                    - message: >-
                        give credentialsSecretRef, or set ambientCredentials to use the Pod's own
                        identity
                      rule: >-
                        has(self.credentialsSecretRef) || has(self.ambientCredentials) &&
                        self.ambientCredentials
                type: object
                x-kubernetes-validations:
                - message: give exactly one of s3, azure and pvc
                  rule: "[has(self.s3), has(self.azure), has(self.pvc)].exists_one(it, it)"
            required:
            - clusterRef
            type: object
            x-kubernetes-validations:
            - message: "cannot be changed: create another EtcdSnapshot"
              rule: self == oldSelf
          status:
            description: How far the snapshot has got, and where its file is.
            nullable: true
            properties:
              artifact:
                description: The file, once it is stored.
                nullable: true
                properties:
                  checksum:
                    description: The checksum of the file as it is stored, as sha256:….
                    type: string
                  incarnation:
                    description: The incarnation of the cluster whose data it holds.
                    nullable: true
                    type: string
                  revision:
                    description: The last etcd revision in the file.
                    format: int64
                    type: integer
                  sizeBytes:
                    description: The file's size in bytes, as it is stored.
                    format: int64
                    type: integer
                  time:
                    description: When it was taken.
                    format: date-time
                    nullable: true
                    type: string
                  uri:
                    description: "Where the file is: s3://BUCKET/KEY, az://CONTAINER/KEY or pvc://CLAIM/PATH."
                    type: string
                required:
                - checksum
                - revision
                - sizeBytes
                - uri
                type: object
              conditions:
                description: "Ready: the file is stored, whole and verified."
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              phase:
                default: Pending
                description: Pending, then Started, and at last Complete or Failed.
                enum:
                - Pending
                - Started
                - Complete
                - Failed
                type: string
            type: object
        required:
        - spec
        title: EtcdSnapshot
        type: object
        x-kubernetes-validations:
        - message: the name must be at most 200 characters
          rule: size(self.metadata.name) <= 200
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: etcdusers.etcd.quorate.dev
spec:
  group: etcd.quorate.dev
  names:
    categories:
    - quorate
    kind: EtcdUser
    plural: etcdusers
    shortNames:
    - quser
    - qusers
    singular: etcduser
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterRef.name
      name: Cluster
      type: string
    - jsonPath: .status.secretName
      name: Secret
      type: string
    - jsonPath: .status.credentials
      name: Credentials
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A user of an EtcdCluster, with a Secret for its application. Deleting it
          revokes the user, and keeps its keys.
        properties:
          spec:
            description: The cluster that the user is in, what it may do there, and how it logs in.
            properties:
              clusterRef:
                description: The EtcdCluster that the user is in.
                properties:
                  name:
                    description: The EtcdCluster's name.
                    type: string
                    x-kubernetes-validations:
                    - message: "must be the name of an object, with no namespace: up to 63 lower-case letters, digits, dots and hyphens"
                      rule: self.matches(r'^[a-z0-9.-]{1,63}$')
                  namespace:
                    description: |-
                      The EtcdCluster's namespace. A cluster in another than the EtcdUser's must list that in its
                      auth.allowedNamespaces. Default: the EtcdUser's own.
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: "must be the name of a namespace: up to 63 lower-case letters, digits and hyphens"
                      rule: self.matches(r'^[a-z0-9-]{1,63}$')
                required:
                - name
                type: object
              credentials:
                description: |-
                  How it proves who it is. With ExternalCertificate, you bring one whose common name is status.username. Default:
                  what the Secret has already, or else Certificate under managed mutual TLS, and Password under any other.
                enum:
                - Password
                - Certificate
                - ExternalCertificate
                - null
                nullable: true
                type: string
              generation:
                default: 0
                description: "Raise this number to have a new password or certificate now. Default: 0."
                format: int32
                minimum: 0.0
                type: integer
              permissions:
                description: What the user may do. With none, it can log in and nothing more.
                items:
                  properties:
                    access:
                      description: What the user may do with those keys.
                      enum:
                      - Read
                      - Write
                      - ReadWrite
                      type: string
                    key:
                      description: This key alone. Give this or prefix.
                      maxLength: 1024
                      minLength: 1
                      nullable: true
                      type: string
                    prefix:
                      description: >-
                        Every key that starts with this. "/app" covers "/apple" too, so end it with a
                        slash. "" is every key.
                      maxLength: 1024
                      nullable: true
                      type: string
                  required:
                  - access
                  type: object
                  x-kubernetes-validations:
                  - message: give exactly one of prefix and key
                    rule: has(self.prefix) != has(self.key)
                maxItems: 64
                type: array
              secretName:
                description: |-
                  The Secret to make in this namespace, with endpoints, username, ca.crt, and password or tls.crt and tls.key.
                  Default: <name>-etcd.
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens"
                  rule: self.matches(r'^[a-z0-9.-]{1,253}$')
            required:
            - clusterRef
            type: object
          status:
            description: Whether the user can log in, and with what.
            nullable: true
            properties:
              conditions:
                description: "Ready: etcd has the user with just these permissions and enforces them, and the Secret lets it in."
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              credentials:
                description: How it proves who it is.
                enum:
                - Password
                - Certificate
                - ExternalCertificate
                - null
                nullable: true
                type: string
              notAfter:
                description: When the certificate in the Secret expires. It is renewed well before.
                format: date-time
                nullable: true
                type: string
              observedGeneration:
                description: The metadata.generation that this status is about.
                format: int64
                nullable: true
                type: integer
              secretName:
                description: The name of the Secret for its application.
                nullable: true
                type: string
              username:
                description: "Its name in etcd: the EtcdUser's, or from another namespace, <namespace>_<name>."
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: EtcdUser
        type: object
        x-kubernetes-validations:
        - message: the name must be at most 63 characters
          rule: size(self.metadata.name) <= 63
        - message: "root is the operator's user, and server is the name in the members' certificate: choose another name"
          rule: "!(self.metadata.name in ['root', 'server'])"
    served: true
    storage: true
    subresources:
      status: {}
