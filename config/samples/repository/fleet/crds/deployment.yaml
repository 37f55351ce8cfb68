apiVersion: apps/v1
kind: Deployment
metadata:
  name: crds
  labels: { app.kubernetes.io/part-of: fleet }
spec:
  selector:
    matchLabels: { app: crds }
  template:
    metadata:
      labels: { app: crds }
    spec:
      containers:
        - name: crds
          image: example.com/crd-installer:1.0
