{{- if .Values.setup.enabled }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
# The job runs before the release's own account exists.
apiVersion: v1
kind: ServiceAccount
{{ include "dimts.metadata" (dict
  "root" . "name" "setup" "annotations" (merge (dict "helm.sh/hook-weight" "-1") $hook .Values.serviceAccount.annotations)
) }}
automountServiceAccountToken: false
---
apiVersion: batch/v1
kind: Job
{{ include "dimts.metadata" (dict "root" . "name" "setup" "annotations" $hook) }}
spec:
  backoffLimit: 3
  template:
    {{- include "dimts.pod" (dict
      "root" . "name" "setup" "target" "tools" "values" .Values.tools
      "pod" (dict "restartPolicy" "Never" "serviceAccountName" (printf "%s-setup" (include "dimts.name" .)))
      "container" (dict "args" (prepend .Values.setup.args "setup"))
    ) | nindent 4 }}
{{- end }}
