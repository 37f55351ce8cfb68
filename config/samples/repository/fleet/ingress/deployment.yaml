apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress
  labels: { app.kubernetes.io/part-of: fleet }
spec:
  selector:
    matchLabels: { app: ingress }
  template:
    metadata:
      labels: { app: ingress }
    spec:
      containers:
        - name: ingress
          image: example.com/ingress:4.11
