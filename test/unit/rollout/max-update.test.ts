import { commit, ignoredByArgoCd, timePasses, synced, syncedByHand } from './planner/events.ts';
import { rules } from './planner/rules.ts';

const FLEET = ['dev-1', 'dev-2', 'dev-3', 'prod'];

rules('maxUpdate', {
  'no more Applications are synced at once than it allows': {
    applications: FLEET,
    maxUpdate: 2,
    when: commit('v2'),
    writes: ['sync dev-1 to v2', 'sync dev-2 to v2'],
    reasons: { 'dev-3': 'MaxUpdate' },
    rollout: '2 Progressing Syncing',
  },
  'a slot is free when its Application has passed': {
    applications: FLEET,
    maxUpdate: 2,
    given: [commit('v2')],
    when: synced('dev-2'),
    writes: ['sync dev-3 to v2'],
    rollout: '2 Progressing Syncing',
  },
  'a slot stays taken while its Application is Progressing': {
    applications: FLEET,
    maxUpdate: 2,
    given: [commit('v2')],
    when: synced('dev-2', 'Progressing'),
    writes: [],
    reasons: { 'dev-3': 'MaxUpdate' },
    rollout: '2 Progressing Syncing',
  },
  'an Application keeps its place while Argo CD compares it': {
    applications: FLEET,
    maxUpdate: 1,
    given: [ignoredByArgoCd('dev-1')],
    when: commit('v2', { seenBy: ['dev-2', 'dev-3'] }),
    writes: ['refresh dev-1'],
    reasons: { 'dev-1': 'Comparing', 'dev-2': 'MaxUpdate' },
    rollout: '2 Progressing Comparing',
  },
  'but not if Argo CD never answers': {
    applications: FLEET,
    maxUpdate: 1,
    given: [ignoredByArgoCd('dev-1'), commit('v2', { seenBy: ['dev-2', 'dev-3'] })],
    when: timePasses('20s'),
    // The mark reminds Argo CD of the refresh.
    writes: ['sync dev-2 to v2', 'mark dev-1'],
    rollout: '2 Progressing Syncing',
  },
  'the Application that the last release broke gets the next one first': {
    applications: FLEET,
    maxUpdate: 1,
    given: [commit('v2'), synced('dev-1'), synced('dev-2', 'Degraded')],
    when: commit('v3'),
    writes: ['sync dev-2 to v3'],
    reasons: { 'dev-1': 'BrokenFirst' },
    rollout: '3 Progressing Syncing',
  },
  'if it is no number, the rollout halts before the step': {
    maxUpdate: 'half',
    when: commit('v2'),
    writes: [],
    reasons: { dev: 'Stopped' },
    rollout: '2 Halted InvalidStep',
  },
  'with 0, the step waits for a person to sync it': {
    maxUpdate: 0,
    when: commit('v2'),
    writes: [],
    reasons: { dev: 'ManualSync' },
    rollout: '2 Waiting ManualSync',
  },
  "with 0, a person's sync to the release passes the step": {
    maxUpdate: 0,
    given: [commit('v2')],
    when: syncedByHand('dev', 'v2'),
    writes: [],
    reasons: { dev: 'Passed', prod: 'ManualSync' },
    rollout: '2 Waiting ManualSync',
  },
});
