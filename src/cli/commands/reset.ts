import { type Command, Option } from 'commander'
import type { ResetOptions } from '../../client/types.js'
import { fromOption } from '../options.js'
import { say } from '../output.js'
import { withExistingStore } from '../store.js'
import { quoted } from '../wording.js'

export function registerReset(program: Command): void {
  const outputs = new Option(
    '--outputs <choice>',
    'reset: empty its outputs and reset the modules that read them; keep: leave the old results',
  )
  program
    .command('reset')
    .description("clear a module's state and have it read its inputs again")
    .argument('<module>')
    .addOption(fromOption('where to read from again'))
    .addOption(outputs.choices(['reset', 'keep']))
    .action(reset)
}

async function reset(module: string, options: ResetOptions, command: Command): Promise<void> {
  const { modules, streams } = await withExistingStore(command, (watershed) => watershed.reset(module, options))
  say(`Reset ${quoted(modules)}.`)
  if (streams.length > 0) say(`Emptied ${quoted(streams)}.`)
}
