apiVersion: v1
kind: Namespace
metadata:
  name: dimts-dev
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# These servers ask for no password, so only this namespace may reach them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: servers
spec:
  podSelector:
    matchExpressions: [{key: server, operator: Exists}]
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {}}]
