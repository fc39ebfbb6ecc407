# Every switch on, but for asr.kaldi, which rules out asr.gpu.
images: {registry: registry.example/team, tag: "1.2", pullSecrets: [registry]}
clusterName: radio
kafka: {servers: "a.kafka:9093,b.kafka:9093", tls: true, caSecret: kafka-ca, secret: kafka}
opensearch: {url: "https://opensearch.search:9200", caSecret: opensearch-ca, secret: opensearch}
s3: {url: s3://radio/dimts, endpoint: "https://s3.example", region: af-south-1, caSecret: s3-ca, secret: s3}
serviceAccount:
  annotations: {example.org/role: dimts}
crawler:
  videoPlatforms: true
  env: [{name: DIMTS_LOG_LEVEL, value: debug}]
  podAnnotations: {example.org/team: archive}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{key: spot, operator: Exists}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: outbound, operator: Exists}]}]
detector: {replicas: 0}
asr:
  model: accurate
  gpu: {enabled: true, nodeSelector: {pool: gpu}}
query:
  autoscaling: {enabled: true}
  trustedProxies: [10.244.0.0/16, "fd00::/64"]
  rateLimit: 6000000
  clipSeconds: 30
languageModel: {enabled: true, args: [--most-ngrams=3000000]}
ingress:
  className: public
  http: {host: search.example, tlsSecret: search-tls}
  grpc: {host: grpc.search.example, tlsSecret: grpc-tls, annotations: {example.org/protocol: grpc}}
networkPolicy:
  visitors: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
  operators: [{podSelector: {matchLabels: {app: newsroom}}}]
  servers: [{ports: [{port: 9093}, {port: 9200}, {port: 443}]}]
keda: {enabled: true}
monitoring:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  alerts: {enabled: true, labels: {release: prometheus}}
  dashboard: {enabled: true}
