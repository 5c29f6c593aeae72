import { readFileSync } from 'node:fs'
import type { AddressInfo } from 'node:net'
import { hostname } from 'node:os'
import { createSecureContext } from 'node:tls'
import type { FastifyInstance } from 'fastify'
import type { ListenOptions } from '../client/types.js'
import { UsageError, WatershedError } from '../model/errors.js'

const DEFAULT_PORT = 7470
export const DEFAULT_ADDRESS = '127.0.0.1'

export function keysOf({ tls }: ListenOptions): { cert: Buffer; key: Buffer } | undefined {
  try {
    const keys = tls && { cert: readFileSync(tls.cert), key: readFileSync(tls.key) }
    if (keys) createSecureContext(keys)
    return keys
  } catch (error) {
    throw new UsageError(
      `The TLS certificate and key cannot be used (${(error as Error).message}). Give two PEM files that belong together.`,
    )
  }
}

/** Resolves to the URL. */
export async function listen(
  app: FastifyInstance,
  { port = 0, address = DEFAULT_ADDRESS, tls }: ListenOptions,
): Promise<string> {
  try {
    await app.listen({ host: address, port: port === 'default' ? DEFAULT_PORT : port })
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'EADDRINUSE' && port === 'default') return listen(app, { port: 0, address, tls })
    const fact = code === 'EADDRINUSE' ? 'Something else has that port.' : `${message}.`
    throw new WatershedError(
      `The host cannot listen on ${address}, port ${port}. ${fact} Give another, or --port 0 for a free one.`,
    )
  }
  const host = address === '0.0.0.0' || address === '::' ? hostname() : address.includes(':') ? `[${address}]` : address
  return `${tls ? 'https' : 'http'}://${host}:${(app.server.address() as AddressInfo).port}`
}
