import type { IncomingHttpHeaders } from 'node:http'
import { Refusal } from './refusal.js'

const LOOPBACK = /^(?:localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)(?::\d+)?$/i

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host)
}

/**
 * Keeps out the pages of other sites. One whose name has been pointed at this machine looks like the host's own origin,
 * so on loopback the name is checked too.
 */
export function refuseStrangers(
  { origin, host = '' }: IncomingHttpHeaders,
  allowed: readonly string[],
  onLoopback: boolean,
): void {
  const isOf = (each: string): boolean => each === `http://${host}` || each === `https://${host}`
  if (onLoopback && !isLoopback(host) && !allowed.some(isOf)) {
    throw new Refusal(403, 'This host answers only as localhost. Behind a proxy, give its origin with --allow-origin.')
  }
  if (origin !== undefined && !isOf(origin) && !allowed.includes(origin)) {
    throw new Refusal(403, 'Pages of that site may not call this host. Let them with --allow-origin.')
  }
}
