/** The result of comparing the manifests of one Application. It holds no value of a Secret, nor a hash of one. */
import type { ResourceChange, Side } from '../api/diff.ts';

export interface Comparison {
  differs: boolean;
  /** How many resources each side has, without its hooks. */
  counts: Record<Side, number>;
  /** Those that differ. */
  resources: ComparedResource[];
  /** The facts of every line that the Application has afterwards, in the resources that `Detail.subjects` asked about. */
  facts: string[];
}

/** Asks for the text of the diff. */
export interface Detail {
  subjects?: string[];
}

export interface ComparedResource extends ResourceChange {
  text?: ResourceText;
}

export interface ResourceText {
  /** Names the resource in a way that is the same in every Application: `Deployment web` for `dev-web` and `prod-web`. */
  subject: string;
  /** A unified diff. */
  lines: string[];
  /** Equal for resources that change in the same way. */
  fingerprint: string;
  edits: Edit[];
}

/** A line that is added, or that is removed without a new value taking its place. */
export interface Edit {
  /** The index in `lines`. */
  line: number;
  /** Such as `spec.replicas`. */
  field: string;
  /** A fact is a digest of a line and its place. An Application that shares any of these has had this edit. */
  facts: string[];
}
