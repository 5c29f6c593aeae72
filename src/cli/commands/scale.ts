import { type Command, InvalidArgumentError } from 'commander'
import { instanceCount } from '../../define/check.js'
import type { Instances } from '../../define/needs.js'
import { say } from '../output.js'
import { withExistingStore } from '../store.js'
import { counted } from '../wording.js'

export function registerScale(program: Command): void {
  program
    .command('scale')
    .description("change a module's number of instances, keeping its state")
    .argument('<module>')
    .argument('<instances>', 'how many it is to have, or per-host for one on each host that can run it', parseInstances)
    .action(scale)
}

function parseInstances(text: string): Instances {
  if (text === 'per-host') return text
  if (/^\d+$/.test(text) && instanceCount.accepts(Number(text))) return Number(text)
  throw new InvalidArgumentError(`It must be ${instanceCount.expected}, or per-host.`)
}

async function scale(module: string, instances: Instances, _flags: object, command: Command): Promise<void> {
  await withExistingStore(command, (watershed) => watershed.scale(module, instances))
  say(
    `Scaled "${module}" to ${instances === 'per-host' ? 'one instance on each host' : counted(instances, 'instance')}.`,
  )
}
