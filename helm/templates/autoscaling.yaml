{{- $kafka := .Values.kafka }}
{{- $release := include "dimts.name" . }}
{{- if .Values.keda.enabled }}
{{- if or $kafka.secret $kafka.caSecret }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
{{ include "dimts.metadata" (dict "root" . "name" "kafka") }}
spec:
  secretTargetRef:
    {{- with $kafka.secret }}
    - {parameter: username, name: {{ quote . }}, key: username}
    - {parameter: password, name: {{ quote . }}, key: password}
    {{- end }}
    {{- with $kafka.caSecret }}
    - {parameter: ca, name: {{ quote . }}, key: ca.crt}
    {{- end }}
{{- end }}

{{- range $name, $stage := dict "detector" "detect" "asr" "transcribe" "indexer" "index" }}
{{- $values := get $.Values $name }}
{{- $group := printf "%s.%s" $.Values.clusterName $stage }}
{{- if gt (int $values.autoscaling.maxReplicas) (int $kafka.partitions) }}
{{- fail (printf "%s.autoscaling.maxReplicas is more than kafka.partitions, so some replicas would idle" $name) }}
{{- end }}
{{- if gt (int $values.replicas) (int $values.autoscaling.maxReplicas) }}
{{- fail (printf "%s.replicas is more than its autoscaling.maxReplicas" $name) }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
{{ include "dimts.metadata" (dict "root" $ "name" $name) }}
spec:
  scaleTargetRef: {name: {{ $release }}-{{ $name }}}
  minReplicaCount: {{ $values.replicas }}
  maxReplicaCount: {{ $values.autoscaling.maxReplicas }}
  cooldownPeriod: 600
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:  {{- /* Every step stalls the consumer group, and a step down may hand back a job. */}}
        scaleUp:
          stabilizationWindowSeconds: 60
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{type: Pods, value: 1, periodSeconds: 300}]
  triggers:
    {{- range list $group (print $group ".urgent") }}
    - type: kafka
      metadata:
        bootstrapServers: {{ quote $kafka.servers }}
        version: 2.1.0  {{- /* the oldest protocol that Kafka 4 speaks */}}
        consumerGroup: {{ quote $group }}
        topic: {{ quote . }}
        offsetResetPolicy: earliest
        lagThreshold: "{{ int $values.autoscaling.lagPerReplica }}"
        activationLagThreshold: "0"
        {{- if or $kafka.tls $kafka.caSecret }}
        tls: enable
        {{- end }}
        {{- if $kafka.secret }}
        sasl: {{ get (dict "SCRAM-SHA-512" "scram_sha512" "SCRAM-SHA-256" "scram_sha256" "PLAIN" "plaintext") $kafka.mechanism }}
        {{- end }}
      {{- if or $kafka.secret $kafka.caSecret }}
      authenticationRef: {name: {{ $release }}-kafka}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}

{{- if .Values.query.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "dimts.metadata" (dict "root" . "name" "query") }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $release }}-query}
  minReplicas: {{ .Values.query.replicas }}
  maxReplicas: {{ .Values.query.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .Values.query.autoscaling.cpuPercent }}}
{{- end }}
