// How many records each host has written to each stream.
import type { Draft } from '../draft.js'
import type { Rows } from '../replica.js'
import { type Log, tallyName } from '../tables.js'

/** A host that is given no name has a new one at each start. */
const NAMES_MAX = 200
const EARLIER = ''

export function tally(draft: Draft, log: Log, host: string, records: number): void {
  const known = draft.get('tallies', tallyName(log, host))
  if (known === undefined && host !== EARLIER) foldOldest(draft, log)
  draft.set('tallies', tallyName(log, host), { records: (known?.records ?? 0) + records, at: draft.now })
}

export function talliesOf(rows: Rows, log: Log): { host: string; records: number; at: number }[] {
  const start = tallyName(log, '')
  return rows
    .all('tallies')
    .flatMap(([name, row]) => (name.startsWith(start) ? { host: name.slice(start.length), ...row } : []))
}

function foldOldest(draft: Draft, log: Log): void {
  const named = talliesOf(draft, log).filter(({ host }) => host !== EARLIER)
  if (named.length < NAMES_MAX) return
  const { host, records } = named.reduce((oldest, each) => (each.at < oldest.at ? each : oldest))
  draft.set('tallies', tallyName(log, host), undefined)
  tally(draft, log, EARLIER, records)
}
