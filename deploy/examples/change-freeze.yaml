# Holds every change to a cluster that has the label tier=canary, other than a repair, while it is frozen:
#   kubectl annotate qcluster demo example.com/freeze="year-end close"
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdPolicy
metadata:
  name: change-freeze
spec:
  hook: gate
  module: {builtin: {}}
  settings:
    freezeAnnotation: example.com/freeze
  clusterSelector:
    matchLabels: {tier: canary}
