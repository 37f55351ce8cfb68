import { expect } from 'chai';
import { RenderError } from '../../../controller/argocd/manifests/comparer.ts';
import { COMMENT_LIMIT } from '../../../controller/tools/cli/diff-markdown.ts';
import { stepDiffLines } from '../../../controller/tools/cli/diff-text.ts';
import { planMarkdown } from '../../../controller/tools/cli/plan-diff.ts';
import { paint } from '../../../controller/tools/cli/text.ts';
import { deployment, object, stepsOf } from './fixtures.ts';

const untriedLines = ({ groups }) =>
  groups.flatMap(({ resources }) =>
    resources.flatMap(({ lines, untried = [] }) => untried.map((index) => lines[index].replace(/ +/, ' '))),
  );
const web = (env, image, spec = {}, container = {}) => [
  deployment(`${env}-web`, { image, env: [{ name: 'AT', value: env }], ...container }, spec),
];
const bump = (env) => [web(env, 'v1'), web(env, 'v2')];
const markdownOf = (steps, sets = 1, style = {}) => {
  const item = { namespace: 'argocd', name: 'shop', diff: { base: 'cluster', revisions: [], steps } };
  return planMarkdown({ items: Array.from({ length: sets }, () => ({ ...item })), findings: [] }, style);
};
const big = (env, resources, lines) => [
  [object('Service', 'gone')],
  Array.from({ length: resources }, (_, n) =>
    object('ConfigMap', `c${n}`, { data: { file: `${env}x\n`.repeat(lines) } }),
  ),
];

describe("a step's diff", () => {
  it('flags a change that rides along with a bump, but not the bump, though its old value and context differ', async () => {
    const [dev, prod] = await stepsOf([
      { dev: [web('dev', 'v1.9', { replicas: 1 }), web('dev', 'v2', { replicas: 1 })] },
      { prod: [web('prod', 'v1', { replicas: 3, paused: false }), web('prod', 'v2', { replicas: 5 })] },
    ]);
    expect(dev.untried).to.eql([]);
    expect(untriedLines(prod)).to.eql(['- paused: false', '+ replicas: 5']);
    expect(prod.untried[0]).to.deep.include({
      name: 'prod-web',
      applications: ['shop-prod'],
      fields: ['spec.paused', 'spec.replicas'],
    });
  });

  it('does not flag what any earlier step already runs, or also loses', async () => {
    const steps = await stepsOf([
      { dev: [web('dev', 'v2'), web('dev', 'v2')] },
      { qa: [[...web('qa', 'v1', { replicas: 1 }), object('Service', 'qa-old', { a: 1 })], web('qa', 'v1')] },
      { prod: [[...web('prod', 'v1', { replicas: 9 }), object('Service', 'prod-old', { b: 2 })], web('prod', 'v2')] },
    ]);
    expect(steps.map(({ counts }) => counts.resources.untried)).to.eql([0, 2, 0]);
    expect(steps[2].prunedOrRecreated.map(({ name }) => name)).to.eql(['prod-old']);
  });

  it('flags a line that an earlier step has only in another place, and an item that goes while another comes', async () => {
    const variables = (env, a, b) =>
      web(
        env,
        'v1',
        {},
        {
          env: [
            { name: 'A', value: a },
            { name: 'B', value: b },
          ],
        },
      );
    const [, swapped] = await stepsOf([
      { dev: [variables('dev', 'low', 'low'), variables('dev', 'high', 'low')] },
      { prod: [variables('prod', 'low', 'low'), variables('prod', 'low', 'high')] },
    ]);
    expect(swapped.untried[0].fields).to.eql(['spec.template.spec.containers[web].env[B].value']);
    const args = (env, ...list) => web(env, 'v1', {}, { args: list });
    const [, dropped] = await stepsOf([
      { dev: [args('dev', 'old'), args('dev', 'new')] },
      { prod: [args('prod', 'old', 'secure'), args('prod', 'new')] },
    ]);
    expect(untriedLines(dropped)).to.eql(['- - old', '- - secure']);
  });

  it('shows Applications with the same changes once, whatever their names, and failures by cause', async () => {
    const named = (env, image) => [
      web(env, 'v1'),
      [...web(env, image), object('Service', `shop-${env}`, { spec: { host: `db.ns-${env}.svc` } })],
    ];
    const [broken, alike] = [1, 2].map(() => new RenderError('no such chart', 'before'));
    const [step] = await stepsOf([
      { us: named('us', 'v2'), eu: named('eu', 'v2'), ap: named('ap', 'v3'), same: [[], []], broken, alike },
    ]);
    expect(step.groups.map(({ applications }) => applications)).to.eql([['shop-eu', 'shop-us'], ['shop-ap']]);
    expect(step.groups[0].resources[0].name).to.equal('eu-web');
    expect(step.counts).to.eql({
      applications: { total: 6, changed: 3, created: 0, deleted: 0, failed: 2 },
      resources: { added: 3, changed: 3, pruned: 0, recreated: 0, untried: 0 },
    });
    expect(step.failures).to.eql([
      { count: 2, applications: ['shop-alike', 'shop-broken'], side: 'before', cause: 'no such chart' },
    ]);
  });

  it('renders no later step for one step, and no earlier step if that one does not change', async () => {
    const steps = [{ dev: bump('dev') }, { qa: bump('qa') }, { prod: [[], []] }];
    for (const [only, expected] of [
      [2, ['qa', 'dev']],
      [3, ['prod']],
    ]) {
      const asked = [];
      expect((await stepsOf(steps, { only }, asked)).map(({ step }) => step)).to.eql([only]);
      expect(asked).to.eql(expected);
    }
  });

  it('keeps to its limit, says so, and keeps the counts and what is pruned', async () => {
    for (const [resources, lines] of [
      [3, 5000],
      [600, 1],
    ]) {
      const [step] = await stepsOf([{ dev: big('dev', resources, lines) }], { limitBytes: 10_000 });
      expect(JSON.stringify(step).length).to.be.within(8000, 10_000);
      expect(step.cut).to.equal(true);
      expect(step.counts.resources).to.include({ added: resources, pruned: 1 });
      expect(step.groups[0].resources[0].name).to.equal('gone');
      expect(paint(stepDiffLines(step), false))
        .to.include('This diff is cut')
        .and.match(/… \d+ more (lines|resources)/);
    }
    expect((await stepsOf([{ dev: bump('dev') }]))[0]).not.to.have.property('cut');
  });

  it('is coloured and marked in a terminal, where --stat leaves the lines out', async () => {
    const [, prod] = await stepsOf([{ dev: bump('dev') }, { prod: [web('prod', 'v1'), web('prod', 'v3')] }]);
    expect(paint(stepDiffLines(prod), true)).to.include('\x1b[33m!\x1b[0m \x1b[32m+          image: v3\x1b[0m');
    expect(paint(stepDiffLines(prod, { stat: true }), false))
      .to.include('! changed Deployment ns-prod/prod-web  +1 -1\n')
      .and.not.include('v3');
  });

  it('fits a comment, however many lines or sets there are', async () => {
    const steps = await stepsOf([{ dev: big('dev', 20, 2000) }, { prod: big('prod', 20, 2000) }]);
    for (const [sets, notice] of [
      [1, 'This diff is cut'],
      [400, 'The rest does not fit'],
    ]) {
      const text = markdownOf(steps, sets);
      expect(text.length).to.be.within(COMMENT_LIMIT - 5000, COMMENT_LIMIT);
      expect(text).to.include(notice);
    }
  });

  it('says in a comment when a set that seems unchanged was not compared with a cluster', async () => {
    const steps = await stepsOf([{ dev: [[], []] }]);
    const items = ['cluster', 'file'].map((base) => ({ name: `in-${base}`, diff: { base, revisions: [], steps } }));
    expect(planMarkdown({ items, findings: [] }, {})).to.match(
      /^No manifests change in `in-cluster`\.\n\nNo manifests change in `in-file`\. Changes to a set itself are not shown/,
    );
  });

  it("keeps users' text within code in Markdown, and escapes it in a terminal", async () => {
    const hostile = '` ``` </details>\n````\n@everyone <img src=x> \x1b[2J `';
    const steps = await stepsOf([
      { dev: new RenderError(hostile, 'after') },
      {
        [hostile]: [
          [object(hostile, hostile)],
          [object('ConfigMap', hostile, { data: { [hostile]: hostile, file: hostile.replace('\x1b', '') } })],
        ],
      },
    ]);
    for (const stat of [false, true]) {
      const prose = markdownOf(steps, 1, { stat })
        .replace(/^(`{3,})diff\n[^]*?\n {0,3}\1`* *$/gm, '')
        .replace(/(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)/g, '')
        .replace(/^(<details><summary>Diff<\/summary>|<\/details>)$/gm, '');
      expect(prose).to.include('Pruned or recreated').and.not.match(/[`@<]/);
      expect(
        paint(
          steps.flatMap((step) => stepDiffLines(step, { stat })),
          false,
        ),
      ).not.to.include('\x1b');
    }
  });
});
