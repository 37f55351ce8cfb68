/** From a set to its Applications. */
import type { Application } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { GeneratedApplication, Generation, GenerationError } from '../../api/generation.ts';
import { normalizeApplication } from '../../argocd/application/normalize.ts';
import type { FieldError } from '../../lib/errors.ts';
import { share } from '../../lib/share.ts';
import type { GeneratorSources } from '../sources/sources.ts';
import { mergeTemplates } from '../template/application.ts';
import { entriesOf, pollingPeriodMs, type Declared, type Entry } from './entries.ts';
import { whenDone } from './heavy-work.ts';
import { checkLimit, GENERATOR_LIMITS } from './limits.ts';
import { generatorsOf, runGenerator } from './run.ts';
import { eachOf, fieldError, within, withRun, type Element, type Scope } from './scope.ts';

export { usesGenerator } from './entries.ts';
export { resolvedGenerators } from './resolved.ts';

const MAX_ERRORS = 100;
const MAX_MESSAGE = 2000;

/** What one top-level generator gave. */
interface Batch extends Declared {
  field: string;
  elements: Element[];
}

/**
 * Never rejects. Applications come in the order of the generators and of their elements. A bad element or generator
 * gives an error and the rest go on; a set that is over a limit gives that one error and no Application.
 * `set` has a namespace, and was accepted by `checkSet`; otherwise errors may not name their field.
 */
export async function generateApplications(set: ApplicationSet, sources: GeneratorSources): Promise<Generation> {
  const errors = new Errors();
  let reason: GenerationError['reason'] = 'ApplicationGenerationFromParamsError';
  let polling: Pick<Generation, 'requeueAfterMs'> = {};
  try {
    const entries = entriesOf(set);
    const requeueAfterMs = pollingPeriodMs(entries, sources.settings.requeueAfterMs);
    if (requeueAfterMs) polling = { requeueAfterMs };
    if (!Array.isArray(set.spec.generators)) throw new Error('must be a list');
    const report = (error: FieldError): void => errors.add(reason, error);
    const applications = await withRun(set, sources, report, async (scope) => {
      const batches = await runEntries(entries, scope);
      reason = 'RenderTemplateParamsError';
      return renderBatches(batches, scope);
    });
    return { applications, errors: errors.list(), ...polling };
  } catch (error) {
    const message = shortened(fieldError('spec.generators', error).message);
    return { applications: [], errors: [{ reason, message }], ...polling };
  }
}

async function runEntries(entries: Entry[], run: Scope): Promise<Batch[]> {
  const batches: Batch[] = [];
  let count = 0;
  for (const [index, entry] of entries.entries()) {
    const scope = within(run, `.generators[${index}]`);
    for (const declared of await attempt(scope, () => generatorsOf(entry, scope))) {
      const elements = await attempt(scope, () => runGenerator(declared, entry, scope));
      checkLimit((count += elements.length), GENERATOR_LIMITS.applications, 'Applications');
      if (elements.length > 0) batches.push({ ...declared, field: `${scope.field}.${declared.kind}`, elements });
    }
  }
  return batches;
}

async function renderBatches(batches: Batch[], run: Scope): Promise<GeneratedApplication[]> {
  const { set, work } = run;
  const { templatePatch, syncPolicy } = set.spec;
  const settings = { metadata: { namespace: set.metadata.namespace }, spec: { templatePatch, syncPolicy } };
  const scope = within(run, '.template');
  let bytes = 0;
  const templated = batches.map((batch) => {
    const template = mergeTemplates(set.spec.template, batch.spec.template);
    bytes += (JSON.stringify(template).length + (templatePatch?.length ?? 0)) * batch.elements.length;
    checkLimit(bytes, GENERATOR_LIMITS.templateBytes, 'bytes of Applications');
    return { ...batch, template, origin: undefined };
  });
  return eachOf(templated, scope, async ({ template, elements, field }) => {
    const render = await work.compile({ is: 'application', set: settings, template });
    const placed = elements.map((element) => ({ ...element, origin: `${element.origin} of ${field}` }));
    let last: Application | undefined;
    const keep = (rendered: Application): Application => (last = share(normalizeApplication(rendered), last));
    return eachOf(placed, scope, ({ params, preview = false }) =>
      whenDone(render(params), ({ result }) => [{ application: keep(result), preview }]),
    );
  });
}

function attempt<Result>(scope: Scope, make: () => Result[] | Promise<Result[]>): Promise<Result[]> {
  return eachOf([{}], scope, make);
}

function shortened(message: string): string {
  const half = MAX_MESSAGE / 2;
  return message.length > MAX_MESSAGE ? `${message.slice(0, half)} … ${message.slice(-half)}` : message;
}

/** The first distinct errors, and a count of the others: one mistake in a template fails every element. */
class Errors {
  private readonly kept = new Map<string, GenerationError>();
  private dropped = 0;
  private lastReason: GenerationError['reason'] = 'ApplicationGenerationFromParamsError';

  add(reason: GenerationError['reason'], error: FieldError): void {
    const message = shortened(error.message);
    if (this.kept.size < MAX_ERRORS) this.kept.set(message, { reason, message });
    else if (!this.kept.has(message)) this.dropped++;
    this.lastReason = reason;
  }

  list(): GenerationError[] {
    const rest = { reason: this.lastReason, message: `spec: ${this.dropped} more errors` };
    return [...this.kept.values(), ...(this.dropped > 0 ? [rest] : [])];
  }
}
