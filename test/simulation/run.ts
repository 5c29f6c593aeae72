// npm run faults -- --seeds 10000 --from 1 --store sqlite
import { Command, InvalidArgumentError, Option } from 'commander'
import { reportOn } from './report.js'
import { openVenue, VENUE_NAMES, type VenueName } from './venues.js'

const REPORTS_MAX = 3

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number.')
}

const { from, seeds, store } = new Command('npm run faults --')
  .description('Runs random graphs through faults, and compares each with a plain model.')
  .option('--from <seed>', 'the first seed', wholeNumber, 1)
  .option('--seeds <count>', 'how many to run', wholeNumber, 200)
  .addOption(
    new Option('--store <kind>', 'the database, whose server it starts').choices(VENUE_NAMES).default('sqlite'),
  )
  .parse()
  .opts<{ from: number; seeds: number; store: VenueName }>()

// On a server, a seed mostly waits for answers.
const [atOnce, progressSeeds] = store === 'sqlite' ? [1, 100] : [8, 10]
const venue = await openVenue(store)
const failed: number[] = []
const startedAt = performance.now()
let [begun, done] = [0, 0]

async function runSeed(seed: number): Promise<void> {
  const verdict = await venue.simulate(seed)
  if (verdict.problems.length > 0 && failed.push(seed) <= REPORTS_MAX)
    console.error(`${reportOn(seed, verdict, store)}\n`)
  if (++done % progressSeeds === 0 || done === seeds) {
    console.log(
      `${done} seeds from ${from} in ${((performance.now() - startedAt) / 1000).toFixed(1)} s: ${failed.length} failed`,
    )
  }
  // Finished seeds hold memory that is freed only when the event loop turns.
  await new Promise(setImmediate)
}

await Promise.all(
  Array.from({ length: atOnce }, async () => {
    while (begun < seeds) await runSeed(from + begun++)
  }),
)
await venue.close()
if (failed.length > 0) console.error(`Failed seeds: ${failed.join(' ')}`)
process.exitCode = failed.length > 0 ? 1 : 0
