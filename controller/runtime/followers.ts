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

  /** Whether the Application or rollout of that name is the last link of a chain that the set or lane waits for. */
  followsDirectly(key: string, name: string): boolean {
    const { direct, applications, rollouts } = this.interests.get(key) ?? {};
    // An Application that was not read has just come to match a selector.
    return direct?.has(name) === true || !(applications?.has(name) === true || rollouts?.has(name) === true);
  }

  private keys(namespace: string, isConcerned: (interest: Interest) => boolean): string[] {
    const keys: string[] = [];
    for (const [key, interest] of this.interests)
      if (interest.namespace === namespace && isConcerned(interest)) keys.push(key);
    return keys;
  }
}
