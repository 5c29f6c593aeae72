import { open } from 'node:fs/promises'

/** Of a file, or of the names in a folder. Never for an open database: closing a file drops the process's locks on it. */
export async function syncToDisk(path: string): Promise<void> {
  // Windows can sync neither a folder nor a file that is open for reading.
  const onWindows = process.platform === 'win32'
  const handle = await open(path, onWindows ? 'r+' : 'r').catch((error) =>
    onWindows ? undefined : Promise.reject(error),
  )
  try {
    await handle?.sync()
  } finally {
    await handle?.close()
  }
}
