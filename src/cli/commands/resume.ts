import type { Command } from 'commander'
import { say } from '../output.js'
import { withExistingStore } from '../store.js'

export function registerResume(program: Command): void {
  program.command('resume').description('let a paused module go on').argument('<module>').action(resume)
}

async function resume(module: string, _flags: object, command: Command): Promise<void> {
  await withExistingStore(command, (watershed) => watershed.resume(module))
  say(`Resumed "${module}".`)
}
