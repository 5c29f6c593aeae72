import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { say } from '../output.js'
import { storeFolder, withExistingStore } from '../store.js'

export function registerStop(program: Command): void {
  program.command('stop').description("stop this machine's hosts at a commit").action(stop)
}

async function stop(_flags: object, command: Command): Promise<void> {
  // A script that tidies up may call this before anything has made the store.
  if (!existsSync(storeFolder(command)))
    return say(`No host was running: there is no store in ${storeFolder(command)}.`)
  const { leaveStopNote } = await import('../parent/stop-note.js')
  const hosts = await withExistingStore(command, (watershed) => {
    leaveStopNote(storeFolder(command))
    return watershed.stop()
  })
  if (hosts.length === 0) say('No host was running on this machine.')
  for (const host of hosts) say(`Host "${host}" has stopped.`)
}
