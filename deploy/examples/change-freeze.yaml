# First store the module:
#   kubectl -n quorate create configmap change-freeze --from-file=policy.wasm=policies/compiled/change-freeze.wasm
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdPolicy
metadata:
  name: change-freeze
spec:
  hook: rollout
  module:
    configMap: {namespace: quorate, name: change-freeze, key: policy.wasm}
  clusterSelector:
    matchLabels: {tier: canary}
