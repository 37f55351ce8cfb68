import type { Comparer } from '../argocd/manifests/comparer.ts';
import type { Renderer, RendererOptions } from '../argocd/manifests/renderer.ts';

/** Loads the renderer when it is first needed. Most releases need no rendering. */
export class LazyRenderer implements Comparer {
  private renderer?: Promise<Renderer>;

  constructor(private readonly options: RendererOptions) {}

  async compare(...request: Parameters<Comparer['compare']>): ReturnType<Comparer['compare']> {
    this.renderer ??= import('../argocd/manifests/renderer.ts').then(({ Renderer }) => new Renderer(this.options));
    return (await this.renderer).compare(...request);
  }

  async close(): Promise<void> {
    await (await this.renderer)?.close();
  }
}
