import { expect } from 'chai';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { provideExtra } from '../../hack/stack/programs.ts';
import { PROJECT_ROOT, run } from '../../hack/stack/run.ts';
import { scratchFolder } from '../../hack/stack/scratch.ts';
import { Controller, Scenario, stack } from './harness/index.ts';
import { isSelected } from './harness/stack.ts';

const { version } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'package.json'), 'utf8'));

const nodes = {};
const installs = {};

const envWith = (node: string) => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(cache|registry))/.test(name))),
  PATH: [dirname(node), stack.description.path].join(delimiter),
  KUBECONFIG: stack.description.kubeconfig,
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
});

async function installBothWays() {
  [nodes[20], nodes[24]] = [await provideExtra('node20'), await provideExtra('node24')];
  const folder = scratchFolder('package');
  const source = join(folder, 'source');
  const git = (cwd: string, command: string) => run('git', command.split(' '), { cwd, env: envWith(nodes[20]) });
  const files = (await git(PROJECT_ROOT, 'ls-files -z --cached --others --exclude-standard')).split('\0');
  for (const file of files.filter((file) => file && file !== 'node_modules' && existsSync(join(PROJECT_ROOT, file)))) {
    cpSync(join(PROJECT_ROOT, file), join(source, file));
  }
  await git(source, 'init');
  await git(source, 'add --all');
  await git(source, '-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --message=all');
  symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(source, 'node_modules'));

  const install = async (name: string, what: string, node: string) => {
    const cwd = (installs[name] = join(folder, name));
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'package.json'), '{}');
    await run('nice', ['-n', '19', 'npm', 'install', what], { cwd, env: envWith(node) });
  };
  await Promise.all([
    install('git', `git+file://${source}`, nodes[24]),
    run('nice', ['-n', '19', 'npm', 'pack'], { cwd: source, env: envWith(nodes[20]) }).then(() =>
      install('pack', join(source, `rollingsync-${version}.tgz`), nodes[20]),
    ),
  ]);
}

let installed: Promise<void>;

// Installing needs no cluster, so it begins with the run, and takes the time that the tests before it leave.
before(() => {
  if (suite.tests.some(isSelected)) (installed = installBothWays()).catch(() => undefined);
});

const suite = describe('the package, installed outside the checkout', () => {
  before(function () {
    this.timeout(900_000);
    return installed;
  });

  const commandOf = (install: string) => join(installs[install], 'node_modules/.bin/rollingsync');

  for (const major of [20, 24]) {
    it(`rolls a set out on Node ${major}, from npm pack and then from Git, and runs the other commands`, () =>
      Scenario.play(async (s) => {
        await s.controller.stop();
        const node = nodes[major];
        expect(await run(node, ['--version'])).to.match(new RegExp(`^v${major}\\.`));
        for (const install of ['pack', 'git']) {
          const command = commandOf(install);
          const cli = (...args: string[]) => run(command, args, { cwd: installs[install], env: envWith(node) });
          const controller = await Controller.create(stack, command, `${s.id}-${install}`, s.id);
          try {
            await controller.start({ node: [node] });
            if (install === 'pack') await s.settle();
            else await s.completed(await s.push(s.files.deployments('v2')));

            expect(await cli('--version')).to.equal(`${version}\n`);
            expect(await cli('status', s.id)).to.include('Completed');
            expect(await cli('check', s.id, `--argocd-repo-server=${stack.description.repoServer}`)).to.include('Same');
            const sample = 'node_modules/rollingsync/config/samples/pricelist.yaml';
            expect(await cli('render', '--local', '-f', sample)).to.include('name: pricelist-frontend');
            expect(controller.logs().filter((line) => !line.startsWith('{'))).to.deep.equal([]);
          } finally {
            await controller.stop();
          }
        }
        (await s.history()).expectRolledOut('v2');
      }));
  }

  it('holds manifests that build, and a licence', async () => {
    for (const folder of Object.values(installs)) {
      const root = join(folder, 'node_modules/rollingsync');
      expect(await stack.kubectl(['kustomize', join(root, 'config')])).to.include('kind: CustomResourceDefinition');
      expect(readFileSync(join(root, 'LICENSE'), 'utf8')).to.include('Apache License');
    }
  });
});
