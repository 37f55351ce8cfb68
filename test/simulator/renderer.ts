/** The repo-server, as the controller's renderer uses it. */
import { RenderError } from '../../controller/argocd/manifests/comparer.ts';
import type { Step } from './argocd.ts';
import { valuesOf } from './design.ts';
import type { Simulation } from './simulation.ts';

export class Renderer {
  /** How many of the next renderings fail, though nothing is wrong with the manifests. */
  failures = 0;
  /** A rendering has failed for such a reason, or because Git was down. */
  hasFailed = false;
  private readonly answers: (() => void)[] = [];

  constructor(private readonly simulation: Simulation) {}

  compare({ before, after }) {
    return new Promise((resolve, reject) =>
      this.answers.push(() => {
        try {
          const [next, old] = [this.render(after, 'after'), this.render(before, 'before')];
          const counts = { before: Object.keys(old).length, after: Object.keys(next).length };
          const resources = Object.keys({ ...old, ...next })
            .filter((name) => old[name] !== next[name])
            .map((name) => ({ name, action: !(name in old) ? 'added' : name in next ? 'changed' : 'pruned' }));
          resolve({ differs: resources.length > 0, counts, resources });
        } catch (error) {
          reject(error);
        }
      }),
    );
  }

  /** The answers come in any order. */
  addSteps(steps: Step[], random?: (bound: number) => number) {
    if (this.answers.length === 0) return;
    const take = async () => {
      this.answers.splice(random?.(this.answers.length) ?? 0, 1)[0]();
      await new Promise(setImmediate);
    };
    steps.push({ actor: 'renderer', take });
  }

  private render(input, side: 'before' | 'after') {
    if (!input) return {};
    const { git } = this.simulation;
    if (!git.reachable || this.failures > 0) {
      this.failures = Math.max(0, this.failures - 1);
      this.hasFailed = true;
      throw new RenderError('the repo-server fails', side, !git.reachable);
    }
    const manifests = git.render(input.name, valuesOf(input.spec), input.revisions);
    if (!manifests) throw new RenderError('the manifests are broken', side);
    return manifests;
  }
}
