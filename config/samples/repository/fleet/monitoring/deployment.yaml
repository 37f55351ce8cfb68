apiVersion: apps/v1
kind: Deployment
metadata:
  name: monitoring
  labels: { app.kubernetes.io/part-of: fleet }
spec:
  selector:
    matchLabels: { app: monitoring }
  template:
    metadata:
      labels: { app: monitoring }
    spec:
      containers:
        - name: monitoring
          image: example.com/monitoring:2.55
