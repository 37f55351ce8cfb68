/** Scenarios that begin under the released controller and end under today's. */
import { expect } from 'chai';
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { rolloutOf } from '../../../hack/stack/sets.ts';
import { cli } from '../cli-process.ts';
import { DEV_AND_PROD, scenario, waitFor, type Scenario } from '../harness/index.ts';
import { released } from './release.ts';

export function upgradeScenario(title: string, body: (s: Scenario) => Promise<void>) {
  scenario(title, body, { ...DEV_AND_PROD, build: async () => (await released()).command });
}

/** Runs the released command, expects this exit code, and gives the output. */
export async function releasedCli(line: string, code = 0, input?: string) {
  const result = await cli([(await released()).command, ...line.split(' ')], { program: process.execPath, input });
  expect(result.code, `the exit code of "${line}", which said:\n${result.stdout}${result.stderr}`).to.equal(code);
  return result.stdout;
}

export const releasedJson = async (line: string, code = 0, input?: string) =>
  JSON.parse(await releasedCli(`${line} -o json`, code, input));

/** Runs a control of the released command, and waits until the controller has taken it up. */
export const steerAsReleased = (s: Scenario, verb: string, ...args: string[]) =>
  releasedCli([verb, s.id, ...args, '--timeout=90s'].join(' '));

/** Each value in `data` as a line, such as `.release.steps[0].step = 1`, less those under a field in `except`. */
function linesOf(data: unknown, except: string[] = [], path = ''): string[] {
  if (typeof data !== 'object' || data === null) return [`${path} = ${data}`];
  if (Array.isArray(data)) return data.flatMap((item, index) => linesOf(item, except, `${path}[${index}]`));
  const fields = Object.entries(data).filter(([name]) => !except.includes(name));
  return fields.flatMap(([name, value]) => linesOf(value, except, `${path}.${name}`));
}

/** Asserts that `later` has every line of `earlier`. It may have more. */
export function expectKept(earlier: string[], later: string[], what: string) {
  expect(earlier, what).not.to.deep.equal([]);
  expect(
    earlier.filter((line) => !later.includes(line)),
    `what is missing from ${what}`,
  ).to.deep.equal([]);
}

/** The lines of the controller's `/metrics` that are samples. */
export async function samples(s: Scenario) {
  const page = await (await fetch(`http://${s.controller.addresses.metrics}/metrics`)).text();
  return page.split('\n').filter((line) => /^\w/.test(line));
}

/** Waits until the running controller has ended a reconcile, and has none under way or queued. */
function atRest(s: Scenario) {
  return waitFor('the controller to come to rest', async () => {
    const all = await samples(s);
    const idle = all.includes('rollingsync_queue_depth 0') && all.includes('rollingsync_queue_active 0');
    return idle && all.some((line) => line.startsWith('argocd_appset_reconcile_count'));
  });
}

/**
 * Waits for a status that the running controller has written after this call, while the Applications stood still.
 * A change of the set that changes no Application brings one about, with any progress that had yet to be reported.
 */
export async function reconciled(s: Scenario) {
  const metadataOf = async () => (await s.applications()).map(({ metadata }) => metadata);
  await waitFor('a reconcile while the Applications stand still', async () => {
    await atRest(s);
    const before = await metadataOf();
    if (before.some(({ annotations }) => annotations?.['argocd.argoproj.io/refresh'])) return false;
    const spec = { preservedFields: { annotations: [`example.com/${randomUUID()}`] } };
    const { metadata } = await s.client.patch('ApplicationSet', 'argocd', s.id, { spec });
    await s.rollout({ observedSetGeneration: metadata.generation });
    await atRest(s);
    return isDeepStrictEqual(await metadataOf(), before);
  });
}

const MAY_CHANGE = [
  // Words for people, and Argo CD's own reports.
  ...['message', 'description', 'conditions', 'observedSetGeneration', 'sync', 'health'],
  // A later version may encode these in another way. How each rollout goes on shows that they were read.
  ...['ledger', 'standings'],
];

/** What the released `status` prints once the controller has stopped waiting for Argo CD to compare after a sync. */
function viewAtRest(s: Scenario) {
  return waitFor('the comparisons to end', async () => {
    await reconciled(s);
    const view = await releasedJson(`status ${s.id}`);
    return view.applications.every(({ reason }) => reason !== 'Comparing') && view;
  });
}

async function stateOf(s: Scenario) {
  const view = await viewAtRest(s);
  const [status, applications] = await Promise.all([rolloutOf(s.client, s.id), s.applications()]);
  return {
    status,
    applications: applications.map(({ metadata, spec }) => ({ uid: metadata.uid, spec })),
    view,
  };
}

/**
 * Stops the released controller as Kubernetes does, and starts today's. Asserts that nothing is synced, deleted or
 * forgotten, even once Argo CD has compared every Application again. The history begins anew at the stop.
 * Resolves to what the released `status` prints under today's controller. `corrected` has the lines of that output which the
 * released controller got wrong, each with the line that must take its place.
 */
export async function upgrade(s: Scenario, corrected: Record<string, string> = {}) {
  const before = await stateOf(s);
  expect(await s.controller.stop('SIGTERM')).to.equal(0);
  await s.forget();

  await s.controller.start({});
  const after = await stateOf(s);
  await Promise.all(s.files.environments.map((env) => s.refresh(env)));
  await reconciled(s);

  expect((await s.history()).lines, 'what the upgrade set off').to.deep.equal([]);
  expect(after.applications).to.deep.equal(before.applications);
  expect(after.status.release.actions?.length, 'actions').to.equal(before.status.release.actions?.length);
  const kept = (state) => linesOf(state, MAY_CHANGE);
  expectKept(kept(before.status), kept(after.status), "the rollout's status");
  const expected = kept(before.view).map((line) => corrected[line] ?? line);
  expectKept(expected, kept(after.view), 'the output of the released "status"');
  return after.view;
}

/** Such as `.release.steps[].step`. */
export const fieldsOf = (data: unknown) => linesOf(data).map((line) => line.split(' = ')[0].replace(/\[\d+]/g, '[]'));
