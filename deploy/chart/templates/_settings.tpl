{{/* Refuses values that the schema allows, but that cannot work together. */}}
{{- define "cleave.check" -}}
{{- $replicas := .Values.replicas | default dict }}
{{- $values := dict "name" "name" "log" "log" "listen" "listen" "advertise" "advertise"
      "metrics" "metrics.enabled" "scoring" "scoring.grpc" "http" "scoring.http" }}
{{- range $path, $settings := dict "settings" .Values.settings "replicas.settings" $replicas.settings }}
  {{- range $key, $value := $values }}
    {{- if hasKey ($settings | default dict) $key }}
      {{- fail (printf "%s.%s: the chart sets this key. Use the value `%s`." $path $key $value) }}
    {{- end }}
  {{- end }}
  {{- range $key := list "listen" "primary" "key_file" "name" }}
    {{- if and $replicas.count (hasKey (($settings).replication | default dict) $key) }}
      {{- fail (printf "%s.replication.%s: the chart sets this key. Leave it out." $path $key) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if $replicas.count }}
  {{- if not $replicas.keySecret }}
    {{- fail "replicas.keySecret: replicas need a Secret whose `key` has at least 32 characters." }}
  {{- end }}
  {{- if gt (len .Release.Name) 44 }}
    {{- fail "replicas.count: a release with replicas needs a name of at most 44 characters." }}
  {{- end }}
  {{- if and .Values.listen (or .Values.advertise $replicas.advertise) }}
    {{- if ne (len ($replicas.advertise | default list)) (int $replicas.count) }}
      {{- fail (printf "replicas.advertise: give an address for each of the %v replicas." $replicas.count) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The keys of party.yaml that the primary and the replicas have in common. */}}
{{- define "cleave.commonSettings" -}}
name: {{ .Values.name | quote }}
log: {{ .Values.log }}
{{- if .Values.listen }}
listen: 0.0.0.0:7443
{{- end }}
{{- if (.Values.scoring).grpc }}
scoring: 0.0.0.0:7444
{{- end }}
{{- if (.Values.scoring).http }}
http: 0.0.0.0:7445
{{- end }}
{{- if .Values.metrics.enabled }}
metrics: 0.0.0.0:{{ .Values.metrics.port }}
{{- end }}
{{- end }}

{{/* The primary's party.yaml. */}}
{{- define "cleave.settings" -}}
{{- $replicas := .Values.replicas | default dict }}
{{- $settings := deepCopy (.Values.settings | default dict) }}
{{- if .Values.listen }}
  {{- $domain := printf "%s.svc:%d" .Release.Namespace (int .Values.service.port) }}
  {{- $addresses := list (.Values.advertise | default (printf "%s.%s" .Release.Name $domain)) }}
  {{- range $index := until (int $replicas.count) }}
    {{- $address := printf "%s-replica-%d.%s" $.Release.Name $index $domain }}
    {{- with $replicas.advertise }}{{ $address = index . $index }}{{ end }}
    {{- $addresses = append $addresses $address }}
  {{- end }}
  {{- $_ := set $settings "advertise" (ternary (first $addresses) $addresses (not $replicas.count)) }}
{{- end }}
{{- if $replicas.count }}
  {{- $replication := dict "listen" "0.0.0.0:7446" "key_file" "/replication/key" }}
  {{- $settings = merge $settings (dict "replication" $replication) }}
{{- end }}
{{- include "cleave.commonSettings" . }}
{{- with $settings }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* A replica's party.yaml. It gets `protect` and `max_lag` from the primary. */}}
{{- define "cleave.replicaSettings" -}}
{{- $shared := omit (deepCopy (.Values.settings | default dict)) "protect" "replication" }}
{{- $primary := printf "%s-replication.%s.svc:7446" .Release.Name .Release.Namespace }}
{{- $replication := dict "replication" (dict "primary" $primary "key_file" "/replication/key") }}
{{- include "cleave.commonSettings" . }}
{{ mergeOverwrite $shared (.Values.replicas.settings | default dict) $replication | toYaml }}
{{- end }}
