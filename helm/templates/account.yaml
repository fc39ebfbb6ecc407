apiVersion: v1
kind: ServiceAccount
{{ include "dimts.metadata" (dict "root" . "name" "pods" "annotations" .Values.serviceAccount.annotations) }}
automountServiceAccountToken: false
