/** `npm run simulate`. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { availableParallelism } from 'node:os';
import { findCommit, RELEASED, withThread, type Thread } from './bundle.ts';
import { MUTATIONS } from './mutations.ts';
import { KINDS } from './scripts.ts';

const BATCH = 1_000;

function count(text: string) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

function script(text: string) {
  try {
    const { setup, moves } = JSON.parse(text);
    if (Array.isArray(setup.steps) && Array.isArray(moves)) return JSON.parse(text);
  } catch {
    // The message below covers it.
  }
  throw new InvalidArgumentError('It must be a script as a failed search prints it.');
}

function setupFields(text: string) {
  try {
    const fields = JSON.parse(text);
    if (fields.constructor === Object) return fields;
  } catch {
    // The message below covers it.
  }
  throw new InvalidArgumentError('It must be a JSON object, such as {"finish":true}.');
}

const command = new Command('npm run simulate --')
  .description('Plays random scripts against the controller, and checks its guarantees.')
  .option('--runs <count>', 'how many scripts to play', count, 100_000)
  .option('--seed <number>', 'the seed of the first thousand; each thousand after it has the next', count, 1)
  .option('--jobs <count>', 'how many threads to use', count, availableParallelism())
  .option('--keep-going', 'after a failure, go on with the next batch')
  .addOption(new Option('--without <safeguard>', 'take a safeguard out').choices(Object.keys(MUTATIONS)))
  .addOption(
    new Option('--at <commit>', 'take the released controller from Git history')
      .choices([RELEASED])
      .conflicts('without'),
  )
  .addOption(new Option('--kinds <kind...>', 'play only these kinds of script').choices(Object.keys(KINDS)))
  .option('--setup <json>', "set these fields in every script's setup", setupFields)
  .option('--only <text>', 'count only the failures whose message contains this')
  .addOption(new Option('--replay <json>', 'play one script and print its story').argParser(script))
  .parse();
const options = command.opts();
const { at } = options;
if (at && !(await findCommit(at))) command.error(`error: this clone has no commit ${at}`);
const variant = { at, mutation: MUTATIONS[options.without] };
const flags = `${at ? ` --at ${at}` : ''}${options.without ? ` --without ${options.without}` : ''}`;

async function replay() {
  const { story, violation } = await withThread((thread) => thread.replay(options.replay), variant);
  console.log(story);
  process.exitCode = violation ? 1 : 0;
}

async function searchAll({ runs, jobs, only, kinds, setup, keepGoing, seed }) {
  const startedAt = performance.now();
  let [begun, done] = [0, 0];
  const work = async (thread: Thread) => {
    while (begun < runs) {
      const batch = { seed: seed + begun / BATCH, runs: Math.min(BATCH, runs - begun), only, kinds, setup };
      begun += BATCH;
      const finding = await thread.search(batch);
      if (finding) {
        console.log(
          `Run ${finding.run} of seed ${batch.seed} breaks ${finding.guarantee}.\n\n${finding.report}${flags}`,
        );
        process.exitCode = 1;
        if (!keepGoing) begun = Infinity;
        continue;
      }
      done += batch.runs;
      console.log(`Seed ${batch.seed} holds: ${done} runs in ${Math.round((performance.now() - startedAt) / 1000)} s`);
    }
  };
  await Promise.all(Array.from({ length: jobs }, () => withThread(work, variant)));
}

await (options.replay ? replay() : searchAll(options));
