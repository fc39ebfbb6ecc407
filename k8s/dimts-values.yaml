# The chart's values for the servers beside this file. The requests are lowered to fit one small node.
s3:
  endpoint: http://s3:8333
  secret: s3
kafka:
  partitions: 4
crawler:
  resources: {requests: {cpu: 100m}}
detector:
  resources: {requests: {cpu: 100m}}
asr:
  graceSeconds: 25
  resources: {requests: {cpu: 250m}}
query:
  replicas: 1
  resources: {requests: {cpu: 100m}}
networkPolicy:
  servers:
    - to: [{podSelector: {matchExpressions: [{key: server, operator: In, values: [kafka, opensearch, s3]}]}}]
      ports: [{port: 9092}, {port: 9200}, {port: 8333}]
