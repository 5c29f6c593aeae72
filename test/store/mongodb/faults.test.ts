import { randomUUID } from 'node:crypto'
import { inspect as show } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { Unreachable, UsageError, WatershedError } from '../../../dist/model/errors.js'
import { type MongoOptions, startMongo } from '../../servers/mongodb.js'
import { describeWith, freePort } from '../../servers/programs.js'
import { startProxy } from '../../servers/proxy.js'
import { blobItem, commitOf, put, textsOn } from '../backend-contract/samples.js'
import { inspect, open } from './scratch.js'

async function ownServer(options: MongoOptions) {
  const server = await startMongo(options)
  onTestFinished(() => server.stop())
  return server
}

async function refusal(url: string) {
  const error = await open(url).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(WatershedError)
  expect(show(error, { showHidden: true })).not.toMatch(/hunter|sesame/)
  return error
}

describeWith('mongodb', 'MongoDB in trouble', () => {
  test('a standalone server is told how to become a replica set, and a TLS fault is named', async () => {
    const { url } = await ownServer({ shape: 'standalone' })
    expect((await refusal(url)).message).toMatch(/standalone.*--replSet rs0.*rs\.initiate\(\)/)
    expect((await refusal(`${url}?tls=true&serverSelectionTimeoutMS=300`)).message).toMatch(/TLS/)
    expect((await refusal(`${url}?tls=true&tlsCAFile=missing.pem`)).message).toMatch(/missing\.pem/)
  })

  test('no error holds a password, however the URL is mistyped', async () => {
    const host = `127.0.0.1:${await freePort()}`
    for (const url of [
      `mongodb://user:hunter@sesame@${host}/db`,
      `mongodb://user:hunter/sesame@${host}/db`,
      `mongodb://user:hunter%zz@${host}/db`,
      `mongodb://user:hunter@${host}/db?nonsense=sesame`,
      `mongodb://user:hunter@${host}/a.b`,
      `mongodb+srv://user:hunter@${host}/db`,
      'mongodb://user:hunter',
    ]) {
      expect(await refusal(url), url).toBeInstanceOf(UsageError)
    }
    const silent = await refusal(`mongodb://user:hunter@${host}/db?serverSelectionTimeoutMS=100`)
    expect(silent).toBeInstanceOf(Unreachable)
    expect(silent.message).toContain(`"mongodb://user@${host}/db"`)
  })

  test('a wrong password and each missing role are named, and the roles in the manual are enough', async () => {
    const server = await ownServer({ shape: 'sharded', shards: 1, auth: true })
    const db = inspect(server.url.replace('/?', '/store?'))
    const grant = (role: string, on = 'store') => db.command({ grantRolesToUser: 'user', roles: [{ role, db: on }] })
    await db.command({ createUser: 'user', pwd: 'hunter@2', roles: [] })
    const url = `mongodb://user:hunter%402@127.0.0.1:${server.ports[0]}/store`

    expect((await refusal(url.replace('hunter', 'sesame'))).message).toMatch(/refused the user or the password/)
    expect((await refusal(url.replace(/user:.*@/, ''))).message).toMatch(/role readWrite/)
    expect((await refusal(url)).message).toMatch(/role readWrite/)
    await grant('readWrite')
    expect((await refusal(url)).message).toMatch(/role enableSharding/)
    await grant('enableSharding')
    const backend = await open(url)
    await put(backend, {})
    await expect(backend.shards!([])).rejects.toThrow(/role read on the database "config"/)
    await grant('read', 'config')
    expect(await backend.shards!([])).toEqual([])
  })

  test('a server that falls silent is unreachable, can be left, and is used and watched again when it is back', async () => {
    const server = await ownServer({ shape: 'replica-set' })
    const proxy = await startProxy(server.ports[0]!)
    onTestFinished(() => proxy.close())
    const near = await open(server.url)
    const url = `mongodb://127.0.0.1:${proxy.port}/?directConnection=true`
    const [far, leaver] = [await open(url), await open(url)]
    let heard = 0
    far.watch((revision) => (heard = revision))
    await put(near, {})
    await expect.poll(() => heard, { timeout: 20_000 }).toBe(1)
    proxy.reset()
    await put(far, {})

    proxy.cut()
    const calls = [
      far.look(0),
      far.commit(commitOf(3)),
      far.upload('owner', [{ id: 'id', bytes: new Uint8Array(2e7) }]),
    ]
    const failures = Promise.all(calls.map((call) => call.catch((error) => error)))
    await leaver.close()
    await put(near, {})
    for (const error of await failures) expect(error).toBeInstanceOf(Unreachable)

    proxy.mend()
    await expect.poll(() => heard, { timeout: 30_000 }).toBe(3)
    await put(far, {})
    expect((await near.look(0)).revision).toBe(4)
  })

  test('nothing acknowledged is lost when the primary is killed under writes', async () => {
    const server = await ownServer({ shape: 'replica-set', members: 3 })
    const url = server.freshUrl()
    const acknowledged = new Map<number, string>()
    let killed: Promise<void> | undefined
    const write = async (writer: string) => {
      const backend = await open(url)
      while (acknowledged.size < 50) {
        try {
          const blob = { id: randomUUID(), bytes: new TextEncoder().encode(randomUUID()) }
          await backend.upload(writer, [blob])
          const place = (await backend.look(0)).revision
          const commit = commitOf(place + 1, { writer, items: [blobItem('s', place, blob)] })
          if (!(await backend.commit(commit))) continue
          expect(acknowledged.has(place)).toBe(false)
          acknowledged.set(place, new TextDecoder().decode(blob.bytes))
          if (acknowledged.size >= 15) killed ??= server.killPrimary()
          if (acknowledged.size >= 30) await killed
        } catch (error) {
          if (!(error instanceof Unreachable)) throw error
        }
      }
    }
    await Promise.all([write('a'), write('b')])

    const heir = await open(url)
    for (const owner of ['a', 'b']) await heir.dropLoose(owner)
    const texts = await textsOn(heir, 's')
    expect(texts).toHaveLength((await heir.look(0)).revision)
    for (const [place, text] of acknowledged) expect(texts[place]).toBe(text)
  })
})
