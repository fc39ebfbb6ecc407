global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [/etc/alerts/alerts.yaml]
scrape_configs:
  - job_name: dimts
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [dimts-dev]}
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_container_port_name]
        regex: dimts;ops
      - {target_label: namespace, source_labels: [__meta_kubernetes_namespace]}
      - {target_label: pod, source_labels: [__meta_kubernetes_pod_name]}
      - {target_label: component, source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
