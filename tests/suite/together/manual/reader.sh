# shellcheck shell=bash
# Goes before each of the manual's shell blocks. Nothing is on PATH, so a block reaches only the functions here.
# They keep to $NAMESPACE, change nothing there, and add what goes wrong to the file $FAULTS.
set -euo pipefail
programs=$PATH
# shellcheck disable=SC2123
PATH=/nonexistent
# The tutorial sets it in an earlier block.
export module=my-gate.wasm

# attempt EXCUSE PROGRAM ARGUMENT...: a failure is a fault, unless its message matches the regular expression EXCUSE.
attempt() {
    local message
    if { message=$(PATH=$programs command "${@:2}" 2>&1 >&3); } 3>&1; then return; fi
    [[ -n $1 && $message =~ $1 ]] || printf '%s\n%s\n' "${*:2}" "$message" >>"$FAULTS"
}

quorate() {
    local words=" $* "
    case $words in
        " crds "* | " completions "*) attempt '' quorate "$@" ;;
        # These would reach a store or a registry.
        *" --from "* | *://* | *.example.com/*) attempt '' quorate "$@" --help >/dev/null ;;
        " policy check "*" --cluster "*) up_to_the_cluster "$@" ;;
        " policy check "*".wasm "*) attempt '' quorate "$@" --histories 1 ;;
        " policy list "*) up_to_the_cluster "$@" ;;
        # These need a toolchain, a project or a decision log, or read a store that a manifest names.
        " policy "* | " run "* | " backup "*" -f "*) attempt '' quorate "$@" --help >/dev/null ;;
        *) up_to_the_cluster "$@" ;;
    esac
    case $words in
        " policy build "* | " policy push "*) echo "$module" ;;
    esac
}

# The command checks its arguments and reads its files, and then has nowhere to go.
up_to_the_cluster() { KUBECONFIG=/dev/null attempt 'found no Kubernetes cluster' quorate "$@"; }

kubectl() {
    # Of our own kinds, only an EtcdPolicy may be missing, since that would serve other tests' clusters.
    local missing='\(NotFound\): (etcdpolicies|configmaps|secrets|pods|endpointslices|statefulsets|deployments|etcdclusters.etcd.aenix.io)'
    local flags=(--namespace "$NAMESPACE" --warnings-as-errors)
    case " $* " in
        *" kustomize "*) attempt '' kubectl "$@" ;;
        *" get "* | *" explain "* | *" rollout "*) attempt "$missing" kubectl "$@" "${flags[@]}" ;;
        *" wait "*) attempt "$missing|timed out|condition not met" kubectl "$@" "${flags[@]}" --timeout 0 ;;
        *) attempt "$missing|no objects passed to scale" kubectl "$@" "${flags[@]}" --dry-run=server ;;
    esac
}

helm() {
    case $1 in
        get) attempt '' helm "$@" ;;
        *) attempt '' helm "$@" --dry-run=client >/dev/null ;;
    esac
}

command_not_found_handle() {
    case $1 in
        jq | openssl | tr) attempt '' "$@" ;;
        # The lab lacks these, or they would build or install something, or need what the page's reader has.
        age | age-keygen | cargo | cosign | docker | etcdctl | etcdutl | kind | ln | make | rustup | skopeo | zstd) ;;
        *) echo "reader.sh does not know the program $1" >>"$FAULTS" ;;
    esac
}

# The folder would have come from `quorate policy new`.
cd() { :; }
