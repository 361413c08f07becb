{{- define "cleave.selector" -}}
app.kubernetes.io/name: cleave
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cleave.labels" -}}
{{ include "cleave.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* party.yaml */}}
{{- define "cleave.settings" -}}
name: {{ .Values.name | quote }}
log: {{ .Values.log }}
{{- if .Values.listen }}
{{- $service := printf "%s.%s.svc:%d" .Release.Name .Release.Namespace (int .Values.service.port) }}
listen: 0.0.0.0:7443
advertise: {{ .Values.advertise | default $service | quote }}
{{- end }}
{{- if .Values.metrics.enabled }}
metrics: 0.0.0.0:{{ .Values.metrics.port }}
{{- end }}
{{- end }}

{{/* What the pod's two containers have in common. */}}
{{- define "cleave.container" -}}
image: {{ .Values.image | quote }}
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "cleave.probe" -}}
exec:
  command: [cleave, -C, /data/party, health]
timeoutSeconds: 10
{{- end }}
