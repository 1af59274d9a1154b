image:
  # `make image` builds this one. On a real cluster, push it to a registry and name that here.
  repository: localhost/quorate
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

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

# Policy modules of up to 1 MiB are cached in ConfigMaps. Larger ones need a volume.
moduleCache:
  # An emptyDir, which outlives the container but not the Pod. `kubectl drain` then needs --delete-emptydir-data.
  volume: false
  # A claim to use instead. During an upgrade two Pods mount it, perhaps on different nodes.
  claimName: ""

log:
  level: info
  # text or json
  format: json
  # Also writes each decision record to this file, or with "-" to standard output.
  decisions: ""

metrics:
  port: 8080
  serviceMonitor:
    enabled: false
    labels: {}

# More flags for `quorate run`, and volumes for policy files.
extraArgs: []
extraVolumes: []
extraVolumeMounts: []

# Compiling a Python or JavaScript policy briefly takes about 400Mi, so a memory limit should allow for that.
resources:
  requests: {cpu: 50m, memory: 64Mi}

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
# Default: replicas prefer different nodes.
affinity: {}
priorityClassName: ""
