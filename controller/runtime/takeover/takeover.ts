/** Whether the controller would leave a set's Applications as they are. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { MANAGED_ANNOTATION } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { isOptedIn } from '../../reconcile/world/sharing.ts';
import { planDropped } from '../../rollout/deletion/dropped.ts';
import type { Member } from '../../rollout/topology/member.ts';
import { deletionThresholdOf } from '../../rollout/topology/set-config.ts';
import type { SetDiff } from '../../rollout/topology/set-diff.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import type { Examination } from './examiner.ts';
import { differingFields } from './fields.ts';
import type { Change, SetReport } from './report.ts';
import { NO_FINDINGS } from './sources.ts';

export function ignored({ metadata: { namespace = '', name } }: ApplicationSet, why: string): SetReport {
  return { namespace, name, verdict: 'Ignored', applications: 0, changes: [], problems: [why], warnings: [] };
}

export function judgeTakeover(examination: Examination, sources = NO_FINDINGS): SetReport {
  const { set, generation, diff, obstacles, unreached } = examination;
  const { namespace = '', name } = set.metadata;
  const problems = [...obstacles, ...(diff ? problemsIn(examination, diff) : []), ...sources.problems];
  const changes = diff ? changesIn(examination, diff) : [];
  const sound = changes.length > 0 ? 'Differs' : 'Same';
  return {
    namespace,
    name,
    verdict: unreached.length > 0 || sources.unreached ? 'Unknown' : problems.length > 0 ? 'Invalid' : sound,
    applications: generation?.applications.length ?? 0,
    changes,
    problems,
    warnings: [
      ...(diff?.warnings ?? []).map(({ message }) => message),
      ...(diff ? surprisesIn(examination, diff) : []),
    ],
  };
}

function problemsIn({ config, policy }: Examination, { errors, invalid, members }: SetDiff): string[] {
  const idle = config.steps.length > 0 && members.size > 0 && members.list().every(({ step }) => step === UNSELECTED);
  return [
    ...errors.map(({ message }) => message),
    ...config.steps.flatMap(({ problem }) => problem ?? []),
    ...(policy?.problem === undefined ? [] : [policy.problem]),
    ...(idle ? ['spec.strategy.rollingSync.steps: no step selects any Application, so nothing would sync'] : []),
    ...invalid.list().map(({ name, problem = '' }) => `Application ${name}: ${problem}`),
    ...(config.steps.length > 0 ? members.list().flatMap(comparisonProblem) : []),
  ];
}

/** A rollout halts at an Application that Argo CD can't compare. If its spec is about to change, that may mend it. */
function comparisonProblem({ name, step, live, target }: Member): string[] {
  if (step === UNSELECTED || !live || live.deleting || live.fingerprint !== target?.fingerprint) return [];
  const { error } = live.comparison;
  return error === undefined ? [] : [`Argo CD can't compare Application ${name}: ${error}`];
}

function changesIn({ config }: Examination, { members, dropped }: SetDiff): Change[] {
  const deleted = config.mayDelete ? dropped.filter(({ deleting }) => !deleting) : [];
  return [
    ...members.list().flatMap((member) => changeOf(member) ?? []),
    ...deleted.map(({ name }): Change => ({ application: name, action: 'Delete', fields: [] })),
  ].sort((a, b) => (a.application < b.application ? -1 : 1));
}

/** A spec change that would wait for its step counts too, since it is written eventually. */
export function changeOf({ name: application, live, target }: Member): Change | undefined {
  if (!target || live?.deleting) return undefined;
  if (!live) return { application, action: 'Create', fields: [] };
  if (!target.patch && live.fingerprint === target.fingerprint) return undefined;
  const fields = differingFields(
    { metadata: live.metadata, spec: live.spec },
    { metadata: target.metadata, spec: target.spec },
  );
  return fields.length > 0 ? { application, action: 'Update', fields } : undefined;
}

/** What a person would not expect of a takeover, though no Application's spec differs. */
function surprisesIn(examination: Examination, diff: SetDiff): string[] {
  const { set, config, world } = examination;
  const surprises = guardWarnings(examination, diff);
  const behind = diff.members
    .list()
    .filter(({ step, live }) => step !== UNSELECTED && live?.comparison.status === 'OutOfSync');
  if (behind.length > 0) {
    surprises.push(`OutOfSync, and so synced in their steps' order: ${formatList(behind.map(({ name }) => name))}.`);
  }
  if (config.wantsRollout && config.steps.length === 0) {
    surprises.push('The steps are ignored without --enable-progressive-syncs.');
  }
  if (isOptedIn(set) && !world.settings.onlyManaged && !config.mayUpdate) {
    surprises.push(
      `The set has ${MANAGED_ANNOTATION}, but without --only-managed its policy binds us too: no Application is updated.`,
    );
  }
  return surprises;
}

function guardWarnings({ set, config, world }: Examination, diff: SetDiff): string[] {
  const deletionThreshold = Number(deletionThresholdOf(set, world.settings));
  const { warnings } = planDropped(
    { set, config, spec: {}, argocd: world.installation(), deletionThreshold },
    { ...diff, members: diff.members.list() },
    new Map(),
  );
  return warnings.filter(({ reason }) => reason === 'DeletionHeld').map(({ message }) => message);
}
