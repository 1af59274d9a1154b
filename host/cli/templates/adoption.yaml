# An input for `quorate policy eval`: a volume with the right name, left by an earlier cluster.
claim:
  claimant: {kind: EtcdMember, name: demo-0, uid: new}
  candidate:
    kind: PersistentVolumeClaim
    name: data-demo-0
    owner: {kind: EtcdMember, name: demo-0, uid: old}
    incarnation: earlier
    member: demo-0
