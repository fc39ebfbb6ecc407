# For a Prometheus and a Grafana that read files, such as those of k8s/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - {name: alerts, files: [alerts.yaml]}
  - {name: dashboard, files: [dashboard.json]}
