/** The dashboard as its user has it: the built command, and its page in Chromium. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { command, stack, waitFor } from './harness/index.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export function launchChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
  const executablePath = process.env.ROLLINGSYNC_CHROMIUM || onPath;
  if (!executablePath) {
    throw new Error(
      "The dashboard's tests need Chromium or Chrome. On Debian: apt-get install chromium. " +
        `Put one of ${NAMES.join(', ')} on PATH, or its path in ROLLINGSYNC_CHROMIUM.`,
    );
  }
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** `faults` gathers script errors, breaches of the content security policy, and requests to other origins. */
export async function visit(browser: Browser, url: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage(options);
  const faults: string[] = [];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on('request', (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  await page.goto(url);
  return { page, faults };
}

/** A toast goes away after some seconds, which a busy test can miss. So the page itself notes each one from now on. */
export async function recordToasts(page: Page) {
  const texts = await page.getByRole('status').evaluateHandle((toast) => {
    const seen: string[] = [];
    const changes = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => seen.push(toast.textContent)).observe(toast, changes);
    return seen;
  });
  const shown = (text: string) =>
    waitFor(`the toast "${text}"`, async () => (await texts.jsonValue()).some((one) => one.includes(text)));
  return { shown };
}

/** Loads the page again, with a stream whose frames the test can hold back. Other calls are answered as usual. */
export async function holdableStream(page: Page) {
  await page.addInitScript(`{
    const original = fetch;
    const transform = async (chunk, stream) => (await window.held?.promise, stream.enqueue(chunk));
    window.fetch = async (url, options) => {
      const response = await original(url, options);
      if (!String(url).includes('api/stream')) return response;
      return new Response(response.body.pipeThrough(new TransformStream({ transform })), response);
    };
  }`);
  await page.reload();
  return {
    hold: () => page.evaluate('void (window.held = Promise.withResolvers())'),
    release: () => page.evaluate('window.held.resolve()'),
  };
}

/** Runs the command while `body` runs. Rejects with its stderr if it ends before it prints its link. */
export async function withDashboard(
  flags: string[],
  body: (url: string, interrupt: () => Promise<number>, child: ChildProcess) => unknown,
) {
  const env = { KUBECONFIG: stack.description.kubeconfig };
  const child = spawn(process.execPath, [await command(), 'dashboard', ...flags], { env });
  const [stderr, exited] = [text(child.stderr), once(child, 'exit')];
  try {
    const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), exited]);
    if (typeof url !== 'string') throw new Error(`exit code ${url}: ${await stderr}`);
    await body(
      url,
      async () => {
        child.kill('SIGINT');
        return (await exited)[0];
      },
      child,
    );
  } finally {
    child.kill('SIGKILL');
  }
}
