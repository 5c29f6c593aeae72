// npm run faults -- --seeds 10000 --from 1
import { Command, InvalidArgumentError } from 'commander'
import { reportOn } from './report.js'
import { simulate } from './simulation.js'

const REPORTS_MAX = 3
const PROGRESS_SEEDS = 1000

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number.')
}

const { from, seeds } = new Command('npm run faults --')
  .description('Runs random graphs through faults, and compares each with a plain model.')
  .option('--from <seed>', 'the first seed', wholeNumber, 1)
  .option('--seeds <count>', 'how many to run', wholeNumber, 200)
  .parse()
  .opts<{ from: number; seeds: number }>()

const failed: number[] = []
const startedAt = performance.now()
for (let done = 1; done <= seeds; done++) {
  const seed = from + done - 1
  const verdict = await simulate(seed)
  if (verdict.problems.length > 0 && failed.push(seed) <= REPORTS_MAX) console.error(`${reportOn(seed, verdict)}\n`)
  if (done % PROGRESS_SEEDS === 0 || done === seeds) {
    console.log(
      `${done} seeds from ${from} in ${((performance.now() - startedAt) / 1000).toFixed(1)} s: ${failed.length} failed`,
    )
  }
  // Finished seeds hold memory that is freed only when the event loop turns.
  await new Promise(setImmediate)
}
if (failed.length > 0) console.error(`Failed seeds: ${failed.join(' ')}`)
process.exitCode = failed.length > 0 ? 1 : 0
