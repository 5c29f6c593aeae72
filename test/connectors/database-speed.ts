// Records a second through each database connector, from `run` to its end: npx tsx test/connectors/database-speed.ts
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import pg from 'pg'
import { openWatershed } from '../../dist/index.js'
import { startMongo } from '../servers/mongodb.js'
import { startPostgres } from '../servers/postgres.js'

const recordsOf = (count: number, fields: (n: number) => object) =>
  Array.from({ length: count }, (_, n) => ({ n, at: new Date(n), text: `some words of record ${n}`, ...fields(n) }))

async function measure(title: string, maker: string, options: object, count: number, records: object[] = []) {
  const folder = mkdtempSync(join(tmpdir(), 'watershed-speed-'))
  const file = join(folder, 'job.ts')
  const code = `export const job = ${maker}(${JSON.stringify({ name: 'job', ...options })})`
  writeFileSync(file, `import { ${maker} } from 'watershed-streams'\n${code}`)
  const watershed = await openWatershed({ store: join(folder, 'store') })
  if (records.length > 0) await watershed.write('in', records)
  const startedAt = performance.now()
  await watershed.run(file)
  console.log(`${maker}, ${title}: ${Math.round((1000 * count) / (performance.now() - startedAt))} records/s`)
  await watershed.close()
  rmSync(folder, { recursive: true })
}

async function measureAll(kind: string, url: string, key: string, make: (name: string) => Promise<object>) {
  const cases: [string, number, object, (n: number) => object][] = [
    ['insert', 200_000, {}, (n) => ({ [key]: n })],
    ['upsert, all keys new', 100_000, { key }, (n) => ({ [key]: n })],
    ['upsert, 1,000 keys', 200_000, { key }, (n) => ({ [key]: n % 1000 })],
    ['insert, 1% refused', 20_000, {}, (n) => ({ [key]: n % 100 ? n : 0 })],
    ['insert, all refused', kind === 'postgres' ? 20_000 : 2000, {}, () => ({ [key]: 0 })],
  ]
  for (const [index, [title, count, options, fields]] of cases.entries()) {
    const place = { url, ...(await make(`case${index}`)) }
    await measure(title, `${kind}Sink`, { ...place, ...options, input: 'in' }, count, recordsOf(count, fields))
    if (index === 0) await measure('first read', `${kind}Source`, { ...place, output: 'out', follow: false }, count)
  }
}

const postgres = await startPostgres()
const client = new pg.Client(postgres.url)
await client.connect()
await measureAll('postgres', postgres.url, 'id', async (table) => {
  await client.query(`CREATE TABLE ${table} (id int PRIMARY KEY, n int, at timestamptz, text text)`)
  return { table }
})
await client.end()
await postgres.stop()

const mongodb = await startMongo({ shape: 'replica-set' })
await measureAll('mongodb', mongodb.freshUrl(), '_id', async (collection) => ({ collection }))
await mongodb.stop()
