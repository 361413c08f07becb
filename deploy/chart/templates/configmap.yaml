apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
data:
  party.yaml: | {{- include "cleave.settings" . | nindent 4 }}
  prepare.sh: | {{- .Files.Get "prepare.sh" | nindent 4 }}
