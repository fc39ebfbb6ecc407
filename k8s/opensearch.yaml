apiVersion: v1
kind: Service
metadata:
  name: opensearch
spec:
  selector: {server: opensearch}
  ports: [{name: http, port: 9200}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: opensearch
spec:
  serviceName: opensearch
  selector:
    matchLabels: {server: opensearch}
  template:
    metadata:
      labels: {server: opensearch}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: opensearch
          image: docker.io/opensearchproject/opensearch:3.5.0
          env:
            - {name: discovery.type, value: single-node}  # which also waives the check of vm.max_map_count
            - {name: DISABLE_SECURITY_PLUGIN, value: "true"}
            - {name: DISABLE_INSTALL_DEMO_CONFIG, value: "true"}
            - {name: DISABLE_PERFORMANCE_ANALYZER_AGENT_CLI, value: "true"}
            - {name: OPENSEARCH_JAVA_OPTS, value: -Xms1g -Xmx1g}
          readinessProbe: {httpGet: {path: /_cluster/health, port: http}, timeoutSeconds: 5}
          ports: [{name: http, containerPort: 9200}]
          resources:
            requests: {cpu: 250m, memory: 1536Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /usr/share/opensearch/data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
