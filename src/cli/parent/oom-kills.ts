import { readFileSync } from 'node:fs'
import { join } from 'node:path'

function textOf(path: string): string {
  try {
    return readFileSync(path, 'latin1')
  } catch {
    return ''
  }
}

/**
 * How many processes Linux has killed for their memory: in this control group if that can be told, else on the
 * whole machine. Always 0 on other systems.
 */
export function countOomKills(root = '/'): number {
  const groups = textOf(join(root, 'proc/self/cgroup'))
  const version1 = /^\d+:memory:(.*)$/m.exec(groups)?.[1]
  const version2 = /^0::(.*)$/m.exec(groups)?.[1]
  const counters = [
    ...(version1 ? [`sys/fs/cgroup/memory${version1}/memory.oom_control`] : []),
    ...(version2 ? [`sys/fs/cgroup${version2}/memory.events`] : []),
    'proc/vmstat',
  ]
  for (const counter of counters) {
    const count = /^oom_kill (\d+)$/m.exec(textOf(join(root, counter)))?.[1]
    if (count !== undefined) return Number(count)
  }
  return 0
}

const SAMPLE_MS = 5000

/** Tells whether there has been such a kill lately. A large process takes seconds to go after its kill is counted. */
export class OomWatch {
  private newer = countOomKills()
  private older = this.newer
  private readonly timer = setInterval(() => {
    this.older = this.newer
    this.newer = countOomKills()
  }, SAMPLE_MS)

  finish(): boolean {
    clearInterval(this.timer)
    return countOomKills() > this.older
  }
}
