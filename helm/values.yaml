# docs/kubernetes.md explains these, and gives the measurements behind the resources.

images:
  registry: ""  # such as registry.example/team. An image is REGISTRY/dimts-TARGET:TAG
  tag: ""  # default: the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []  # names of Secrets

clusterName: dimts  # begins the name of every topic, consumer group and index
listenOn: 0.0.0.0  # "::" where pods have only IPv6
logLevel: info

# The servers. The default addresses are those of k8s/. Each Secret is yours to create.
kafka:
  servers: kafka:9092  # with KEDA, give names that also resolve from its namespace
  tls: false
  caSecret: ""  # holds ca.crt, and implies TLS
  secret: ""  # holds username and password
  mechanism: SCRAM-SHA-512
  partitions: 16  # of each topic, and so the most replicas that a stage can keep busy
opensearch:
  url: http://opensearch:9200
  caSecret: ""  # holds ca.crt
  secret: ""  # holds username and password
s3:
  url: s3://dimts
  endpoint: ""  # empty for Amazon's own
  region: ""
  caSecret: ""  # holds ca.crt
  secret: ""  # holds accessKey and secretKey. Empty for the service account's role

serviceAccount:
  annotations: {}  # such as a cloud role for the bucket

setup:  # `dimts setup`, before each install and upgrade
  enabled: true
  args: []

# Besides what is shown, every service and `tools` takes image (a whole reference), env (a list, as in a container),
# podAnnotations, nodeSelector, tolerations, affinity and priorityClassName.
# A service runs one thread for each CPU of its limit, or of its request if it has no limit.
# On SIGTERM it has graceSeconds to finish its jobs, and then hands them back.
crawler:
  replicas: 1
  graceSeconds: 25
  scratchSize: 20Gi
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {cpu: 1, memory: 1Gi}
  videoPlatforms: false  # use the image that holds yt-dlp

detector:
  replicas: 1
  graceSeconds: 60
  scratchSize: 10Gi
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {cpu: 1, memory: 1Gi}
  autoscaling: {maxReplicas: 6, lagPerReplica: 20}  # with keda.enabled. `replicas` is then the least, and may be 0

asr:
  replicas: 1
  graceSeconds: 120
  scratchSize: 10Gi
  resources:
    requests: {cpu: 2, memory: 1536Mi}
    limits: {cpu: 2, memory: 2Gi}
  autoscaling: {maxReplicas: 8, lagPerReplica: 10}
  model: ""  # as --model. Default: the bundled one, whatever the collection remembers
  modelClaim: ""  # a PersistentVolumeClaim that holds a model's folder, in place of `model`
  kaldi:
    enabled: false  # needs modelClaim. Its image holds code under the AGPL
  gpu:  # run a Transformers model, named by `model` or modelClaim, on a pool of GPU nodes
    enabled: false
    resources:  # in place of those above. Not measured
      requests: {cpu: 2, memory: 8Gi}
      limits: {cpu: 2, memory: 12Gi, nvidia.com/gpu: 1}
    nodeSelector: {}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

indexer:
  replicas: 1
  graceSeconds: 25
  scratchSize: 1Gi
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 2Gi}  # it rebuilds the index after some upgrades
  autoscaling: {maxReplicas: 2, lagPerReplica: 500}

query:
  replicas: 2
  graceSeconds: 25
  scratchSize: 2Gi
  resources:
    requests: {cpu: 500m, memory: 768Mi}
    limits: {cpu: 2, memory: 1536Mi}
  autoscaling: {enabled: false, maxReplicas: 8, cpuPercent: 120}  # of the request. Needs metrics-server
  publicUrl: ""  # default: from ingress.http
  trustedProxies: []  # the networks of your ingress controller's pods
  rateLimit: 1200  # requests a minute from one address, at each replica. 0 is no limit
  clipSeconds: 0  # play only clips this long. 0 is no limit

tools:  # the image of the set-up and language-model jobs, and an idle pod for `kubectl exec`
  replicas: 1
  scratchSize: 10Gi
  resources:
    requests: {cpu: 10m, memory: 256Mi}
    limits: {cpu: 2, memory: 4Gi}

languageModel:  # `dimts lm`, which learns from crawled pages and adopts the result only if it is better
  enabled: false
  schedule: "0 2 * * 0"
  timeZone: Africa/Addis_Ababa
  args: []
  resources:
    requests: {cpu: 1, memory: 3Gi}
    limits: {cpu: 1, memory: 8Gi}

ingress:
  className: ""
  http: {host: "", tlsSecret: "", annotations: {}}  # each is made if it has a host
  grpc: {host: "", tlsSecret: "", annotations: {}}

# The lists are NetworkPolicy peers, but `servers`, which is a list of egress rules.
networkPolicy:
  enabled: true
  visitors: []  # who may search. Empty is everyone
  operators: []  # who may call the operator's API. Empty is no one; `kubectl port-forward` still works
  monitoring:  # who may read the metrics
    - namespaceSelector: {}
  servers: []  # the way to Kafka, OpenSearch and S3. Once it is given, other ways out are closed

keda:  # scales detector, asr and indexer by their lag in Kafka
  enabled: false

monitoring:
  serviceMonitor: {enabled: false, labels: {}, interval: 30s}
  alerts: {enabled: false, labels: {}}
  dashboard:  # a ConfigMap, for Grafana's sidecar to find
    enabled: false
    labels: {grafana_dashboard: "1"}
