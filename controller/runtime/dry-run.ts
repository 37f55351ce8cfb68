/**
 * `--dry-run`: instead of reconciling each set, reports what `rollingsync check` would say about it. Nothing here can
 * write.
 */
import { Gauge, type Registry } from 'prom-client';
import type { ApplicationSet } from '../api/applicationset.ts';
import { digest } from '../lib/digest.ts';
import { keyOf, type World } from '../reconcile/world/world.ts';
import { Examiner } from './takeover/examiner.ts';
import { VERDICTS, type SetReport } from './takeover/report.ts';
import { SourceCheck } from './takeover/sources.ts';
import { ignored, judgeTakeover } from './takeover/takeover.ts';
import { truncateLines, describeChanges } from './takeover/text.ts';

/** The active controller needs a moment to apply a change, so a difference is reported only if it lasts this long. */
const GRACE_MS = 2_000;

export class DryRun {
  private readonly reports = new Map<string, SetReport>();

  constructor(
    private readonly world: World,
    registry: Registry,
  ) {
    const verdicts: Gauge = new Gauge({
      name: 'rollingsync_dry_run_verdict',
      help: 'In a dry run, 1 for the verdict on the set and 0 for the others.',
      labelNames: ['namespace', 'name', 'verdict'],
      registers: [registry],
      collect: () => {
        verdicts.reset();
        for (const { namespace, name, verdict: given } of this.current()) {
          for (const verdict of VERDICTS) verdicts.set({ namespace, name, verdict }, Number(verdict === given));
        }
      },
    });
  }

  reconcilerFor(key: string, uid: string | undefined): DryRunReconciler {
    return new DryRunReconciler(this.world, uid, (report) => this.announce(key, report));
  }

  private current(): Iterable<SetReport> {
    for (const [key, { namespace, name }] of this.reports)
      if (!this.world.sets.get(namespace, name)) this.reports.delete(key);
    return this.reports.values();
  }

  private announce(key: string, report: SetReport): void {
    const { verdict, applications, changes, problems, warnings } = report;
    this.reports.set(key, report);
    this.world.log[verdict === 'Same' || verdict === 'Ignored' ? 'info' : 'warn']('Dry run verdict', {
      applicationset: keyOf(report),
      verdict,
      applications,
      changes: truncateLines(describeChanges(changes)),
      problems: truncateLines(problems),
      warnings,
    });
  }
}

class DryRunReconciler {
  /** How long the last verdict took. It goes through all of the set's Applications. */
  blockingMs = 0;
  private readonly examiner: Examiner;
  private readonly sources = new SourceCheck();
  private announced?: string;
  /** When a difference that is not yet reported was first seen. */
  private differsSince?: number;

  constructor(
    private readonly world: World,
    readonly uid: string | undefined,
    private readonly announce: (report: SetReport) => void,
  ) {
    this.examiner = new Examiner(world);
  }

  refresh(): void {
    this.examiner.generators.invalidate();
    this.sources.invalidate();
  }

  async reconcile(set: ApplicationSet): Promise<number> {
    const now = this.world.now();
    const due = now >= (this.differsSince ?? Infinity) + GRACE_MS;
    // Run the generators again first, since the active controller may have run them more recently than we did.
    if (due) this.refresh();
    const report = set.metadata.deletionTimestamp ? ignored(set, 'It is being deleted.') : await this.judge(set);
    const seen = digest(report);
    const dueAt = Math.min(this.examiner.generators.dueAt, this.sources.dueAt);
    if (seen !== this.announced && report.verdict === 'Differs' && !due) {
      return Math.min(dueAt, (this.differsSince ??= now) + GRACE_MS);
    }
    if (seen !== this.announced) this.announce(report);
    [this.announced, this.differsSince] = [seen, undefined];
    return report.verdict === 'Ignored' || dueAt <= now ? Infinity : dueAt;
  }

  private async judge(set: ApplicationSet): Promise<SetReport> {
    const examination = await this.examiner.examine(set);
    const sources = await this.sources.run(examination);
    const startedAt = this.world.now();
    const report = judgeTakeover(examination, sources);
    this.blockingMs = this.world.now() - startedAt;
    return report;
  }
}
