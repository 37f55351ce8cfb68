import { expect } from 'chai';
import { existsSync, readFileSync } from 'node:fs';
import { filesIn, PAGES } from './pages.ts';

const leadsNowhere = ({ target, anchor }) =>
  !existsSync(target) || (anchor !== undefined && PAGES.has(target) && !PAGES.get(target).anchors.includes(anchor));

describe('the links of the manual', () => {
  it('lead to files and headings that exist', () => {
    const links = [...PAGES.values()].flatMap((page) => page.links);
    expect(links).to.have.length.above(0);
    expect(links.filter(leadsNowhere).map(({ place }) => place)).to.eql([]);
  });

  it('lead from the README to every page and image', () => {
    // A Set's iterator also visits what is added during the loop.
    const reached = new Set(['README.md']);
    for (const path of reached) for (const { target } of PAGES.get(path)?.links ?? []) reached.add(target);
    expect(['CONTRIBUTING.md', ...filesIn('docs')].filter((path) => !reached.has(path))).to.eql([]);
  });

  it('exist where the source or the configuration names a page', () => {
    const files = ['Dockerfile', 'package.json', ...['controller', 'config', 'crds', 'hack', '.ci'].flatMap(filesIn)];
    const mentions = files.flatMap((file) =>
      [...readFileSync(file, 'utf8').matchAll(/\b(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(
        ([text, target, anchor]) => ({
          place: `${file}: ${text}`,
          target,
          anchor,
        }),
      ),
    );
    expect(mentions).to.have.length.above(0);
    expect(mentions.filter(leadsNowhere).map(({ place }) => place)).to.eql([]);
  });
});
