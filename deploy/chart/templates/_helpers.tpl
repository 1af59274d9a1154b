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
{{- $own := include "quorate.selector" . | fromYaml -}}
{{- $_ := set $own "app.kubernetes.io/version" .Chart.AppVersion -}}
{{ merge $own (.Values.commonLabels | default dict) | toYaml }}
{{- end }}

{{- define "quorate.serviceAccount" -}}
{{ (.Values.serviceAccount).name | default (include "quorate.name" .) }}
{{- end }}

{{- /* Takes a list of two maps. Each field of the second replaces that of the first, and a null removes it. */ -}}
{{- define "quorate.override" -}}
{{- $fields := first . -}}
{{- range $name, $value := last . | default dict -}}
  {{- $_ := set $fields $name $value -}}
  {{- if kindIs "invalid" $value }}{{ $_ = unset $fields $name }}{{ end -}}
{{- end -}}
{{ toJson $fields }}
{{- end }}

{{- define "quorate.podSecurityContext" -}}
{{- $context := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") -}}
{{- $isAssigned := .Values.assignedUser -}}
{{- if not (kindIs "bool" $isAssigned) -}}
  {{- $isAssigned = .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
{{- end -}}
{{- if not $isAssigned -}}
  {{- $context = merge $context (dict "runAsUser" 65532 "runAsGroup" 65532) -}}
  {{- if (.Values.moduleCache).claimName }}{{ $_ := set $context "fsGroup" 65532 }}{{ end -}}
{{- end -}}
{{ include "quorate.override" (list $context .Values.podSecurityContext) }}
{{- end }}

{{- define "quorate.containerSecurityContext" -}}
{{- $context := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
{{ include "quorate.override" (list $context .Values.securityContext) }}
{{- end }}

{{- define "quorate.metadata" -}}
name: {{ include "quorate.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "quorate.labels" . | nindent 2 }}
{{- end }}
