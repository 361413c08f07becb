{{/*
`helm upgrade --reuse-values` hides the defaults of values that the installed chart lacks. So the
templates read `scoring`, `replicas` and `settings` as if any part of them could be missing.
*/}}

{{/* The primary's pod. This is its StatefulSet's selector, which cannot change. */}}
{{- define "cleave.selector" -}}
app.kubernetes.io/name: cleave
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cleave.replicaSelector" -}}
app.kubernetes.io/name: cleave-replica
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The primary and the replicas. */}}
{{- define "cleave.partySelector" -}}
app.kubernetes.io/part-of: cleave
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cleave.commonLabels" -}}
app.kubernetes.io/part-of: cleave
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "cleave.labels" -}}
{{ include "cleave.selector" . }}
{{ include "cleave.commonLabels" . }}
{{- end }}

{{- define "cleave.replicaLabels" -}}
{{ include "cleave.replicaSelector" . }}
{{ include "cleave.commonLabels" . }}
{{- end }}

{{/*
Only Parallel replaces a pod that never became ready. The field cannot change, so a StatefulSet that
exists keeps its own.
*/}}
{{- define "cleave.podManagementPolicy" -}}
{{- $installed := lookup "apps/v1" "StatefulSet" .Release.Namespace .Release.Name }}
{{- .Values.podManagementPolicy | default ($installed.spec).podManagementPolicy | default "Parallel" }}
{{- end }}

{{/* The type of a Service and who may reach it, from the values of a `service`. */}}
{{- define "cleave.exposure" -}}
type: {{ .type | default "ClusterIP" }}
{{- with .loadBalancerSourceRanges }}
loadBalancerSourceRanges: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
