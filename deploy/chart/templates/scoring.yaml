{{- $scoring := .Values.scoring | default dict }}
{{- if or $scoring.grpc $scoring.http }}
{{- $service := $scoring.service | default dict }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-scoring
  labels: {{- include "cleave.labels" . | nindent 4 }}
  {{- with $service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- include "cleave.exposure" $service | nindent 2 }}
  selector: {{- include "cleave.partySelector" . | nindent 4 }}
  # The daemons end TLS themselves, so a mesh has to pass both through.
  ports:
    {{- if $scoring.grpc }}
    - {name: grpc, appProtocol: tcp, port: {{ $service.grpcPort | default 7444 }}, targetPort: grpc}
    {{- end }}
    {{- if $scoring.http }}
    - {name: http, appProtocol: tcp, port: {{ $service.httpPort | default 7445 }}, targetPort: http}
    {{- end }}
{{- end }}
