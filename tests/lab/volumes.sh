# shellcheck shell=bash disable=SC2154
# A stand-in for a storage driver. A claim gets a file system of its size at $LAB_DIR/volumes/<claim UID>, tied to one
# node. The classes:
#
#   local       the default, on the node that the scheduler chose
#   immediate   binds at once, on a node that is as good as random
#   expandable  grows while it is in use
#   offline     grows only once the Pod that uses it has gone, and says FileSystemResizePending until then
#   stuck       accepts growth that never happens

# No test writes this much, and a larger file system would only take longer to make.
largest_disk=$((64 << 30))

# Lets the nodes see what is mounted later. It all goes with the lab's mount namespaces.
share_volumes() {
    mount --bind volumes volumes
    mount --make-shared volumes
}

# storage_class NAME BINDING_MODE IS_EXPANDABLE IS_DEFAULT
storage_class() {
    cat <<END
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: $1, annotations: {storageclass.kubernetes.io/is-default-class: "$4"}}
provisioner: lab.local/directory
volumeBindingMode: $2
allowVolumeExpansion: $3
END
}

create_storage_classes() {
    {
        storage_class local WaitForFirstConsumer false true
        storage_class immediate Immediate false false
        storage_class expandable WaitForFirstConsumer true false
        storage_class offline WaitForFirstConsumer true false
        storage_class stuck WaitForFirstConsumer true false
    } | kubectl apply -f -
}

# volume_jobs NODES
# Reads claims as JSON, and prints "provision PATH SIZE CLASS VOLUME", or "grow PATH SIZE NAMESPACE/NAME PATCH", or the
# same with "grow-offline".
volume_jobs() {
    jq -r --unbuffered --arg root "$LAB_DIR/volumes" --argjson nodes "$1" '
        .metadata as $m | .spec.storageClassName as $class
        | (if $class == "immediate" then "node-\(($m.uid | explode | add) % $nodes + 1)"
           else $m.annotations["volume.kubernetes.io/selected-node"] end) as $node
        | "\($root)/\($m.uid) \(.spec.resources.requests.storage)" as $disk
        | (.status.phase == "Bound" and .status.capacity != .spec.resources.requests) as $must_grow
        | ({status: {capacity: .spec.resources.requests, conditions: null}} | tojson) as $grown
        | if $node and (.spec.volumeName | not) then
            "provision \($disk) \($class) " + ({
              apiVersion: "v1", kind: "PersistentVolume", metadata: {name: "pvc-\($m.uid)"},
              spec: {capacity: .spec.resources.requests, accessModes: .spec.accessModes,
                storageClassName: $class, local: {path: "\($root)/\($m.uid)"},
                claimRef: {namespace: $m.namespace, name: $m.name, uid: $m.uid},
                nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions:
                  [{key: "kubernetes.io/hostname", operator: "In", values: [$node]}]}]}}}} | tojson)
          elif $must_grow and $class == "expandable" then "grow \($disk) \($m.namespace)/\($m.name) \($grown)"
          elif $must_grow and $class == "offline" and all(.status.conditions[]?; .type != "FileSystemResizePending") then
            "grow-offline \($disk) \($m.namespace)/\($m.name) \($grown)"
          else empty end'
}

# call_api PATH CURL_FLAG...
# With curl, which starts in a fraction of kubectl's time.
call_api() {
    curl --silent --show-error --fail --noproxy '*' --cacert api.crt --header @admin.header "${@:2}" "$api_server/api/v1/$1"
}

create_volume() { call_api persistentvolumes --output /dev/null --header 'Content-Type: application/json' --data "$1"; }

# patch_claim_status NAMESPACE/NAME PATCH
patch_claim_status() { kubectl patch pvc -n "${1%/*}" "${1#*/}" --subresource status -p "$2"; }

# Prints the UIDs of the Pods that use the claim NAMESPACE/NAME.
users_of() {
    call_api "namespaces/${1%/*}/pods" |
        jq -r --arg claim "${1#*/}" '.items[] | select(any(.spec.volumes[]?; .persistentVolumeClaim.claimName == $claim)).metadata.uid'
}

# mount_disk PATH BYTES CLASS
# A tmpfs can grow without CAP_SYS_RESOURCE, which sandboxes often lack. But it would spend memory on the 128 MB that
# etcd allocates ahead, so the other classes get ext4 in a sparse file.
mount_disk() {
    if mountpoint -q "$1"; then return; fi
    mkdir -p "$1"
    if [ "$3" = expandable ] || [ "$3" = offline ]; then
        mount -t tmpfs -o "size=$2,mode=777" tmpfs "$1"
    else
        truncate --size $(($2 < largest_disk ? $2 : largest_disk)) "$1.img" &&
            mkfs.ext4 -q -b 4096 -m 0 -N 4096 -O ^has_journal "$1.img" &&
            mount -o loop,nobarrier,noinit_itable "$1.img" "$1" &&
            rmdir "$1/lost+found" &&
            chmod 777 "$1"
    fi
}

# grow_disk PATH BYTES NAMESPACE/NAME PATCH
grow_disk() {
    mount -o "remount,size=$2" "$1" && patch_claim_status "$3" "$4"
}

# Takes the arguments of grow_disk.
grow_disk_offline() {
    local before now
    before=$(users_of "$3")
    patch_claim_status "$3" '{"status": {"conditions": [{"type": "FileSystemResizePending", "status": "True",
        "lastTransitionTime": "'"$(date -u +%FT%TZ)"'",
        "message": "Waiting for user to (re-)start a pod to finish file system resize of volume on node."}]}}'
    until [ -z "$before" ] || { now=$(users_of "$3") && ! grep -qxF "$before" <<<"$now"; }; do sleep 1; done
    grow_disk "$@"
}

# provision_volumes NODES
provision_volumes() {
    local job path size bytes subject body
    create_storage_classes
    while true; do
        kubectl get pvc -A --watch -o json | volume_jobs "$1" | while read -r job path size subject body; do
            bytes=$(numfmt --from=auto "${size/k/K}") || continue
            case $job in
                provision) mount_disk "$path" "$bytes" "$subject" && create_volume "$body" ;;
                grow) grow_disk "$path" "$bytes" "$subject" "$body" ;;
                grow-offline) grow_disk_offline "$path" "$bytes" "$subject" "$body" & ;;
            esac || true
        done || true
        sleep 1
    done
}
