import type { AddResult } from '../client/types.js'
import { say } from './output.js'
import { quoted } from './wording.js'

const VERBS = { added: 'Added', upgraded: 'Upgraded', unchanged: 'Unchanged:' }

export function sayAdded({ modules, warnings }: AddResult): void {
  for (const [change, verb] of Object.entries(VERBS)) {
    const names = modules.filter((module) => module.change === change).map((module) => module.name)
    if (names.length > 0) say(`${verb} ${quoted(names)}.`)
  }
  for (const warning of warnings) say(`warning: ${warning}`)
}
