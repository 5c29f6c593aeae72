import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Command } from 'commander'
import { UsageError } from '../../model/errors.js'
import { kindOf } from '../../store/location.js'
import { argOption, capacityOption, type HostFlags, type Pairs, resourceOption } from '../options.js'
import { adviseStore } from '../output.js'
import { type ServingFlags, servingOf, withServingFlags } from '../serving.js'
import { storeLocation } from '../store.js'
import { shellWord } from '../wording.js'

interface Flags extends HostFlags, ServingFlags {
  reprocess?: boolean
  arg?: Pairs
}

export function registerDev(program: Command): void {
  const command = program
    .command('dev')
    .description("run a folder's modules, with a link to the console, and apply each file as it is saved")
    .argument('[dir]', 'the project, from which all relative paths start', '.')
    .option('--reprocess', 'after each upgrade, empty the results and make them again from history')
    .addOption(resourceOption())
    .addOption(capacityOption())
    .addOption(argOption())
  withServingFlags(command).action(dev)
}

async function dev(dir: string, flags: Flags, command: Command): Promise<void> {
  const store = enter(dir, storeLocation(command))
  adviseStore(store)
  const { resource: resources, capacity, arg: args = {}, reprocess = false } = flags
  const serving = servingOf(flags)
  const [{ Parent }, { devName, withDevToken }, { hasKeyboard, listenForKeys }] = await Promise.all([
    import('../parent/parent.js'),
    import('../dev/token.js'),
    import('../dev/keyboard.js'),
  ])
  const host = { name: devName(), resources, capacity, ...serving }
  process.exitCode = await withDevToken(store, (token) => {
    const keys = hasKeyboard()
    const parent = new Parent({ store, host, dev: { token, args, reprocess, keys } })
    const stopListening = keys ? listenForKeys((key) => parent.passOn({ key })) : undefined
    return parent.keepHost().finally(stopListening)
  })
}

/** Makes the project the working folder. Returns the store in a form that also holds where the user stands. */
function enter(dir: string, store: string): string {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`There is no folder "${dir}". Start a project there with: watershed init ${shellWord(dir)}`)
  const before = process.cwd()
  process.chdir(dir)
  return kindOf(store) === 'folder' && process.cwd() !== before ? resolve(store) : store
}
