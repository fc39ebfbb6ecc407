{{- $component := dict "root" . "name" "tools" -}}
apiVersion: apps/v1
kind: Deployment
{{ include "dimts.metadata" $component }}
spec:
  replicas: {{ .Values.tools.replicas }}
  selector:
    matchLabels: {{- include "dimts.selector" $component | nindent 6 }}
  template:
    {{- include "dimts.pod" (dict
      "root" . "name" "tools" "target" "tools" "values" .Values.tools
      "pod" (dict "terminationGracePeriodSeconds" 1)
      "container" (dict "command" (list "sleep" "infinity"))
    ) | nindent 4 }}
