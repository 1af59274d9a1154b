{{- /* An upgrade with --reuse-values has no moduleCache. */ -}}
{{- $cache := .Values.moduleCache | default dict -}}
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
        {{- merge (include "quorate.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "quorate.name" . }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        {{- if $cache.claimName }}
        fsGroup: 65532
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "quorate.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --lease={{ include "quorate.name" . }}
            - --metrics-address=0.0.0.0:{{ .Values.metrics.port }}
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
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- with $mounts }}
          volumeMounts: {{ toJson . }}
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
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
      {{- with index $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with $volumes }}
      volumes: {{ toJson . }}
      {{- end }}
