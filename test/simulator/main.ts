/** `npm run simulate`. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { availableParallelism } from 'node:os';
import { withThread } from './bundle.ts';
import { MUTATIONS } from './mutations.ts';
import { play } from './play.ts';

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

const options = new Command('npm run simulate --')
  .description('Plays random scripts against the controller, and checks its guarantees.')
  .option('--runs <count>', 'how many scripts to play', count, 100_000)
  .option('--seed <number>', 'the seed of the first thousand; each thousand after it has the next', count, 1)
  .option('--jobs <count>', 'how many threads to use', count, availableParallelism())
  .option('--keep-going', 'after a failure, go on with the next batch')
  .addOption(new Option('--without <safeguard>', 'take a safeguard out').choices(Object.keys(MUTATIONS)))
  .addOption(
    new Option('--replay <json>', 'play one script and print its story').argParser(script).conflicts('without'),
  )
  .parse()
  .opts();

async function replay() {
  const { clock, guarantees } = await play(options.replay);
  console.log(clock.story());
  process.exitCode = guarantees.violation ? 1 : 0;
}

async function searchAll({ runs, jobs, without, keepGoing, seed }) {
  const startedAt = performance.now();
  let [begun, done] = [0, 0];
  const work = async (searcher) => {
    while (begun < runs) {
      const batch = { seed: seed + begun / BATCH, runs: Math.min(BATCH, runs - begun) };
      begun += BATCH;
      const finding = await searcher(batch);
      if (finding) {
        console.log(`Run ${finding.run} of seed ${batch.seed} breaks ${finding.guarantee}.\n\n${finding.report}`);
        process.exitCode = 1;
        if (!keepGoing) begun = Infinity;
        continue;
      }
      done += batch.runs;
      console.log(`Seed ${batch.seed} holds: ${done} runs in ${Math.round((performance.now() - startedAt) / 1000)} s`);
    }
  };
  await Promise.all(Array.from({ length: jobs }, () => withThread(work, MUTATIONS[without])));
}

await (options.replay ? replay() : searchAll(options));
