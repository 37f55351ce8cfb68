import type { Observed } from '../../argocd/application/observed.ts';
import type { Target } from '../../argocd/application/target.ts';

/** An Application of a set: generated, live or both. It stays the same object until something about it changes. */
export interface Member {
  name: string;
  /** The number of the step that selects it, or `UNSELECTED`. */
  step: number;
  live?: Observed;
  /** The Application as the set describes it. Absent when it can't be rendered or is invalid, which `problem` explains. */
  target?: Target;
  problem?: string;
  /** The problem is that one of its sources can't be resolved, and so has no revision in the release. */
  unresolved?: boolean;
  /** The problem is that a generator or the template fails. Nothing need be wrong with this Application. */
  notGenerated?: boolean;
}
