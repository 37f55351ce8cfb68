/** The conditions that must be met before we write a set that the stock controller also watches. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { MANAGED_ANNOTATION } from '../../api/rollout.ts';
import {
  PARAMETERS_CONFIG_MAP,
  POLICY_KEY,
  POLICY_OVERRIDE_KEY,
  PROGRESSIVE_SYNCS_KEY,
  type Parameters,
} from '../../argocd/parameters.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';

const RESTART =
  `in the ConfigMap ${PARAMETERS_CONFIG_MAP}, and restart it. With Argo CD's operator, add the flag to the ArgoCD's ` +
  'spec.applicationSet.extraCommandArgs instead.';

export const AUTOMATED_WITH_POLICY_STEPS =
  "The stock controller doesn't know the policy's steps, so it would create Applications that sync by themselves, out of order. " +
  'Take syncPolicy.automated out of the template, or give the set steps of its own.';

/** It may be in the template, in a generator's template or in `templatePatch`. */
export function hasAutomatedSync({ spec }: ApplicationSet): boolean {
  return /\bautomated\\?"?:/.test(JSON.stringify(spec));
}

export function isOptedIn({ metadata }: ApplicationSet): boolean {
  return metadata.annotations?.[MANAGED_ANNOTATION] === 'true';
}

/** A sentence or two for each precondition that is known to be missing. */
export function missingPreconditions(
  set: ApplicationSet,
  { wantsRollout, policySteps }: Pick<SetConfig, 'wantsRollout' | 'policySteps'>,
  stock: Parameters = {},
): string[] {
  const missing: string[] = [];
  if (set.spec.syncPolicy?.applicationsSync !== 'create-only') {
    missing.push(
      `spec.syncPolicy.applicationsSync: must be create-only in a set with ${MANAGED_ANNOTATION}, to keep the stock controller off its Applications.`,
    );
  }
  if (!honoursCreateOnly(stock)) {
    missing.push(
      `The stock controller ignores create-only without --enable-policy-override: set ${POLICY_OVERRIDE_KEY} to "true" ${RESTART}`,
    );
  }
  if (policySteps && hasAutomatedSync(set)) missing.push(AUTOMATED_WITH_POLICY_STEPS);
  if (
    wantsRollout &&
    !policySteps &&
    !(showsProgressiveSyncs(set) ?? booleanOf(stock[PROGRESSIVE_SYNCS_KEY]) ?? true)
  ) {
    missing.push(
      'The stock controller creates Applications that sync by themselves, out of order, without ' +
        `--enable-progressive-syncs: set ${PROGRESSIVE_SYNCS_KEY} to "true" ${RESTART}`,
    );
  }
  return missing;
}

function honoursCreateOnly(stock: Parameters): boolean {
  const policy = stock[POLICY_KEY];
  return policy === 'create-only' || (booleanOf(stock[POLICY_OVERRIDE_KEY]) ?? !policy);
}

/**
 * Infers from the set's status whether the stock controller has `--enable-progressive-syncs`, since the flag may be set
 * outside the ConfigMap. With the flag, the stock controller lists in `applicationStatus` each Application that Argo CD
 * has compared. Without the flag, it clears that list, and may leave an old RolloutProgressing condition behind.
 * Returns undefined if the status does not tell.
 */
function showsProgressiveSyncs({ status = {} }: ApplicationSet): boolean | undefined {
  const { applicationStatus = [], resources = [], conditions = [] } = status;
  if (applicationStatus.length > 0) return true;
  if (resources.length === 0) return undefined;
  const began = conditions.some(({ type }) => type === 'RolloutProgressing');
  return began && !resources.some((resource) => resource.status) ? undefined : false;
}

function booleanOf(text = ''): boolean | undefined {
  return /^(true|false)$/i.test(text) ? /^t/i.test(text) : undefined;
}
