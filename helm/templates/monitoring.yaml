{{- $name := include "dimts.name" . }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
{{- $component := dict "root" $ "name" "metrics" }}
apiVersion: v1
kind: Service
{{ include "dimts.metadata" $component }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "dimts.selector" (dict "root" $) | nindent 4 }}
  ports:
    - {name: ops, port: 9090, targetPort: ops}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "dimts.metadata" (merge (dict "labels" .labels) $component) }}
spec:
  selector:
    matchLabels: {{- include "dimts.selector" $component | nindent 6 }}
  endpoints:
    - port: ops
      path: /metrics
      interval: {{ .interval }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ quote $name }}}
        - {action: replace, targetLabel: component, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
{{- end }}
{{- end }}

{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "dimts.metadata" (dict "root" $ "name" "alerts" "labels" .labels) }}
spec:
  {{- /* Each release's rules watch that release alone. */}}
  {{- $.Files.Get "monitoring/alerts.yaml" | replace `job="dimts"` (printf `job="%s", namespace="%s"` $name $.Release.Namespace) | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "dimts.metadata" (dict "root" $ "name" "dashboard" "labels" .labels) }}
data:
  dimts.json: |
    {{- $.Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
