import { serialFact } from '../../define/read-time/disguised.js'
import { asIso, formatsOf, hasYearLast, isAmbiguous, needsOrder } from '../../define/read-time/spelled.js'
import { valueReaderFor } from '../../define/read-time/value.js'
import { ValueError } from '../../model/errors.js'
import type { TimeField } from '../read/options.js'
import { type CellReader, Misfit, type Reading, valueOfCell } from './cells.js'

/**
 * Reads the column that `time` names. Event time is later taken from each record alone, so what only the whole column
 * shows has to be settled here. Undefined if there is nothing of that kind.
 */
export async function timeCellReader(time: TimeField, reading: Reading | undefined): Promise<CellReader | undefined> {
  const isPlain = time.format === undefined && time.unit === undefined
  if (reading?.type === 'date') return dateReader(time, reading, isPlain)
  if (!isPlain || reading === undefined) return undefined
  if (reading.holdsSerials) return () => new Misfit(serialFact(time.field), true)
  if (reading.type !== 'string' || !reading.inferred) return undefined
  return (cell) => inKnownOrder(cell, time, reading)
}

/** The type 'date', in the zone, format or unit of `time`. */
async function dateReader(time: TimeField, reading: Reading, isPlain: boolean): Promise<CellReader> {
  const timeOf = await valueReaderFor(`The time field "${time.field}"`, time)
  return (cell) => {
    const text = cell.trim()
    if (text === '') return null
    const inUtc = isPlain ? valueOfCell(text, reading) : undefined
    if (inUtc instanceof Misfit || (isPlain && time.zone === undefined)) return inUtc
    try {
      return new Date(timeOf(isPlain ? asIso(text, reading.dateOrder) : text))
    } catch (error) {
      if (!(error instanceof ValueError)) throw error
      return new Misfit('is not a time in the form that "time" gives. Correct one of them.', true)
    }
  }
}

/** Respells a date as ISO 8601 text if it takes the column to tell its order. */
function inKnownOrder(cell: string, { field }: TimeField, { dateOrder }: Reading): string | Misfit {
  const text = cell.trim()
  if (!(dateOrder === 'month-first' ? hasYearLast(text) : needsOrder(text))) return cell
  if (dateOrder !== undefined || !isAmbiguous(text)) return asIso(text, dateOrder) ?? cell
  const way = `Say which: time: { field: '${field}', format }, with ${formatsOf(text)}.`
  return new Misfit(`could have the day or the month first, and the other rows do not settle it. ${way}`, true)
}
