import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

export interface Measurement {
  seconds: number
  /** Of the largest single process. */
  peakRssMib: number
  /** Without start-up, if the program prints that. */
  jobSeconds?: number
}

const TIME = '/usr/bin/time'

/** Runs a command to its end and gives its output, or throws with its messages. */
export function execute([program, ...args]: string[]): string {
  const { status, error, stdout, stderr } = spawnSync(program!, args, { encoding: 'utf8', maxBuffer: 1 << 28 })
  if (status !== 0) throw new Error(`This failed: ${program} ${args.join(' ')}\n${error?.message ?? stdout + stderr}`)
  return stdout
}

/** Times the whole process, start-up included. Node.js cannot see a child's peak memory, so `time` reports it. */
export function measure(command: string[], scratch: string): Measurement {
  if (!existsSync(TIME)) throw new Error(`The benchmark reads peak memory from ${TIME}. Install the package "time".`)
  const reportPath = join(scratch, 'time.txt')
  const isMac = process.platform === 'darwin'
  const began = performance.now()
  const printed = execute([TIME, '-o', reportPath, ...(isMac ? ['-l'] : ['-f', '%M maximum resident']), ...command])
  const seconds = (performance.now() - began) / 1000
  const peak = Number(/(\d+) +maximum resident/.exec(readFileSync(reportPath, 'utf8'))?.[1])
  const job = /job_seconds=([\d.]+)/.exec(printed)?.[1]
  return { seconds, peakRssMib: peak / (isMac ? 1024 * 1024 : 1024), jobSeconds: job ? Number(job) : undefined }
}
