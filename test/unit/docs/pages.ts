/** Reads the manual as GitHub renders it. */
import GithubSlugger from 'github-slugger';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const flatten = (node) => [node, ...(node.children ?? []).flatMap(flatten)];

function textOf(heading) {
  return flatten(heading)
    .filter(({ type }) => type === 'text' || type === 'inlineCode')
    .map(({ value }) => value)
    .join('');
}

function readPage(path: string) {
  const options = { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] };
  const nodes = flatten(fromMarkdown(readFileSync(path, 'utf8'), options));
  const slugger = new GithubSlugger();
  return {
    anchors: nodes.filter(({ type }) => type === 'heading').map((heading) => slugger.slug(textOf(heading))),
    links: nodes
      .filter(({ url }) => url !== undefined && !URL.canParse(url))
      .map(({ url, position }) => {
        const [file, anchor] = decodeURI(url).split('#');
        const target = file ? posix.join(posix.dirname(path), file) : path;
        return { place: `${path}:${position.start.line}: ${url}`, target, anchor };
      }),
    yamlBlocks: nodes.filter(({ type, lang }) => type === 'code' && lang === 'yaml').map(({ value }) => value),
  };
}

export function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesIn(`${folder}/${entry.name}`) : [`${folder}/${entry.name}`],
  );
}

export const PAGES = new Map(
  ['README.md', 'CONTRIBUTING.md', ...filesIn('docs').filter((path) => path.endsWith('.md'))].map((path) => [
    path,
    readPage(path),
  ]),
);
