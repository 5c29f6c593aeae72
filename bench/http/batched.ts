import assert from 'node:assert/strict'
import { parse, stringify } from 'watershed-streams'
import { benchPath } from '../contenders.js'
import { postLines, type Served, withServed } from './host.js'

export const BODY_LINES = 5000
export const BODIES_AT_ONCE = 4

/** Both give records a second, into a host that has just started. */
export function rateOfFile(input: string, lines: string[]): Promise<number> {
  return withServed(async (served) => {
    const { watershed } = served
    await watershed.add(benchPath('http/file.ts'), { args: { input } })
    const began = Date.now()
    await watershed.wait()
    let ended = 0
    for await (const { storedAt } of watershed.read('tweets', { last: 1, meta: true })) ended = storedAt.getTime()
    await check(served, lines)
    return lines.length / ((ended - began) / 1000)
  })
}

export function rateOfBatches(lines: string[]): Promise<number> {
  const parts = Array.from({ length: Math.ceil(lines.length / BODY_LINES) }, (_, index) => {
    const own = lines.slice(index * BODY_LINES, (index + 1) * BODY_LINES)
    return { lines: own, body: Buffer.from(own.join('\n')), offset: -1 }
  })
  return withServed(async (served) => {
    const unsent = parts.values()
    const began = performance.now()
    const senders = Array.from({ length: BODIES_AT_ONCE }, async () => {
      for (const part of unsent) part.offset = await postLines(served, 'tweets', part.body)
    })
    await Promise.all(senders)
    const seconds = (performance.now() - began) / 1000
    const inStoredOrder = parts.toSorted((a, b) => a.offset - b.offset).flatMap((part) => part.lines)
    await check(served, inStoredOrder)
    return lines.length / seconds
  })
}

async function check({ watershed }: Served, lines: string[]): Promise<void> {
  let offset = 0
  for await (const record of watershed.read('tweets'))
    assert.equal(stringify(record), stringify(parse(lines[offset++]!)))
  assert.equal(offset, lines.length)
}
