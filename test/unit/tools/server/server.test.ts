import { expect } from 'chai';
import { Command } from 'commander';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { declareSettings } from '../../../../controller/runtime/options/options.ts';
import { Streams } from '../../../../controller/tools/dashboard/streams.ts';
import { Extensions } from '../../../../controller/tools/server/extensions.ts';
import { readServerOptions, SERVER_SETTINGS } from '../../../../controller/tools/server/options.ts';
import { listen } from '../../../../controller/tools/server/server.ts';
import { freePort } from '../../../../hack/stack/ports.ts';
import { waitFor } from '../../../../hack/stack/wait.ts';
import { ALL_OURS, rolloutsOf } from './fixtures.ts';

const [READ, STEER] = ['r', 's'].map((letter) => letter.repeat(32));
const BOTH = { rollingsync: `${READ}\n`, 'rollingsync-steer': STEER };

function optionsOf(flags: string[], env = {}) {
  const command = declareSettings(new Command(), SERVER_SETTINGS).exitOverride();
  return readServerOptions(command.configureOutput({ writeErr: () => undefined }).parse(flags, { from: 'user' }), env);
}

function extensionsWith(secrets: Record<string, string>, ...flags: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'secrets-'));
  try {
    for (const [name, secret] of Object.entries(secrets)) writeFileSync(join(folder, name), secret);
    return new Extensions(optionsOf([`--secrets-dir=${folder}`, ...flags]));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

describe("the server's settings", () => {
  it('need a long secret of its own for each extension, and no error quotes one', () => {
    const errorOf = (secrets, ...flags: string[]) => {
      try {
        extensionsWith(secrets, ...flags);
      } catch (error) {
        return error.message;
      }
    };
    const errors = [
      [errorOf({ rollingsync: READ }), 'cannot read the secret of the extension rollingsync-steer'],
      [errorOf({ ...BOTH, rollingsync: READ.slice(1) }), 'at least 32 characters'],
      [errorOf({ ...BOTH, rollingsync: `${READ} ${READ}` }), 'without spaces'],
      [errorOf({ ...BOTH, rollingsync: STEER }), 'rollingsync and rollingsync-steer have the same secret'],
      [errorOf({ ...BOTH, team: STEER }, '--group-extension=team=ops'), 'have the same secret'],
      [errorOf(BOTH, '--group-extension=rollingsync=ops'), 'is taken'],
    ];
    for (const [error, words] of errors)
      expect(error)
        .to.include(words)
        .and.not.match(/rrrr|ssss/);
  });

  it('have no steering extension with --read-only', () => {
    const extensions = extensionsWith(BOTH, '--read-only');
    expect([READ, STEER, ''].map((secret) => extensions.withSecret(secret)?.name)).to.eql([
      'rollingsync',
      undefined,
      undefined,
    ]);
    expect(() => optionsOf(['--read-only', '--group-extension=a=b'])).to.throw('--read-only');
    expect(() => optionsOf([], { ROLLINGSYNC_READ_ONLY: 'yes' })).to.throw('ROLLINGSYNC_READ_ONLY');
  });

  it('take groups with any name, from flags or the lines of a variable', () => {
    const expected = [
      { extension: 'a', group: 'cn=ops,dc=example' },
      { extension: 'b', group: 'Release Team' },
    ];
    const entries = expected.map(({ extension, group }) => `${extension}=${group}`);
    expect(optionsOf(entries.map((one) => `--group-extension=${one}`)).groupExtensions).to.eql(expected);
    expect(optionsOf([], { ROLLINGSYNC_GROUP_EXTENSION: entries.join('\n') }).groupExtensions).to.eql(expected);
    expect(() => optionsOf(['--group-extension=../a=b'])).to.throw('EXTENSION=GROUP');
  });
});

describe("the server's listener", () => {
  let port, listener, stopping, logged, connection, rollouts;

  beforeEach(async () => {
    [port, stopping, logged, connection] = [await freePort(), new AbortController(), [], {}];
    rollouts = rolloutsOf(ALL_OURS);
    const note = (message, fields) => logged.push({ message, ...fields });
    listener = await listen({ addr: `127.0.0.1:${port}`, maxCalls: 3, maxCallsPerUser: 2 }, extensionsWith(BOTH), {
      ...{ connection, rollouts, streams: new Streams(), isOutOfDate: () => false },
      ...{ readOnly: false, groupExtensions: [], stopping: stopping.signal },
      log: { info: note, warn: note, error: note },
    });
  });
  afterEach(async () => {
    if (stopping.signal.aborted) return;
    stopping.abort();
    await listener.close();
  });

  async function open(path: string, more = {}, body?: string) {
    const headers = {
      'Rollingsync-Secret': /steering|control/.test(path) ? STEER : READ,
      ...{ 'Argocd-Application-Name': 'argocd:mine', 'Argocd-Project-Name': 'ours', 'Argocd-Username': 'ann' },
      ...more,
    };
    const options = { host: '127.0.0.1', port, path: `/api/${path}`, headers, method: body ? 'POST' : 'GET' };
    return (await once(request(options).end(body), 'response'))[0];
  }
  const statusOf = async (...call: Parameters<typeof open>) => (await open(...call)).resume().statusCode;
  const PAUSE = JSON.stringify({
    ...{ set: { namespace: 'argocd', name: 'shop' }, control: { action: 'pause' } },
    seen: { uid: 'set' },
  });

  it('refuses a repeated header, of which Argo CD checks only the first, and each secret for the other purpose', async () => {
    expect(await statusOf('application', { 'Argocd-Application-Name': ['argocd:other', 'argocd:mine'] })).to.equal(400);
    expect(await statusOf('application', { 'Argocd-Project-Name': ['theirs', 'ours'] })).to.equal(400);
    expect(await statusOf('application', { 'Rollingsync-Secret': STEER })).to.equal(403);
    expect(await statusOf('steering', { 'Rollingsync-Secret': READ })).to.equal(403);
    expect(await statusOf('stream?name=another')).to.equal(404);
  });

  it("reads a user's name as UTF-8", async () => {
    const response = await open('steering', { 'Argocd-Username': Buffer.from('zoë').toString('latin1') });
    expect(JSON.parse(await text(response))).to.eql({ user: 'zoë' });
  });

  it("bounds each user's calls and all calls, and counts a closed stream no longer", async () => {
    const [first] = [await open('stream'), await open('stream')];
    expect(await statusOf('stream')).to.equal(429);
    expect(await statusOf('stream', { 'Argocd-Username': 'bob' })).to.equal(200);
    expect(await statusOf('stream', { 'Argocd-Username': 'eve' })).to.equal(503);
    first.destroy();
    await waitFor('the place to be free', async () => (await statusOf('application')) === 200);
  });

  it('logs a control that is too long, malformed or fails, and keeps an unforeseen error from the user', async () => {
    connection.get = () => Promise.reject(new Error('https://internal.example'));
    expect(await statusOf('control', {}, ' '.repeat(20_000))).to.equal(413);
    expect(await statusOf('control', {}, '{}')).to.equal(400);
    expect(await text(await open('control', {}, PAUSE))).not.to.include('internal');
    const audited = logged.filter(({ message }) => message === 'Control');
    expect(audited.map(({ user, status }) => `${user} ${status}`)).to.eql(['ann 413', 'ann 400', 'ann 500']);
  });

  it('breaks off a stream whose view fails, and goes on serving', async () => {
    const stream = await open('stream');
    rollouts.of = () => expect.fail('no view');
    expect(await text(stream).catch(({ code }) => code)).to.equal('ECONNRESET');
    expect([await statusOf('stream'), await statusOf('steering')]).to.eql([500, 200]);
  });

  it('ends its streams when it stops, and answers a control that has begun', async () => {
    const stream = await open('stream');
    const answers = [];
    connection.get = () => new Promise((resolve) => answers.push(resolve));
    const control = statusOf('control', {}, PAUSE);
    await waitFor('the control to begin', () => answers.length > 0);
    stopping.abort();
    const closed = listener.close();
    expect(await text(stream)).to.include('"mine"');
    for (const answer of answers) answer(undefined);
    expect(await control).to.equal(409);
    await closed;
  });
});
