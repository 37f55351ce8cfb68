import { expect } from 'chai';
import { cli, json } from './cli-process.ts';
import { DEV_AND_PROD, scenario, stack, waitFor } from './harness/index.ts';
import { personWith } from './policy/people.ts';
import { rolloutObject } from './policy/requests.ts';
import { running, setPolicy, UNDER_POLICY } from './policy/steering.ts';
import { failureOf } from './harness/kube-fixture.ts';

/** The group of the people that `personWith` makes. */
const teamOf = (s) => `system:serviceaccounts:${s.id}`;

async function atTheGate(s, approvers, more = {}) {
  await setPolicy(s, { steps: [{ match: { env: 'prod' }, approvers }], ...more });
  await s.repository.commit(s.files.deployments('v1'));
  await s.apply(UNDER_POLICY(s));
  return s.rollout({ reason: 'Approval' });
}

/** Resolves to the API server's objection, or to `accepted`. */
function edit(s, { client }, patch) {
  return client.patch('ApplicationSetRollout', 'argocd', s.id, patch).then(
    () => 'accepted',
    (error) => error.message,
  );
}

describe('verified names', () => {
  scenario(
    'a step opens for two of its approvers, and a promotion needs the same',
    async (s) => {
      await atTheGate(s, { groups: [teamOf(s)], minimum: 2 });
      const [first, second] = await Promise.all([personWith(s, 'approve-only'), personWith(s, 'approver')]);
      const run = (line, person?) => cli(`${line} --timeout 90s`, person);

      const outsider = await run(`approve ${s.id}`);
      expect(outsider.code).to.equal(1);
      expect(outsider.stderr).to.include(`needs the approval of the group ${teamOf(s)}`);
      expect((await run(`approve ${s.id}`, first)).stdout).to.include('Approvals still needed: 1 more');
      expect((await run(`approve ${s.id}`, first)).stdout).to.include('was already approved by');
      expect((await run(`pause ${s.id}`, first)).stderr).to.include('your role may only approve');
      const { steps, reason } = await json(`status ${s.id}`);
      expect(reason).to.equal('Approval');
      expect(steps[1]).to.deep.include({
        approval: 'Needed',
        approvers: [{ groups: [teamOf(s)], minimum: 2, approvedBy: [first.username], missing: 1 }],
      });
      expect((await rolloutObject(s)).spec.requests[0].groups, 'only the groups that matter').to.eql([teamOf(s)]);
      expect(await run(`approve ${s.id}`, second)).to.include({ code: 0, stderr: '' });
      await s.completed();
      expect((await cli(`history ${s.id}`)).stdout).to.include(`Approve step 2 by ${first.username} (verified)`);

      const revision = await s.push(s.files.deployments({ dev: 'v2-slow', prod: 'v2' }));
      await s.heldAt('dev', 'v2-slow');
      const promote = `promote ${s.id} --step 2 --reason hotfix`;
      expect((await run(promote, second)).stderr).to.include('Name it with --revision');
      expect((await run(`${promote} --revision ${revision}`, second)).stdout).to.include('Still needed: 1 more');
      await s.rollout({ warning: 'PromotionProposed' });
      expect(await running(s)).to.include({ prod: 'v1' });
      const third = await personWith(s, 'approver', 'third');
      expect((await run(`${promote} --revision ${revision.slice(0, 7)}`, third)).stdout).to.include('step 2 promoted');
      await s.happened('Deployment prod deployed v2');
    },
    DEV_AND_PROD,
  );

  scenario(
    'the admission policy refuses false names, edits of other requests, and all but approvals from the limited role',
    async (s) => {
      await atTheGate(s, { groups: [teamOf(s)], minimum: 2 });
      const [limited, full] = await Promise.all([personWith(s, 'approve-only'), personWith(s, 'approver')]);
      await s.controller.stop();
      for (const [settings, objection] of [
        [{ approvers: { users: ['one'], minimum: 2 } }, 'minimum is above'],
        [{ approvers: { users: ['one'] }, approval: false }, 'has no effect'],
        [{ approvers: {} }, 'name a user or a group'],
      ]) {
        const refusal = await failureOf(setPolicy(s, { steps: [{ match: { env: 'prod' }, ...settings }] }));
        expect(refusal.message).to.include(objection);
      }
      const approval = { action: 'Approve', release: 1, step: 2 };
      const own = { ...approval, user: limited.username, groups: [teamOf(s)] };
      const requests = (...items) => ({ spec: { requests: items } });
      expect(await edit(s, limited, requests(own))).to.equal('accepted');

      const refused = [
        [full, requests(own, { ...approval, user: 'someone' }), 'must be your own user name'],
        [s, requests(own, { ...approval, user: 'someone' }), 'must be your own user name'],
        [full, requests(own, { ...approval, user: full.username, groups: ['admins'] }), 'groups that you are in'],
        [full, requests(own, { ...approval, user: full.username, by: 'someone' }), 'by: must be the same'],
        [full, requests(own, { ...approval, user: 'someone', via: 'ArgoCD' }), 'may act for a user of Argo CD'],
        [full, { spec: { holds: [{ application: 'x', user: 'someone' }] } }, 'must be your own user name'],
        [
          full,
          { spec: { notes: [{ action: 'Pause', generation: 9, user: 'someone' }] } },
          'must be your own user name',
        ],
        [full, requests({ ...own, step: 1 }), 'must be your own user name'],
        [full, requests(), "another person's request"],
        [full, { spec: null }, "another person's request"],
        [limited, requests(own, { ...own, action: 'Promote' }), 'may only approve'],
        [limited, requests(own, approval), 'may only approve'],
        [limited, { spec: { paused: true } }, 'may only approve'],
        [limited, { spec: { holds: [{ application: 'x' }] } }, 'may only approve'],
        [limited, { metadata: { annotations: { 'rollingsync.dev/discard-ledger': 'x' } } }, 'may only approve'],
        [limited, { metadata: { finalizers: ['example.com/stay'] } }, 'may only approve'],
      ];
      for (const [person, patch, objection] of refused)
        expect(await edit(s, person, patch), JSON.stringify(patch)).to.include(objection);

      // The longest lists that the CRD allows stay within the API server's budget for CEL.
      const many = (entry) => Array.from({ length: 499 }, (_, index) => ({ ...entry, reason: `${index}` }));
      const longest = (user) => ({
        requests: [own, ...many({ ...approval, release: 99, user })],
        holds: many({ application: 'none', user }),
        notes: many({ action: 'Pause', generation: 0, user }),
      });
      for (const user of [undefined, full.username])
        expect(await edit(s, full, { spec: longest(user) })).to.equal('accepted');

      const unsigned = { ...approval, by: full.username, groups: [teamOf(s)] };
      const spec = {
        requests: [own, unsigned, { action: 'Retry', release: 1, by: 'a script' }],
        holds: null,
        notes: null,
      };
      expect(await edit(s, full, { spec })).to.equal('accepted');
      expect(await edit(s, limited, requests(own))).to.include('may only approve');
      await s.controller.start();
      const { steps } = await s.rollout({ observedGeneration: (await rolloutObject(s)).metadata.generation });
      expect(steps[1].approvers[0]).to.deep.include({ approvedBy: [limited.username], missing: 1 });
      expect((await cli(`history ${s.id}`)).stdout).to.include('Retry by a script (unverified)');
      expect(await edit(s, full, requests()), 'once they are taken up').to.equal('accepted');
    },
    DEV_AND_PROD,
  );

  scenario(
    'where the admission policy is not in force, a step with approvers holds and says why',
    async (s) => {
      await atTheGate(s, { groups: [teamOf(s)] });
      const person = await personWith(s, 'approver');
      const exempt = { matchExpressions: [{ key: 'e2e-unchecked', operator: 'DoesNotExist' }] };
      const patch = JSON.stringify({ spec: { matchResources: { objectSelector: exempt } } });
      await stack.kubectl([
        'patch',
        'validatingadmissionpolicybinding/rollingsync-controls',
        '--type=merge',
        '-p',
        patch,
      ]);
      await edit(s, s, { metadata: { labels: { 'e2e-unchecked': 'true' } } });
      const forged = { action: 'Approve', release: 1, step: 2, user: 'someone', groups: [teamOf(s)] };
      await waitFor(
        'a false name to pass',
        async () => (await edit(s, person, { spec: { requests: [forged] } })) === 'accepted',
      );

      const { message } = await s.rollout({ reason: 'Approval', warning: 'NamesNotVerified' });
      expect(message).to.include('rollingsync-controls is not in force');
      const refused = await cli(`approve ${s.id} --timeout 90s`, person);
      expect(refused.code).to.equal(1);
      expect(refused.stderr).to.include("user names can't be verified");

      await edit(s, s, { metadata: { labels: null } });
      const { stdout } = await cli(`pause ${s.id} --timeout 90s`, person);
      expect(stdout).to.include('paused');
      const { steps, warnings } = await s.rollout({ paused: true });
      expect(steps[1].approvers[0].approvedBy, 'the policy makes no older request count').to.eql([]);
      expect(warnings).to.eql([]);
    },
    DEV_AND_PROD,
  );

  scenario(
    'each lane counts its own approvers, and a pause of the whole set is verified',
    async (s) => {
      await atTheGate(s, { groups: [teamOf(s)] }, { lanes: { by: ['env'] } });
      const person = await personWith(s, 'approver');
      await s.lane('dev', { phase: 'Completed' });
      expect(await cli(`approve ${s.id} --timeout 90s`, person)).to.include({ code: 0, stderr: '' });
      await s.completed();
      await cli(`pause ${s.id} --timeout 90s`, person);
      const { release } = await s.lane('prod', { paused: true });
      expect(release.actions.map(({ action, by, verified }) => [action, by, verified])).to.eql([
        ['Approve', person.username, true],
        ['Pause', person.username, true],
      ]);
    },
    DEV_AND_PROD,
  );
});
