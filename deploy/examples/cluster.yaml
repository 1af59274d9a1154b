apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdCluster
metadata:
  name: demo
spec:
  replicas: 3
  version: 3.6.17
  storage:
    size: 1Gi
