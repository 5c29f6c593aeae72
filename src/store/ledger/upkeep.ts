// Deleting. Each call does a bounded amount, so that commits pass between calls.
import type { Backend, Span } from '../backend.js'
import type { Expired } from '../store.js'
import type { Draft } from './draft.js'
import type { Ledger } from './ledger.js'
import { type EntryNote, GARBAGE_SHELF, type KeyNote } from './shelves.js'
import { CLAIM_OWNER } from './staging.js'
import { ABANDONED_MS } from './uploads.js'
import { leaseIdOf } from './viewer.js'

const ENTRIES_MAX = 2000
const KEYS_MAX = 500
const ENTRY_BYTES_MAX = 8 * 1024 * 1024
const GARBAGE_BYTES_MAX = 128 * 1024

export async function trim(ledger: Ledger, stream: string, seq: number, catalogVersion: number): Promise<boolean> {
  const trimmed = await ledger.change(async (draft) => {
    const log = draft.get('logs', stream)
    if (!log || draft.system.catalogVersion !== catalogVersion || seq <= log.firstSeq) return undefined
    const wanted = draft.shelves.entries(log, log.firstSeq, Math.min(seq, log.seq))
    let { firstSeq, firstOffset, trimmedAt, trimmedBytes } = log
    for (const { place, note, size, records } of await ledger.backend.list(wanted, ENTRIES_MAX)) {
      const [, offset, storedAt, , bytesBefore]: EntryNote = JSON.parse(note)
      firstSeq = place + 1
      firstOffset = offset + records
      trimmedBytes = bytesBefore + size
      if (records > 0) trimmedAt = storedAt
      if (trimmedBytes - log.trimmedBytes >= ENTRY_BYTES_MAX) break
    }
    if (firstSeq === log.firstSeq) return undefined
    const bytes = log.bytes + log.trimmedBytes - trimmedBytes
    draft.amend('logs', stream, { firstSeq, firstOffset, trimmedAt, trimmedBytes, bytes })
    const range = { ...wanted, to: firstSeq }
    draft.discard(range)
    return { range, more: firstSeq < wanted.to }
  })
  // At once, since the disk may be full. The garbage names them too, in case this is cut short.
  if (trimmed && !isHeld(ledger)) await dropAll(ledger.backend, [trimmed.range])
  return trimmed?.more ?? false
}

export async function tidy(ledger: Ledger, expired: Expired): Promise<boolean> {
  await ledger.look()
  const hasOldKeys = oldKeysIn(ledger.replica, expired) !== undefined
  if (hasOldKeys) await ledger.change((draft) => forgetKeys(draft, ledger.backend, expired))
  await dropAbandoned(ledger)
  if (lapsedHolds(ledger.replica, ledger.time.now()).length > 0) await ledger.change(dropLapsedHolds)
  const hasGarbage = await collectGarbage(ledger, expired.graceMs)
  return (await ledger.backend.tidy()) || hasGarbage || oldKeysIn(ledger.replica, expired) !== undefined
}

/** A copy is being made, of what was in use when it began. */
function isHeld({ replica, time }: Ledger): boolean {
  return replica.all('holds').some(([, until]) => until > time.now())
}

/** Left by copies that died. */
function lapsedHolds(rows: Pick<Draft, 'all'>, now: number): string[] {
  return rows.all('holds').flatMap(([holder, until]) => (until <= now ? holder : []))
}

function dropLapsedHolds(draft: Draft): void {
  for (const holder of lapsedHolds(draft, draft.now)) draft.set('holds', holder, undefined)
}

async function dropAll(backend: Backend, spans: Span[]): Promise<void> {
  while (await backend.drop(spans));
}

function oldKeysIn(rows: Pick<Draft, 'all'>, { storedBefore }: Expired): string | undefined {
  return rows.all('logs').find(([, { keys }]) => keys.first < keys.next && keys.oldestAt < storedBefore)?.[0]
}

async function forgetKeys(draft: Draft, backend: Backend, expired: Expired): Promise<void> {
  const stream = oldKeysIn(draft, expired)
  if (stream === undefined) return
  const log = draft.get('logs', stream)!
  const { shelves } = draft
  const labels = await backend.list(shelves.keys(log), KEYS_MAX)
  const keys = labels.length > 0 ? { ...log.keys } : { ...log.keys, first: log.keys.next }
  for (const { place, note } of labels) {
    const [digest, , , storedAt]: KeyNote = JSON.parse(note)
    keys.oldestAt = storedAt
    if (storedAt >= expired.storedBefore) break
    keys.first = place + 1
    draft.discard({ ...shelves.keys(log, digest), to: keys.first })
  }
  draft.discard({ ...shelves.keys(log), to: keys.first })
  draft.amend('logs', stream, { keys })
}

async function collectGarbage(ledger: Ledger, graceMs: number): Promise<boolean> {
  const { backend, replica, time } = ledger
  const { first, next } = replica.get('garbage', '') ?? { first: 0, next: 0 }
  if (first === next || isHeld(ledger)) return false
  const items = await backend.read({ shelf: GARBAGE_SHELF, from: first, to: next }, GARBAGE_BYTES_MAX)
  const young = items.findIndex(({ note }) => graceMs > 0 && JSON.parse(note) > time.now() - graceMs)
  if (young === 0) return false
  const due = young < 0 ? items : items.slice(0, young)
  const spans = due.flatMap(({ bytes }): Span[] => JSON.parse(new TextDecoder().decode(bytes)))
  if (spans.length > 0 && (await backend.drop(spans))) return true
  // With none, they were dropped by a call that got no further.
  const passed = (due.at(-1)?.place ?? next - 1) + 1
  await dropAll(backend, [{ shelf: GARBAGE_SHELF, from: 0, to: passed }])
  await ledger.change((draft) =>
    draft.amend('garbage', '', { first: Math.max(passed, draft.get('garbage', '')!.first) }),
  )
  return young < 0 && passed < next
}

/** What processes left behind when they died. */
async function dropAbandoned({ backend, replica, time }: Ledger): Promise<void> {
  const lastEpoch = replica.get('counters', '')?.epoch ?? 0
  const claimed = new Set(replica.all('instances').map(([, { epoch }]) => epoch))
  const longAgo = time.now() - ABANDONED_MS
  for (const { owner, uploadedAt } of await backend.looseOwners()) {
    const epoch = owner.startsWith(CLAIM_OWNER) ? Number(owner.slice(CLAIM_OWNER.length)) : undefined
    if (epoch === undefined ? uploadedAt < longAgo : epoch <= lastEpoch && !claimed.has(epoch))
      await backend.dropLoose(owner)
  }
  const members = replica.names('hosts').map(leaseIdOf)
  const stray = (await backend.leases()).filter(({ id, expiresAt }) => expiresAt < longAgo && !members.includes(id))
  if (stray.length > 0) await backend.dropLeases(stray.map(({ id }) => id))
}
