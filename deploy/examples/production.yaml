# First create the two Secrets:
#   kubectl create secret generic etcd-root --from-literal=password=...
#   kubectl create secret generic s3 --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=...
apiVersion: etcd.quorate.dev/v1alpha1
kind: EtcdCluster
metadata:
  name: production
spec:
  replicas: 3
  version: 3.6.17
  storage:
    size: 20Gi
  resources:
    requests: {cpu: 500m, memory: 2Gi}
  tls:
    client: {managed: {}}
    peer: {managed: {}}
  auth:
    enabled: true
    rootCredentialsSecretRef: {name: etcd-root}
  backup:
    schedule: "0 */6 * * *"
    retention: 28
    destination:
      s3:
        endpoint: https://s3.example.com
        bucket: backups
        key: etcd/production
        credentialsSecretRef: {name: s3}
