/** Why an Application is Degraded, and the words for that. */
import type { Application, ResourceRef } from '../../api/application.ts';
import { excerpt } from '../../lib/text.ts';

export interface DegradedResource extends ResourceRef {
  message?: string;
}

/** Each message may be long, so only so many resources have theirs shown. */
const SHOWN_RESOURCES = 2;

/** Matches `degradedSentence` without a cause. */
const WITHOUT_CAUSE = /(?<=^|\s)([a-z\d][a-z\d.-]*) is Degraded\./;

/**
 * The cause, if the Application's status has it. Argo CD stores the health of each resource there only with
 * `controller.resource.health.persist`, which was the default before 3.0.
 */
export function storedCauseOf({ status }: Application): string | undefined {
  if (status?.health?.status !== 'Degraded') return undefined;
  const degraded = (status.resources ?? []).filter(({ health, hook }) => health?.status === 'Degraded' && !hook);
  const cause = causeOf(degraded.map((resource) => ({ ...resource, message: resource.health?.message })));
  return cause ?? (clause(status.health.message) || undefined);
}

/** `Job shop/migrate: Job has reached the specified backoff limit`. */
export function causeOf(resources: DegradedResource[]): string | undefined {
  const shown = resources.slice(0, SHOWN_RESOURCES).map(({ kind, namespace, name, message }) => {
    const resource = clause(`${kind} ${namespace ? `${namespace}/` : ''}${name}`);
    return [resource, clause(message)].filter(Boolean).join(': ');
  });
  const more = resources.length - shown.length;
  return [...shown, ...(more > 0 ? [`and ${more} more`] : [])].join('; ') || undefined;
}

export function degradedSentence(name: string, cause: string | undefined): string {
  return `${name} is Degraded${cause ? `: ${cause}` : ''}.`;
}

/** The Application of which a message says that it is Degraded, without saying why. */
export function unexplainedIn(message: string): string | undefined {
  return WITHOUT_CAUSE.exec(message)?.[1];
}

/**
 * Completes a message that says that this Application is Degraded, and not why. If the cause is not known, the message
 * ends with the command that shows it. Any other message is returned as it is.
 */
export function withCause(
  message: string,
  { namespace, name }: { namespace: string; name: string },
  cause: string | undefined,
): string {
  if (unexplainedIn(message) !== name) return message;
  if (cause) return message.replace(WITHOUT_CAUSE, () => degradedSentence(name, cause));
  return `${message} To see which resource is Degraded, and why: argocd app get ${namespace}/${name} --output tree=detailed`;
}

function clause(text = ''): string {
  return excerpt(text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, ' ')).replace(/\.$/, '');
}
