/** What the benchmark and its stand-in for the application controller say to each other. */

/** The label that gives an Application's step, from 1. */
export const STEP_LABEL = 'wave';

/** How the stand-in plays its part. */
export interface Role {
  /** How long a sync takes. */
  syncMs: number;
  /** Argo CD's own application controller runs. The stand-in then only watches, and announces commits as a webhook does. */
  isRealArgoCd?: boolean;
  /** Its first write clears an Application's `managedFields`, after which the API server no longer tracks them. */
  clearsManagedFields?: boolean;
}

export type Order =
  /** Compare with the branch's newest commit, as after a webhook. Without `names`, all of the set's Applications. */
  | { kind: 'notice'; set: string; names?: string[] }
  /** From now on a sync leaves a full history, as in an Application that has been deployed many times. */
  | { kind: 'fillHistories' };

/** Seen on one watch, so sightings come in the order in which the API server stored them. */
export interface Sighting {
  /** A sync or a refresh is asked for, it is compared with another revision, or it is Synced and Healthy with no operation. */
  kind: 'sync' | 'refresh' | 'compared' | 'healthy';
  set: string;
  name: string;
  step: number;
  addon?: string;
  revision: string;
  at: number;
}
