# Logs what it would do to every set, and has no permission to do it. List it after the other components.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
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
                  - name: ROLLINGSYNC_DRY_RUN
                    value: 'true'
  # Emptied rather than left out, since `kubectl apply` removes nothing that an earlier install made.
  - target: { kind: '(Cluster)?Role', name: 'rollingsync-(write|server-write|workloads|lease.*)' }
    patch: |
      - op: replace
        path: /rules
        value: []
