import type { Command } from 'commander'
import { say } from '../output.js'
import { withExistingStore } from '../store.js'

export function registerPause(program: Command): void {
  program
    .command('pause')
    .description('stop a module at a commit, keeping its position and state')
    .argument('<module>')
    .action(pause)
}

async function pause(module: string, _flags: object, command: Command): Promise<void> {
  await withExistingStore(command, (watershed) => watershed.pause(module))
  say(`Paused "${module}".`)
}
