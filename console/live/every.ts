export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms))
}

/** Does the work again and again, never two at once, and not while the tab is hidden. Gives the way to stop it. */
export function every(ms: number, work: (signal: AbortSignal) => Promise<void>): () => void {
  const over = new AbortController()
  const { signal } = over
  void (async () => {
    while (!signal.aborted) {
      await work(signal)
      await sleep(ms)
      if (document.hidden)
        await new Promise((shown) => addEventListener('visibilitychange', shown, { once: true, signal }))
    }
  })()
  return () => over.abort()
}
