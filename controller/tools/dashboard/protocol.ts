/** What the dashboard's server and its page say to each other. Both ship together, so none of this is public. */
import type { Control, Seen, SetRef } from '../controls/control.ts';
import type { ApplicationView, LaneView, SetView, StepView } from '../view/model.ts';

export const keyOf = ({ namespace, name }: SetRef): string => `${namespace}/${name}`;

/** Tells a lane from its set, and from the other lanes. */
export const pageKeyOf = (ref: SetRef): string => (ref.lane === undefined ? keyOf(ref) : `${keyOf(ref)}/${ref.lane}`);

/** A stream has a frame about this often, if only an empty one, so that a page can tell a quiet cluster from a stopped command. */
export const HEARTBEAT_MS = 1000;

export interface Session {
  server: string;
  /** Absent for all namespaces. */
  namespace?: string;
  user?: string;
  readOnly: boolean;
  argocdUrl?: string;
}

export interface Summary extends Pick<
  SetView,
  'namespace' | 'name' | 'setDeleted' | 'phase' | 'reason' | 'step' | 'passed' | 'total'
> {
  look: SetView['phase'] | 'Warning';
  flags: string[];
  steps: Pick<StepView, 'total' | 'passed' | 'updating' | 'failed'>[];
  /** `approvals` counts those of the waiting lanes that need one. */
  lanes?: NonNullable<SetView['laneSummary']> & { approvals: number };
}

export type Detail = Omit<SetView, 'applications' | 'lanes'>;

export interface Changes<T> {
  changed: T[];
  /** The keys of the removed items. */
  removed: string[];
}

/** A line of `GET /api/stream?namespace=&name=&lane=`: what differs from the line before. The first has everything. */
export interface Frame {
  session?: Session;
  /** Why the data may be out of date. The empty string means that it is current. */
  trouble?: string;
  /** Whether the user may steer the set or the lane that the query names. */
  steerable?: boolean;
  /** If the query names a lane: whether the user may steer its set. */
  setSteerable?: boolean;
  sets?: Changes<Summary>;
  /** The details of the set or the lane that the query names, or null if there is none. */
  detail?: Detail | null;
  applications?: Changes<ApplicationView>;
  lanes?: Changes<LaneView>;
  /** The names of the set's lanes, those that need attention first. Null if it has none, or they can't be read. */
  laneOrder?: string[] | null;
}

/** The body of `POST /api/control`. */
export interface ControlRequest {
  set: SetRef;
  control: Control;
  seen: Seen;
}

/** The query of `GET /api/diff`, which is answered with a `DiffLookup`. It names what the page showed when its dialog opened. */
export interface DiffQuery extends SetRef {
  step: string;
  startedAt: string;
  members: string;
}

/** The answer to a control, and the body of every refusal. */
export interface Reply {
  message: string;
  /** Once the controller has acted on a control: a view of `set` shows the outcome from this `observedGeneration` on. */
  outcomeIn?: { set: SetRef; generation: number };
}
