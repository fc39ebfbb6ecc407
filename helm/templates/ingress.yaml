{{- range $port := list "http" "grpc" }}
{{- $ingress := get $.Values.ingress $port }}
{{- if $ingress.host }}
{{- if not $.Values.query.trustedProxies }}
{{- fail "an Ingress needs query.trustedProxies, the network of its controller's pods, or all visitors would share one rate limit" }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "dimts.metadata" (dict "root" $ "name" $port "annotations" $ingress.annotations) }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {secretName: {{ quote . }}, hosts: [{{ quote $ingress.host }}]}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "dimts.name" $ }}-query, port: {name: {{ $port }}}}
{{- end }}
{{- end }}
{{- with .Values.ingress }}
{{- if and .http.host (eq .http.host .grpc.host) }}{{ fail "ingress.http and ingress.grpc each need a host of their own" }}{{ end }}
{{- end }}
