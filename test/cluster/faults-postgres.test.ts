import { onTestFinished, test } from 'vitest'
import { startPostgres } from '../servers/postgres.js'
import { describeWith } from '../servers/programs.js'
import { startProxy } from '../servers/proxy.js'
import { byPort, TEST_MS } from './cluster.js'
import { Ordeal } from './ordeal.js'

describeWith('postgresql', 'three hosts on PostgreSQL', () => {
  test('agree with a plain loop through kills, a freeze, a cut and restarts', { timeout: TEST_MS }, async () => {
    const server = await startPostgres()
    const proxy = await startProxy(server.port)
    onTestFinished(async () => void (await Promise.all([proxy.close(), server.stop()])))

    const ordeal = await Ordeal.begin(server.url)
    await ordeal.kill('the manager')
    const distant = await ordeal.kill('another host', { store: byPort(server.url, proxy.port) })
    await ordeal.cutOff(distant, proxy)
    await ordeal.freezeManager()
    await ordeal.upsetStore(() => server.restart('fast'))
    await ordeal.upsetStore(() => server.restart('immediate'))
    await ordeal.judge()
  })
})
