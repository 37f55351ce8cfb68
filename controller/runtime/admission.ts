/**
 * Tests the admission policy in `config/base/admission-policy.yaml` by a dry run of a request in a false name. That needs no
 * permission on policies, and also notices a binding that is missing, only warns, or leaves the namespace out.
 */
import type { Request } from '../api/rollout.ts';
import { hasStatus, wasRefused, type ObjectRef } from '../kube/api.ts';
import type { Client } from '../kube/client.ts';
import { messageOf } from '../lib/errors.ts';

const FALSE_REQUEST: Request = { action: 'Approve', release: 0, step: 1, user: 'rollingsync:admission-check' };
/** From the policy's own message. */
const REFUSAL = 'must be your own user name';

/** Resolves to nothing if the API server refuses the false name. Rejects if it gives no answer either way. */
export async function whyNamesAreNotChecked(api: Client, rollout: ObjectRef): Promise<string | undefined> {
  try {
    await api.dryRunPatch(rollout, { spec: { requests: [FALSE_REQUEST] } });
    return "the ValidatingAdmissionPolicy rollingsync-controls is not in force here. Apply this version's manifests, on Kubernetes 1.30 or later";
  } catch (error) {
    if (!wasRefused(error) || hasStatus(error, 404, 409, 429)) throw error;
    return messageOf(error).includes(REFUSAL)
      ? undefined
      : `the test of the admission policy failed: ${messageOf(error)}`;
  }
}
