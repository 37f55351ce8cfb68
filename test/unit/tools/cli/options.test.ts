import { expect } from 'chai';
import { withKubeFlagsAfterCommand } from '../../../../controller/tools/cli/options.ts';

describe('the flags that choose the cluster', () => {
  for (const [given, expected] of [
    ['--kubeconfig k --context=c -n status status shop', 'status --kubeconfig k --context=c -n status shop'],
    ['-nargocd wait -- shop', 'wait -nargocd -- shop'],
    ['status -n argocd', 'status -n argocd'],
    ['-n argocd help wait', 'help wait'],
    ['--version', '--version'],
    ['-n argocd', ''],
  ]) {
    it(`are read in "${given}" as in "${expected}"`, () => {
      expect(withKubeFlagsAfterCommand(given.split(' ')).join(' ')).to.equal(expected);
    });
  }
});
