import type { ClientConfig } from 'pg'
import { didYouMean, UsageError } from '../../model/errors.js'
import { withoutSecrets } from '../url.js'
import { TLS_PARAMETERS, type TlsChoice, tlsChoices } from './tls.js'

/** What a store's URL says. */
export interface Address {
  /** For messages. */
  name: string
  schema: string
  /** What it leaves out, the driver takes from PGHOST, PGPASSWORD and their like. */
  login: ClientConfig
  /** In the order to try them. */
  tls: TlsChoice[]
}

const LOGIN_PARAMETERS = ['host', 'port', 'dbname', 'user', 'password', 'application_name', 'options']
const PARAMETERS = ['schema', ...LOGIN_PARAMETERS, ...TLS_PARAMETERS]
// The server cuts longer names short, which would make two stores one.
const NAME_BYTES_MAX = 63

export function addressOf(url: string): Address {
  const name = withoutSecrets(url)
  const parameters = parametersOf(url)
  if (!parameters) {
    throw new UsageError(
      `The store "${name}" has a malformed URL. Write postgres://user:password@host:port/database, with one host, ` +
        'and percent-encode any @ / ? # & or % in a name or password.',
    )
  }
  for (const key of parameters.keys()) {
    if (PARAMETERS.includes(key)) continue
    // Not shown, since it may be the end of a password.
    const hint = didYouMean(key, PARAMETERS) || ` The known ones are ${PARAMETERS.join(', ')}.`
    throw new UsageError(`The URL of the store "${name}" has an unknown parameter.${hint}`)
  }

  const schema = parameters.get('schema') ?? 'watershed'
  if (schema === '' || Buffer.byteLength(schema) > NAME_BYTES_MAX || /^(pg_|\$user$)/.test(schema)) {
    throw new UsageError(
      `The store "${name}" needs another schema name: one of 1 to ${NAME_BYTES_MAX} bytes that is not "$user" and does not start with "pg_".`,
    )
  }
  const host = parameters.get('host') || process.env.PGHOST
  const login = {
    host,
    port: Number(parameters.get('port')) || undefined,
    database: parameters.get('dbname'),
    user: parameters.get('user'),
    password: parameters.get('password'),
    options: parameters.get('options'),
    application_name: parameters.get('application_name'),
    fallback_application_name: 'watershed',
  }
  return { name, schema, login, tls: host?.startsWith('/') ? [false] : tlsChoices(name, parameters) }
}

// Strict about @ and #, or part of a password could be taken for a host or a database, and be named in an error.
const URL_PARTS =
  /^postgres(?:ql)?:\/\/(?:(?<user>[^:/?#]*)(?::(?<password>[^/?#]*))?@)?(?<host>\[[\da-f:.]+\]|[\w.%-]*)(?::(?<port>\d*))?(?:\/(?<dbname>[^?#@]*))?(?:\?(?<query>[^#@]*))?$/i

/** The parts of the URL under libpq's names. As there, a plus sign is not a space. Undefined if it is malformed. */
function parametersOf(url: string): Map<string, string> | undefined {
  const parts = URL_PARTS.exec(url)?.groups
  if (!parts || /\0|%00/.test(url)) return undefined
  const { query = '', host = '', ...rest } = parts
  const pairs = query.split('&').flatMap((pair) => (pair === '' ? [] : [pair.split(/=(.*)/s)]))
  try {
    const all = [...Object.entries(rest), ['host', host.replace(/[[\]]/g, '')], ...pairs]
    const parameters = new Map(all.map(([key, value = '']) => [key!, decodeURIComponent(value)]))
    return Number(parameters.get('port')) < 65_536 && /^\d*$/.test(parameters.get('port')!) ? parameters : undefined
  } catch {
    return undefined
  }
}
