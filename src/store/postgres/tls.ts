import { readFileSync } from 'node:fs'
import { type ConnectionOptions, createSecureContext, type SecureContext } from 'node:tls'
import { reportOf, UsageError } from '../../model/errors.js'

export const TLS_PARAMETERS = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslpassword']
const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full']

/** False is a connection in the clear. */
export type TlsChoice = ConnectionOptions | false

/** `sslmode` as libpq means it. The driver takes most modes for verify-full, and never falls back. */
export function tlsChoices(store: string, parameters: Map<string, string>): TlsChoice[] {
  const setting = (key: string): string | undefined => parameters.get(key) || process.env[`PG${key.toUpperCase()}`]
  const usesPublicRoots = setting('sslrootcert') === 'system'
  const roots = usesPublicRoots ? undefined : setting('sslrootcert')
  const mode = setting('sslmode') || (usesPublicRoots ? 'verify-full' : 'prefer')
  if (!MODES.includes(mode)) {
    throw new UsageError(`The store "${store}" has an unknown sslmode. Give one of ${MODES.join(', ')}.`)
  }
  if (mode === 'disable') return [false]
  // Anyone can get a certificate from a public authority, so it proves nothing unless its name is checked.
  if (!roots && (mode === 'verify-ca' || (usesPublicRoots && mode !== 'verify-full'))) {
    throw new UsageError(
      `The store "${store}" has no authority of its own to check the server by. Name its file in sslrootcert, or use sslmode=verify-full.`,
    )
  }

  let secureContext: SecureContext
  try {
    const [ca, cert, key] = [roots, setting('sslcert'), setting('sslkey')].map((file) => file && readFileSync(file))
    secureContext = createSecureContext({ ca, cert, key, passphrase: parameters.get('sslpassword') })
  } catch (error) {
    throw new UsageError(
      `The TLS files of the store "${store}" cannot be used (${reportOf(error).message}). Check sslrootcert, sslcert, sslkey and sslpassword.`,
    )
  }
  if (mode === 'verify-full') return [{ secureContext, rejectUnauthorized: true }]
  const tls = { secureContext, rejectUnauthorized: Boolean(roots), checkServerIdentity: () => undefined }
  if (mode === 'allow') return [false, tls]
  return mode === 'prefer' ? [tls, false] : [tls]
}
