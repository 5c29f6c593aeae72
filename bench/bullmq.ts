import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { condaProgram } from './conda.js'
import { benchPath, CACHE, type Contender, watershed } from './contenders.js'
import { type Findings, median, tableOf, withSpread } from './figures.js'
import { execute } from './measure.js'
import { prepare } from './race.js'

/** It is given so much less input, and in return its start-up is not counted. */
const SHORTER = 10

function installed(): Contender {
  const prefix = join(CACHE, 'bullmq')
  if (!existsSync(join(prefix, 'node_modules/bullmq')))
    execute(['npm', 'install', '--prefix', prefix, 'bullmq@6', 'ioredis@6'])
  const settings = [`BULLMQ_PREFIX=${prefix}`, `REDIS_SERVER=${condaProgram('REDIS_PREFIX', 'redis-server')}`]
  return {
    name: 'BullMQ',
    command: (_, { input, output }) => [
      'env',
      ...settings,
      process.execPath,
      benchPath('peers/bullmq.mjs'),
      input,
      output,
    ],
  }
}

export function compareWithBullmq(tweets: number, rounds: number): Findings {
  const [bullmq, fewer] = [installed(), Math.ceil(tweets / SHORTER)]
  const [long, short] = [tweets, fewer].map((records) => prepare({ job: 'wordcount', unit: 'tweets', records }))
  const [ours, theirs]: [number[], number[]] = [[], []]
  for (let round = 0; round < rounds; round++) {
    ours.push(tweets / long!(watershed).seconds)
    theirs.push(fewer / short!(bullmq).jobSeconds!)
  }
  const ratio = median(ours) / median(theirs)
  const table = tableOf(
    ['tweets', 'tweets/s'],
    [
      ['Watershed, whole process', tweets.toLocaleString('en'), withSpread(ours)],
      ['BullMQ, job only', fewer.toLocaleString('en'), withSpread(theirs)],
    ],
  )
  return {
    text: `bullmq\n${table}\nEvery output equals the floor's.`,
    verdicts: [{ target: "25 times BullMQ's rate", measured: `${ratio.toFixed(1)} times`, met: ratio >= 25 }],
  }
}
