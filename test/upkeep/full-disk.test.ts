import { execFileSync, spawnSync } from 'node:child_process'
import { expect } from 'vitest'
import { eventually, numbered, range, test } from '../engine/kit.js'

const canLimit = spawnSync('prlimit', ['--version']).status === 0

function limitFiles(pid: number, bytes: number | 'unlimited'): void {
  execFileSync('prlimit', ['--pid', String(pid), `--fsize=${bytes}:`])
}

test.skipIf(!canLimit)(
  'a host that cannot write pauses and says so, outlasts its lease, and goes on with nothing lost',
  async ({ lab, ws }) => {
    await ws.add(
      lab.modules(`export const total = defineModule({ name: 'total', input: 'in', output: 'out', state: () => ({ seen: 0 }),
        process({ n }, { state, emit }) { emit({ n, seen: state.seen++ }) } })`),
    )
    const host = lab.program('await (await ws.startHost()).stopped')
    await eventually(async () => expect((await lab.status('total')).state).toBe('running'))
    await lab.feed('in', numbered(100))

    limitFiles(host.child.pid!, 1)
    await ws.write('in', numbered(100, 100))
    await eventually(() => expect(host.output()).toMatch(/Work is paused until the store takes writes again.*its disk/))
    await eventually(async () => expect((await ws.status()).hosts).toEqual([]))
    await ws.write('in', numbered(100, 200))
    expect(await lab.count('out')).toBe(100)
    expect(host.output().match(/cannot renew its lease/g)).toHaveLength(1)

    limitFiles(host.child.pid!, 'unlimited')
    await eventually(async () => expect(await lab.count('out')).toBe(300))
    expect(await lab.read('out')).toEqual(range(300).map((n) => ({ n, seen: n })))
    await eventually(async () => expect((await ws.status()).hosts).toHaveLength(1))
    await eventually(() => expect(host.output()).toContain('work goes on'))
  },
)

test.skipIf(!canLimit)(
  'writes fill the room that there is, and each one that was acknowledged is kept',
  async ({ lab }) => {
    const program = lab.program(`
    ;(await import('node:child_process')).execFileSync('prlimit', ['--pid', String(process.pid), '--fsize=4000000:'])
    const acknowledged = []
    const errors = new Set()
    for (let n = 0; n < 100; n++) {
      await ws.write('in', [{ n, bytes: new Uint8Array(1 << 17) }]).then(() => acknowledged.push(n), (error) => errors.add(error.message))
    }
    console.log(JSON.stringify({ acknowledged, errors: [...errors] }))
    process.kill(process.pid, 'SIGKILL')`)
    await program.ended
    const { acknowledged, errors } = JSON.parse(program.output())
    expect(errors).toEqual([expect.stringMatching(/its disk.*free space/)])
    expect(acknowledged.length).toBeGreaterThan(20)
    expect(await lab.column('in')).toEqual(acknowledged)
  },
)
