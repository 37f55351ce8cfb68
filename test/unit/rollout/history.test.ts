import { expect } from 'chai';
import { pauseAndHoldActions, specOf, withPauseAndHolds } from '../../../controller/rollout/release/pause-and-holds.ts';
import { pastRelease } from '../../../controller/rollout/release/release.ts';
import { withActions } from '../../../controller/rollout/release/requests.ts';

describe("a release's history", () => {
  it('keeps an approval behind any number of holds, and counts what it drops', () => {
    const holds = Array.from({ length: 70 }, (_, index) => ({ action: 'Hold', application: `app-${index}` }));
    const release = withActions({ sources: [], steps: [] }, [{ action: 'Approve', step: 2 }, ...holds]);
    expect([release.actions.length, release.omittedActions]).to.deep.equal([51, 20]);
    const { actions, omittedActions } = pastRelease(release, undefined, 0);
    expect([actions[0].action, actions.length, omittedActions]).to.deep.equal(['Approve', 21, 50]);
  });

  const notes = [{ action: 'Pause', generation: 5, by: 'on-call', reason: 'freeze' }];
  const specAt = (observedGeneration, generation) =>
    specOf({ metadata: { generation }, spec: { paused: true, notes }, status: { observedGeneration } });

  it('names who paused, and keeps that for as long as the pause lasts', () => {
    expect(pauseAndHoldActions({}, specAt(4, 5), { now: 0 })[0]).to.include({
      action: 'Pause',
      by: 'on-call',
      reason: 'freeze',
    });
    const paused = withPauseAndHolds({}, specAt(4, 5), { now: 0 });
    expect(withPauseAndHolds(paused, specAt(5, 6), { now: 1 }).pause).to.include({ by: 'on-call' });
    expect(withPauseAndHolds(paused, {}, { now: 1 }).pause).to.equal(undefined);
  });

  it('does not give a later pause by kubectl the name on an old note', () => {
    expect(pauseAndHoldActions({}, specAt(6, 7), { now: 0 })[0]).to.include({ action: 'Pause', by: undefined });
  });
});
