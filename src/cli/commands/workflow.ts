import { type Command, InvalidArgumentError, Option } from 'commander'
import { instanceCount } from '../../define/check.js'
import { addName, argOption, checked, parseCount, parseModuleFile, resourceOption } from '../options.js'
import { say } from '../output.js'
import { withExistingStore } from '../store.js'

export function registerWorkflow(program: Command): void {
  const workflow = program.command('workflow').description('plan and run annotated batch workflows')
  const onFile = (name: string): Command =>
    workflow
      .command(name)
      .argument('<file>', 'a file that exports a workflow', (path) => parseModuleFile(path)[0])
      .option(
        '--nodes <n>',
        'how many replicas may work at once (default: the capacity of the hosts that are up, else the cores)',
        (text) => checked(parseCount(text), instanceCount),
      )
      .addOption(argOption())
      .addOption(new Option('--distribution <way>', 'how outputs are laid over shards').choices(['hash', 'range']))
      .option('--name <workflow>', 'which one, if the file exports several')

  onFile('plan')
    .description('show how a workflow would be made parallel, and why; changes nothing')
    .addOption(new Option('--format <format>', 'by default text').choices(['text', 'json', 'mermaid']))
    .addOption(new Option('--mermaid', 'short for --format mermaid').implies({ format: 'mermaid' }))
    .action(async (file, flags, command) => (await import('../workflow/plan.js')).plan(file, flags, command))
  onFile('run')
    .description('run a workflow on the hosts that are up, or else in this process; resumes an unfinished run')
    .option('--print <collection>', 'print a collection that it makes; may be repeated', addName)
    .option('--price <amount>', 'of one node for one hour, for the cost', parsePrice)
    .option('--fresh', 'start again instead of resuming')
    .addOption(resourceOption())
    .action(async (file, flags, command) => (await import('../workflow/run.js')).run(file, flags, command))
  workflow
    .command('list')
    .description('show the latest run of each workflow')
    .action(async (_flags, command) => (await import('../workflow/list.js')).list(command))
  workflow
    .command('remove')
    .description('stop and forget the run of a workflow; the outputs that it has written stay')
    .argument('<name>')
    .action(async (name, _flags, command) => {
      await withExistingStore(command, (watershed) => watershed.removeWorkflow(name))
      say(`Removed the run of "${name}".`)
    })
}

function parsePrice(text: string): number {
  if (/^(?:\d+\.?\d*|\.\d+)$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a number with no currency, such as 0.12.')
}
