{{- if (.Values.replicas).count }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-replica
  labels: {{- include "cleave.replicaLabels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas.count }}
  serviceName: {{ .Release.Name }}-replica
  # An upgrade still replaces one pod at a time, and stops at one that does not become ready.
  podManagementPolicy: Parallel
  # Time for leaders and load balancers to find a new pod before the next one goes.
  minReadySeconds: 10
  selector:
    matchLabels: {{- include "cleave.replicaSelector" . | nindent 6 }}
  {{- include "cleave.pod" (dict "root" . "replica" true) | nindent 2 }}
---
# Where replicas reach the primary. It is never exposed outside the cluster.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-replication
  labels: {{- include "cleave.labels" . | nindent 4 }}
spec:
  type: ClusterIP
  # A primary that cannot score still has to pass on revocations.
  publishNotReadyAddresses: true
  selector: {{- include "cleave.selector" . | nindent 4 }}
  ports:
    - {name: replication, appProtocol: tcp, port: 7446, targetPort: replication}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  {{- if semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels: {{- include "cleave.partySelector" . | nindent 6 }}
{{- end }}
