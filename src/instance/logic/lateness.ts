import { ValueError } from '../../model/errors.js'
import type { Slot } from '../../model/slots.js'
import type { Call } from '../calls/call.js'
import type { StateTable } from '../state/table.js'

/** An end is no watermark, since the stream may go on. So each slot keeps how far ends have closed it. */
interface Closed {
  until: number
}

export function closeUntil(table: StateTable, slot: Slot, until: number): void {
  const cell = table.slotCells[slot]!
  if (cell.state === undefined || (cell.state as Closed).until < until) table.open(cell).hold({ until })
}

/** Whether the call's record is on time. A late one is written to the module's stream of late records. */
export function isOnTime(call: Call): boolean {
  const { time, delivery, cell, surroundings } = call
  if (Number.isNaN(time)) {
    throw new ValueError(
      `The record has no valid event time. Give "time" to whatever writes "${delivery!.input.stream}".`,
    )
  }
  const closed = surroundings.table.slotCells[cell!.slot]!.state as Closed | undefined
  if (!call.late && time >= delivery!.watermarks[cell!.slot]! && (closed === undefined || time >= closed.until))
    return true
  surroundings.outbox.addLate(delivery!.original(call.row))
  return false
}
