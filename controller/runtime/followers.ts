import { hasLabels } from '../api/selector.ts';
import type { Interest, Listing } from '../reconcile/world/world.ts';

/** The sets and lanes whose last plan has read something outside them, for their prerequisites. */
export class Followers {
  private readonly interests = new Map<string, Interest>();

  set(key: string, interest: Interest | undefined): void {
    if (interest) this.interests.set(key, interest);
    else this.interests.delete(key);
  }

  ofApplication(namespace: string, name: string, listings: Listing[]): string[] {
    const selects = (selector: Record<string, string>): boolean =>
      listings.some(({ labels }) => hasLabels(labels, selector));
    return this.keys(
      namespace,
      ({ applications, selectors }) => applications.has(name) || (listings.length > 0 && [...selectors].some(selects)),
    );
  }

  ofRollout(namespace: string, name: string): string[] {
    return this.keys(namespace, ({ rollouts }) => rollouts.has(name));
  }

  /** Notes that the Application has come to rest. Returns whether it is the last of those that the set or lane waits for. */
  endsWait(key: string, application: string): boolean {
    const { awaited } = this.interests.get(key) ?? {};
    return !awaited || (awaited.applications.delete(application) && awaited.applications.size === 0);
  }

  /** Whether that ApplicationSetRollout or LaneRollout has the state of an Application that the set or lane waits for. */
  waitsFor(key: string, rollout: string): boolean {
    return this.interests.get(key)?.awaited?.rollouts.has(rollout) ?? true;
  }

  private keys(namespace: string, isConcerned: (interest: Interest) => boolean): string[] {
    const keys: string[] = [];
    for (const [key, interest] of this.interests)
      if (interest.namespace === namespace && isConcerned(interest)) keys.push(key);
    return keys;
  }
}
