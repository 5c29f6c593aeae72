import { mkdtempSync, openSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** A temporary file that is removed at once, so that nothing is left behind however the process ends. */
export function openNamelessFile(): number {
  const folder = mkdtempSync(join(tmpdir(), 'watershed-'))
  try {
    return openSync(join(folder, 'file'), 'w+')
  } finally {
    rmSync(folder, { recursive: true })
  }
}
