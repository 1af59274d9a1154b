# shellcheck shell=bash disable=SC2154
# The lab's API server, controllers, scheduler and DNS. Runs in $LAB_DIR, inside the lab.

write_credentials() {
    local token
    openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=lab \
        -addext "subjectAltName=IP:$gateway,IP:$(api_service_address "${families[0]}"),DNS:kubernetes.default.svc" \
        -addext "basicConstraints=critical,CA:FALSE" -keyout api.key -out api.crt 2>/dev/null
    token=$(openssl rand -hex 16)
    echo "$token,admin,admin,system:masters" >tokens.csv
    echo "Authorization: Bearer $token" >admin.header
    {
        kubectl config set-cluster lab --server "$api_server" --certificate-authority api.crt --embed-certs
        kubectl config set-credentials admin --token "$token"
        kubectl config set-context lab --cluster lab --user admin
        kubectl config use-context lab
    } >/dev/null
}

# Kubernetes' own parts all act as admin, so log/audit.log holds just the operator's writes.
write_audit_policy() {
    cat >audit.yaml <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, users: [admin, "system:apiserver"]}
  - {level: Metadata, verbs: [create, update, patch, delete, deletecollection]}
END
}

start_dns() {
    cat >Corefile <<END
.:53 {
    bind $gateway
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        kubeconfig $KUBECONFIG lab
        ttl 1
    }
}
END
    daemon dns coredns -conf Corefile
}

# A real control plane has machines of its own. This one must answer in time however busy the Pods keep the cores.
# Linux shares them among sessions before it looks at a process's niceness, and every container is a session.
with_priority() {
    exec setsid nice -n -10 sh -c 'echo -10 >/proc/self/autogroup; exec "$@"' with_priority "$@"
}

start_api_server() {
    daemon apiserver with_priority kube-apiserver \
        --etcd-servers http://127.0.0.1:12379 --advertise-address "$gateway" \
        --tls-cert-file api.crt --tls-private-key-file api.key --token-auth-file tokens.csv \
        --service-account-key-file api.key --service-account-signing-key-file api.key \
        --service-account-issuer https://kubernetes.default.svc --service-cluster-ip-range "$(for_families service_range)" \
        --authorization-mode RBAC --kubelet-preferred-address-types InternalIP \
        --feature-gates MutatingAdmissionPolicy=true --runtime-config admissionregistration.k8s.io/v1beta1=true \
        --enable-admission-plugins OwnerReferencesPermissionEnforcement \
        --audit-policy-file audit.yaml --audit-log-path log/audit.log --audit-log-maxsize 2000
    wait_for kubectl get --raw /readyz
}

start_control_plane() {
    # Memory is cheaper here than the time that Go spends collecting it.
    export GOGC=400
    write_credentials
    write_audit_policy
    daemon etcd with_priority etcd --data-dir api-etcd --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:12380 \
        --listen-client-urls http://127.0.0.1:12379 --advertise-client-urls http://127.0.0.1:12379
    start_api_server
    daemon controllers kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 \
        --service-account-private-key-file api.key --root-ca-file api.crt --pvclaimbinder-sync-period 1s \
        --node-monitor-grace-period 25s --kube-api-qps 100
    daemon scheduler kube-scheduler --kubeconfig kubeconfig --leader-elect=false --secure-port 0
    start_dns
    # Borrows a name: it would wait 30 s for a Node of its own.
    start_proxy control-plane --hostname-override node-1
}
