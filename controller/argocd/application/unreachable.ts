/** Reads Argo CD's errors for an unreachable cluster. The dashboard's page uses this too, so it imports nothing. */

const UNREACHABLE = /failed to get (cluster info|cluster version|server version)|error synchronizing cache state/gi;

/** Whether this error from Argo CD says that it can't talk to the destination cluster. Argo CD has no code for that. */
export function isClusterUnreachable(message = ''): boolean {
  return message.search(UNREACHABLE) >= 0;
}

/** Argo CD wraps the error of an unreachable cluster four times over. Any other message is returned whole. */
export function withoutWrappers(message: string): string {
  return message.slice([...message.matchAll(UNREACHABLE)].at(-1)?.index);
}
