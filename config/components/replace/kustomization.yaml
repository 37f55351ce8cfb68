# Takes every set, with the stock controller's Lease and Service. Stop that controller first: see docs/guides/migrate.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service.yaml
patches:
  # If the stock controller took sets in other namespaces, fail to start without any-namespace rather than drop them.
  - target: { kind: Deployment, labelSelector: app.kubernetes.io/name=rollingsync }
    patch: |
      kind: Deployment
      metadata:
        name: rollingsync
      spec:
        template:
          spec:
            containers:
              - name: controller
                env:
                  - name: ROLLINGSYNC_ONLY_MANAGED
                    value: 'false'
                  - name: ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES
                    valueFrom:
                      configMapKeyRef:
                        name: argocd-cmd-params-cm
                        key: applicationsetcontroller.namespaces
                        optional: true
  - target: { kind: Deployment, labelSelector: app.kubernetes.io/instance=rollingsync }
    patch: |
      kind: Deployment
      metadata:
        name: rollingsync
      spec:
        template:
          spec:
            containers:
              - name: controller
                env:
                  - name: ROLLINGSYNC_LEADER_ELECTION_ID
                    value: 58ac56fa.applicationsets.argoproj.io
  - target: { kind: Role, labelSelector: app.kubernetes.io/instance=rollingsync }
    patch: |
      - op: replace
        path: /rules/0/resourceNames
        value: [58ac56fa.applicationsets.argoproj.io]
