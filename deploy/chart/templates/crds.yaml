{{- if .Values.crds.install }}
{{ .Files.Get "files/crds.yaml" }}
{{- end }}
