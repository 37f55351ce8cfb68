import { expect } from 'chai';
import { ApiError } from '../../../controller/kube/api.ts';
import { RolloutObject } from '../../../controller/reconcile/state/rollout-object.ts';

describe('a status that the API server answers with "not found"', () => {
  const rollout = { metadata: { namespace: 'argocd', name: 'shop', uid: 'a' } };
  const errorWith = (live) => {
    const api = { replace: () => Promise.reject(new ApiError(404, 'not found')), get: async () => live };
    return new RolloutObject({ rollouts: {} }, api).replaceStatus(rollout, {}).catch((error) => error.message);
  };

  it('is blamed on the CRD only if the ApplicationSetRollout exists', async () => {
    expect(await errorWith(rollout)).to.include('lacks the status subresource');
    expect(await errorWith(undefined)).to.equal('not found');
    expect(await errorWith({ metadata: { uid: 'b' } })).to.equal('not found');
  });
});
