import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { delimiter } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT, readyPids, Sandbox } from '../cli/sandbox.js'
import { describeWith, programsOf } from '../servers/programs.js'
import { eventually, TEST_MS } from './cluster.js'

describeWith('postgresql', 'examples/cluster', () => {
  test('shows three hosts at work, goes on with two, and leaves nothing at Ctrl-C', { timeout: TEST_MS }, async () => {
    const env = { ...process.env, PATH: programsOf('postgresql') + delimiter + process.env.PATH }
    // In a group of its own, which Ctrl-C reaches as a whole.
    const up = spawn(process.execPath, ['--import', 'tsx', 'examples/cluster/up.ts'], {
      cwd: ROOT,
      env,
      detached: true,
    })
    const closed = once(up, 'close')
    onTestFinished(async () => {
      up.kill('SIGTERM')
      await closed
    })
    let shown = ''
    for (const output of [up.stdout, up.stderr]) output.setEncoding('utf8').on('data', (text) => (shown += text))

    await eventually(() => expect(shown).toMatch(/3 \(per-host\)[\s\S]*records written[\s\S]*export WATERSHED_STORE/))
    const [, store, folder] = /WATERSHED_STORE='(.*host=(.*)&.*)'/.exec(shown)!
    const hosts = readyPids(shown)
    expect([hosts.length, existsSync(folder!)]).toEqual([3, true])
    const sandbox = new Sandbox()
    sandbox.env.WATERSHED_STORE = store
    expect(await sandbox.records('read', 'totals', '--last', '1')).toMatchObject([{ shop: expect.any(String) }])
    shown = ''
    await sandbox.ok('stop', '--name', 'east')
    await eventually(() => expect(shown).toMatch(/2 \(per-host\)[\s\S]*export WATERSHED_STORE/))

    process.kill(-up.pid!, 'SIGINT')
    expect(await closed, shown).toEqual([0, null])
    expect(existsSync(folder!)).toBe(false)
    for (const pid of hosts) expect(() => process.kill(pid, 0)).toThrow('ESRCH')
  })
})
