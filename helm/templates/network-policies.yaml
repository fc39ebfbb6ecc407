{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $query := dict "podSelector" (dict "matchLabels" (include "dimts.selector" (dict "root" . "name" "query") | fromYaml)) }}
# Every pod of the release. The policies after it add to what it allows.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "dimts.metadata" (dict "root" . "name" "pods") }}
spec:
  podSelector:
    matchLabels: {{- include "dimts.selector" (dict "root" .) | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.servers }}, Egress{{ end }}]
  {{- with $policy.monitoring }}
  ingress:
    - {ports: [{port: 9090}], from: {{ toJson . }}}
  {{- end }}
  {{- with $policy.servers }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}

{{- range $name := list "query" "asr" "crawler" }}
{{- $component := dict "root" $ "name" $name }}
{{- $hub := and (eq $name "asr") $.Values.asr.gpu.enabled $.Values.asr.model }}
{{- $internet := and $policy.servers (or (eq $name "crawler") $hub) }}
{{- $clips := and $policy.servers (eq $name "query") }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "dimts.metadata" $component }}
spec:
  podSelector:
    matchLabels: {{- include "dimts.selector" $component | nindent 6 }}
  policyTypes: [Ingress{{ if or $internet $clips }}, Egress{{ end }}]
  {{- if eq $name "query" }}
  ingress:
    - ports: [{port: 8080}, {port: 50051}]
      {{- with $policy.visitors }}
      from: {{ toJson . }}
      {{- end }}
  {{- else if eq $name "asr" }}
  ingress:
    - {ports: [{port: 50053}], from: [{{ toJson $query }}]}
  {{- else if $policy.operators }}
  ingress:
    - {ports: [{port: 50052}], from: {{ toJson $policy.operators }}}
  {{- end }}
  {{- if $clips }}
  egress:
    - ports: [{port: 50053}]
      to:
        - podSelector:
            matchLabels: {{- include "dimts.selector" (dict "root" $ "name" "asr") | nindent 14 }}
  {{- else if $internet }}
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
  {{- end }}
{{- end }}
{{- end }}
