import { dateOn, machineNow } from '../model/clock.js'

/** Less than this is no more than the error of measuring it. */
export const SKEW_MS_MIN = 20

const MachineDate = Date

/**
 * Makes `Date` in this thread tell the store's time. The engine's timers and users' own stamps then agree on all hosts,
 * whatever their clocks say.
 */
export function followStoreTime(skewMs: number): void {
  if (Math.abs(skewMs) >= SKEW_MS_MIN) globalThis.Date = dateOn(MachineDate, () => machineNow() + skewMs)
  else if (Date !== MachineDate) globalThis.Date = MachineDate
}
