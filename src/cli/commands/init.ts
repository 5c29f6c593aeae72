import { resolve } from 'node:path'
import type { Command } from 'commander'
import { say } from '../output.js'
import { shellWord } from '../wording.js'

export function registerInit(program: Command): void {
  program
    .command('init')
    .description('write a starter project, with a live source, modules and a test; it overwrites nothing')
    .argument('[dir]', 'where to write it', '.')
    .action(init)
}

async function init(dir: string): Promise<void> {
  const { writeStarter } = await import('../init/starter.js')
  const { written, kept, setUp } = writeStarter(dir)
  if (written.length > 0) say(`Wrote ${written.join(', ')}.`)
  if (kept.length > 0) say(`Left as they were: ${kept.join(', ')}.`)
  const enter = resolve(dir) === process.cwd() ? [] : [`cd ${shellWord(dir)}`]
  const dev = kept.includes('package.json') ? 'npx watershed dev' : 'npm run dev'
  say('\nNext:\n')
  for (const line of [...enter, ...setUp, dev]) say(`  ${line}`)
  say('\nThe install is for your editor and the test. If "watershed" is on your path, "watershed dev" needs none.')
}
