{{- if .Values.languageModel.enabled }}
{{- $job := .Values.languageModel }}
apiVersion: batch/v1
kind: CronJob
{{ include "dimts.metadata" (dict "root" . "name" "language-model") }}
spec:
  schedule: {{ quote $job.schedule }}
  timeZone: {{ quote $job.timeZone }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 21600
      template:
        {{- include "dimts.pod" (dict
          "root" . "name" "language-model" "target" "tools" "values" (set (deepCopy .Values.tools) "resources" $job.resources)
          "pod" (dict "restartPolicy" "Never")
          "container" (dict "args" (prepend $job.args "lm"))
        ) | nindent 8 }}
{{- end }}
