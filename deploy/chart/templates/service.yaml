{{- if .Values.listen }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- with .Values.service.loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{- toYaml . | nindent 4 }}
  {{- end }}
  selector: {{- include "cleave.selector" . | nindent 4 }}
  ports:
    # Peers pin the daemon's own certificate, so nothing on the way may terminate TLS.
    - name: peers
      appProtocol: tcp
      port: {{ .Values.service.port }}
      targetPort: peers
{{- end }}
