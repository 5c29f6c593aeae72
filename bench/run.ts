import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { benchPath, type Contender, flinks, floor, watershed } from './contenders.js'
import { execute, type Measurement, measure } from './measure.js'
import { judge, type Results, tableOf } from './report.js'

// Not the system's temporary folder: that may be in memory, where a commit costs nothing.
const CACHE = benchPath('.cache')

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 up.')
  return Number(text)
}

function generate(tweets: number): string {
  const path = join(CACHE, `tweets-${tweets}.ndjson`)
  if (!existsSync(path)) {
    execute([process.execPath, benchPath('peers/generate.mjs'), 'wordcount', String(tweets), `${path}.part`])
    renameSync(`${path}.part`, path)
  }
  return path
}

/** Throws unless the contender's output has the same records as the floor's. */
function runChecked(contender: Contender, input: string, expected: string): Measurement {
  const scratch = mkdtempSync(join(CACHE, 'run-'))
  try {
    const output = join(scratch, 'counts.ndjson')
    const measurement = measure(contender.command({ input, output, scratch }), scratch)
    // A sink that got no records may have made no file. An empty folder says the same.
    if (!existsSync(output)) mkdirSync(output)
    execute([process.execPath, benchPath('peers/same.mjs'), expected, output])
    return measurement
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

function workload(tweets: number): (contender: Contender) => Measurement {
  const input = generate(tweets)
  const expected = join(CACHE, `counts-${tweets}.ndjson`)
  execute(floor.command({ input, output: expected, scratch: CACHE }))
  return (contender) => runChecked(contender, input, expected)
}

function race(tweets: number, rounds: number, contenders: Contender[]): Results {
  console.error(`Preparing ${tweets.toLocaleString('en')} tweets in ${CACHE}`)
  const [warmUp, tenLines, full] = [workload(1000), workload(10), workload(tweets)]
  // Flink's first run installs it and compiles its job, which must not be timed.
  for (const contender of contenders) warmUp(contender)

  const results: Results = { tweets, rounds: new Map(contenders.map((each) => [each, []])) }
  for (let round = 1; round <= rounds; round++) {
    // Taking turns spreads the machine's noise over all of them.
    for (const contender of contenders) {
      const { seconds, peakRssMib } = full(contender)
      results.rounds.get(contender)!.push({ seconds, peakRssMib, tenLineSeconds: tenLines(contender).seconds })
      console.error(`Round ${round}, ${contender.name}: ${seconds.toFixed(2)} s, ${peakRssMib.toFixed(0)} MiB`)
    }
  }
  return results
}

const options = new Command('npm run bench --')
  .description('Runs the word count on Watershed, a plain loop (the floor) and Flink. Exits 1 if a target is missed.')
  .option('--tweets <count>', 'size of the input; the targets are set for the default', positive, 1_000_000)
  .option('--rounds <count>', 'runs of each contender', positive, 3)
  .option('--no-flink', 'leave out Flink, and with it the targets')
  .parse()
  .opts<{ tweets: number; rounds: number; flink: boolean }>()

mkdirSync(CACHE, { recursive: true })
process.env.FLINK_PREFIX ??= join(CACHE, 'flink-env')
const results = race(options.tweets, options.rounds, [watershed, floor, ...(options.flink ? flinks : [])])

console.log(
  `${options.tweets.toLocaleString('en')} tweets; ${cpus().length} × ${cpus()[0]?.model}; Node.js ${process.version}`,
)
console.log(tableOf(results))
console.log("Every output equals the floor's.")
for (const { target, measured, met } of options.flink ? judge(results) : []) {
  console.log(`${met ? 'met   ' : 'MISSED'} ${target}: ${measured}`)
  if (!met) process.exitCode = 1
}
