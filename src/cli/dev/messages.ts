// What dev says of saves. With `keys`, its advice names a key press, and otherwise a command.
import { inspect } from 'node:util'
import { WatershedError } from '../../model/errors.js'
import { sayAdded } from '../added.js'
import { say } from '../output.js'
import { quoted, shellWord } from '../wording.js'
import { type ModuleFile, shown, UpgradeRefused } from './add-files.js'
import type { Outcome } from './project.js'

export const KEYS = 'Keys: r reprocesses history in the modules last saved, a in all of them; q quits.'

export const NO_MODULES =
  'There are no module files yet. Save one that exports a defineModule({ … }), or write a starter with "watershed init".'

export function textOf(error: unknown): string {
  return error instanceof WatershedError ? error.message : inspect(error)
}

/** `live` are the files whose old code runs. */
export function sayOutcome({ modules, warnings, news }: Outcome, live: Set<string>, keys: boolean): void {
  sayAdded({ modules, warnings })
  for (const { path, names, trouble } of news)
    if (!trouble && names.length === 0) say(`${shown(path)} exports no module.`)
  // A broken import breaks each file that uses it in the same way.
  const byCause = new Map<string, ModuleFile[]>()
  for (const file of news.filter(({ trouble }) => trouble)) {
    const cause = textOf(file.trouble).replace(`${file.path} cannot be loaded.\n`, '')
    byCause.set(cause, [...(byCause.get(cause) ?? []), file])
  }
  for (const [cause, files] of byCause) {
    const oldCode = files.some(({ path }) => live.has(path)) ? ' The old code runs on.' : ''
    say(`error: Could not apply ${files.map(({ path }) => shown(path)).join(', ')}.${oldCode}`)
    say(cause.replace(/^/gm, '  '))
    const { trouble } = files[0]!
    if (!(trouble instanceof UpgradeRefused)) continue
    if (keys)
      say(`Or press x to drop the state and results of ${quoted(trouble.modules)}, and start afresh from history.`)
    else for (const name of trouble.modules) say(`To drop its state and start it afresh: ${removal(name)}`)
  }
}

export function sayShelved(names: string[], keys: boolean): void {
  for (const name of names) {
    const drop = keys ? 'Press x to remove it.' : `To drop it: ${removal(name)}`
    say(`Paused "${name}", which no file defines any more. It keeps its state, and goes on if it comes back. ${drop}`)
  }
}

export function reprocessingAdvice(name: string, keys: boolean): string {
  if (keys) return 'The new code takes new records. Press r to run history through it too.'
  return `The new code takes new records. To run history through it too: watershed reset ${shellWord(name)} --outputs reset`
}

function removal(name: string): string {
  return `watershed remove ${shellWord(name)}`
}
