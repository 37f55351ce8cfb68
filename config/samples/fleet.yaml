# Four add-ons on every cluster that is labelled fleet=sample, dev before prod. fleet-policy.yaml has the rest of the order,
# and docs/guides/fleet.md walks through both.
# Push the folder `repository` to a Git repository, and put its URL in place of the one below.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: fleet
  namespace: argocd
  annotations:
    rollingsync.dev/policy: fleet
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - matrix:
        generators:
          - clusters:
              selector:
                matchLabels: { fleet: sample }
          - list:
              elements:
                - addon: crds
                - addon: cert-manager
                - addon: ingress
                - addon: monitoring
  strategy:
    type: RollingSync
    rollingSync:
      steps:
        - matchExpressions:
            - { key: env, operator: In, values: [dev] }
        - matchExpressions:
            - { key: env, operator: In, values: [prod] }
  template:
    metadata:
      name: '{{ .addon }}-{{ .name }}'
      labels:
        app.kubernetes.io/part-of: fleet
        addon: '{{ .addon }}'
        cluster: '{{ .name }}'
        env: '{{ .metadata.labels.env }}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/platform/samples.git
        targetRevision: main
        path: 'fleet/{{ .addon }}'
      destination:
        name: '{{ .name }}'
        # The demo's clusters share one API server, so each needs a namespace of its own.
        namespace: 'addons-{{ .name }}'
      syncPolicy:
        automated:
          prune: true
        syncOptions:
          - CreateNamespace=true
