# For the server, what any-namespace is for the controller. List it after the component server.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target: { kind: Deployment, labelSelector: app.kubernetes.io/name=rollingsync-server }
    patch: |
      kind: Deployment
      metadata:
        name: rollingsync-server
      spec:
        template:
          spec:
            containers:
              - name: server
                env:
                  - name: ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES
                    valueFrom:
                      configMapKeyRef:
                        name: argocd-cmd-params-cm
                        key: applicationsetcontroller.namespaces
                        optional: true
