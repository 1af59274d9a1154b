# shellcheck shell=bash disable=SC2154
# One lab node: containerd, kube-proxy and a kubelet in namespaces of their own.

# start_proxy NAME FLAG...
start_proxy() {
    daemon "$1-proxy" kube-proxy --kubeconfig "$KUBECONFIG" --proxy-mode nftables "${@:2}" \
        --cluster-cidr "$(for_families pod_range)" --conntrack-max-per-core 0 --oom-score-adj 0 \
        --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
}

start_node() {
    local n=$1
    connect_node "$n"
    background "node-$n" nsenter --net="/run/netns/node-$n" \
        unshare --mount --propagation slave --uts "$self" _node "$n"
}

# The kubelet sets machine-wide kernel tunables; give it private copies instead.
shadow_tunables() {
    local pair copy
    for pair in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
        kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
        copy=/run/sysctl-${pair//[\/=]/-}
        echo "${pair#*=}" >"$copy"
        mount --bind "$copy" "/proc/sys/${pair%=*}"
    done
}

start_containerd() {
    write_cni_config "$1"
    cat >containerd.toml <<END
version = 2
[grpc]
address = "$PWD/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "lab.local/pause:1"
restrict_oom_score_adj = true  # lowering it needs CAP_SYS_RESOURCE, which sandboxes often lack
disable_cgroup = true          # so resource limits are not enforced
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$QUORATE_CACHE/runtime/usr/lib/cni"
conf_dir = "$PWD/cni"
END
    daemon "node-$1-containerd" containerd --config containerd.toml
    wait_for test -S containerd.sock
}

run_node() {
    local n=$1
    hostname "node-$n"
    mkdir -p "$LAB_DIR/node-$n"/{cni,var-lib,var-log}
    cd "$LAB_DIR/node-$n" || exit
    mount --make-rshared /
    mount -t tmpfs tmpfs /run
    mount --bind var-lib /var/lib
    mount --bind var-log /var/log
    shadow_tunables
    start_containerd "$n"
    # Each sync runs nft. The tests reach Services through the control plane's proxy, which syncs at once.
    start_proxy "node-$n" --iptables-min-sync-period 10s
    cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$PWD/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: ["$gateway"]
clusterDomain: cluster.local
resolvConf: ""
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%", imagefs.available: "0%"}
nodeLeaseDurationSeconds: 20
featureGates:
  KubeletInUserNamespace: true
  # A kubelet that takes a force-deleted Pod for a resized one reads its cgroup, and panics when there is none.
  InPlacePodVerticalScaling: false
END
    daemon "node-$n-kubelet" kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" \
        --node-ip "$(for_families node_address "$n")" --node-labels "topology.kubernetes.io/zone=zone-$n"
}
