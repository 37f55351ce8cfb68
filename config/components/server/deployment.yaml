apiVersion: apps/v1
kind: Deployment
metadata:
  name: rollingsync-server
  namespace: argocd
  labels:
    app.kubernetes.io/name: rollingsync-server
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: rollingsync-server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rollingsync-server
    spec:
      serviceAccountName: rollingsync-server
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: rollingsync:0.1.0
          args: [server]
          ports:
            - { name: http, containerPort: 8080 }
            - { name: probes, containerPort: 8081 }
          startupProbe:
            httpGet: { path: /healthz, port: probes }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: probes }
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: { path: /readyz, port: probes }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: extensions, mountPath: /app/config/extensions, readOnly: true }
      volumes:
        # A key for each proxy extension. Argo CD reads the same Secret.
        - name: extensions
          secret: { secretName: rollingsync-server }
