import { randomBytes, randomUUID } from 'node:crypto'
import { WatershedError } from '../../model/errors.js'
import { ALL_SLOTS } from '../../model/slots.js'
import type { Range } from '../backend.js'
import type { Draft } from './draft.js'
import type { Ledger } from './ledger.js'
import { joined, layoutOf } from './load-state.js'
import { piecesOf } from './reading.js'
import type { Replica } from './replica.js'
import { leave } from './rules/hosts.js'
import type { KeyNote } from './shelves.js'
import type { Table } from './tables.js'

const HOLD_MS = 5 * 60_000
/** These belong to a database, not to the system in it. */
const UNCOPIED: readonly Table[] = ['system', 'garbage', 'receipts', 'holds']

/** Items go to shelves of a new era, where nothing sees them until the last commit replaces the rows. */
export async function copy(source: Ledger, target: Ledger): Promise<void> {
  const holder = randomUUID()
  let heldAt = 0
  const hold = async (until: number | undefined): Promise<void> => {
    heldAt = source.time.now()
    // A store whose disk is full can still be copied. If an item goes meanwhile, the copy fails.
    await source.change((draft) => draft.set('holds', holder, until && draft.now + until)).catch(() => {})
  }
  await hold(HOLD_MS)
  try {
    await source.look()
    const rows = source.replica.copy()
    const era = `${randomBytes(4).toString('hex')}/`
    const inEra = (work: (draft: Draft) => void): Promise<void> =>
      target.change(
        (draft) => {
          if (draft.system.nextEra !== era)
            throw new WatershedError('Another restore into this store has begun. Wait for it.')
          work(draft)
        },
        () => true,
      )
    await target.change(
      (draft) => beginEra(draft, era),
      () => true,
    )
    for (const { range, what, keyShelf } of rangesIn(rows)) {
      const moved = (shelf: string): string => era + shelf.slice(rows.system.era.length)
      for await (const items of piecesOf(source.backend, range, what)) {
        await inEra((draft) => {
          for (const { place, note, bytes, records } of items) {
            draft.put(moved(range.shelf), place, JSON.parse(note), bytes, records)
            if (keyShelf) draft.put(moved(keyShelf(JSON.parse(note))), place, JSON.parse(note))
          }
        })
        if (source.time.now() - heldAt > HOLD_MS / 5) await hold(HOLD_MS)
      }
    }
    await inEra((draft) => replaceRows(draft, target.replica.tableNames, rows, era))
  } finally {
    await hold(undefined)
  }
}

function beginEra(draft: Draft, nextEra: string): void {
  const { system } = draft
  // Left by a copy that was cut short.
  if (system.nextEra !== undefined) draft.discard({ prefix: system.nextEra })
  draft.set('system', '', { ...system, nextEra })
}

function* rangesIn(rows: Replica): Generator<{ range: Range; what: string; keyShelf?(note: KeyNote): string }> {
  const { shelves } = rows
  const locals = rows.all('instances').flatMap(([, { local }]) => (typeof local === 'number' ? local : []))
  for (const place of new Set([...rows.all('code').map(([, place]) => place), ...locals])) {
    yield { range: shelves.value(place), what: "A module's code or checkpoint" }
  }
  for (const [module] of rows.all('states')) {
    const { snapshots, chains } = layoutOf(rows, module, ALL_SLOTS)
    for (const range of [...joined(snapshots.map((each) => each.range)), ...chains.map((each) => each.range)])
      yield { range, what: `The state of the module "${module}"` }
  }
  for (const [stream, log] of rows.all('logs')) {
    const what = `The stream "${stream}"`
    yield { range: shelves.entries(log), what }
    yield { range: shelves.keys(log), what, keyShelf: ([digest]) => shelves.keys(log, digest).shelf }
  }
}

function replaceRows(draft: Draft, tables: Table[], rows: Replica, era: string): void {
  const before = { ...draft.system, epoch: draft.get('counters', '')?.epoch ?? 0 }
  for (const table of new Set([...tables, ...rows.tableNames])) {
    if (UNCOPIED.includes(table)) continue
    for (const name of [...draft.names(table), ...rows.names(table)]) draft.set(table, name, rows.get(table, name))
  }
  // Nothing that was decided for the old system may hold for this one.
  const { epoch, id } = rows.get('counters', '') ?? { epoch: 0, id: 0 }
  const catalogVersion = Math.max(rows.system.catalogVersion, before.catalogVersion && before.catalogVersion + 1)
  draft.set('counters', '', { epoch: Math.max(epoch, before.epoch), id })
  draft.set('system', '', { catalogVersion, era })
  draft.discard({ prefix: before.era })
  for (const host of draft.names('hosts')) leave(draft, host)
}
