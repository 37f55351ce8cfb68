/** Which sets and lanes the user may steer, so that the page offers no button that the API server would refuse. */
import { rolloutRefOf } from '../../api/lane.ts';
import type { KubeApi } from '../../kube/api.ts';
import { mayI } from '../../kube/discovery.ts';
import type { SetRef } from '../controls/control.ts';
import { pageKeyOf } from './protocol.ts';

/** Someone may be given a role in the middle of an incident. */
const ASK_AGAIN_MS = 15_000;

export class Permissions {
  private readonly answers = new Map<string, { allowed: boolean; askedAt: number }>();

  constructor(
    private readonly api: KubeApi,
    private readonly onAnswer: () => void,
  ) {}

  /** False until the API server has answered. The question names the set, since a role may be limited to some names. */
  maySteer(set: SetRef): boolean {
    const answer = this.answers.get(pageKeyOf(set)) ?? { allowed: false, askedAt: -Infinity };
    if (performance.now() - answer.askedAt > ASK_AGAIN_MS) {
      const first = !this.answers.has(pageKeyOf(set));
      answer.askedAt = performance.now();
      this.answers.set(pageKeyOf(set), answer);
      const { resource, namespace, name } = rolloutRefOf(set);
      void mayI(this.api, 'patch', resource, namespace, name)
        // If it has never answered, offer the buttons: a press that is not allowed is still refused.
        .catch(() => first || answer.allowed)
        .then((allowed) => {
          answer.allowed = allowed;
          this.onAnswer();
        });
    }
    return answer.allowed;
  }
}
