apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
spec:
  # A party is one folder, which one daemon locks.
  replicas: 1
  serviceName: {{ .Release.Name }}
  selector:
    matchLabels: {{- include "cleave.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "cleave.labels" . | nindent 8 }}
      annotations:
        # The daemon reads its settings when it starts, so new ones have to replace the pod.
        checksum/settings: {{ include "cleave.settings" . | sha256sum }}
        {{- if .Values.metrics.enabled }}
        prometheus.io/scrape: "true"
        prometheus.io/port: {{ .Values.metrics.port | quote }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise every start would make the private key readable by the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: prepare
          {{- include "cleave.container" . | nindent 10 }}
          command: [sh, /settings/prepare.sh, {{ .Values.name | quote }}]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: settings, mountPath: /settings, readOnly: true}
            - {name: identity, mountPath: /identity, readOnly: true}
      containers:
        - name: cleaved
          {{- include "cleave.container" . | nindent 10 }}
          command: [cleaved, /data/party]
          ports:
            {{- if .Values.listen }}
            - {name: peers, containerPort: 7443}
            {{- end }}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
            {{- end }}
          startupProbe:
            {{- include "cleave.probe" . | nindent 12 }}
            periodSeconds: 5
            failureThreshold: 24
          readinessProbe:
            {{- include "cleave.probe" . | nindent 12 }}
            periodSeconds: 15
          # A restart interrupts running jobs, so this probe tolerates several failures.
          livenessProbe:
            {{- include "cleave.probe" . | nindent 12 }}
            periodSeconds: 30
            failureThreshold: 6
          volumeMounts:
            - {name: data, mountPath: /data}
            {{- if .Values.tablesClaim }}
            - {name: tables, mountPath: /tables, readOnly: true}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ .Release.Name }}}
        - name: identity
          secret: {secretName: {{ .Values.identitySecret | quote }}, defaultMode: 0440}
        {{- with .Values.tablesClaim }}
        - name: tables
          persistentVolumeClaim: {claimName: {{ . | quote }}, readOnly: true}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.storage.size | quote }}}
