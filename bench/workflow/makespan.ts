import assert from 'node:assert/strict'
import { availableParallelism } from 'node:os'
import { startMongo } from '../../test/servers/mongodb.js'
import { withDatabases } from '../cluster/servers.js'
import { type Findings, median, tableOf, type Verdict, withSpread } from '../figures.js'
import { runDuckdb } from './duckdb.js'
import { assertClose, copyTrace, dataPath, expectedOfPart, PART, ROWS, repeatedTrace, runJob } from './trace.js'

const WAIT_MS = 50
const WAITING_NODES = 9

function cutBy(what: string, annotated: number, plain: number, least: number): Verdict {
  const cut = 1 - annotated / plain
  return {
    target: `${what}: makespan down by ${100 * least}%`,
    measured: `${(100 * cut).toFixed(0)}%`,
    met: cut >= least,
  }
}

/** Puts the trace in a database, once the workflow has given the known answers for its first part there. */
async function placed(trace: string, fresh: () => string, distribution?: string): Promise<string> {
  const [small, large] = [fresh(), fresh()]
  await copyTrace(dataPath(PART), small, distribution)
  assertClose((await runJob('annotated', 3, { input: small })).answers, expectedOfPart())
  await copyTrace(trace, large, distribution)
  return large
}

export function compareMakespans(rounds: number): Promise<Findings> {
  const trace = repeatedTrace(ROWS)
  const nodes = availableParallelism()
  return withDatabases(async (_sqlite, ...databases) => {
    const inputs = [{ name: 'file', input: trace, annotated: [] as number[], plain: [] as number[] }]
    for (const { name, fresh } of databases)
      inputs.push({ name, input: await placed(trace, fresh), annotated: [], plain: [] })
    const limit: number[] = []
    for (let round = 0; round < rounds; round++) {
      const duckdb = runDuckdb(trace)
      limit.push(duckdb.seconds)
      for (const each of inputs) {
        for (const side of ['annotated', 'plain'] as const) {
          const { seconds, answers } = await runJob(side, nodes, { input: each.input })
          assertClose(answers, duckdb.answers)
          each[side].push(seconds)
        }
      }
    }
    const rows = inputs.map(({ name, annotated, plain }) => [name, withSpread(annotated, 1), withSpread(plain, 1)])
    const table = tableOf(['annotated, s', 'plain, s'], [...rows, ['DuckDB, file', withSpread(limit, 1), '']])
    return {
      text: `workflow: ${ROWS.toLocaleString('en')} rows on ${nodes} nodes\n${table}\nEvery answer equals DuckDB's.`,
      verdicts: inputs.map(({ name, annotated, plain }) => cutBy(name, median(annotated), median(plain), 0.5)),
    }
  })
}

/** Activities that wait, on three shards. */
export async function compareOnShards(): Promise<Findings> {
  const trace = repeatedTrace(ROWS)
  const server = await startMongo({ shape: 'sharded', shards: 3 })
  try {
    const [byHash, byRange] = [
      await placed(trace, server.freshUrl, 'hash'),
      await placed(trace, server.freshUrl, 'range'),
    ]
    const timed = (side: string, input: string) => runJob(side, WAITING_NODES, { input, waitMs: WAIT_MS })
    const sides = { hash: await timed('annotated', byHash), range: await timed('annotated', byRange) }
    const plain = await timed('plain', byHash)
    for (const { answers } of Object.values(sides)) assert.deepEqual(answers, plain.answers)
    const rows = Object.entries({ ...sides, plain }).map(([name, { seconds }]) => [name, seconds.toFixed(1)])
    return {
      text: `shards: ${ROWS.toLocaleString('en')} rows, ${WAITING_NODES} nodes\n${tableOf(['seconds'], rows)}\nAll answers are equal.`,
      verdicts: Object.entries(sides).map(([name, { seconds }]) => cutBy(`by ${name}`, seconds, plain.seconds, 0.8)),
    }
  } finally {
    await server.stop()
  }
}
