import { readFileSync } from 'node:fs'
import { type Findings, median, tableOf, withSpread } from '../figures.js'
import { generated } from '../inputs.js'
import { BODIES_AT_ONCE, BODY_LINES, rateOfBatches, rateOfFile } from './batched.js'
import { CONNECTIONS, type Load, loadBare, loadHost } from './single.js'

const rateOf = ({ answered, seconds }: Load): number => answered / seconds

/** Writes over HTTP, beside a server that stores nothing and beside the file source. They take turns. */
export async function compareIngest(tweets: number, seconds: number, rounds: number): Promise<Findings> {
  const input = generated('wordcount', 'tweets', tweets)
  const lines = readFileSync(input, 'utf8').trimEnd().split('\n')
  const [bare, plain, keyed]: [Load[], Load[], Load[]] = [[], [], []]
  const [file, batched]: [number[], number[]] = [[], []]
  for (let round = 0; round < rounds; round++) {
    bare.push(await loadBare(seconds))
    plain.push(await loadHost(seconds, 'plain'))
    keyed.push(await loadHost(seconds, 'keyed'))
    file.push(await rateOfFile(input, lines))
    batched.push(await rateOfBatches(lines))
  }
  const [bareRate, rate] = [median(bare.map(rateOf)), median(plain.map(rateOf))]
  const singles = Object.entries({ 'bare node:http': bare, Watershed: plain, 'with Idempotency-Key': keyed }).map(
    ([name, loads]) => [
      name,
      withSpread(loads.map(rateOf)),
      (median(loads.map(rateOf)) / bareRate).toFixed(2),
      withSpread(loads.map(({ p99Ms }) => p99Ms)),
    ],
  )
  const share = median(batched) / median(file)
  const batches = [
    ['file source', withSpread(file), '1.00'],
    ['HTTP', withSpread(batched), share.toFixed(2)],
  ]
  return {
    text: [
      `ingest: one record a request, on ${CONNECTIONS} connections`,
      tableOf(['requests/s', 'of bare', 'p99 ms'], singles),
      `ingest: ${tweets.toLocaleString('en')} tweets as NDJSON, ${BODY_LINES} a request, ${BODIES_AT_ONCE} requests at once`,
      tableOf(['records/s', 'of the file source'], batches),
    ].join('\n'),
    verdicts: [
      {
        target: "10,000 requests a second, or half a bare server's",
        measured: `${rate.toFixed(0)}, which is ${(rate / bareRate).toFixed(2)} of it`,
        met: rate >= Math.min(10_000, bareRate / 2),
      },
      { target: "batches at half the file source's rate", measured: share.toFixed(2), met: share >= 0.5 },
    ],
  }
}
