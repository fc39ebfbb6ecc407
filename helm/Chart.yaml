apiVersion: v2
name: dimts
description: A search engine for spoken Amharic, as five services over Kafka, OpenSearch and S3
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
