{{/* These take a dict with the chart's `root`, and `replica`, which is false for the primary. */}}

{{/* What the pod's two containers have in common. */}}
{{- define "cleave.container" -}}
{{- $own := ternary .root.Values.replicas dict .replica -}}
image: {{ $own.image | default .root.Values.image | quote }}
resources: {{- $own.resources | default .root.Values.resources | toYaml | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "cleave.probes" -}}
{{- $values := .root.Values }}
{{- $alive := "exec: {command: [cleave, -C, /data/party, health]}" }}
{{- $ready := $alive }}
{{- if ($values.replicas).count }}
  {{- $ready = "exec: {command: [cleave, -C, /data/party, health, --warm]}" }}
{{- end }}
{{- if ($values.scoring).http }}
  {{- $ready = "httpGet: {scheme: HTTPS, port: http, path: /readyz}" }}
{{- end }}
{{- if .replica }}
  {{- /* A replica fails `health` when its primary stays away, which no restart cures. */}}
  {{- $alive = "exec: {command: [cleave, -C, /data/party, jobs, --limit, '1']}" }}
{{- end -}}
startupProbe:
  {{ $alive }}
  timeoutSeconds: 10
  periodSeconds: 5
  {{- /* A new replica first copies every model. */}}
  failureThreshold: {{ ternary 120 24 .replica }}
readinessProbe:
  {{ $ready }}
  timeoutSeconds: 10
  periodSeconds: 5
# A restart interrupts running jobs, so this probe tolerates several failures.
livenessProbe:
  {{ $alive }}
  timeoutSeconds: 10
  periodSeconds: 30
  failureThreshold: 6
{{- end }}

{{/* Keeps a party's daemons on different nodes, and in different zones. Takes the root. */}}
{{- define "cleave.spread" -}}
{{- $party := dict "matchLabels" (include "cleave.partySelector" . | fromYaml) }}
{{- $node := dict "labelSelector" $party "topologyKey" "kubernetes.io/hostname" }}
{{- $zone := dict "labelSelector" $party "topologyKey" "topology.kubernetes.io/zone" -}}
podAntiAffinity:
  {{- if eq (.Values.replicas.spread | default "preferred") "required" }}
  requiredDuringSchedulingIgnoredDuringExecution: [{{ toJson $node }}]
  {{- end }}
  preferredDuringSchedulingIgnoredDuringExecution:
    - {weight: 100, podAffinityTerm: {{ toJson $node }}}
    - {weight: 50, podAffinityTerm: {{ toJson $zone }}}
{{- end }}

{{/* A StatefulSet's `template` and `volumeClaimTemplates`. */}}
{{- define "cleave.pod" -}}
{{- $root := .root }}
{{- $values := .root.Values }}
{{- $scoring := $values.scoring | default dict }}
{{- $replicated := ($values.replicas).count -}}
template:
  metadata:
    labels:
      {{- include (ternary "cleave.replicaLabels" "cleave.labels" .replica) $root | nindent 6 }}
    annotations:
      # The daemon reads its settings when it starts, so new ones have to replace the pod.
      {{- $settings := ternary "cleave.replicaSettings" "cleave.settings" .replica }}
      checksum/settings: {{ include $settings $root | sha256sum }}
      {{- if $values.metrics.enabled }}
      prometheus.io/scrape: "true"
      prometheus.io/port: {{ $values.metrics.port | quote }}
      {{- end }}
  spec:
    automountServiceAccountToken: false
    enableServiceLinks: false
    {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" }}
    {{- with get $values $key }}
    {{ $key }}: {{- toYaml . | nindent 6 }}
    {{- end }}
    {{- end }}
    {{- if $replicated }}
    affinity: {{- include "cleave.spread" $root | nindent 6 }}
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
        {{- include "cleave.container" . | nindent 8 }}
        command:
          - sh
          - /settings/prepare.sh
          - {{ $values.name | quote }}
          {{- if .replica }}
          - --replica
          {{- end }}
          {{- if $values.resetSettings }}
          - --reset
          {{- end }}
        volumeMounts:
          - {name: data, mountPath: /data}
          - {name: settings, mountPath: /settings, readOnly: true}
          {{- if not .replica }}
          - {name: identity, mountPath: /identity, readOnly: true}
          {{- end }}
    containers:
      - name: cleaved
        {{- include "cleave.container" . | nindent 8 }}
        command: [cleaved, /data/party]
        {{- with $values.envFrom }}
        envFrom: {{- toYaml . | nindent 10 }}
        {{- end }}
        ports:
          {{- if $values.listen }}
          - {name: peers, containerPort: 7443}
          {{- end }}
          {{- if $scoring.grpc }}
          - {name: grpc, containerPort: 7444}
          {{- end }}
          {{- if $scoring.http }}
          - {name: http, containerPort: 7445}
          {{- end }}
          {{- if and $replicated (not .replica) }}
          - {name: replication, containerPort: 7446}
          {{- end }}
          {{- if $values.metrics.enabled }}
          - {name: metrics, containerPort: {{ $values.metrics.port }}}
          {{- end }}
        {{- include "cleave.probes" . | nindent 8 }}
        {{- if $replicated }}
        # Keeps answering until the Services have stopped sending requests here.
        lifecycle:
          preStop:
            exec: {command: [sleep, "5"]}
        {{- end }}
        volumeMounts:
          - {name: data, mountPath: /data}
          {{- if $replicated }}
          - {name: replication, mountPath: /replication, readOnly: true}
          {{- end }}
          {{- if $values.tablesClaim }}
          - {name: tables, mountPath: /tables, readOnly: true}
          {{- end }}
    volumes:
      - name: settings
        configMap: {name: {{ $root.Release.Name }}}
      {{- if not .replica }}
      - name: identity
        secret: {secretName: {{ $values.identitySecret | quote }}, defaultMode: 0440}
      {{- end }}
      {{- if $replicated }}
      - name: replication
        secret:
          secretName: {{ $values.replicas.keySecret | quote }}
          defaultMode: 0440
          # Without this entry the pod does not start, and its events say why.
          items: [{key: key, path: key}]
      {{- end }}
      {{- with $values.tablesClaim }}
      - name: tables
        persistentVolumeClaim: {claimName: {{ . | quote }}, readOnly: true}
      {{- end }}
volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes: [ReadWriteOnce]
      {{- with $values.storage.className }}
      storageClassName: {{ . | quote }}
      {{- end }}
      resources:
        requests: {storage: {{ $values.storage.size | quote }}}
{{- end }}
