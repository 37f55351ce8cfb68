apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-server
spec:
  template:
    spec:
      initContainers:
        - name: rollingsync-extension
          # Name your image under `images`, as for the controller.
          image: rollingsync:0.1.0
          command: [cp, /app/dist/extension-rollingsync.js, /extension/]
          resources:
            requests: { cpu: 10m, memory: 16Mi }
            limits: { memory: 64Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - { name: rollingsync-extension, mountPath: /extension }
      containers:
        - name: argocd-server
          # A folder of its own, which leaves /tmp/extensions to the installers of other extensions.
          volumeMounts:
            - { name: rollingsync-extension, mountPath: /tmp/extensions/rollingsync, readOnly: true }
      volumes:
        - name: rollingsync-extension
          emptyDir: {}
