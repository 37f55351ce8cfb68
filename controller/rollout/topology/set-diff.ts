import type { Destination } from '../../api/application.ts';
import type { GenerationError } from '../../api/generation.ts';
import type { PinnedSource, Warning } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { Write } from '../../argocd/application/writes.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import type { GatesByStep } from './gates.ts';
import type { Member } from './member.ts';

/** A set's generated Applications, compared with the live ones. Its maps share all that is unchanged with those of the last diff. */
export interface SetDiff {
  /** After a generation error, it includes the live Applications that were not generated. */
  members: SortedMap<Member>;
  /** The generated Applications that can't be written. */
  invalid: SortedMap<Member>;
  /** Owned and no longer generated. Empty after a generation error. */
  dropped: Observed[];
  /** The creations, and the updates that wait for no stage. The planner decides which of them are made. */
  writes: SortedMap<Write>;
  errors: GenerationError[];
  /** Likely mistakes in the steps and the policy. */
  warnings: Warning[];
  gates?: GatesByStep;
  /** The commits at which the git generators were read. */
  generatorSources?: PinnedSource[];
  generatorsReadAt?: number;
  /** When the generators were last known to give what they gave before this. Absent after a restart. */
  changedAfter?: number;
  /** Every generator is a pull request generator, so every Application is a preview. */
  onlyPreviews: boolean;
  /** The generated destination, which an invalid Application has too. */
  destinationOf: (name: string) => Destination | undefined;
}
