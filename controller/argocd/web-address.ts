/** Addresses in Argo CD's web UI. */

/**
 * The URL without credentials, query or trailing slash. Undefined unless it is http or https, so that no link runs a
 * script.
 */
export function webAddress(text: string): string | undefined {
  if (!URL.canParse(text)) return undefined;
  const { protocol, origin, pathname } = new URL(text);
  return ['http:', 'https:'].includes(protocol) ? origin + pathname.replace(/\/+$/, '') : undefined;
}

/** An Application's page, with its rollout open where the UI extension is installed. Argo CD ignores the query otherwise. */
export function rolloutLink(address: string, namespace: string, application: string): string {
  return `${address}/applications/${encodeURIComponent(namespace)}/${encodeURIComponent(application)}?extension=rollingsync`;
}
