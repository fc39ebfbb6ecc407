{{/* What sets each service apart, as YAML: its Dockerfile target, its ports, its settings and its values. */}}

{{- define "dimts.crawler" -}}
target: {{ ternary "crawler-video" "crawler" .Values.crawler.videoPlatforms }}
ports: [{name: operator, containerPort: 50052}]
settings:
  OPERATOR_HOST: {{ quote .Values.listenOn }}
{{- end -}}

{{- define "dimts.detector" -}}
target: detector
{{- end -}}

{{- define "dimts.asr" -}}
{{- with .Values.asr }}
{{- if and .model .modelClaim }}{{ fail "asr.model and asr.modelClaim both name a model; leave one out" }}{{ end }}
{{- if and .kaldi.enabled .gpu.enabled }}{{ fail "Kaldi runs on CPUs here: enable asr.kaldi or asr.gpu, not both" }}{{ end }}
{{- if and .kaldi.enabled (not .modelClaim) }}{{ fail "asr.kaldi needs asr.modelClaim, a volume that holds the model's folder" }}{{ end }}
{{- if and .gpu.enabled (not (or .model .modelClaim)) }}
{{- fail "asr.gpu needs a Transformers model in asr.model or asr.modelClaim: the bundled one uses no GPU" }}
{{- end -}}
target: asr{{ if .kaldi.enabled }}-kaldi{{ else if .gpu.enabled }}-gpu{{ end }}
ports: [{name: clips, containerPort: 50053}]
settings:
  ASR_HOST: {{ quote $.Values.listenOn }}
  ENGINE: {{ ternary "kaldi" "" .kaldi.enabled | quote }}
  MODEL: {{ .modelClaim | empty | ternary (.model | default "bundled") "/model" | quote }}
{{- if .gpu.enabled }}
values:
  resources: {{ toJson .gpu.resources }}
  nodeSelector: {{ merge (dict) .gpu.nodeSelector (.nodeSelector | default dict) | toJson }}
  tolerations: {{ concat .gpu.tolerations (.tolerations | default list) | toJson }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "dimts.indexer" -}}
target: indexer
{{- end -}}

{{- define "dimts.query" -}}
target: query
ports: [{name: http, containerPort: 8080}, {name: grpc, containerPort: 50051}]
settings:
  HOST: {{ quote .Values.listenOn }}
  ASR: {{ include "dimts.name" . }}-asr:50053
  PUBLIC_URL: {{ include "dimts.publicUrl" . | quote }}
  TRUSTED_PROXY: {{ join " " .Values.query.trustedProxies | quote }}
  RATE_LIMIT: "{{ int .Values.query.rateLimit }}"
  CLIP_SECONDS: "{{ int .Values.query.clipSeconds }}"
{{- end -}}

{{- define "dimts.publicUrl" -}}
{{- $http := .Values.ingress.http -}}
{{- .Values.query.publicUrl | default (and $http.host (printf "http%s://%s" (and $http.tlsSecret "s") $http.host)) -}}
{{- end -}}
