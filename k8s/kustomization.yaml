# What a development cluster needs around the chart: one node of each server, with no TLS and well-known passwords.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: dimts-dev
resources:
  - namespace.yaml
  - kafka.yaml
  - opensearch.yaml
  - s3.yaml
  - prometheus.yaml
  - grafana.yaml
  - ../helm/monitoring
configMapGenerator:
  - {name: prometheus, files: [config/prometheus.yml]}
  - {name: grafana-datasources, files: [config/grafana-datasources.yaml]}
  - {name: grafana-providers, files: [config/grafana-providers.yaml]}
