apiVersion: v1
kind: Service
{{ include "dimts.metadata" (dict "root" . "name" "query") }}
spec:
  selector: {{- include "dimts.selector" (dict "root" . "name" "query") | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http, appProtocol: http}
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: v1
kind: Service
{{ include "dimts.metadata" (dict "root" . "name" "crawler") }}
spec:
  selector: {{- include "dimts.selector" (dict "root" . "name" "crawler") | nindent 4 }}
  ports:
    - {name: operator, port: 50052, targetPort: operator, appProtocol: kubernetes.io/h2c}
---
# Headless, so that query spreads its clips over the replicas, where one address would pin it to one of them.
apiVersion: v1
kind: Service
{{ include "dimts.metadata" (dict "root" . "name" "asr") }}
spec:
  clusterIP: None
  selector: {{- include "dimts.selector" (dict "root" . "name" "asr") | nindent 4 }}
  ports:
    - {name: clips, port: 50053, targetPort: clips, appProtocol: kubernetes.io/h2c}
