/**
 * The part of Argo CD's installation that one set uses. It notes each question that the set asks, and stays the same object for as
 * long as those have the same answers. So a cluster, a project or a repository that the set does not use costs it no work.
 */
import type { Destination } from '../../api/application.ts';
import { appliesTo } from '../../argocd/credentials.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import type { Installation, World } from './world.ts';

export class UsedInstallation {
  /** The world in which the set is to be reconciled. */
  readonly world: World;
  private whole: Installation;
  private used: Installation;
  private readonly clusters = new Answers((destination?: Destination) => this.whole.clusters.resolve(destination));
  private readonly projects = new Answers((name: string) => this.whole.hasProject(name));
  private readonly windows = new Answers((project: string) => this.whole.windowsOf(project));
  private readonly repoURLs = new Set<string>();

  constructor(
    private readonly all: World,
    private readonly onChange: () => void,
  ) {
    this.whole = all.installation();
    this.used = this.view(this.clustersView());
    this.world = {
      ...all,
      installation: () => this.current(),
      resolve: (ref, maxAgeMs) => {
        this.repoURLs.add(ref.repoURL);
        return all.resolve(ref, maxAgeMs);
      },
    };
  }

  /** Calls `onChange` if the result is a new object. */
  current(): Installation {
    const [before, whole] = [this.whole, this.all.installation()];
    if (whole === before) return this.used;
    this.whole = whole;
    const clusters = whole.clusters !== before.clusters && this.clusters.forgetIfChanged();
    const projects = [this.projects.forgetIfChanged(), this.windows.forgetIfChanged()].includes(true);
    if (clusters || projects || whole.settingsVersion !== before.settingsVersion || this.credentialsDiffer(before)) {
      this.used = this.view(clusters ? this.clustersView() : this.used.clusters);
      this.onChange();
    }
    return this.used;
  }

  private credentialsDiffer({ repositorySecrets: before }: Installation): boolean {
    const { repositorySecrets: now } = this.whole;
    if (now === before || this.repoURLs.size === 0) return false;
    const secrets = now.changedSince(before).flatMap((name) => [before.get(name) ?? [], now.get(name) ?? []].flat());
    return secrets.some((secret) => [...this.repoURLs].some((url) => appliesTo(secret, url)));
  }

  private view(clusters: Installation['clusters']): Installation {
    return {
      ...this.whole,
      clusters,
      hasProject: (name) => this.projects.to(name, name),
      windowsOf: (project) => this.windows.to(project, project),
    };
  }

  private clustersView(): Installation['clusters'] {
    const keyOf = ({ server = '', name = '' }: Destination = {}): string => `${server.length} ${server}${name}`;
    return { resolve: (destination) => this.clusters.to(destination, keyOf(destination)) };
  }
}

class Answers<Question, Answer> {
  private readonly given = new Map<string, { question: Question; answer: Answer }>();

  constructor(private readonly ask: (question: Question) => Answer) {}

  to(question: Question, key: string): Answer {
    let known = this.given.get(key);
    if (!known) this.given.set(key, (known = { question, answer: this.ask(question) }));
    return known.answer;
  }

  /** Whoever has kept an answer asks again after a change, and so the questions that nobody has any more are dropped. */
  forgetIfChanged(): boolean {
    for (const { question, answer } of this.given.values()) {
      if (sameJson(this.ask(question), answer)) continue;
      this.given.clear();
      return true;
    }
    return false;
  }
}
