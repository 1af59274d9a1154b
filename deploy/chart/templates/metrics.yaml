apiVersion: v1
kind: Service
metadata:
  {{- include "quorate.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "quorate.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "quorate.metadata" . | nindent 2 }}
  {{- with .Values.metrics.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "quorate.selector" . | nindent 6 }}
  endpoints:
    # The namespace label is that of the etcd cluster, not of the operator.
    - {port: metrics, honorLabels: true}
{{- end }}
