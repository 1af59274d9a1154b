# shellcheck shell=bash disable=SC2154
# A stand-in for a storage driver. A claim gets a file system of its size at $LAB_DIR/volumes/<claim UID>, tied to the
# node that the scheduler chose. The class `expandable` grows, and the class `stuck` accepts growth that never happens.

# No test writes this much, and a larger file system would only take longer to make.
largest_disk=$((64 << 30))

# Lets the nodes see what is mounted later. It all goes with the lab's mount namespaces.
share_volumes() {
    mount --bind volumes volumes
    mount --make-shared volumes
}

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
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: stuck}
provisioner: lab.local/directory
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
END
}

# Reads claims as JSON and prints "provision PATH SIZE CLASS VOLUME" or "grow PATH SIZE NAMESPACE/NAME PATCH".
volume_jobs() {
    jq -r --unbuffered --arg root "$LAB_DIR/volumes" '
        .metadata as $m | $m.annotations["volume.kubernetes.io/selected-node"] as $node
        | "\($root)/\($m.uid) \(.spec.resources.requests.storage)" as $disk
        | if $node and (.spec.volumeName | not) then
            "provision \($disk) \(.spec.storageClassName) " + ({
              apiVersion: "v1", kind: "PersistentVolume", metadata: {name: "pvc-\($m.uid)"},
              spec: {capacity: .spec.resources.requests, accessModes: .spec.accessModes,
                storageClassName: .spec.storageClassName, local: {path: "\($root)/\($m.uid)"},
                claimRef: {namespace: $m.namespace, name: $m.name, uid: $m.uid},
                nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions:
                  [{key: "kubernetes.io/hostname", operator: "In", values: [$node]}]}]}}}} | tojson)
          elif .spec.storageClassName == "expandable" and .status.phase == "Bound"
            and .status.capacity != .spec.resources.requests then
            "grow \($disk) \($m.namespace)/\($m.name) " + ({status: {capacity: .spec.resources.requests}} | tojson)
          else empty end'
}

# With curl, which starts in a fraction of kubectl's time.
create_volume() {
    curl --silent --show-error --fail --noproxy '*' --cacert api.crt --header @admin.header --output /dev/null \
        --header 'Content-Type: application/json' --data "$1" "https://$gateway:6443/api/v1/persistentvolumes"
}

# mount_disk PATH BYTES CLASS
# A tmpfs can grow without CAP_SYS_RESOURCE, which sandboxes often lack. But it would spend memory on the 128 MB that
# etcd allocates ahead, so the other classes get ext4 in a sparse file.
mount_disk() {
    if mountpoint -q "$1"; then return; fi
    mkdir -p "$1"
    if [ "$3" = expandable ]; then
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
    mount -o "remount,size=$2" "$1" && kubectl patch pvc -n "${3%/*}" "${3#*/}" --subresource status -p "$4"
}

provision_volumes() {
    local job path size bytes subject body
    create_storage_classes
    while true; do
        kubectl get pvc -A --watch -o json | volume_jobs | while read -r job path size subject body; do
            bytes=$(numfmt --from=auto "${size/k/K}") || continue
            case $job in
                provision) mount_disk "$path" "$bytes" "$subject" && create_volume "$body" ;;
                grow) grow_disk "$path" "$bytes" "$subject" "$body" ;;
            esac || true
        done || true
        sleep 1
    done
}
