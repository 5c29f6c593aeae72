import type { Command } from 'commander'
import { say } from '../output.js'
import { storeFolder, withExistingStore } from '../store.js'

export function registerStop(program: Command): void {
  program.command('stop').description("stop this machine's hosts at a commit").action(stop)
}

async function stop(_flags: object, command: Command): Promise<void> {
  const { leaveStopNote } = await import('../parent/stop-note.js')
  const hosts = await withExistingStore(command, (watershed) => {
    leaveStopNote(storeFolder(command))
    return watershed.stop()
  })
  if (hosts.length === 0) say('No host was running on this machine.')
  for (const host of hosts) say(`Host "${host}" has stopped.`)
}
