# Install the chart in Argo CD's namespace, once. Names don't depend on the release's.

# No image is published: build the Dockerfile, and name the result here. The tag defaults to the chart's appVersion.
image:
  repository: rollingsync
  tag: ''
imagePullSecrets: []

# only-managed: beside the stock controller, for the sets annotated rollingsync.dev/managed=true.
# dry-run: logs what it would do to every set, and has no permission to do it.
# replace: every set, with the stock controller's Lease. Stop that controller first.
mode: only-managed
# In the mode replace, also serve the stock controller's Service. Helm needs --take-ownership if it exists.
stockService: true

# More than one adds standbys, a disruption budget and anti-affinity.
replicas: 1
# A further Deployment for each of these values of the label rollingsync.dev/shard. The first keeps all other sets.
shards: []

# Also take the sets in the namespaces that applicationsetcontroller.namespaces lists, in argocd-cmd-params-cm.
anyNamespace: false
# With anyNamespace: where else sets and policies may name Secrets.
secretNamespaces: []
# What a policy's restartOnConfigChange needs: to patch workloads, and read Secrets, in the whole cluster.
restartOnConfigChange: false

# A ServiceMonitor, a PrometheusRule and a ConfigMap with the Grafana dashboard.
monitoring:
  enabled: false
  # For the first two, where Prometheus selects them by label.
  labels: {}
# The backend of the extension for Argo CD's UI. It needs a Secret, and settings in Argo CD: see docs/reference/server.md.
server:
  enabled: false
  replicas: 1
  # Flags of `rollingsync server`, such as --group-extension=rollingsync-release=release-team.
  extraArgs: []
  resources:
    requests: { cpu: 50m, memory: 128Mi }
    limits: { memory: 1Gi }
networkPolicies: true
# Turn these off for a second Argo CD in the same cluster. Uninstalling keeps the CRDs.
crds: true
userRoles: true
# The ValidatingAdmissionPolicy that verifies the names on approvals, and the role rollingsync-approve-only.
# auto: on Kubernetes 1.30 or later, unless both crds and userRoles are off. Or true, or false.
admissionPolicy: auto

# Flags of `rollingsync controller`. A flag beats a variable.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }
serviceAccountAnnotations: {}
podAnnotations: {}
podLabels: {}
priorityClassName: ''
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
