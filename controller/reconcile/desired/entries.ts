/** One run of the generators, sorted by name and made ready to be compared with the live Applications. */
import type { Application } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { GeneratedApplication, Generation } from '../../api/generation.ts';
import { pinsRevisions } from '../../api/policy.ts';
import { whyNotPinned } from '../../argocd/application/pins.ts';
import type { WriteRules } from '../../argocd/application/target.ts';
import { usesGenerator } from '../../generate/generators/generate.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { editInSlices, mapInSlices, timeSlices } from '../../lib/time-slices.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import { stepOf } from '../../rollout/topology/steps.ts';
import { withRestartsIgnored } from '../workloads/ignore-restarts.ts';
import type { Installation, World } from '../world/world.ts';

/** It stays the same object for as long as the Application is generated the same, under the same rules. */
export interface Entry {
  name: string;
  generated: GeneratedApplication;
  /** As the API server would store it. */
  desired: Application;
  step: number;
  /** The Application must have the preview annotation. */
  preview: boolean;
  /** Several Applications are generated with this name, and this is the last. */
  isDuplicate: boolean;
}

export interface Entries {
  byName: SortedMap<Entry>;
  rules: WriteRules;
  pinning: Parameters<typeof whyNotPinned>[2];
  onlyPreviews: boolean;
  prune: Installation['prune'];
  /** All else that an entry and its target depend on, as JSON. */
  settings: unknown;
}

export async function entriesFor(
  { set, config, generation }: { set: ApplicationSet; config: SetConfig; generation: Generation },
  world: World,
  before: Entries | undefined,
): Promise<Entries> {
  const { policy, steps } = config;
  const { prune } = world.installation();
  const onlyPreviews = hasOnlyPreviews(set);
  const pinning = { ignoreRules: set.spec.ignoreApplicationDifferences ?? [], mayUpdate: config.mayUpdate };
  const rules = rulesOf(set, config, pinning, world);
  const settings = [{ ...rules, pins: undefined }, pinning, steps, onlyPreviews];
  const reusable = before?.prune === prune && sameJson(before.settings, settings) ? before : undefined;
  const known = reusable?.byName ?? SortedMap.from<Entry>();
  // Our own restarts must not leave an Application OutOfSync either.
  const ignoresRestarts = policy?.drift?.ignoreRestarts === true || policy?.restartOnConfigChange === true;

  const pause = timeSlices();
  const made = new Map<string, Entry>();
  const add = (generated: GeneratedApplication): void => {
    const { application } = generated;
    const { name, labels = {} } = application.metadata;
    const [old, twin] = [known.get(name), made.get(name)];
    // Most often these are the same object. They are only equal if a lane has changed to another `GeneratorCache`.
    if (old && !old.isDuplicate && !twin && sameJson(old.generated, generated)) {
      made.set(name, old);
      return;
    }
    const stored = prune(
      ignoresRestarts ? { ...application, spec: withRestartsIgnored(application.spec) } : application,
    );
    // Most often nothing is pruned, and one copy is enough.
    const desired = sameJson(stored, application) ? application : stored;
    // Once a pull request has closed, only the preview annotation tells its Application from the set's other
    // Applications.
    const preview = (generated.preview && !onlyPreviews) || twin?.preview === true;
    made.set(name, { name, generated, desired, step: stepOf(steps, labels), preview, isDuplicate: twin !== undefined });
  };
  await mapInSlices(generation.applications, add, pause);
  const gone = [...known.keys()].filter((name) => !made.has(name)).map((name) => [name, undefined] as const);
  const byName = await editInSlices(known, [...gone, ...made], pause);
  return { byName, rules: reusable?.rules ?? rules, pinning, onlyPreviews, prune, settings };
}

function rulesOf(set: ApplicationSet, config: SetConfig, pinning: Entries['pinning'], world: World): WriteRules {
  const { settings } = world;
  const { preservedFields = {} } = set.spec;
  const { policy } = config;
  return {
    owner: config.owner,
    mayUpdate: config.mayUpdate,
    rolling: config.steps.length > 0,
    supportsAutomatedEnabled: world.installation().supportsAutomatedEnabled,
    preserved: {
      labels: [...settings.preservedLabels, ...(preservedFields.labels ?? [])],
      annotations: [...settings.preservedAnnotations, ...(preservedFields.annotations ?? [])],
    },
    treatment: policy,
    pins: pinsRevisions(policy)
      ? ({ metadata, spec }) => whyNotPinned(metadata.name, spec, pinning) === undefined
      : undefined,
  };
}

export function hasOnlyPreviews(set: ApplicationSet): boolean {
  const { spec } = set;
  return (
    spec.generators.length > 0 &&
    spec.generators.every((generator) =>
      usesGenerator({ ...set, spec: { ...spec, generators: [generator] } }, 'pullRequest'),
    )
  );
}
