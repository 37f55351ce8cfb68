import { expect } from 'chai';
import { APPLICATIONS } from '../../../controller/api/application.ts';
import { Client } from '../../../controller/kube/client.ts';

/** For each page that arrives: its one name, and the tokens that had been sent by then. */
async function read(answers) {
  const [asked, seen] = [[], []];
  const client = new Client(async ({ path }) => {
    asked.push(new URL(path, 'http://localhost').searchParams.get('continue') ?? 'start');
    return JSON.stringify(answers[asked.at(-1)]);
  });
  for await (const { items } of client.pages({ resource: APPLICATIONS })) {
    seen.push(`${items[0].metadata.name} ${asked.join()}`);
  }
  return seen;
}

const items = (name) => [{ metadata: { name, annotations: { continue: 'decoy' } } }];

describe("a list's pages", () => {
  it('are asked for one ahead where the token comes last', async () => {
    const answers = {
      start: { items: items('a'), metadata: { continue: 'b', resourceVersion: '7' } },
      b: { items: items('b'), metadata: { continue: 'c', resourceVersion: '7' } },
      c: { items: items('c'), metadata: { continue: '', resourceVersion: '7' } },
    };
    expect(await read(answers)).to.deep.equal(['a start,b', 'b start,b,c', 'c start,b,c']);
  });

  it('are asked for in turn where it comes first', async () => {
    const answers = {
      start: { metadata: { continue: 'b' }, items: items('a') },
      b: { metadata: {}, items: items('b') },
    };
    expect(await read(answers)).to.deep.equal(['a start', 'b start,b']);
  });

  it("follow only the list's own token", async () => {
    const answers = {
      start: { metadata: { continue: 'b' }, items: items('a'), other: { continue: 'decoy' } },
      decoy: { metadata: {}, items: items('wrong') },
      b: { metadata: {}, items: items('b') },
    };
    expect((await read(answers)).map((line) => line.split(' ')[0])).to.deep.equal(['a', 'b']);
  });
});
