# `skaffold dev` builds the images, starts the servers of k8s/, installs the chart and forwards the ports.
apiVersion: skaffold/v4beta11
kind: Config
metadata:
  name: servers
manifests:
  kustomize:
    paths: [k8s]
deploy:
  kubectl: {}
  statusCheckDeadlineSeconds: 900
portForward:
  - {resourceType: Service, resourceName: grafana, namespace: dimts-dev, port: 3000, localPort: 3000}
  - {resourceType: Service, resourceName: prometheus, namespace: dimts-dev, port: 9090, localPort: 9090}
---
apiVersion: skaffold/v4beta11
kind: Config
metadata:
  name: dimts
requires:
  - configs: [servers]
build:
  tagPolicy:
    inputDigest: {}
  local:
    useBuildkit: true
  artifacts:
    - {image: dimts-crawler, docker: {target: crawler}}
    - {image: dimts-detector, docker: {target: detector}}
    - {image: dimts-asr, docker: {target: asr}}
    - {image: dimts-indexer, docker: {target: indexer}}
    - {image: dimts-query, docker: {target: query}}
    - {image: dimts-tools, docker: {target: tools}}
deploy:
  helm:
    flags:
      install: [--timeout=15m]  # the set-up job waits for the servers
    releases:
      - name: dimts
        namespace: dimts-dev
        chartPath: helm
        valuesFiles: [k8s/dimts-values.yaml]
        setValueTemplates:
          crawler.image: "{{.IMAGE_FULLY_QUALIFIED_dimts_crawler}}"
          detector.image: "{{.IMAGE_FULLY_QUALIFIED_dimts_detector}}"
          asr.image: "{{.IMAGE_FULLY_QUALIFIED_dimts_asr}}"
          indexer.image: "{{.IMAGE_FULLY_QUALIFIED_dimts_indexer}}"
          query.image: "{{.IMAGE_FULLY_QUALIFIED_dimts_query}}"
          tools.image: "{{.IMAGE_FULLY_QUALIFIED_dimts_tools}}"
portForward:
  - {resourceType: Service, resourceName: dimts-query, namespace: dimts-dev, port: 8080, localPort: 8080}
  - {resourceType: Service, resourceName: dimts-query, namespace: dimts-dev, port: 50051, localPort: 50051}
  - {resourceType: Service, resourceName: dimts-crawler, namespace: dimts-dev, port: 50052, localPort: 50052}
