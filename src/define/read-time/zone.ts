import { didYouMean, UsageError } from '../../model/errors.js'

/** Turns what a zone's clocks show, counted as if it were UTC, into epoch milliseconds. */
export type Zone = (wall: number) => number

const OFFSET = /^(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?$/i
const UTC = /^(?:Z|UTC|GMT)$/i
/** Intl accepts these, but takes BST for Bangladesh. The exceptions are IANA names. */
const ABBREVIATION = /^(?!CET|EET|WET|MET|EST|MST|HST)[A-Z]{2}T$/i
const DAY_MS = 86_400_000
const KNOWN_DAYS_MAX = 10_000

/** How far ahead of UTC an offset such as `+02:00` is, or NaN. */
export function offsetMs(text: string): number {
  const match = OFFSET.exec(text)
  if (match === null) return UTC.test(text) ? 0 : Number.NaN
  const minutes = Number(match[2]) * 60 + Number(match[3] ?? 0)
  return minutes < 24 * 60 ? (match[1] === '-' ? -60_000 : 60_000) * minutes : Number.NaN
}

export async function zoneNamed(subject: string, name = 'UTC'): Promise<Zone> {
  const fixed = offsetMs(name)
  if (!Number.isNaN(fixed)) return (wall) => wall - fixed
  const { IANAZone } = await import('luxon')
  if (ABBREVIATION.test(name) || !IANAZone.isValidZone(name)) {
    throw new UsageError(
      `${subject} has the unknown zone "${name}". Give an IANA name such as 'Europe/Oslo', or an offset such as '+02:00'.` +
        didYouMean(name, Intl.supportedValuesOf('timeZone')),
    )
  }
  const zone = IANAZone.create(name)
  return changingZone((time) => Math.round(zone.offset(time) * 60_000))
}

/**
 * A time that the clocks show twice is the first, and one that they skip keeps the offset from before.
 * Luxon's own choice depends on today's date, so a replay could differ.
 */
function changingZone(offsetAt: (time: number) => number): Zone {
  const aroundDay = new Map<number, [before: number, after: number]>()
  return (wall) => {
    const day = Math.floor(wall / DAY_MS)
    let offsets = aroundDay.get(day)
    if (offsets === undefined) {
      if (aroundDay.size === KNOWN_DAYS_MAX) aroundDay.clear()
      offsets = [offsetAt((day - 1) * DAY_MS), offsetAt((day + 2) * DAY_MS)]
      aroundDay.set(day, offsets)
    }
    const [before, after] = offsets
    if (before === after || offsetAt(wall - before) === before) return wall - before
    return wall - (offsetAt(wall - after) === after ? after : before)
  }
}
