import assert from 'node:assert/strict'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Findings, percentile, tableOf } from '../figures.js'
import { call, postLines, type Served, withServed } from './host.js'

const READERS = 500
const WRITES_PER_SECOND = 20
const WRITE_RECORDS = 50
const BACKLOG_MIB = 256
const GROWTH_MIB_MAX = 32
const CATCH_UP_MS_MAX = 60_000
const EVENTS = { accept: 'text/event-stream' }

const range = (count: number, first = 0): number[] => Array.from({ length: count }, (_, index) => first + index)
const lineOf = (n: number): string => JSON.stringify({ n, user: `user-${n % 1000}`, page: `/products/${n % 97}` })
const kibibyteOf = (n: number): object => ({ n, pad: String(n).padEnd(1000, 'x') })

interface Write {
  body: Buffer
  /** What each reader must get for it. */
  events: Buffer
  sentAt: number
}

/** Live readers of one stream, alone and then beside one that has asked for a long history and takes none of it. */
export function serveReaders(seconds: number): Promise<Findings> {
  const count = seconds * WRITES_PER_SECOND
  const writes = range(3 * count).map((index): Write => {
    const numbers = range(WRITE_RECORDS, index * WRITE_RECORDS)
    const events = Buffer.from(numbers.map((n) => `id: ${n}\ndata: ${lineOf(n)}\n\n`).join(''))
    return { body: Buffer.from(numbers.map(lineOf).join('\n')), events, sentAt: 0 }
  })
  return withServed(async (served) => {
    for (const part of range(BACKLOG_MIB))
      await served.watershed.write('bulk', range(1024, 1024 * part).map(kibibyteOf))
    const idleMib = await memoryMibOf(served)
    const delaysMs: number[] = []
    await Promise.all(range(READERS).map(() => follow(served, writes, delaysMs)))
    const phase = (index: number): ReturnType<typeof play> =>
      play(served, writes.slice(index * count, (index + 1) * count), delaysMs)
    // The first lets the heap grow to its working size.
    await phase(0)
    const alone = await phase(1)
    const stalled = await call(served, '/streams/bulk')
    const beside = await phase(2)
    let n = 0
    for await (const line of createInterface(stalled)) assert.equal(line, JSON.stringify(kibibyteOf(n++)))
    assert.equal(n, BACKLOG_MIB * 1024)

    const rows = Object.entries({ alone, 'beside a stalled one': beside }).map(([name, { p50, p99, peakMib }]) => [
      name,
      ...[p50, p99, peakMib].map((figure) => figure.toFixed(0)),
    ])
    const growthMib = beside.peakMib - alone.peakMib
    return {
      text: [
        `readers: ${READERS} follow ${WRITES_PER_SECOND * WRITE_RECORDS} records a second. Idle, the host has ${idleMib.toFixed(0)} MiB`,
        tableOf(['p50 ms', 'p99 ms', "host's peak MiB"], rows),
      ].join('\n'),
      verdicts: [
        { target: 'no record missed', measured: `each reader had all ${writes.length * WRITE_RECORDS}`, met: true },
        {
          target: `a reader that is ${BACKLOG_MIB} MiB behind costs under ${GROWTH_MIB_MAX} MiB`,
          measured: `${growthMib.toFixed(0)} MiB, or ${(beside.peakMib / alone.peakMib).toFixed(2)} times the memory`,
          met: growthMib < GROWTH_MIB_MAX,
        },
      ],
    }
  })
}

/** Compares each byte with what it must be, and notes how long each write took to arrive whole. */
async function follow(served: Served, writes: Write[], delaysMs: number[]): Promise<void> {
  let [index, at] = [0, 0]
  const response = await call(served, '/streams/live', EVENTS)
  response.on('data', (chunk: Buffer) => {
    for (let from = 0; from < chunk.length && index < writes.length; ) {
      // The host's sign of life.
      if (at === 0 && chunk[from] === 0x3a) {
        from += 2
        continue
      }
      const { events, sentAt } = writes[index]!
      const length = Math.min(chunk.length - from, events.length - at)
      assert.equal(chunk.compare(events, at, at + length, from, from + length), 0, `Write ${index} arrived wrong.`)
      from += length
      at = (at + length) % events.length
      if (at > 0) continue
      delaysMs.push(performance.now() - sentAt)
      index++
    }
  })
}

/** Resolves once every reader has had every write. */
async function play(
  served: Served,
  writes: Write[],
  delaysMs: number[],
): Promise<Record<'p50' | 'p99' | 'peakMib', number>> {
  const began = performance.now()
  let peakMib = 0
  for (const [index, write] of writes.entries()) {
    // From when it is due, so that a host that falls behind is not spared.
    write.sentAt = began + (index * 1000) / WRITES_PER_SECOND
    await sleep(Math.max(0, write.sentAt - performance.now()))
    await postLines(served, 'live', write.body)
    if (index % 5 === 0) peakMib = Math.max(peakMib, await memoryMibOf(served))
  }
  for (let waitedMs = 0; delaysMs.length < READERS * writes.length; waitedMs += await sleep(10, 10))
    assert.ok(waitedMs < CATCH_UP_MS_MAX, 'Some readers have missed records.')
  const delays = delaysMs.splice(0)
  return { p50: percentile(delays, 0.5), p99: percentile(delays, 0.99), peakMib }
}

async function memoryMibOf(served: Served): Promise<number> {
  const metrics = await text(await call(served, '/metrics'))
  return Number(/^watershed_process_resident_memory_bytes (\d+)/m.exec(metrics)![1]) / 2 ** 20
}
