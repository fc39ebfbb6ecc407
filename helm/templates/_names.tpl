{{/* A template here takes the chart's root, or (dict "root" ROOT "name" COMPONENT). */}}

{{/* Short enough to leave room for a component's name within a CronJob's 52 letters. */}}
{{- define "dimts.name" -}}
{{- ternary .Release.Name (printf "%s-dimts" .Release.Name) (contains "dimts" .Release.Name) | trunc 37 | trimSuffix "-" -}}
{{- end -}}

{{- define "dimts.services" -}}
[crawler, detector, asr, indexer, query]
{{- end -}}

{{- define "dimts.selector" -}}
app.kubernetes.io/name: dimts
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .name }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end -}}

{{/* Also takes "labels" and "annotations". */}}
{{- define "dimts.metadata" -}}
metadata:
  name: {{ include "dimts.name" .root }}-{{ .name }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- include "dimts.selector" . | nindent 4 }}
    app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
    app.kubernetes.io/managed-by: {{ .root.Release.Service }}
    {{- with .labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}

{{/* Takes "root", the Dockerfile's "target", and the component's "values". */}}
{{- define "dimts.image" -}}
{{- $images := .root.Values.images -}}
{{- $name := printf "dimts-%s:%s" .target ($images.tag | default .root.Chart.AppVersion) -}}
{{- .values.image | default (list (trimSuffix "/" $images.registry) $name | compact | join "/") -}}
{{- end -}}
