apiVersion: v1
kind: Secret
metadata:
  name: s3
stringData: {accessKey: dimts, secretKey: development-only}
---
apiVersion: v1
kind: Service
metadata:
  name: s3
spec:
  selector: {server: s3}
  ports: [{name: s3, port: 8333}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: s3
spec:
  serviceName: s3
  selector:
    matchLabels: {server: s3}
  template:
    metadata:
      labels: {server: s3}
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
        - name: s3
          image: docker.io/chrislusf/seaweedfs:4.18
          command: [/usr/bin/weed, -logtostderr, server]
          args:
            - -dir=/data
            - -ip=127.0.0.1  # its parts talk among themselves; only S3 is opened
            - -ip.bind=127.0.0.1
            - -master.telemetry=false
            - -master.volumeSizeLimitMB=256
            - -volume.max=80
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port.iceberg=0
          workingDir: /data
          env:
            - {name: AWS_ACCESS_KEY_ID, valueFrom: {secretKeyRef: {name: s3, key: accessKey}}}
            - {name: AWS_SECRET_ACCESS_KEY, valueFrom: {secretKeyRef: {name: s3, key: secretKey}}}
          startupProbe:  # also makes the bucket, which dimts does not
            exec:
              command:
                - sh
                - -c
                - printf 's3.bucket.list\ns3.bucket.create -name dimts\n' | weed shell -master 127.0.0.1:9333 | grep -w dimts
            timeoutSeconds: 30
            failureThreshold: 30
          readinessProbe: {httpGet: {path: /healthz, port: s3}}
          ports: [{name: s3, containerPort: 8333}]
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
