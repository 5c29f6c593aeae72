import { createHash, randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { statOf } from '../../../connectors/read/find-files.js'
import { syncFolders } from '../../../connectors/write/locked-file.js'

const PERMISSIONS = 0o777

/** Hidden, so that no glob takes it, and of one length, however long the target's name is. */
function prefixOf(target: string): string {
  return `.watershed-${createHash('sha256').update(basename(target)).digest('hex').slice(0, 12)}-`
}

/** Each attempt has a draft of its own, so one that is still alive can neither spoil the next nor publish after it. */
export function newDraft(target: string): string {
  return join(dirname(target), `${prefixOf(target)}${randomUUID()}.tmp`)
}

/** Makes the target's folder if it is missing, and removes the drafts of earlier attempts. */
export function prepareFolder(target: string): void {
  const folder = dirname(target)
  const firstMade = mkdirSync(folder, { recursive: true })
  if (firstMade !== undefined) syncFolders(folder, dirname(firstMade))
  const prefix = prefixOf(target)
  for (const name of readdirSync(folder)) if (name.startsWith(prefix)) rmSync(join(folder, name), { force: true })
}

/** Durably, and with the permissions of the file that it is to replace. */
export async function writeDraft(
  draft: string,
  target: string,
  pieces: AsyncIterable<Uint8Array>,
): Promise<{ size: number; sha256: string }> {
  const replaced = statOf(target)
  const hash = createHash('sha256')
  let size = 0
  const handle = await open(draft, 'wx')
  try {
    if (replaced !== undefined) await handle.chmod(replaced.mode & PERMISSIONS)
    for await (const piece of pieces) {
      hash.update(piece)
      size += piece.length
      await handle.writeFile(piece)
    }
    await handle.sync()
  } finally {
    await handle.close()
  }
  return { size, sha256: hash.digest('hex') }
}
