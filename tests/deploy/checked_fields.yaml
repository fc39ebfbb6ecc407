# The fields of other projects' objects that have been checked against their makers' own definitions, with their types.
# The API server refuses any other, so look a new field up there before adding it here. "{}" is any map of strings.

# kedacore/keda: config/crd/bases/keda.sh_scaledobjects.yaml; keda-docs: content/docs/2.17/scalers/apache-kafka.md
keda.sh/v1alpha1/ScaledObject:
  scaleTargetRef: {name: string}
  minReplicaCount: integer
  maxReplicaCount: integer
  cooldownPeriod: integer
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp: {stabilizationWindowSeconds: integer}
        scaleDown:
          stabilizationWindowSeconds: integer
          policies: [{type: string, value: integer, periodSeconds: integer}]
  triggers:
    - type: string
      authenticationRef: {name: string}
      metadata:
        bootstrapServers: string
        version: string
        consumerGroup: string
        topic: string
        offsetResetPolicy: earliest|latest
        lagThreshold: string
        activationLagThreshold: string
        tls: enable|disable
        sasl: plaintext|scram_sha256|scram_sha512

# kedacore/keda: AuthSecretTargetRef in its API types, and the same page
keda.sh/v1alpha1/TriggerAuthentication:
  secretTargetRef: [{parameter: username|password|ca, name: string, key: string}]

# prometheus-operator/prometheus-operator: pkg/apis/monitoring/v1
monitoring.coreos.com/v1/ServiceMonitor:
  selector: {matchLabels: {}}
  endpoints:
    - port: string
      path: string
      interval: string
      relabelings: [{action: string, targetLabel: string, replacement: string, sourceLabels: [string]}]

monitoring.coreos.com/v1/PrometheusRule:
  groups:
    - name: string
      rules: [{alert: string, expr: string, for: string, labels: {}, annotations: {}}]
