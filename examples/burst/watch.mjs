// Runs the job, and prints a line each second: the load, and the instances that follow it.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openWatershed } from 'watershed-streams'

const store = mkdtempSync(join(tmpdir(), 'watershed-burst-'))
const watershed = await openWatershed({ store })
const stopped = new AbortController()
process.once('SIGINT', () => stopped.abort())
let [shownAt, reasonShown] = [0, '']

function show(modules) {
  const { arrivalRate, instances, latency, decision } = modules.find(({ name }) => name === 'charge')
  const reason = decision && decision.reason !== reasonShown ? decision.reason : ''
  if (!reason && Date.now() < shownAt + 1000) return
  shownAt = Date.now()
  reasonShown = decision?.reason
  const figures = [arrivalRate, latency?.p95 ?? 0].map((figure) => figure.toFixed(0).padStart(8))
  console.log(`${figures.join('  ')}  ${'#'.repeat(instances).padEnd(9)}  ${reason}`.trimEnd())
}

try {
  console.log('orders/s   p95, ms  instances')
  const args = { seconds: Number(process.argv[2] ?? 10) }
  // The work only waits, so there is room for more instances than cores.
  const options = { args, capacity: 8, onProgress: show, signal: stopped.signal }
  const { written } = await watershed.run(new URL('burst.ts', import.meta.url), options)
  console.log(`${written.orders} orders, ${written.receipts} receipts`)
} finally {
  await watershed.close()
  rmSync(store, { recursive: true, force: true })
}
