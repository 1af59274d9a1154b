{{- define "quorate.name" -}}
{{- (contains "quorate" .Release.Name | ternary .Release.Name (printf "%s-quorate" .Release.Name)) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "quorate.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "quorate.selector" -}}
app.kubernetes.io/name: quorate
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "quorate.labels" -}}
{{ include "quorate.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "quorate.metadata" -}}
name: {{ include "quorate.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "quorate.labels" . | nindent 2 }}
{{- end }}
