apiVersion: v1
kind: Service
metadata:
  name: rollingsync-server
  namespace: argocd
  labels:
    app.kubernetes.io/name: rollingsync-server
spec:
  selector:
    app.kubernetes.io/name: rollingsync-server
  ports:
    - { name: http, port: 8080, targetPort: http }
