/** A repository that gets a commit every few seconds, under each `onNewRelease`, with the real Argo CD. */
import { setTimeout as sleep } from 'node:timers/promises';
import { SET_REFRESH_ANNOTATION } from '../../controller/api/applicationset.ts';
import { POLICY_ANNOTATION } from '../../controller/api/policy.ts';
import type { Manifest } from '../stack/client.ts';
import { PART_OF, Recorder, type Entry } from '../stack/recorder.ts';
import { Repository, type Files } from '../stack/repository.ts';
import { refresh, waitForRollout } from '../stack/sets.ts';
import type { Stack } from '../stack/stack.ts';
import type { Arena } from './arena.ts';
import type { Contender } from './contenders.ts';
import { row, type Table } from './table.ts';
import { sum } from './trial.ts';

const MODES = ['Supersede', 'Finish', 'Pipeline'] as const;
const ENVIRONMENTS = ['dev', 'qa', 'prod'];
const COMMIT_MS = 5_000;
const SOAK = '30s';

/** Commit `number` sets the image tag to that number. */
interface Deployed {
  env: string;
  number: number;
  at: number;
}

export async function busy(arena: Arena): Promise<Table[]> {
  const tables: Table[] = [];
  for (const mode of MODES) {
    const { commits, deployed } = await arena.withArgoCd((stack, contender) => play(mode, stack, contender, arena));
    const ofEnv = (env: string): Deployed[] => deployed.filter((one) => one.env === env);
    const behind = (env: string): number[] =>
      commits.map((at, pushed) => pushed - (ofEnv(env).findLast((one) => one.at <= at)?.number ?? 0));
    const delays = commits.flatMap((at, index) => {
      const arrival = ofEnv('dev').find(({ number }) => number > index);
      return arrival ? (arrival.at - at) / 1000 : [];
    });
    const mean = (values: number[]): number => sum(values) / values.length;
    tables.push({
      title: `${mode}: ${commits.length} commits, ${COMMIT_MS / 1000} s apart, with a soak of ${SOAK} on qa`,
      rows: [
        row('From a commit until dev has it, mean', mean(delays), 's'),
        row('The longest of those', Math.max(...delays), 's'),
        row('Most commits that dev lacks when the next is pushed', Math.max(...behind('dev')), ''),
        row('Updates of prod', ofEnv('prod').length, ''),
        row('Most commits that prod lacks', Math.max(...behind('prod')), ''),
      ],
    });
  }
  return tables;
}

async function play(
  mode: (typeof MODES)[number],
  stack: Stack,
  { labels }: Contender,
  { options }: Arena,
): Promise<{ commits: number[]; deployed: Deployed[] }> {
  const { client } = stack;
  const name = `busy-${mode.toLowerCase()}`;
  const repository = await Repository.create(stack);
  const deployed: Deployed[] = [];
  const recorder = new Recorder(client, name, ({ kind, name: env, what, version }: Entry) => {
    if (kind === 'Deployment' && what === 'deployed') deployed.push({ env, number: Number(version), at: Date.now() });
  });
  await repository.commit(filesOf(name, 0));
  await client.apply({ kind: 'Namespace', metadata: { name } });
  const spec = { onNewRelease: mode, steps: [{ match: { env: 'qa' }, soak: SOAK }] };
  await client.apply({ kind: 'RolloutPolicy', metadata: { name, namespace: 'argocd' }, spec });
  await client.apply(setOf(name, repository.url, labels));
  await waitForRollout(client, name, { phase: 'Completed' });
  await recorder.start();
  deployed.length = 0;

  const commits: number[] = [];
  const start = Date.now();
  for (let number = 1; number <= options.commits; number++) {
    await repository.commit(filesOf(name, number));
    commits.push(Date.now());
    // What a push does to the webhooks of Argo CD and of rollingsync.
    const metadata = { annotations: { [SET_REFRESH_ANNOTATION]: 'true' } };
    if (mode === 'Pipeline') await client.patch('ApplicationSet', 'argocd', name, { metadata });
    else await Promise.all(ENVIRONMENTS.map((env) => refresh(client, `${name}-${env}`)));
    await sleep(start + number * COMMIT_MS - Date.now());
  }
  recorder.stop();
  return { commits, deployed };
}

function filesOf(set: string, tag: number): Files {
  const deployment = (env: string): object => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: env, labels: { [PART_OF]: set } },
    spec: {
      selector: { matchLabels: { env } },
      template: { metadata: { labels: { env } }, spec: { containers: [{ name: 'main', image: `shop:${tag}` }] } },
    },
  });
  return Object.fromEntries(ENVIRONMENTS.map((env) => [`${env}/deployment.yaml`, deployment(env)]));
}

function setOf(name: string, repoURL: string, labels: Record<string, string>): Manifest {
  const steps = ENVIRONMENTS.map((env) => ({ matchExpressions: [{ key: 'env', operator: 'In', values: [env] }] }));
  return {
    kind: 'ApplicationSet',
    metadata: { name, namespace: 'argocd', labels, annotations: { [POLICY_ANNOTATION]: name } },
    spec: {
      generators: [{ list: { elements: ENVIRONMENTS.map((env) => ({ env })) } }],
      strategy: { type: 'RollingSync', rollingSync: { steps } },
      template: {
        metadata: { name: `${name}-{{env}}`, labels: { env: '{{env}}', [PART_OF]: name } },
        spec: {
          project: 'default',
          source: { repoURL, targetRevision: 'main', path: '{{env}}' },
          destination: { server: 'https://kubernetes.default.svc', namespace: name },
        },
      },
    },
  };
}
