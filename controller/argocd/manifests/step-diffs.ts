/** Compares the Applications of a set's steps, and makes the diff of each step. */
import { DIFF_LIMIT_BYTES, type StepDiff } from '../../api/diff.ts';
import { cutToFit } from '../../diff/cut.ts';
import { StepChanges, type Failure } from '../../diff/step-changes.ts';
import { messageOf } from '../../lib/errors.ts';
import { RenderError, type Change, type Comparer } from './comparer.ts';

export interface StepInput {
  /** Absent for the Applications that are in no step. */
  step?: number;
  applications: Change[];
  /** The Applications that can't even be asked for, for example because a revision can't be resolved. */
  failures?: Failure[];
}

export interface StepDiffOptions {
  caller?: string;
  /** Gives only this step's diff. Earlier steps are still rendered if it changes, to tell what they have had. */
  only?: number;
  /** For each step's diff, as JSON. */
  limitBytes?: number;
}

/** `steps` are in the order of the rollout. An Application that can't be rendered is among its step's `failures`. */
export async function diffSteps(
  comparer: Comparer,
  steps: StepInput[],
  options: StepDiffOptions = {},
): Promise<StepDiff[]> {
  const { caller, only, limitBytes = DIFF_LIMIT_BYTES } = options;
  const isWanted = (step?: number): boolean => only === undefined || step === only;
  const all: StepChanges[] = [];
  // The last step comes first, so that an earlier step is asked only about the resources that later steps change.
  const subjects = new Set<string>();
  for (const { step, applications, failures = [] } of steps.toReversed()) {
    const changes = new StepChanges(step, applications.length + failures.length);
    all.unshift(changes);
    if (!isWanted(step) && subjects.size === 0) continue;
    const detail = { subjects: [...subjects] };
    for (const failure of failures) changes.fail(failure);
    await Promise.all(
      applications.map(async (change) => {
        const name = (change.after ?? change.before)?.name ?? '';
        try {
          const fate = !change.before ? 'created' : !change.after ? 'deleted' : undefined;
          changes.add(name, await comparer.compare(change, { caller, detail }), fate);
        } catch (error) {
          changes.fail({ name, side: error instanceof RenderError ? error.side : 'after', cause: messageOf(error) });
        }
      }),
    );
    if (isWanted(step)) for (const subject of changes.subjects()) subjects.add(subject);
  }
  const fits = (diffs: StepDiff[]): boolean => Buffer.byteLength(JSON.stringify(diffs)) <= limitBytes;
  return all.flatMap((changes, index) =>
    isWanted(changes.step) ? cutToFit([changes.diff(all.slice(0, index))], fits) : [],
  );
}
