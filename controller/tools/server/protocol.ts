/**
 * What the UI extension and `rollingsync server` say to each other, through Argo CD's proxy. Both ship in one image, so
 * none of this is public. Every call goes to `extensions/NAME/api/…`, with the two headers that name an Application.
 *
 * | Extension            | Call                                     | Answer                     |
 * | -------------------- | ---------------------------------------- | -------------------------- |
 * | Reading              | `GET /api/application`                   | `ApplicationAnswer`        |
 * | Reading              | `GET /api/stream?lane=`                  | Lines of `ServerFrame`     |
 * | Reading              | `GET /api/diff`, with a `DiffQuery`      | `ServerDiff`               |
 * | Steering, or a group | `GET /api/steering`                      | `Steering`                 |
 * | Steering, or a group | `POST /api/control`, a `ControlRequest`  | `Reply`                    |
 *
 * The set is always that of the Application, and a call that names another set gets 404. The server's own refusals are
 * a `Reply`. Argo CD's are plain text: 401 for a user who may not invoke the extension, and 404 if it is not configured.
 */
import type { SetRef } from '../controls/control.ts';
import type { Detail, Frame, Session } from '../dashboard/protocol.ts';
import type { ApplicationView, DiffLookup, SetView } from '../view/model.ts';

export const READING_EXTENSION = 'rollingsync';
export const STEERING_EXTENSION = 'rollingsync-steer';

/** The page sets this to `NAMESPACE:NAME`. */
export const APPLICATION_HEADER = 'Argocd-Application-Name';
export const PROJECT_HEADER = 'Argocd-Project-Name';

/**
 * Argo CD checks a user's rights only when a call begins. So the server ends each stream after this time, and the page
 * opens another at once.
 */
export const STREAM_MS = 120_000;

/** An extension that Argo CD grants to one group of approvers only. It takes only the approvals and promotions that need the group. */
export interface GroupExtension {
  group: string;
  extension: string;
}

/** The rollout that an Application belongs to. In a set with lanes, all but `set` is about the Application's lane. */
export interface RolloutOfApplication extends Pick<SetView, 'phase' | 'reason' | 'message' | 'step' | 'paused'> {
  set: Omit<SetRef, 'lane'>;
  lane?: string;
  /** How many steps there are. `step` is the open one. */
  steps: number;
  /** The phase, unless that alone would mislead. */
  look: SetView['phase'] | 'Warning';
  /** Where the Application itself stands. */
  application: Pick<ApplicationView, 'step' | 'state' | 'reason' | 'message'>;
}

export interface ApplicationAnswer {
  /** Null if no rollout has the Application. The other calls then get 404. */
  rollout: RolloutOfApplication | null;
  /** Why this may be out of date. */
  trouble?: string;
  groupExtensions: GroupExtension[];
}

export interface Steering {
  /** The name that controls are recorded under. */
  user: string;
  /** The group that this extension proves. */
  group?: string;
}

/** What a view leaves out, since it is in other projects. The view's totals still count it. */
export interface Hidden {
  /** Of the set or the lane that the view is about. It is 0 for a lane that is shown whole, in a set that is not. */
  applications: number;
  /** How many of those each step has, from the first step on. */
  inSteps: number[];
  /** How many of them the set no longer generates. An approval may be what lets those be deleted. */
  dropped: number;
  lanes: number;
  /** The server takes controls that act on them too. `whyOutOfReach` in `reach.ts` says which controls it takes. */
  steerable: boolean;
}

export interface ServerDetail extends Detail {
  /** Absent if the whole set is shown. */
  hidden?: Hidden;
}

/** With `hidden`, changes to Applications in other projects are left out. The counts include them. */
export type ServerDiff = DiffLookup & { hidden?: true };

/** `server` is empty. */
export interface ServerSession extends Session {
  groupExtensions: GroupExtension[];
}

/**
 * `sets` has only the Application's set. `steerable` says that the server takes controls at all: only
 * `GET /api/steering` tells whether this user may send them.
 */
export interface ServerFrame extends Frame {
  session?: ServerSession;
  detail?: ServerDetail | null;
}
