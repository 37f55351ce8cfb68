/** Runs neighbouring scenarios a few at a time, across files too, while mocha reports them one by one. */
import { Scenario, type ScenarioOptions } from './scenario.ts';
import { isSelected } from './stack.ts';

const AT_ONCE = Number(process.env.ROLLINGSYNC_E2E_JOBS ?? 3);

type Body = (scenario: Scenario) => Promise<void>;
const plays = new Map<object, { play: () => Promise<void>; result?: Promise<void> }>();

/** Like `it`, with a controller, repository and namespace of its own. It must not disturb the stack. */
export function scenario(title: string, body: Body, options: ScenarioOptions = {}) {
  const test = it(title, () => {
    if (!plays.get(test).result) start([test.parent, ...followers(test.parent)].flatMap(selectedIn));
    return plays.get(test).result;
  });
  plays.set(test, { play: () => Scenario.play(body, options) });
}

const selectedIn = (suite) => suite.tests.filter((test) => !test.isPending() && isSelected(test));

/** Nothing in it needs the stack to itself, or a hook to have run. */
function isPlain(suite) {
  const hooks = ['beforeAll', 'beforeEach', 'afterEach', 'afterAll'].flatMap((name) => suite.getHooks(name));
  return hooks.length === 0 && suite.suites.length === 0 && selectedIn(suite).every((test) => plays.has(test));
}

/** Runs all suites that can share the stack in one stretch, so that the pool runs dry only once. */
export function gatherScenarios(root) {
  root.suites.sort((a, b) => Number(isPlain(a)) - Number(isPlain(b)));
}

/** The suites that mocha runs next, as far as they can share the stack with this one. */
function followers(suite) {
  if (!isPlain(suite) || suite.root) return [];
  const later = suite.parent.suites.slice(suite.parent.suites.indexOf(suite) + 1);
  const end = later.findIndex((next) => !isPlain(next));
  return end < 0 ? later : later.slice(0, end);
}

function start(tests) {
  const waiting: (() => Promise<void>)[] = [];
  for (const entry of tests.flatMap((test) => plays.get(test) ?? [])) {
    entry.result = new Promise((resolve, reject) => waiting.push(() => entry.play().then(resolve, reject)));
    // A failure waits for its own test to report it.
    entry.result.catch(() => undefined);
  }
  const work = async () => {
    while (waiting.length > 0) await waiting.shift()();
  };
  for (let worker = 0; worker < AT_ONCE; worker++) void work();
}
