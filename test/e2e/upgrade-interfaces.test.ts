import { expect } from 'chai';
import { readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildCommand } from '../../hack/stack/controller.ts';
import { buildCheckout, checkOutRelease } from '../../hack/stack/released.ts';
import { PROJECT_ROOT, run } from '../../hack/stack/run.ts';
import { stack } from './harness/index.ts';
import * as interfaces from './upgrade/interfaces.ts';
import { describeWithRelease, released } from './upgrade/release.ts';

/**
 * Each comparison must also find a breach that is made on purpose. The edits are to a copy of the released files, so they
 * never go stale. An edit is a file, a text in it and its replacement, or only a file, which is removed.
 */
const INTERFACES = [
  {
    title: 'commands and flags',
    read: interfaces.commands,
    edits: [
      ['controller/main.ts', ', completionCommand()]', ']'],
      ['controller/cli/check-command.ts', "'-A, --all-namespaces'", "'--all-namespaces'"],
      ['controller/cli/check-command.ts', ".option('--handback'", ".requiredOption('--handback'"],
      ['controller/cli/controller-options-table.ts', "'disable-compression'", "'no-gzip'"],
    ],
    breaches: [
      'gone: rollingsync completion',
      'gone: rollingsync completion ARGUMENT1',
      ...['bash', 'zsh', 'fish'].map((shell) => `gone: rollingsync completion ARGUMENT1 = ${shell}`),
      'gone: rollingsync check -A',
      'new: rollingsync check needs --handback',
      'gone: rollingsync controller --disable-compression',
      'gone: rollingsync controller --disable-compression VALUE',
    ],
  },
  {
    title: 'environment variables',
    read: interfaces.variables,
    edits: [
      ['controller/cli/controller-options-table.ts', "ours('default-policy'", "flagOnly('default-policy'"],
      ['controller/generators/scm/settings.ts', 'env.GITEA_TOKEN', 'undefined'],
    ],
    breaches: ['gone: ROLLINGSYNC_DEFAULT_POLICY', 'gone: GITEA_TOKEN'],
  },
  {
    title: 'fields and values of the JSON output',
    read: interfaces.jsonOutput,
    edits: [
      ['controller/view/model.ts', 'soakEndsAt?: string', 'soakEndsAt?: number'],
      ['controller/plan/model.ts', 'batches:', 'waves:'],
      ['controller/check/report.ts', " | 'Pause'", ''],
    ],
    breaches: [
      'gone: SetView.soakEndsAt: string',
      'gone: SetPlan.steps[].batches[][]: string',
      'gone: HandbackReport.held[].kind = Pause',
    ],
  },
  {
    title: 'fields and values of the CRDs',
    read: interfaces.crds,
    edits: [
      ['crds/applicationsetrollouts.yaml', ' soakEndsAt:', ' soakEnds:'],
      ['crds/rolloutpolicies.yaml', '- Finish', '- Complete'],
      ['crds/rolloutpolicies.yaml', '- match', '- soak'],
    ],
    breaches: [
      'gone: ApplicationSetRollout/v1alpha1.status.soakEndsAt',
      'gone: ApplicationSetRollout/v1alpha1.status.soakEndsAt: string',
      'gone: RolloutPolicy/v1alpha1.spec.onNewRelease = Finish',
      'new: RolloutPolicy/v1alpha1.spec.steps[] needs soak',
    ],
  },
  {
    title: 'metrics and their labels',
    read: interfaces.metrics,
    edits: [
      ['controller/telemetry/gauges.ts', "gauge('depth'", "gauge('length'"],
      ['controller/telemetry/metrics.ts', "[...SET_LABELS, 'kind']", 'SET_LABELS'],
      ['controller/telemetry/github-metrics.ts', 'new Counter(', 'new Gauge('],
    ],
    breaches: [
      'gone: counter argocd_github_api_requests_total',
      'gone: gauge rollingsync_queue_depth',
      'gone: rollingsync_operations_total{kind}',
    ],
  },
  {
    title: 'annotations and labels',
    read: interfaces.annotations,
    edits: [['controller/api/rollout.ts', "'rollingsync.dev/managed'", "'rollingsync.dev/enabled'"]],
    breaches: ['gone: rollingsync.dev/managed'],
  },
  {
    title: 'Helm values',
    read: interfaces.helmValues,
    edits: [
      ['config/chart/values.schema.json', '"tag":', '"version":'],
      ['config/chart/values.schema.json', '"dry-run", ', ''],
    ],
    breaches: ['gone: values.image.tag', 'gone: values.image.tag: string', 'gone: values.mode = dry-run'],
  },
  {
    title: 'overlays and components',
    read: interfaces.kustomizations,
    edits: [['config/overlays/dry-run/kustomization.yaml']],
    breaches: ['gone: config/overlays/dry-run'],
  },
];

async function buildDamagedRelease() {
  const root = await checkOutRelease();
  symlinkSync(realpathSync(join((await released()).root, 'node_modules')), join(root, 'node_modules'));
  for (const [name, text, replacement] of INTERFACES.flatMap(({ edits }) => edits)) {
    const file = join(root, name);
    if (text) writeFileSync(file, readFileSync(file, 'utf8').replace(text, replacement));
    else rmSync(file);
  }
  return { root, command: await buildCheckout(root) };
}

describeWithRelease('what the released version offers', () => {
  let release, today, damaged;
  before(async () => {
    [release, damaged] = await Promise.all([released(), buildDamagedRelease()]);
    // The spy can watch only packages that are loaded from node_modules.
    today = { root: PROJECT_ROOT, command: await buildCommand(['commander', 'prom-client']) };
  });

  for (const { title, read, breaches } of INTERFACES) {
    it(`is all still there: ${title}`, async () => {
      const [promised, kept, broken] = await Promise.all([release, today, damaged].map(read));
      expect(promised.brokenBy(kept)).to.deep.equal([]);
      expect(promised.brokenBy(broken), 'the breaches that were made on purpose').to.have.members(breaches);
    });
  }

  it("includes a values file that today's chart takes", async () => {
    const { path, folder } = stack.description;
    const flags = [`--values=${join(release.root, 'config/chart/values.yaml')}`, '--kube-version=1.34.0'];
    const options = { env: { PATH: path, HOME: folder } };
    const manifests = await run('helm', ['template', 'any-name', join(today.root, 'config/chart'), ...flags], options);
    expect(manifests).to.include('kind: Deployment');
  });
});
