{{- $service := .Values.metrics.service | default dict -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "quorate.metadata" . | nindent 2 }}
  {{- with $service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- range $key := list "ipFamilyPolicy" "ipFamilies" }}
  {{- with get $service $key }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  selector:
    {{- include "quorate.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "quorate.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- mergeOverwrite (include "quorate.labels" . | fromYaml) (.Values.metrics.serviceMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "quorate.selector" . | nindent 6 }}
  endpoints:
    # The namespace label is that of the etcd cluster, not of the operator.
    - {port: metrics, honorLabels: true}
{{- end }}
