apiVersion: 1
providers:
  - name: dimts
    type: file
    options: {path: /etc/dashboards}
