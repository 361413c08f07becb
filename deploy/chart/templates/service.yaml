{{- /* A leader fails over between a partner's daemons itself, so each has its own Service. */}}
{{- if .Values.listen }}
{{- $replicas := .Values.replicas | default dict }}
{{- range $index := untilStep -1 (int $replicas.count) 1 }}
{{- $replica := ge $index 0 }}
{{- $name := ternary (printf "%s-replica-%d" $.Release.Name $index) $.Release.Name $replica }}
{{- $annotations := deepCopy ($.Values.service.annotations | default dict) }}
{{- if and $replica (lt $index (len ($replicas.serviceAnnotations | default list))) }}
{{- $annotations = mergeOverwrite $annotations (index $replicas.serviceAnnotations $index) }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include (ternary "cleave.replicaLabels" "cleave.labels" $replica) $ | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- include "cleave.exposure" $.Values.service | nindent 2 }}
  selector:
    {{- if $replica }}
    statefulset.kubernetes.io/pod-name: {{ $name }}
    {{- else }}
    {{- include "cleave.selector" $ | nindent 4 }}
    {{- end }}
  {{- if and (not $replica) ($.Values.scoring).http }}
  # Readiness then says whether the primary can score for applications, not whether it can train.
  publishNotReadyAddresses: true
  {{- end }}
  ports:
    # Peers pin the daemon's own certificate, so nothing on the way may terminate TLS.
    - name: peers
      appProtocol: tcp
      port: {{ $.Values.service.port }}
      targetPort: peers
{{- end }}
{{- end }}
