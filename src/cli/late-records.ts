import type { RunResult } from '../client/types.js'
import { stringify } from '../records/text.js'
import { say } from './output.js'
import { commandLine, counted, shortened } from './wording.js'

const SHOWN_LENGTH_MAX = 300

/** `store` is undefined for a temporary one. */
export function sayLate({ module, stream, count, first }: RunResult['late'][number], store: string | undefined): void {
  say(`${counted(count, 'record')} ${count === 1 ? 'was' : 'were'} late in "${module}", and left out. The first:`)
  say(`  ${shortened(stringify(first), SHOWN_LENGTH_MAX)}`)
  say(
    store === undefined
      ? `To see them all, run with --print ${stream}.`
      : `Read them with: ${commandLine(['read', stream], store)}`,
  )
  say('To wait longer for such records, raise "lateness" where their event time is given.')
}
