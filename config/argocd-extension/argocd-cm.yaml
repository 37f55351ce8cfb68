apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  # A value of the form $SECRET:KEY is read from a Secret with the label app.kubernetes.io/part-of: argocd.
  extension.config.rollingsync: |
    services:
      - url: http://rollingsync-server:8080
        headers:
          - name: Rollingsync-Secret
            value: $rollingsync-server:rollingsync
  extension.config.rollingsync-steer: |
    services:
      - url: http://rollingsync-server:8080
        headers:
          - name: Rollingsync-Secret
            value: $rollingsync-server:rollingsync-steer
