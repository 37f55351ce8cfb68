/** The LaneRollouts of a reader's sets. They are read only once a set has lanes, so other sets need neither the CRD nor rights on it. */
import type { LaneRollout } from '../../api/lane.ts';
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import { hasStatus } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import { Informer, type Freshness } from '../../kube/informer.ts';
import type { Log } from '../../lib/log.ts';
import type { SetRef } from '../controls/control.ts';
import { isLaneOf, lanesQuery } from '../lookup/lanes.ts';
import { WATCH_SECONDS } from './freshness.ts';
import { LANES_FORBIDDEN } from './missing-lane.ts';
import type { SetView } from './model.ts';
import type { PieceWatch } from './piece-watch.ts';

export interface LaneWatchOptions {
  connection: Connection;
  namespace?: string;
  name?: string;
  log: Log;
  pieces: PieceWatch;
  onChange: (set: SetRef) => void;
}

export class LaneWatch {
  /** Why there are no lanes to show. */
  gap?: SetView['warnings'][number];
  private readonly informer: Informer<LaneRollout, LaneRollout>;
  private starting?: Promise<void>;
  private listed = false;

  constructor(private readonly options: LaneWatchOptions) {
    const { connection, log, pieces, onChange } = options;
    this.informer = new Informer<LaneRollout, LaneRollout>({
      ...{ connection, log, watchSeconds: WATCH_SECONDS, query: lanesQuery(options) },
      project: (raw) => ({ ...raw, metadata: { ...raw.metadata, managedFields: undefined } }),
      onChange: (previous, next) => {
        const lane = next ?? previous;
        if (!lane) return;
        const tell = (): void => onChange({ namespace: lane.metadata.namespace ?? '', name: lane.spec.applicationSet });
        pieces.note(previous, next, tell);
        tell();
      },
    });
  }

  /** Resolves once the lanes are listed, or known to be forbidden. Later calls start nothing more. */
  start(): Promise<void> {
    return (this.starting ??= this.list());
  }

  stop(): void {
    this.informer.stop();
  }

  /** Empty until the lanes are listed. */
  freshness(): Freshness[] {
    return this.listed ? [this.informer.freshness] : [];
  }

  /** Undefined until the lanes are listed. */
  lanesOf(rollout: ApplicationSetRollout): LaneRollout[] | undefined {
    if (!this.listed) return undefined;
    return [...this.informer.values()].flatMap((lane) =>
      isLaneOf(rollout, lane) ? this.options.pieces.shown(lane) : [],
    );
  }

  private async list(): Promise<void> {
    try {
      await this.options.connection.list({ ...lanesQuery(this.options), fieldSelector: 'metadata.name=-' });
    } catch (error) {
      if (hasStatus(error, 403)) this.gap = LANES_FORBIDDEN;
      // After any other failure the informer keeps trying, and reports why it can't list.
      if (this.gap) return;
    }
    await this.informer.start();
    this.listed = true;
  }
}
