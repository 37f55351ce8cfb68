/** The tables of flags and variables in docs/reference/controller.md, by topic, and in server.md. */
import { IDLE_SETTINGS, KUBE_SETTINGS, SETTINGS, type Setting } from '../../controller/runtime/options/table.ts';
import { SERVER_SETTINGS } from '../../controller/tools/server/options.ts';
import { code, sentence, table } from './markdown.ts';

const STOCK_PREFIX = 'ARGOCD_APPLICATIONSET_CONTROLLER_';

/** A setting goes to the first topic that matches its key in `SETTINGS`. The last topic takes the rest. */
const TOPICS = {
  policies: /^(defaultPolicy|allowedPolicyHosts)$/,
  lease: /^leaderElection/,
  load: /concurrent|parallelism|^watch|^cache/i,
  'repo-server': /^repoServer/,
  'listeners and logs': /Addr$|metrics|^log|^debug$/i,
  generators: /scm|^requeue|git|^gpg|^tokenRef/i,
  sets: /^/,
};

export function settingRegions(): Map<string, string> {
  const topics = Object.entries(TOPICS);
  const topicOf = (key: string): string | undefined => topics.find(([, pattern]) => pattern.test(key))?.[0];
  const settingsOf = (topic: string): Setting[] =>
    Object.entries<Setting>(SETTINGS).flatMap(([key, setting]) => (topicOf(key) === topic ? [setting] : []));
  return new Map([
    ...topics.map(([topic]) => [topic, tableOf(settingsOf(topic), 'Meaning')] as const),
    ['cluster', tableOf(Object.values(KUBE_SETTINGS), 'Meaning')],
    ['without effect', tableOf(IDLE_SETTINGS, 'Why it has no effect')],
  ]);
}

export function serverRegions(): Map<string, string> {
  return new Map([['flags', tableOf(Object.values(SERVER_SETTINGS), 'Meaning')]]);
}

function tableOf(settings: Setting[], lastTitle: string): string {
  const rows = settings.map(({ flag, short, kind, variables, default: preset, help, strict }) => [
    flag ? code(`${short ? `-${short}, ` : ''}--${flag} ${kind.placeholder}`) : '',
    variables.map((name) => code(name.replace(STOCK_PREFIX, '…'))).join(', ') + (strict ? ' (strict)' : ''),
    preset ? code(preset) : '',
    sentence(help),
  ]);
  return table(['Flag', 'Variable', 'Default', lastTitle], rows);
}
