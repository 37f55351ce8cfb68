import { expect } from 'chai';
import { checkPolicy } from '../../../controller/api/policy-schema.ts';
import {
  admissionPolicyGoes,
  atOnce,
  commit,
  generates,
  policyBecomes,
  request,
  synced,
  webhook,
} from './planner/events.ts';
import { rules } from './planner/rules.ts';

const TEAM = { groups: ['release-team'], users: ['owner'], minimum: 2 };
const TWO = { steps: [{ match: { env: 'prod' }, approvers: TEAM }] };
const PIPELINE = { ...TWO, onNewRelease: 'Pipeline' };
const IN_QA = { steps: [{ match: { env: 'qa' }, approvers: TEAM }] };
const THREE_STEPS = ['dev', 'qa', 'prod'];

/** Users whose names begin with "member" are in the group. */
const as = (user: string) => ({ user, groups: user.startsWith('member') ? ['release-team'] : [] });
const approves = (user: string, step = 2) => request('Approve', { step, ...as(user) });
const promotes = (user: string, fields: object = {}) =>
  request('Promote', { step: 2, revisions: ['v2'], ...as(user), ...fields });

const AT_THE_GATE = [commit('v2'), synced('dev')];
const WAITS = { writes: [], rollout: '2 Waiting Approval' };
const OPENS = { writes: ['sync prod to v2'], rollout: '2 Progressing Syncing' };

rules('approvers', {
  'approvers imply an approval, and the status names them': {
    policy: TWO,
    given: [commit('v2')],
    when: synced('dev'),
    ...WAITS,
    says: 'Approvals still needed: 2 from the group release-team or owner.',
  },
  'one of two is not enough': {
    policy: TWO,
    given: AT_THE_GATE,
    when: approves('owner'),
    ...WAITS,
    says: 'Approved by owner. Approvals still needed: 1 more from the group release-team.',
  },
  'a listed user and a member of the group open the step': {
    policy: TWO,
    given: [...AT_THE_GATE, approves('owner')],
    when: approves('member-1'),
    ...OPENS,
  },
  'a person counts once': {
    policy: TWO,
    given: [...AT_THE_GATE, approves('member-1')],
    when: approves('member-1'),
    ...WAITS,
  },
  'someone else does not count': {
    policy: TWO,
    given: [...AT_THE_GATE, approves('member-1')],
    when: approves('outsider'),
    ...WAITS,
    warning: 'ApprovalNotCounted',
  },
  'a name in by does not count': {
    policy: TWO,
    given: [...AT_THE_GATE, approves('member-1')],
    when: request('Approve', { step: 2, by: 'owner', groups: ['release-team'] }),
    ...WAITS,
  },
  'without the admission policy nobody counts': {
    policy: TWO,
    given: [...AT_THE_GATE, admissionPolicyGoes],
    when: atOnce(approves('owner'), approves('member-1')),
    ...WAITS,
  },
  'an approval from before the step had approvers does not open it': {
    policy: { steps: [{ match: { env: 'prod' }, approval: true }] },
    given: [commit('v2'), approves('outsider'), policyBecomes(TWO)],
    when: synced('dev'),
    ...WAITS,
  },
  'a step needs the approvers of every entry that matches it': {
    applications: ['dev', 'prod-db'],
    policy: { steps: [...TWO.steps, { match: { addon: 'db' }, approvers: { users: ['dba'] } }] },
    given: [...AT_THE_GATE, approves('owner')],
    when: approves('member-1'),
    ...WAITS,
    says: 'Approvals still needed: 1 from dba.',
  },
  'default approvers apply only to the steps that need an approval': {
    policy: { defaults: { approval: false, approvers: TEAM }, steps: [{ match: { env: 'prod' }, approval: true }] },
    given: AT_THE_GATE,
    when: approves('owner'),
    ...WAITS,
  },
  'both approvals count for a newer release with the same manifests': {
    policy: TWO,
    given: [commit('v2'), approves('owner'), approves('member-1'), commit('v3', { changes: ['dev'] }), synced('dev')],
    when: synced('dev'),
    writes: ['sync prod to v3'],
    rollout: '3 Progressing Syncing',
  },
  'approvals of different manifests do not add up': {
    policy: TWO,
    given: [...AT_THE_GATE, approves('owner'), commit('v3'), synced('dev')],
    when: approves('member-1'),
    writes: [],
    rollout: '3 Waiting Approval',
  },
  'an abort ends the approvals so far': {
    policy: TWO,
    given: [...AT_THE_GATE, approves('owner'), request('Abort'), request('Redeploy')],
    when: approves('member-1'),
    ...WAITS,
  },
  'in a pipeline, a release that one person has approved stays on offer': {
    policy: PIPELINE,
    given: [commit('v2'), webhook, synced('dev'), approves('owner'), commit('v3'), webhook, synced('dev')],
    when: request('Approve', { step: 2, release: 2, ...as('member-1') }),
    writes: ['give prod its spec at v2', 'sync prod to v2'],
    rollout: '3 Progressing Syncing',
  },
});

rules('promoting past approvers', {
  'the first promotion is only a proposal': {
    policy: TWO,
    given: [commit('v2')],
    when: promotes('owner'),
    writes: [],
    rollout: '2 Progressing Syncing',
    warning: 'PromotionProposed',
  },
  'the second takes effect': {
    policy: TWO,
    given: [commit('v2'), promotes('owner')],
    when: promotes('member-1'),
    ...OPENS,
  },
  'two that come at once take effect': {
    policy: TWO,
    given: [commit('v2')],
    when: atOnce(promotes('owner'), promotes('member-1')),
    ...OPENS,
  },
  'neither the same person nor someone else completes it': {
    policy: TWO,
    given: [...AT_THE_GATE, promotes('owner')],
    when: atOnce(promotes('owner'), promotes('outsider'), request('Promote', { step: 2, revisions: ['v2'] })),
    ...WAITS,
  },
  'an approval and a proposal do not add up': {
    policy: TWO,
    given: [...AT_THE_GATE, approves('owner')],
    when: promotes('member-1'),
    ...WAITS,
  },
  'promoting one Application needs the same': {
    policy: TWO,
    given: AT_THE_GATE,
    when: promotes('owner', { step: undefined, application: 'prod' }),
    ...WAITS,
  },
  'a proposal of a newer commit starts no release': {
    policy: TWO,
    given: [...AT_THE_GATE, commit('v3', { seenBy: [] })],
    when: promotes('owner', { revisions: ['v3'] }),
    ...WAITS,
  },
  'two proposals of a newer commit deploy it': {
    policy: TWO,
    given: [...AT_THE_GATE, commit('v3', { seenBy: [] }), promotes('owner', { revisions: ['v3'] })],
    when: promotes('member-1', { revisions: ['v3'] }),
    writes: ['refresh dev', 'refresh prod', 'sync prod to v3', 'sync dev to v3'],
    rollout: '3 Progressing Syncing',
  },
  'proposals of different commits do not add up': {
    policy: TWO,
    given: [...AT_THE_GATE, promotes('owner'), commit('v3', { seenBy: [] })],
    when: promotes('member-1', { revisions: ['v3'] }),
    ...WAITS,
  },
  'several people can not promote the newest commit without naming it': {
    policy: TWO,
    given: [...AT_THE_GATE, promotes('owner', { revisions: undefined })],
    when: promotes('member-1', { revisions: undefined }),
    ...WAITS,
  },
  'a proposal is void once the step has other Applications': {
    policy: TWO,
    given: [...AT_THE_GATE, promotes('owner'), generates('dev', 'prod', 'prod-2')],
    when: promotes('member-1'),
    ...WAITS,
  },
  'promoting a later step needs the approvers of the step that it goes round': {
    applications: THREE_STEPS,
    policy: IN_QA,
    given: AT_THE_GATE,
    when: promotes('outsider', { step: 3 }),
    ...WAITS,
  },
  'once the release has passed that step, anyone may promote it further': {
    applications: THREE_STEPS,
    policy: { steps: [...IN_QA.steps, { match: { env: 'prod' }, approval: true }] },
    given: [...AT_THE_GATE, approves('owner'), approves('member-1'), synced('qa')],
    when: promotes('outsider', { step: 3 }),
    ...OPENS,
  },
  'anyone may promote an earlier step': {
    applications: THREE_STEPS,
    policy: TWO,
    given: [commit('v2')],
    when: promotes('outsider'),
    writes: ['sync qa to v2'],
    rollout: '2 Progressing Syncing',
  },
});

describe("a policy's approvers", () => {
  const problemsOf = (entry) => checkPolicy({ spec: { steps: [{ match: { env: 'prod' }, ...entry }] } });

  it('are refused if they could never open the step, or would not guard it', () => {
    expect(problemsOf({ approvers: TEAM })).to.eql([]);
    expect(problemsOf({ approvers: { users: [] } })).to.eql(['spec.steps[0].approvers: name a user or a group']);
    expect(problemsOf({ approvers: { users: ['a', 'a'], minimum: 2 } })[0]).to.include('approvers.minimum: is 2');
    expect(problemsOf({ approvers: { ...TEAM, minimum: 0 } })[0]).to.include('approvers.minimum');
    expect(problemsOf({ approvers: { group: ['release-team'] } })[0]).to.include('approvers.group');
    expect(problemsOf({ approvers: TEAM, approval: false })[0]).to.include('has no effect with approval: false');
  });
});
