image:
  # `make image` builds this one. On a real cluster, push it to a registry and name that here.
  repository: localhost/quorate
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Labels for everything that the chart makes, Pods and CRDs included.
commonLabels: {}

# One leads, and the others stand by.
replicas: 1

crds:
  # They are upgraded with the chart, and kept when it is uninstalled. Turn this off for a second release.
  install: true

# Which clusters this release runs. Releases that share a Kubernetes cluster must not overlap.
watch:
  namespace: ""
  # Such as shard=a.
  clusterSelector: ""

# How many clusters may restart healthy members at once.
maxConcurrentRollouts: 10

clusterDomain: cluster.local

adoption:
  # Grants the rights to adopt StatefulSets and other operators' clusters, and guards adopted volumes.
  enabled: true

# Has kubectl print a warning for a spec that is legal and unwise. It takes a ValidatingAdmissionPolicy.
warnOnApply: true

# Policy modules of up to 1 MiB are cached in ConfigMaps. Larger ones need a volume.
moduleCache:
  # An emptyDir, which outlives the container but not the Pod. `kubectl drain` then needs --delete-emptydir-data.
  volume: false
  # A claim to use instead. During an upgrade two Pods mount it, perhaps on different nodes.
  claimName: ""

# Which modules an EtcdPolicy may load, besides the built-in ones. With either of these, none may come from a ConfigMap
# or a file. Read docs/shipping.md before you set them on an operator that has policies.
trust:
  # Public keys in PEM. One of them must have signed the module with cosign. Default: no signature is required.
  keys: []
  # Hosts, or hosts with a path, such as registry.example.com/policies. Default: any.
  registries: []

log:
  level: info
  # text or json
  format: json
  # Also writes each decision record to this file, or with "-" to standard output.
  decisions: ""

metrics:
  port: 8080
  service:
    annotations: {}
    # Such as PreferDualStack. Default: the Kubernetes cluster's first family.
    ipFamilyPolicy: ""
    ipFamilies: []
  # Has the Prometheus Operator scrape Quorate's operator.
  serviceMonitor:
    enabled: false
    labels: {}
  # Has it scrape the members of every cluster, or of those in watch.namespace.
  podMonitor:
    enabled: false
    labels: {}

serviceAccount:
  create: true
  # Default: named after the release.
  name: ""
  annotations: {}

# Whether the platform assigns each Pod its user and groups. If so, the chart names none, and otherwise it names 65532.
# With auto, that is so on OpenShift.
assignedUser: auto
# Each field replaces the chart's own, and a null removes it. The chart's own meet the `restricted` standard.
podSecurityContext: {}
securityContext: {}

# For the registries that hold policies. The API server and etcd's members are always reached directly.
# If the URL has a password, set HTTPS_PROXY from a Secret, in extraEnv.
proxy:
  httpsProxy: ""
  httpProxy: ""
  noProxy: ""

# Lets in only scrapes. Lets out only DNS, ports 443 and 6443, and the ports of members and agents.
networkPolicy:
  enabled: false
  # Who may scrape, as in a NetworkPolicy's `from`. Default: anyone.
  metricsFrom: []
  # More rules, such as for a proxy, or for an API server on another port.
  extraEgress: []

# More flags for `quorate run`, and volumes for policy files.
extraArgs: []
extraVolumes: []
extraVolumeMounts: []
extraEnv: []
extraEnvFrom: []
extraContainers: []
initContainers: []

# Compiling a Python or JavaScript policy briefly takes about 400Mi, so a memory limit should allow for that.
# Under a quota on limits, add `limits: {cpu: 1, memory: 512Mi}`.
resources:
  requests: {cpu: 50m, memory: 64Mi}

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
# Default: replicas prefer different nodes.
affinity: {}
priorityClassName: ""
topologySpreadConstraints: []
schedulerName: ""
runtimeClassName: ""
dnsPolicy: ""
dnsConfig: {}
