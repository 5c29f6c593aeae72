import { expect, onTestFinished, test } from 'vitest'
import { startMongo } from '../servers/mongodb.js'
import { describeWith } from '../servers/programs.js'
import { Cluster, passwordOf, TEST_MS } from './cluster.js'

describeWith('mongodb', 'on sharded MongoDB', () => {
  test('streams --by-host shows what each shard holds', { timeout: TEST_MS }, async () => {
    const server = await startMongo({ shape: 'sharded', auth: true })
    onTestFinished(() => server.stop())
    const { client, sandbox } = await Cluster.open({}, server.freshUrl())
    for (let n = 0; n < 40; n++) await client.write('numbers', [{ n }, { n }])

    const [{ byShard }] = await sandbox.json('streams', '--by-host')
    expect(byShard).toMatchObject([{ shard: 'shard0' }, { shard: 'shard1' }])
    expect(byShard[0].records + byShard[1].records).toBe(80)
    const { stdout, stderr } = await sandbox.ok('streams', '--by-host')
    expect(stdout).toMatch(/\(from outside\) │ +80 │[\s\S]*records held/)
    for (const { shard, records } of byShard) expect(stdout).toMatch(new RegExp(`${shard} +│ +${records} │`))
    expect(stdout + stderr).not.toContain(passwordOf(server.url))
  })
})
