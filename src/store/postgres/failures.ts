import pg from 'pg'
import { reportOf, Unreachable, UsageError, WatershedError } from '../../model/errors.js'

/** The driver's words. It gives them no code. */
export const NO_TLS = 'The server does not support SSL connections'

type Diagnosis = [signs: RegExp, kind: typeof WatershedError, fact: string, remedy: string]

const TLS_REMEDY = "Check sslmode, sslrootcert and the server's certificate."
const LOGIN: Diagnosis = [
  /^28|^08P01 .*(authentication failed|no such user)|^ SASL/,
  UsageError,
  'refused the login',
  "Check the user, the password and the server's pg_hba.conf.",
]

/** Matched against the code, a space and the message. A pooler gives 08P01 for whatever it refuses. */
const SERVER_FAULTS: Diagnosis[] = [
  LOGIN,
  [/^3D000|^08P01 no such database/, UsageError, 'is in a database that does not exist', 'Create it, or name another.'],
  [
    /^42501/,
    UsageError,
    'needs a privilege that this user lacks',
    'Connect as the owner of its schema, or grant the privilege.',
  ],
  [/^53100/, WatershedError, 'has no room on its disk', 'Free some space; nothing that was committed is lost.'],
  [/^(42P01|3F000|42883)/, WatershedError, 'is gone, or lacks a part', 'Check the URL, or restore it from a backup.'],
  [/^XX00[12]/, WatershedError, 'is damaged', 'Restore it from a backup.'],
  [/^25006/, Unreachable, 'is on a server that takes no writes', 'Wait for a failover to end, or name the primary.'],
  [/^(08|40|53|55P03|57)/, Unreachable, 'cannot take the call for now', 'Check the server, and try again.'],
  [/^/, WatershedError, 'refused a call', "The server's log may say more."],
]

const CONNECTION_FAULTS: Diagnosis[] = [
  LOGIN,
  [new RegExp(NO_TLS), UsageError, 'is on a server without TLS', 'Turn it on there, or change sslmode.'],
  [/^\w*(ERR_SSL|ERR_TLS|CERT|SIGNATURE|INVALID_CA|PURPOSE)/, WatershedError, 'failed a TLS check', TLS_REMEDY],
  [/^/, Unreachable, 'cannot be reached', 'Check that its server is running, and the network.'],
]

/** What the driver threw, as an error that a user can act on. It keeps no cause, which might hold the login. */
export function explain(error: unknown, store: string): WatershedError {
  if (error instanceof WatershedError) return error
  const { code = '' } = error as { code?: string }
  const { message } = reportOf(error)
  const faults = error instanceof pg.DatabaseError ? SERVER_FAULTS : CONNECTION_FAULTS
  const [, kind, fact, remedy] = faults.find(([signs]) => signs.test(`${code} ${message}`))!
  return new kind(`The store "${store}" ${fact} (${message.trim() || code}). ${remedy}`)
}

export function onStandby(store: string): Unreachable {
  return new Unreachable(`The store "${store}" is on a standby. Wait for a failover to end, or name the primary.`)
}
