import { createHash } from 'node:crypto'
import type { Watershed } from '../../client/api.js'
import { diskName } from '../../host/machine.js'
import { reportOf, UsageError } from '../../model/errors.js'
import { say } from '../output.js'
import { isNoStore, withStore } from '../store.js'

/** For one that a kill has left in a store on which dev never runs again. */
const EXPIRES = '30d'

/** Of the host and its token. It is the same each time in this folder, so each run finds what the last one left. */
export function devName(): string {
  return `dev-${createHash('sha256').update(`${diskName()}:${process.cwd()}`).digest('hex').slice(0, 6)}`
}

/** Lends an admin token to `work`. The parent holds it, so that an open console outlives a host that crashes. */
export async function withDevToken<Result>(store: string, work: (token: string) => Promise<Result>): Promise<Result> {
  const { id, token } = await withStore({ store }, async (watershed) => {
    await refuseSecondDev(watershed)
    await revokeWhere(watershed, ({ name }) => name === devName())
    return watershed.createToken({ name: devName(), admin: true, expires: EXPIRES })
  })
  try {
    return await work(token)
  } finally {
    await withStore({ store, create: false }, (watershed) => revokeWhere(watershed, (each) => each.id === id)).catch(
      (error) => {
        if (isNoStore(error)) return
        say(`warning: The console's token is still valid. ${reportOf(error).message}`)
        say(`Revoke it with: watershed token revoke ${id}`)
      },
    )
  }
}

async function refuseSecondDev(watershed: Watershed): Promise<void> {
  const running = (await watershed.status()).hosts.find(({ name }) => name === devName())
  if (running === undefined) return
  throw new UsageError(
    `This folder has a dev host already, at ${running.url}. End it with: watershed stop --name ${running.name}`,
  )
}

async function revokeWhere(
  watershed: Watershed,
  isMeant: (token: { id: string; name: string | null }) => boolean,
): Promise<void> {
  for (const { id } of (await watershed.tokens()).filter(isMeant)) await watershed.revokeToken(id)
}
