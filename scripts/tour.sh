# shellcheck shell=bash
# The steps that scripts/demo and scripts/outside share. Each prints what it runs in the lab.
# Set `commands` first, to the folder with the `quorate` that they are to use.

lab=$ROOT/tests/lab/lab

in_lab() {
    # shellcheck disable=SC2016 # The inner shell has the lab's PATH.
    "$lab" run bash -c 'PATH=$0:$PATH exec "$@"' "${commands:?}" "$@"
}

show() {
    printf '\n$ %s\n' "$*"
    in_lab "$@"
}

# Prints the manifest on standard input, and applies it.
apply() {
    local manifest
    manifest=$(cat)
    printf '\n$ kubectl apply -f - <<END\n%s\nEND\n' "$manifest"
    in_lab kubectl apply -f - <<<"$manifest"
}

# kubectl looks at each condition's observedGeneration, so this waits for the latest edit.
until_ready() { show kubectl wait qcluster/demo --for condition=Ready --timeout 5m; }

# install_and_form CHART
install_and_form() {
    say "installing Quorate, and a cluster of three"
    show helm install quorate "$1" --namespace quorate --create-namespace --wait
    apply <"$ROOT/deploy/examples/cluster.yaml"
    until_ready
    show etcdctl --endpoints demo.default.svc:2379 --dial-timeout 10s --command-timeout 10s put greeting hello
    show etcdctl --endpoints demo.default.svc:2379 get greeting
}

scale_to() {
    say "scaling to $1"
    show kubectl scale qcluster/demo --replicas "$1"
    until_ready
    show quorate status demo
}

# add_freeze_gate MODULE
add_freeze_gate() {
    show kubectl -n quorate create configmap freeze "--from-file=policy.wasm=$1"
    apply <<END
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdPolicy
metadata: {name: freeze}
spec:
  hook: gate
  module: {configMap: {namespace: quorate, name: freeze}}
END
    show kubectl wait qpolicy/freeze --for condition=Ready --timeout 2m
}

freeze_and_edit() {
    show kubectl annotate qcluster/demo example.com/freeze=year-end
    show kubectl patch qcluster/demo --type merge -p '{"spec": {"resources": {"requests": {"memory": "200Mi"}}}}'
    show kubectl wait qcluster/demo --for condition=Held --timeout 2m
}

end_freeze() { show kubectl annotate qcluster/demo example.com/freeze-; }
