import pg from 'pg'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import type { Backend } from '../../../dist/store/backend.js'
import { openPostgresBackend } from '../../../dist/store/postgres/backend.js'
import { type PostgresServer, startPostgres } from '../../servers/postgres.js'

/** One server for the suite that calls this. */
export function suiteServer(settings?: Record<string, string>): () => PostgresServer {
  let server: PostgresServer | undefined
  beforeAll(async () => {
    server = await startPostgres(settings)
  })
  afterAll(() => server?.stop())
  return () => server!
}

export async function open(url: string, create = true): Promise<Backend> {
  const backend = await openPostgresBackend(url, { create })
  onTestFinished(() => backend.close())
  return backend
}

export function changed(url: string, parts: Partial<URL>): string {
  return Object.assign(new URL(url), parts).href
}

/** Runs statements past Watershed, in the store's schema, and gives the rows of the last. */
export async function sql(url: string, text: string): Promise<unknown[][]> {
  const client = await new pg.Client(url).connect()
  try {
    const schema = pg.escapeIdentifier(new URL(url).searchParams.get('schema') ?? 'public')
    await client.query(`SET search_path = ${schema}`)
    const results = await client.query({ text, rowMode: 'array' })
    return [results].flat().at(-1)!.rows
  } finally {
    await client.end()
  }
}

/** The name and message of the error, which must hold the URL's password nowhere. */
export async function failure(url: string, call: Promise<unknown> = open(url)): Promise<string> {
  const error = await call.then(
    () => expect.unreachable('The call did not fail.'),
    (thrown: Error) => thrown,
  )
  expect(JSON.stringify(error, Object.getOwnPropertyNames(error))).not.toContain(new URL(url).password || '\0')
  expect(error.cause).toBeUndefined()
  return `${error.name}: ${error.message}`
}
