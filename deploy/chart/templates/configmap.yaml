apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
data:
  party.yaml: | {{- include "cleave.settings" . | nindent 4 }}
  {{- if (.Values.replicas).count }}
  replica.yaml: | {{- include "cleave.replicaSettings" . | nindent 4 }}
  {{- end }}
  prepare.sh: | {{- .Files.Get "prepare.sh" | nindent 4 }}
  settings.sh: | {{- .Files.Get "settings.sh" | nindent 4 }}
