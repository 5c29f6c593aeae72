// Any part of a URL or a header may be a secret, so no message here shows a value or has a cause that does.
import { unescape as percentDecode } from 'node:querystring'
import { UsageError } from '../../model/errors.js'
import { isPlainObject } from '../../records/record.js'

export type HeaderValues = Readonly<Record<string, string | undefined>>

export interface Endpoint {
  /** Without credentials, which are in the headers. */
  url: URL
  headers: Headers
}

const UNSET = 'If it comes from an environment variable, set that both where the sink is added and where its host runs.'
const SET_BY_THE_SINK = [
  'idempotency-key',
  'content-length',
  'transfer-encoding',
  'connection',
  'keep-alive',
  'upgrade',
  'expect',
  'host',
]
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/
const HEADER_VALUE = /^[\t\x20-\x7e]*$/
/** What a template makes of a variable that is not set. */
const UNSET_VALUE = /^(?:\S+ )?undefined$/

export function endpointOf(owner: string, givenUrl: unknown, givenHeaders: unknown): Endpoint {
  const url = urlOf(owner, givenUrl)
  const headers = headersOf(owner, givenHeaders)
  if (url.username !== '' || url.password !== '') {
    if (headers.has('authorization')) {
      throw new UsageError(`${owner} has both credentials in its "url" and an Authorization header. Keep one of them.`)
    }
    const credentials = `${percentDecode(url.username)}:${percentDecode(url.password)}`
    headers.set('authorization', `Basic ${Buffer.from(credentials).toString('base64')}`)
    url.username = url.password = ''
  }
  return { url, headers }
}

function urlOf(owner: string, given: unknown): URL {
  if (given === undefined || given === '') throw new UsageError(`${owner} needs the option "url". ${UNSET}`)
  const url = URL.canParse(String(given)) ? new URL(String(given)) : undefined
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url
  throw new UsageError(`${owner} has a "url" that is not a whole address starting with https:// or http://. ${UNSET}`)
}

function headersOf(owner: string, given: unknown): Headers {
  if (!isPlainObject(given))
    throw new UsageError(`${owner} has "headers" that are not a plain object of names and texts.`)
  const headers = new Headers({ 'content-type': 'application/json', 'user-agent': 'watershed-streams' })
  for (const [name, value] of Object.entries(given)) {
    if (!HEADER_NAME.test(name)) {
      throw new UsageError(`${owner} has a header with an invalid name. Use letters, digits and "-".`)
    }
    if (SET_BY_THE_SINK.includes(name.toLowerCase())) {
      throw new UsageError(`${owner} has the header "${name}", which it sets itself. Leave it out.`)
    }
    if (value === undefined || (typeof value === 'string' && UNSET_VALUE.test(value))) {
      throw new UsageError(`${owner} has no value for the header "${name}". ${UNSET}`)
    }
    if (typeof value !== 'string' || !HEADER_VALUE.test(value.trim())) {
      throw new UsageError(`${owner} has an invalid value for the header "${name}". It must be one line of ASCII text.`)
    }
    headers.set(name, value.trim())
  }
  return headers
}
