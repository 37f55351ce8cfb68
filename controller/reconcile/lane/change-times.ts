/**
 * Tells how old a change of the generators' output can be. A dependant waits for its prerequisite's new spec only if that spec is no newer
 * than the dependant's release, so a spec is dated to the last time at which the generators are known not to have given it.
 */
import { sameJson } from '../../lib/merge-patch.ts';
import type { GeneratorOutput } from '../desired/generator-cache.ts';
import { generatorSourcesOf } from '../desired/revisions.ts';

export type Generated = Pick<GeneratorOutput, 'generation' | 'pins' | 'valid'>;

interface Dated extends Generated {
  /** Any spec that has changed since the last stored plan was changed after this time. */
  changedAfter?: number;
  /** Present while the git generators are frozen. `valid` is then about the release's commits, and this about the newest. */
  validAtNewest?: Generated['valid'];
}

export class ChangeTimes {
  /** What the last diff was made from. */
  private latest?: Dated;
  /** What the last plan that took effect was made from. */
  private stored?: Dated;

  /** Notes what a diff is made from, and returns the time after which that has come to differ from the stored plan. */
  noteDiff({ generation, pins, valid }: Generated, isFrozen: boolean): number | undefined {
    const { stored } = this;
    const changedAfter = stored && earliestChange(stored, { generation, pins, valid });
    const validAtNewest = isFrozen ? (stored?.validAtNewest ?? { until: 0 }) : undefined;
    this.latest = { generation, pins, valid, changedAfter, validAtNewest };
    return changedAfter;
  }

  /** The last plan has taken effect. Until then, its new specs must keep their age, though the generators may run again. */
  noteStored(): void {
    this.stored = this.latest;
  }

  /** From now on, the generators' runs say nothing about the newest commits. */
  noteFrozen(): void {
    if (this.stored) this.stored.validAtNewest ??= { ...this.stored.valid };
  }

  /**
   * The generators have run at the newest commits. If they gave what the last plan had, the next change is newer than this run, even if
   * no plan comes between.
   */
  noteRunAtNewest({ generation, valid }: Generated): void {
    for (const known of [this.latest, this.stored])
      if (known?.generation === generation)
        Object.assign(known, { valid, validAtNewest: known.validAtNewest && valid });
  }
}

function earliestChange(stored: Dated, { generation, pins }: Generated): number | undefined {
  // A generator that has failed may have hidden a change, so the time goes back to before the failure.
  if (stored.generation === generation || stored.generation.errors.length > 0) return stored.changedAfter;
  // Frozen generators hide the commits that come meanwhile.
  const hasOtherCommits = !sameJson(generatorSourcesOf(stored.pins), generatorSourcesOf(pins));
  return ((hasOtherCommits && stored.validAtNewest) || stored.valid).until;
}
