import { constants, setPriority } from 'node:os'

/** For good, so the thread must do nothing but batch work. Elsewhere than on Linux it would lower the whole process. */
export function lowerThreadPriority(): void {
  if (process.platform === 'linux') setPriority(constants.priority.PRIORITY_LOW)
}
