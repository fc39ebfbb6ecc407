{{- range $name := include "dimts.services" . | fromYamlArray }}
{{- $own := include (print "dimts." $name) $ | fromYaml }}
{{- $values := deepCopy (get $.Values $name) }}
{{- range $key, $value := $own.values }}{{ $_ := set $values $key $value }}{{ end }}
{{- $component := dict "root" $ "name" $name }}
{{- $selector := dict "matchLabels" (include "dimts.selector" $component | fromYaml) }}
{{- $scaled := eq $name "query" | ternary $.Values.query.autoscaling.enabled (and $.Values.keda.enabled (ne $name "crawler")) }}

{{- /* A port goes on serving for a moment after SIGTERM, until its callers have heard that the pod is leaving. */}}
{{- $settings := merge ($own.settings | default dict) (dict
  "OPS_HOST" $.Values.listenOn
  "LOG_LEVEL" $.Values.logLevel
  "GRACE_SECONDS" (int $values.graceSeconds | toString)
  "DRAIN_SECONDS" (empty $own.ports | ternary "0" "5")
) }}
{{- $pod := dict
  "terminationGracePeriodSeconds" (add $values.graceSeconds 10)
  "topologySpreadConstraints" (list (dict
    "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" "labelSelector" $selector
  ))
}}
{{- /* /livez answers for this process alone, also while it waits for its servers. */}}
{{- $live := dict "path" "/livez" "port" "ops" }}
{{- $container := dict
  "args" (list "service" $name)
  "ports" (append ($own.ports | default list) (dict "name" "ops" "containerPort" 9090))
  "startupProbe" (dict "httpGet" $live "periodSeconds" 2 "timeoutSeconds" 2 "failureThreshold" 90)
  "livenessProbe" (dict "httpGet" $live "periodSeconds" 20 "timeoutSeconds" 10 "failureThreshold" 3)
  "readinessProbe" (dict "httpGet" (dict "path" "/readyz" "port" "ops") "periodSeconds" 5 "timeoutSeconds" 4)
}}
---
apiVersion: apps/v1
kind: Deployment
{{ include "dimts.metadata" $component }}
spec:
  {{- if not $scaled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  selector: {{- toYaml $selector | nindent 4 }}
  strategy:
    {{- if eq $own.target "asr-gpu" }}
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}  {{- /* there may be no spare GPU */}}
    {{- else }}
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
    {{- end }}
  template:
    {{- include "dimts.pod" (dict
      "root" $ "name" $name "target" $own.target "values" $values "settings" $settings "pod" $pod "container" $container
    ) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "dimts.metadata" $component }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {{- toYaml $selector | nindent 4 }}
{{- end }}
