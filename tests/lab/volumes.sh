# shellcheck shell=bash disable=SC2154
# A stand-in for a storage driver. A claim gets the directory $LAB_DIR/volumes/<claim UID>, tied to the node that
# the scheduler chose. Sizes are not enforced, so growing a claim of the class `expandable` only updates its status.

create_storage_classes() {
    kubectl apply -f - <<END
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: lab.local/directory
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: expandable}
provisioner: lab.local/directory
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
END
}

# Reads claims as JSON and prints "provision PATH VOLUME" or "grow NAMESPACE/NAME PATCH" for those that need it.
volume_jobs() {
    jq -r --unbuffered --arg root "$LAB_DIR/volumes" '
        .metadata as $m | $m.annotations["volume.kubernetes.io/selected-node"] as $node
        | if $node and (.spec.volumeName | not) then
            "provision \($root)/\($m.uid) " + ({
              apiVersion: "v1", kind: "PersistentVolume", metadata: {name: "pvc-\($m.uid)"},
              spec: {capacity: .spec.resources.requests, accessModes: .spec.accessModes,
                storageClassName: .spec.storageClassName, local: {path: "\($root)/\($m.uid)"},
                claimRef: {namespace: $m.namespace, name: $m.name, uid: $m.uid},
                nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions:
                  [{key: "kubernetes.io/hostname", operator: "In", values: [$node]}]}]}}}} | tojson)
          elif .status.phase == "Bound" and .status.capacity != .spec.resources.requests then
            "grow \($m.namespace)/\($m.name) " + ({status: {capacity: .spec.resources.requests}} | tojson)
          else empty end'
}

# With curl, which starts in a fraction of kubectl's time.
create_volume() {
    curl --silent --show-error --fail --noproxy '*' --cacert api.crt --header @admin.header --output /dev/null \
        --header 'Content-Type: application/json' --data "$1" "https://$gateway:6443/api/v1/persistentvolumes"
}

provision_volumes() {
    local job subject body
    create_storage_classes
    while true; do
        kubectl get pvc -A --watch -o json | volume_jobs | while read -r job subject body; do
            case $job in
                provision) install -d -m 777 "$subject" && create_volume "$body" ;;
                grow) kubectl patch pvc -n "${subject%/*}" "${subject#*/}" --subresource status -p "$body" ;;
            esac || true
        done || true
        sleep 1
    done
}
