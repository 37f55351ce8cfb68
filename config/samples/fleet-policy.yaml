# The policy of fleet.yaml.
apiVersion: rollingsync.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: fleet
  namespace: argocd
spec:
  # Each add-on goes from dev to prod by itself, so a broken one blocks no other.
  lanes:
    by: [addon]
  # On each cluster: CRDs, then cert-manager, then ingress.
  prerequisites:
    - match: { addon: cert-manager }
      requires: { addon: crds }
    - match: { addon: ingress }
      requires: { addon: cert-manager }
  # One offline cluster does not hold up its step. An add-on that fails on two does.
  defaults:
    maxFailures: 1
  # One prod cluster goes first. maxFailures counts across waves, so the others follow even if it fails.
  # To stop them instead, give this step maxFailures: 0. An offline prod cluster then needs a hold.
  steps:
    - match: { env: prod }
      waves: [1]
      waveBy: cluster
