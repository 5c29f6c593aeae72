import assert from 'node:assert/strict'
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { promisify } from 'node:util'
import { condaProgram } from '../conda.js'
import { benchPath } from '../contenders.js'
import { withServed } from './host.js'

export const CONNECTIONS = 128
const WARM_UP_SECONDS = 1

export interface Load {
  answered: number
  seconds: number
  p99Ms: number
}

async function load(url: string, seconds: number, ...args: string[]): Promise<Load> {
  const wrk = condaProgram('WRK_PREFIX', 'wrk')
  const flags = ['-t1', `-c${CONNECTIONS}`, `-d${seconds}s`, '--timeout', '30s', '-s', benchPath('http/single.lua')]
  const { stdout } = await promisify(execFile)(wrk, [...flags, url, '--', ...args])
  const { failed, ...figures } = JSON.parse(stdout.slice(stdout.lastIndexOf('{')))
  assert.equal(failed, 0, 'Some requests failed.')
  return figures
}

export async function loadBare(seconds: number): Promise<Load> {
  const child = spawn(process.execPath, [benchPath('http/bare.mjs')], { stdio: ['ignore', 'pipe', 'inherit'] })
  try {
    const url = `http://127.0.0.1:${Number(await once(child.stdout, 'data'))}/streams/clicks`
    await load(url, WARM_UP_SECONDS, 'none')
    return await load(url, seconds, 'none')
  } finally {
    child.kill()
  }
}

export function loadHost(seconds: number, keys: 'keyed' | 'plain'): Promise<Load> {
  return withServed(async ({ url, token, watershed }) => {
    await load(`${url}/streams/warm-up`, WARM_UP_SECONDS, token, keys)
    const result = await load(`${url}/streams/clicks`, seconds, token, keys)
    const stored = new Set<number>()
    for await (const record of watershed.read('clicks')) {
      const { n } = record
      assert.deepEqual(record, { n, user: `user-${n % 1000}`, page: `/products/${n % 97}`, seen: true })
      assert.ok(!stored.has(n), `Record ${n} is stored twice.`)
      stored.add(n)
    }
    // wrk does not wait for its last answers.
    const unanswered = stored.size - result.answered
    assert.ok(unanswered >= 0 && unanswered <= CONNECTIONS, `${result.answered} answered, and ${stored.size} stored.`)
    return result
  })
}
