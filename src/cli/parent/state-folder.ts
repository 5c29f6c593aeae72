import { createHash } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, join, resolve } from 'node:path'
import { kindOf } from '../../store/location.js'
import { withoutSecrets } from '../../store/url.js'

const WORD_LENGTH_MAX = 60

/** Where this machine keeps its logs and notes about a store. That of a URL may not exist yet. */
export function stateFolderOf(store: string): string {
  if (kindOf(store) === 'folder') return resolve(store)
  return join(userStateFolder(), 'watershed', fileWord(withoutSecrets(store)))
}

/** Never makes the folder of a store, which may have been deleted on purpose. */
export function makeStateFolder(store: string): void {
  if (kindOf(store) !== 'folder') mkdirSync(stateFolderOf(store), { recursive: true, mode: 0o700 })
}

export function logOf(store: string, host: string | undefined): string {
  const own = host !== undefined && kindOf(store) !== 'folder'
  return join(stateFolderOf(store), own ? `host-${fileWord(host)}.log` : 'host.log')
}

/** Any text as part of a file's name. Where some of it is lost, a hash keeps different texts apart. */
export function fileWord(text: string): string {
  const word = text.replace(/[^\w.-]+/g, '-').slice(0, WORD_LENGTH_MAX)
  return word === text ? word : `${word}-${createHash('sha256').update(text).digest('hex').slice(0, 12)}`
}

function userStateFolder(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return XDG_STATE_HOME
  return (process.platform === 'win32' && LOCALAPPDATA) || join(homedir(), '.local', 'state')
}
