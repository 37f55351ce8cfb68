import { expect } from 'chai';
import { planTree } from '../../../../controller/tools/cli/plan-tree.ts';
import { paint } from '../../../../controller/tools/cli/text.ts';
import { planOf } from './fixtures.ts';

/** Three add-ons on four clusters, with a lane for each add-on. Its policy begins at line 30. */
export const ADDONS = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: addons
  annotations: {rollingsync.dev/policy: fleet}
spec:
  generators:
    - matrix:
        generators:
          - list:
              elements: [{cluster: lab, env: dev}, {cluster: east, env: prod}, {cluster: north, env: prod}, {cluster: west, env: prod}]
          - list:
              elements: [{addon: crds}, {addon: cert-manager}, {addon: ingress}]
  strategy:
    type: RollingSync
    rollingSync:
      steps:
        - matchExpressions: [{key: env, operator: In, values: [dev]}]
        - matchExpressions: [{key: env, operator: In, values: [prod]}]
          maxUpdate: 70%
  template:
    metadata:
      name: '{{addon}}-{{cluster}}'
      labels: {env: '{{env}}', addon: '{{addon}}', cluster: '{{cluster}}'}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/addons.git', targetRevision: main, path: '{{addon}}'}
      destination: {name: '{{cluster}}'}
---
apiVersion: rollingsync.dev/v1alpha1
kind: RolloutPolicy
metadata: {name: fleet}
spec:
  lanes:
    by: [addon]
  defaults: {soak: 30s}
  steps: [{match: {addon: ingress, env: prod}, approval: true}]
  prerequisites:
    - match: {addon: cert-manager}
      requires: {addon: crds}
    - match: {addon: ingress}
      requires: {addon: cert-manager}
`;

export async function shown(text: string, options = {}): Promise<string> {
  const { items } = await planOf(text, options);
  expect(items).to.have.length.above(0);
  return paint(planTree(items[0], 120), false);
}
