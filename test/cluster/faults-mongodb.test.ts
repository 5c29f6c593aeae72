import { onTestFinished, test } from 'vitest'
import { startMongo } from '../servers/mongodb.js'
import { describeWith } from '../servers/programs.js'
import { startProxy } from '../servers/proxy.js'
import { byPort, TEST_MS } from './cluster.js'
import { Ordeal } from './ordeal.js'

describeWith('mongodb', 'three hosts on MongoDB', () => {
  test('agree with a plain loop through kills, a freeze and a cut', { timeout: TEST_MS }, async () => {
    // One member, since a driver that may look for others would find its way round the proxy.
    const server = await startMongo({ shape: 'replica-set', auth: true })
    const proxy = await startProxy(server.ports[0]!)
    onTestFinished(async () => void (await Promise.all([proxy.close(), server.stop()])))
    const url = server.freshUrl()

    const ordeal = await Ordeal.begin(url)
    await ordeal.kill('the manager')
    const distant = await ordeal.kill('another host', { store: `${byPort(url, proxy.port)}&directConnection=true` })
    await ordeal.cutOff(distant, proxy)
    await ordeal.freezeManager()
    await ordeal.judge()
  })

  test('agree with a plain loop when the primary of three members is killed', { timeout: TEST_MS }, async () => {
    const server = await startMongo({ shape: 'replica-set', members: 3, auth: true })
    onTestFinished(() => server.stop())

    const ordeal = await Ordeal.begin(server.freshUrl())
    await ordeal.upsetStore(() => server.killPrimary())
    await ordeal.judge()
  })
})
