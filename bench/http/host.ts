import { mkdtempSync, rmSync } from 'node:fs'
import { type IncomingMessage, request } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { openWatershed, type Watershed } from 'watershed-streams'
import { CACHE } from '../contenders.js'
import { withHosts } from '../hosts.js'

export interface Served {
  url: string
  token: string
  /** The same store, from this process. */
  watershed: Watershed
}

/** Does some work beside `watershed start`, on a fresh store. */
export async function withServed<T>(work: (served: Served) => Promise<T>): Promise<T> {
  const scratch = mkdtempSync(join(CACHE, 'run-'))
  const store = join(scratch, 'store')
  const watershed = await openWatershed({ store })
  try {
    const { token } = await watershed.createToken({ read: ['*'], write: ['*'] })
    return await withHosts(store, [['--port', '0']], async () =>
      work({ url: (await watershed.status()).url!, token, watershed }),
    )
  } finally {
    await watershed.close()
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** A POST if it has a body. Resolves with the headers of a success. */
export function call({ url, token }: Served, path: string, more = {}, body?: Buffer): Promise<IncomingMessage> {
  const headers = { authorization: `Bearer ${token}`, ...more }
  return new Promise((resolve, reject) => {
    request(url + path, { method: body ? 'POST' : 'GET', headers }, (response) =>
      response.statusCode === 200 ? resolve(response) : reject(new Error(`${path} answered ${response.statusCode}.`)),
    )
      .on('error', reject)
      .end(body)
  })
}

/** Resolves to the offset of the first line. */
export async function postLines(served: Served, stream: string, lines: Buffer): Promise<number> {
  const response = await call(served, `/streams/${stream}`, { 'content-type': 'application/x-ndjson' }, lines)
  return ((await json(response)) as { offset: number }).offset
}
