{{- include "cleave.check" . -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
spec:
  # The primary is one folder, which one daemon locks.
  replicas: 1
  serviceName: {{ .Release.Name }}
  podManagementPolicy: {{ include "cleave.podManagementPolicy" . }}
  selector:
    matchLabels: {{- include "cleave.selector" . | nindent 6 }}
  {{- include "cleave.pod" (dict "root" . "replica" false) | nindent 2 }}
