import type { Command } from 'commander'
import { Unreachable } from '../../model/errors.js'
import { withoutSecrets } from '../../store/url.js'
import { say } from '../output.js'
import { isNoStore, storeLocation, withExistingStore } from '../store.js'

export function registerStop(program: Command): void {
  program
    .command('stop')
    .description("stop this machine's hosts at a commit")
    .option('--name <host>', 'stop only this host, on whichever machine it runs')
    .action(stop)
}

async function stop({ name }: { name?: string }, command: Command): Promise<void> {
  const store = storeLocation(command)
  const { leaveStopNote } = await import('../parent/stop-note.js')
  try {
    const hosts = await withExistingStore(command, (watershed) => {
      leaveStopNote(store, name)
      return watershed.stop({ name })
    })
    if (hosts.length === 0) say('No host was running on this machine.')
    for (const host of hosts) say(`Host "${host}" has stopped.`)
  } catch (error) {
    // A script that tidies up may call this before anything has made the store.
    if (name === undefined && isNoStore(error))
      return say(`No host was running: there is no store in ${withoutSecrets(store)}.`)
    if (!(error instanceof Unreachable)) throw error
    leaveStopNote(store, name)
    throw new Unreachable(`${error.message} To stop a host without its store, send its process SIGTERM.`)
  }
}
