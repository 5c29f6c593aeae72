const closers = new Set<() => void>()

function closeAll(): void {
  for (const close of closers) close()
}

/** Runs `close` when the process exits, through one listener for any number of stores. Returns a way to cancel. */
export function closeAtExit(close: () => void): () => void {
  if (closers.size === 0) process.on('exit', closeAll)
  closers.add(close)
  return () => {
    closers.delete(close)
    if (closers.size === 0) process.off('exit', closeAll)
  }
}
