import { type Command, InvalidArgumentError } from 'commander'
import { instanceCount } from '../../define/check.js'
import type { Count } from '../../define/instances.js'
import { say } from '../output.js'
import { withExistingStore } from '../store.js'
import { counted } from '../wording.js'

export function registerScale(program: Command): void {
  program
    .command('scale')
    .description("change a module's number of instances, keeping its state")
    .argument('<module>')
    .argument(
      '<instances>',
      'how many it is to have, auto to follow its load, or per-host for one on each host that can run it',
      parseInstances,
    )
    .action(scale)
}

function parseInstances(text: string): Count {
  if (text === 'per-host' || text === 'auto') return text
  if (/^\d+$/.test(text) && instanceCount.accepts(Number(text))) return Number(text)
  throw new InvalidArgumentError(`It must be ${instanceCount.expected}, auto or per-host.`)
}

async function scale(module: string, instances: Count, _flags: object, command: Command): Promise<void> {
  await withExistingStore(command, (watershed) => watershed.scale(module, instances))
  const named = { auto: 'follow its load', 'per-host': 'one instance on each host' }
  say(`Scaled "${module}" to ${typeof instances === 'number' ? counted(instances, 'instance') : named[instances]}.`)
}
