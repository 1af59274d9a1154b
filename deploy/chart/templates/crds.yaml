{{- if .Values.crds.install }}
{{- $crds := .Files.Get "files/crds.yaml" }}
{{- with .Values.commonLabels }}
{{- /* As text, since parsing the schemas would turn their large integers into floats. */}}
{{- $crds = replace "\nmetadata:\n" (printf "\nmetadata:\n  labels: %s\n" (toJson .)) $crds }}
{{- end }}
{{ $crds }}
{{- end }}
