apiVersion: apps/v1
kind: Deployment
metadata:
  name: cert-manager
  labels: { app.kubernetes.io/part-of: fleet }
spec:
  selector:
    matchLabels: { app: cert-manager }
  template:
    metadata:
      labels: { app: cert-manager }
    spec:
      containers:
        - name: cert-manager
          image: example.com/cert-manager:1.16
