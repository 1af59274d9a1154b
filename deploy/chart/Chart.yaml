apiVersion: v2
name: quorate
description: A Kubernetes operator for etcd, steered by sandboxed WebAssembly policies
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">= 1.30.0-0"
