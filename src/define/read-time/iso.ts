import { offsetMs, type Zone } from './zone.js'

const ISO = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$/i
const [ZERO, COLON, POINT, COMMA] = [48, 58, 46, 44]
const DAY_MS = 86_400_000

/** Gives epoch milliseconds of ISO 8601 text, or NaN. Text that names no zone is in `zone`. */
export function isoReader(zone: Zone): (text: string) => number {
  // Records mostly share their day with the one before, and the calendar is the slow part.
  let knownDay = -1
  let dayStart = Number.NaN
  return (text) => {
    if (!ISO.test(text)) return Number.NaN
    const day = pair(text, 0) * 1e6 + pair(text, 2) * 1e4 + pair(text, 5) * 100 + pair(text, 8)
    if (day !== knownDay) {
      const date = new Date(text.slice(0, 10))
      knownDay = day
      // Date would roll 30 February over into March.
      dayStart = date.getUTCDate() === day % 100 ? date.getTime() : Number.NaN
    }
    if (Number.isNaN(dayStart)) return dayStart
    if (text.length === 10) return zone(dayStart)

    const hasSeconds = text.length > 16 && text.charCodeAt(16) === COLON
    const minutes = pair(text, 14)
    const seconds = hasSeconds ? pair(text, 17) : 0
    // A leap second is counted as the one before it, which keeps it in its minute.
    let sinceMidnight = ((pair(text, 11) * 60 + minutes) * 60 + Math.min(seconds, 59)) * 1000
    let at = hasSeconds ? 19 : 16
    if (at < text.length && (text.charCodeAt(at) === POINT || text.charCodeAt(at) === COMMA)) {
      for (let weight = 100; ++at < text.length; weight = Math.floor(weight / 10)) {
        const digit = text.charCodeAt(at) - ZERO
        if (digit < 0 || digit > 9) break
        sinceMidnight += digit * weight
      }
    }
    if (minutes > 59 || seconds > 60 || sinceMidnight > DAY_MS) return Number.NaN
    const wall = dayStart + sinceMidnight
    if (at === text.length) return zone(wall)
    return text[at] === 'Z' ? wall : wall - offsetMs(text.slice(at).trimStart())
  }
}

function pair(text: string, at: number): number {
  return (text.charCodeAt(at) - ZERO) * 10 + text.charCodeAt(at + 1) - ZERO
}
