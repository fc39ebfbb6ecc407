{{/*
What every pod has. Takes "root", "name", the Dockerfile's "target", the component's "values", and as maps what it adds
to the "pod" and the "container" and its own "settings", which become DIMTS_* variables.
*/}}
{{- define "dimts.pod" -}}
{{- $all := .root.Values -}}
{{- $certified := list -}}
{{- range list "kafka" "opensearch" "s3" }}
{{- if (get $all .).caSecret }}{{ $certified = append $certified . }}{{ end }}
{{- end -}}
metadata:
  labels: {{- include "dimts.selector" . | nindent 4 }}
  {{- with .values.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with pick .values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- toYaml (merge .pod (dict "serviceAccountName" (include "dimts.name" .root | printf "%s-pods"))) | nindent 2 }}
  automountServiceAccountToken: false
  enableServiceLinks: false  {{- /* their DIMTS_*_PORT variables would be read as flags */}}
  {{- with $all.images.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: {{ .name }}
      image: {{ include "dimts.image" . | quote }}
      imagePullPolicy: {{ $all.images.pullPolicy }}
      {{- toYaml .container | nindent 6 }}
      env:
        {{- $own := dict }}
        {{- range .values.env }}{{ $_ := set $own .name true }}{{ end }}
        {{- range include "dimts.env" . | fromYamlArray }}
        {{- if not (hasKey $own .name) }}
        {{- list . | toYaml | nindent 8 }}
        {{- end }}
        {{- end }}
        {{- with .values.env }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      resources: {{- toYaml .values.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        - {name: scratch, mountPath: /scratch}
        {{- range $certified }}
        - {name: {{ . }}-ca, mountPath: /etc/dimts/{{ . }}, readOnly: true}
        {{- end }}
        {{- if .values.modelClaim }}
        - {name: model, mountPath: /model, readOnly: true}
        {{- end }}
  volumes:
    - name: scratch
      emptyDir: {sizeLimit: {{ .values.scratchSize }}}
    {{- range $certified }}
    - name: {{ . }}-ca
      secret:
        secretName: {{ (get $all .).caSecret | quote }}
        items: [{key: ca.crt, path: ca.crt}]  {{- /* such a Secret often holds a private key too */}}
    {{- end }}
    {{- with .values.modelClaim }}
    - name: model
      persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}
    {{- end }}
{{- end -}}

{{- define "dimts.env" -}}
{{- $all := .root.Values -}}
{{- $settings := dict
  "SCRATCH" "/scratch"
  "CLUSTER_NAME" $all.clusterName
  "KAFKA" $all.kafka.servers
  "KAFKA_PARTITIONS" (int $all.kafka.partitions)
  "KAFKA_TLS" (ternary "true" "" $all.kafka.tls)
  "KAFKA_MECHANISM" (and $all.kafka.secret $all.kafka.mechanism)
  "KAFKA_CA" (and $all.kafka.caSecret "/etc/dimts/kafka/ca.crt")
  "OPENSEARCH" $all.opensearch.url
  "OPENSEARCH_CA" (and $all.opensearch.caSecret "/etc/dimts/opensearch/ca.crt")
  "S3" $all.s3.url
  "S3_ENDPOINT" $all.s3.endpoint
  "S3_REGION" $all.s3.region
  "S3_CA" (and $all.s3.caSecret "/etc/dimts/s3/ca.crt")
-}}
{{- range $name, $value := merge $settings (.settings | default dict) }}
{{- if toString $value }}
- {name: DIMTS_{{ $name }}, value: {{ quote $value }}}
{{- end }}
{{- end }}
- name: DIMTS_THREADS  {{- /* Kubernetes rounds it up to a whole number */}}
  valueFrom:
    resourceFieldRef: {resource: {{ dig "limits" "cpu" "" .values.resources | empty | ternary "requests" "limits" }}.cpu, divisor: "1"}
{{- $account := dict "USER" "username" "PASSWORD" "password" }}
{{- range $server, $keys := dict "kafka" $account "opensearch" $account "s3" (dict "ACCESS_KEY" "accessKey" "SECRET_KEY" "secretKey") }}
{{- with $secret := (get $all $server).secret }}
{{- range $name, $key := $keys }}
- name: DIMTS_{{ upper $server }}_{{ $name }}
  valueFrom:
    secretKeyRef: {name: {{ quote $secret }}, key: {{ $key }}}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}
