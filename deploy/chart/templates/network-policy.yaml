{{- $policy := .Values.networkPolicy | default dict -}}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "quorate.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "quorate.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ .Values.metrics.port }}}]
      {{- with $policy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
  egress:
    # DNS. OpenShift's listens on 5353.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 5353, protocol: UDP}, {port: 5353}]
    # The API server, and the registries that hold policies.
    - ports: [{port: 443}, {port: 6443}]
    # Members, their metrics, and the Pods that ship the change log.
    - ports: [{port: 2379}, {port: 2381}, {port: 2382}]
      to: [{namespaceSelector: {}}]
    {{- range $policy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
