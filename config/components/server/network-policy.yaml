apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: rollingsync-server
  namespace: argocd
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: rollingsync-server
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: argocd-server
