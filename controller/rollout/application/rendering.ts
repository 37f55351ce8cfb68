/**
 * What a plan asks about manifests. Argo CD compares an Application only with the newest revision, so only a rendering shows
 * what another revision holds. Renderings run between reconciles, and a later plan is given the answers.
 */
import type { ApplicationSpec } from '../../api/application.ts';
import type { Side } from '../../api/diff.ts';
import type { Version } from '../../api/stored/app-state.ts';
import type { Member } from '../topology/member.ts';

/** A version, with the spec that its fingerprint stands for. */
export interface Renderable {
  spec: ApplicationSpec;
  version: Version;
}

export interface RenderRequest {
  /** Requests with the same key have the same answer. */
  key: string;
  application: string;
  annotations?: Record<string, string>;
  /** Without it, only the resources of `after` are counted. */
  before?: Renderable;
  after: Renderable;
}

export type RenderResult =
  /** Values that differ between two renderings of the same input, such as a chart's random passwords, are no difference. */
  | { is: 'same'; resourcesAfter: number }
  /** With `onlyRemoves`, each resource of `after` is the same in `before`. */
  | { is: 'different'; resourcesAfter: number; onlyRemoves?: boolean }
  /** `side` is absent if the repo-server did not answer. */
  | { is: 'failed'; cause: string; side?: Side };

/** By the request's key. A restart of the controller loses them. */
export type RenderResults = ReadonlyMap<string, RenderResult>;

export function renderRequest(
  { name, target }: Member,
  before: Renderable | undefined,
  after: Renderable,
): RenderRequest {
  const key = `${name}: ${before?.version ?? 'nothing'} to ${after.version}`;
  return { key, application: name, annotations: target?.metadata.annotations, before, after };
}
