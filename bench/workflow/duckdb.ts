import { execFileSync } from 'node:child_process'
import { COLUMNS } from '../../examples/cluster-trace/trace.js'
import { condaProgram } from '../conda.js'
import type { Answers } from './trace.js'

const summaryOf = (name: string): string => `
  SELECT '${name}' AS part, count(x) AS count, min(x) AS min, max(x) AS max, median(x) AS median, avg(x) AS mean, var_pop(x) AS variance
  FROM (SELECT ${name}_request AS x FROM events)`

/** The same questions, with the ratios and their flags made as a table in memory. */
const QUESTIONS = `
  CREATE TABLE events AS SELECT event_type, cpu_request, memory_request
    FROM read_csv(getenv('TRACE'), header = false, names = ${JSON.stringify(COLUMNS).replaceAll('"', "'")},
      types = {cpu_request: 'DOUBLE', memory_request: 'DOUBLE'});
  CREATE TABLE c AS ${summaryOf('cpu')};
  CREATE TABLE m AS ${summaryOf('memory')};
  CREATE TABLE ratios AS SELECT event_type, cpu / nullif(memory, 0) AS ratio,
      cpu > c.median AND memory > m.median AS above_median, cpu = c.max OR memory = m.max AS at_maximum,
      (cpu - c.mean) ** 2 > 9 * c.variance OR (memory - m.mean) ** 2 > 9 * m.variance AS outlier
    FROM (SELECT *, coalesce(cpu_request, 0) AS cpu, coalesce(memory_request, 0) AS memory FROM events), c, m;
  CREATE TABLE means AS SELECT event_type AS part, count(*) AS rows, count(nullif(ratio, 0)) AS valid,
    avg(nullif(ratio, 0)) AS mean_ratio FROM ratios GROUP BY ALL;
  FROM c; FROM m; FROM means;
  SELECT '' AS part, arg_max(part, mean_ratio) AS highest, arg_min(part, mean_ratio) AS lowest FROM means;`

export function runDuckdb(trace: string): { seconds: number; answers: Answers } {
  const duckdb = condaProgram('DUCKDB_PREFIX', 'duckdb', 'duckdb-cli')
  const began = performance.now()
  const printed = execFileSync(duckdb, ['-cmd', '.mode jsonlines', '-c', QUESTIONS], {
    env: { ...process.env, TRACE: trace },
    encoding: 'utf8',
  })
  const seconds = (performance.now() - began) / 1000
  const found = printed
    .trim()
    .split('\n')
    .flatMap((line) => {
      const { part, ...values } = JSON.parse(line)
      return Object.entries(values).map(([name, value]) => [`${part} ${name}`.trim(), value])
    })
  return { seconds, answers: Object.fromEntries(found) }
}
