import type { Command } from 'commander'
import { UsageError } from '../../model/errors.js'
import { sayAdded } from '../added.js'
import { argOption, type GlobalOptions, type Pairs, parseModuleFile } from '../options.js'
import { say } from '../output.js'
import { printJson } from '../print-json.js'
import { stopSignal } from '../signals.js'
import { storeFolder, withStore } from '../store.js'

interface Flags extends GlobalOptions {
  detach?: boolean
  name?: string
  arg?: Pairs
}

export function registerStart(program: Command): void {
  program
    .command('start')
    .description("run a host for the store's modules, until it is stopped; a host that crashes is started again")
    .argument('[files...]', 'files to add first', parseModuleFile)
    .option('--detach', 'run in the background, logging to host.log in the store, and return once it is ready')
    .option('--name <host>', 'the name of this host')
    .addOption(argOption())
    .action(start)
}

async function start(files: string[], _flags: Flags, command: Command): Promise<void> {
  const { detach, name, arg, json } = command.optsWithGlobals<Flags>()
  if (arg && files.length === 0) throw new UsageError('--arg applies to the files being added. Name at least one.')
  const store = storeFolder(command)
  if (!detach) {
    const { Parent } = await import('../parent/parent.js')
    process.exitCode = await new Parent({ store, name, files, args: arg }).keepHost()
    return
  }

  const signal = stopSignal()
  // Here, so that what there is to say of the files goes to the terminal.
  await withStore({ store }, async (watershed) => {
    if (files.length > 0) sayAdded(await watershed.add(files, { args: arg }))
  })
  const { detachHost } = await import('../parent/detach.js')
  const host = await detachHost({ store, name }, signal)
  say(`Host "${host.name}" is ready (process ${host.pid}). Its log is ${host.log}`)
  if (json) await printJson(host)
}
