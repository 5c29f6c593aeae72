import { execFile } from 'node:child_process'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { openWatershed, restoreWatershed, UsageError, type Watershed } from '../../dist/index.js'
import { collect, eventually, groupBy, numbered, range, test } from '../engine/kit.js'
import { type MongoServer, startMongo } from '../servers/mongodb.js'
import { type PostgresServer, startPostgres } from '../servers/postgres.js'
import { describeWith } from '../servers/programs.js'
import { damage } from './damage.js'

const CLI = join(import.meta.dirname, '../../dist/cli/main.js')

/** Counts 400 numbers by key, a hundred for each gate that is open. */
const JOB = `
  export const numbers = defineStream({ name: 'numbers', retain: 'until-read' })
  export const notes = defineStream({ name: 'notes', retain: { bytes: 1 } })
  export const source = defineSource({ name: 'source', output: 'numbers', finite: true, async *read({ position = 0 }) {
    for (let n = position; n < 400; n++) {
      await gate('leg-' + Math.floor(n / 100))
      yield { records: [{ n, key: n % 7 }], position: n + 1 }
    }
  } })
  export const count = defineModule({ name: 'count', input: { stream: 'numbers', key: 'key' }, output: 'out', instances: 2,
    state: () => ({ seen: 0 }), process({ n, key }, { state, emit }) { emit({ n, key, seen: state.seen++ }) } })`

async function opened(store: string): Promise<Watershed> {
  const ws = await openWatershed({ store, create: false })
  onTestFinished(() => ws.close())
  return ws
}

describeWith('postgresql', 'with PostgreSQL', () => {
  describeWith('mongodb', 'and MongoDB', () => {
    let postgres: PostgresServer
    let mongo: MongoServer
    beforeAll(async () => {
      await Promise.all([
        startPostgres().then((server) => (postgres = server)),
        startMongo({ shape: 'replica-set', auth: true }).then((server) => (mongo = server)),
      ])
    }, 120_000)
    afterAll(() => Promise.all([postgres?.stop(), mongo?.stop()]))

    test('a half-done job moves through every kind of store, and resumes exactly in each', async ({ lab }) => {
      let { ws } = lab
      await ws.add(lab.modules(JOB))
      const next = [postgres.freshUrl(), mongo.freshUrl(), lab.path('last')]
      for (const leg of range(4)) {
        for (const n of range(leg + 1)) {
          const written = await ws.write('notes', [{ n }], { idempotencyKey: `note ${n}` })
          expect(written).toMatchObject({ offset: n, repeated: n < leg })
        }
        lab.file(`leg-${leg}`, '')
        if (leg === 3) break
        await ws.startHost()
        await eventually(async () => {
          expect(await collect(ws.read('out'))).toHaveLength(100 * (leg + 1))
          const firstOffsets = Object.fromEntries((await ws.streams()).map((each) => [each.name, each.firstOffset]))
          expect(firstOffsets).toMatchObject({ notes: leg, numbers: expect.toSatisfy((first) => first > 100 * leg) })
        })
        const { file } = await ws.backup(lab.path(`backups/${leg}.db`))
        expect(statSync(file).mode).toBe(0o100600)
        await ws.close()
        expect(await restoreWatershed(file, { store: next[leg] })).toMatchObject({ modules: 2, damage: [] })
        ws = await opened(next[leg]!)
        expect((await ws.status()).hosts).toEqual([])
      }

      await ws.run(lab.path('modules.ts'))
      const byKey = groupBy(await collect(ws.read('out')), ({ key }) => key).sort(([a], [b]) => a!.key - b!.key)
      const counted = range(400).map((n) => ({ n, key: n % 7, seen: Math.floor(n / 7) }))
      expect(byKey).toEqual(groupBy(counted, ({ key }) => key))
      expect(await collect(ws.read('notes'))).toEqual([{ n: 3 }])
      expect(readdirSync(lab.path('backups'))).toEqual(['0.db', '1.db', '2.db'])
      await ws.close()
    }, 180_000)

    test.for(['postgres', 'mongodb'])(
      'a store in %s is replaced only when told to, by a sound backup, while it has no host',
      async (kind, { lab, ws }) => {
        const store = (kind === 'postgres' ? postgres : mongo).freshUrl()
        const { password } = new URL(store)
        await ws.write('in', [{ text: 'a record' }])
        const [sound, damaged] = [lab.path('sound.db'), lab.path('damaged.db')]
        for (const file of [sound, damaged]) await ws.backup(file)
        damage(damaged, 'a record')
        const refusal = async (file: string, overwrite: boolean): Promise<string> => {
          const error = await restoreWatershed(file, { store, overwrite }).catch((thrown) => thrown)
          expect(error.stack).not.toContain(password)
          return String(error)
        }

        expect(await refusal(damaged, false)).toMatch(/Nothing was restored.*"in" is damaged/)
        await expect(opened(store)).rejects.toThrow(UsageError)
        await (await openWatershed({ store })).close()
        const env = { ...process.env, WATERSHED_STORE: store }
        const { stderr } = await promisify(execFile)(process.execPath, [CLI, 'restore', sound], { env })
        expect(stderr).toContain('1 record to')
        expect(stderr).not.toContain(password)

        const there = await opened(store)
        await there.write('later', numbered(1))
        expect(await refusal(sound, false)).toMatch(/already.*--overwrite/)
        expect(await refusal(damaged, true)).toContain('is damaged')
        const host = await there.startHost()
        expect(await refusal(sound, true)).toContain('is in use')
        await host.stop()
        expect(await collect(there.read('later'))).toEqual(numbered(1))
        await restoreWatershed(sound, { store, overwrite: true })
        expect((await there.streams()).map(({ name }) => name)).toEqual(['in'])
        expect(await collect(there.read('in'))).toEqual([{ text: 'a record' }])
      },
    )
  })
})
