{{- /* An upgrade with --reuse-values has none of the values that are newer than its release. */ -}}
{{- $cache := .Values.moduleCache | default dict -}}
{{- $trust := .Values.trust | default dict -}}
{{- $volumes := .Values.extraVolumes | default list -}}
{{- $mounts := .Values.extraVolumeMounts | default list -}}
{{- $annotations := .Values.podAnnotations | default dict | deepCopy -}}
{{- if $cache.claimName -}}
  {{- $volumes = append $volumes (dict "name" "module-cache" "persistentVolumeClaim" (dict "claimName" $cache.claimName)) -}}
{{- else if $cache.volume -}}
  {{- $volumes = append $volumes (dict "name" "module-cache" "emptyDir" dict) -}}
  {{- $annotations = merge $annotations (dict "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes" "module-cache") -}}
{{- end -}}
{{- $hasCache := or $cache.claimName $cache.volume -}}
{{- if $hasCache -}}
  {{- $mounts = append $mounts (dict "name" "module-cache" "mountPath" "/var/cache/quorate") -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "quorate.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "quorate.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector := include "quorate.selector" . | fromYaml }}
        {{- merge $selector .Values.podLabels (include "quorate.labels" . | fromYaml) | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "quorate.serviceAccount" . }}
      # The operator needs its token even if the service account says otherwise.
      automountServiceAccountToken: true
      securityContext: {{ include "quorate.podSecurityContext" . }}
      containers:
        - name: operator
          image: {{ include "quorate.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --lease={{ include "quorate.name" . }}
            - "--metrics-address=[::]:{{ .Values.metrics.port }}"
            - --agent-image={{ include "quorate.image" . }}
            - --cluster-domain={{ .Values.clusterDomain }}
            - --max-concurrent-rollouts={{ .Values.maxConcurrentRollouts }}
            {{- with .Values.watch.namespace }}
            - --watch-namespace={{ . }}
            {{- end }}
            {{- with .Values.watch.clusterSelector }}
            - {{ print "--cluster-selector=" . | quote }}
            {{- end }}
            {{- if $hasCache }}
            - --module-cache=/var/cache/quorate
            {{- end }}
            {{- /* In the Pod's own spec, a key cannot be changed without a new Pod. */}}
            {{- range $trust.keys }}
            {{- /* The schema's own error would quote a private key. */}}
            {{- if or (contains "PRIVATE KEY" .) (not (contains "-----BEGIN PUBLIC KEY-----" .)) }}
            {{- fail "each of trust.keys must be a public key in PEM: use --set-file 'trust.keys[0]=cosign.pub'" }}
            {{- end }}
            - {{ print "--trusted-key=" (trimAll "\ufeff" .) | toJson }}
            {{- end }}
            {{- range $trust.registries }}
            - {{ print "--allowed-registry=" . | quote }}
            {{- end }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
            {{- with .Values.log.decisions }}
            - --decision-log={{ . }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            {{- range $name, $key := dict "HTTPS_PROXY" "httpsProxy" "HTTP_PROXY" "httpProxy" "NO_PROXY" "noProxy" }}
            {{- with get ($.Values.proxy | default dict) $key }}
            - {name: {{ $name }}, value: {{ quote . }}}
            {{- end }}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          {{- with .Values.extraEnvFrom }}
          envFrom: {{ toJson . }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
          resources: {{ toJson .Values.resources }}
          securityContext: {{ include "quorate.containerSecurityContext" . }}
          {{- with $mounts }}
          volumeMounts: {{ toJson . }}
          {{- end }}
        {{- range .Values.extraContainers }}
        - {{ toJson . }}
        {{- end }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- else }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "quorate.selector" . | nindent 20 }}
      {{- end }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" "topologySpreadConstraints" "schedulerName" "runtimeClassName" "dnsPolicy" "dnsConfig" "initContainers" }}
      {{- with index $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with $volumes }}
      volumes: {{ toJson . }}
      {{- end }}
