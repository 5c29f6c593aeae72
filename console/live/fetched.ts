import { useEffect, useState } from 'preact/hooks'
import { HttpError } from '../../src/remote/index.js'
import { type Query, searchOf } from '../route.js'
import { every } from './every.js'
import { useSystem } from './system.js'

const RETRY_MS = 1000

export interface Fetched<T> {
  value?: T
  /** The host's refusal. While it cannot be reached, the last value stays. */
  error?: string
}

/** Asks again at that interval, or with none until it has an answer. */
export function useFetched<T>(path: string, query: Query = {}, intervalMs?: number): Fetched<T> {
  const { api } = useSystem()
  const address = path + searchOf(query)
  const [fetched, setFetched] = useState<Fetched<T> & { address?: string }>({})
  useEffect(() => {
    const stop = every(intervalMs ?? RETRY_MS, async (signal) => {
      try {
        setFetched({ address, value: await api.get<T>(address, {}, signal) })
      } catch (error) {
        if (!(error instanceof HttpError) || error.status > 500 || error.status === 429) return
        setFetched({ address, error: error.message })
      }
      if (intervalMs === undefined) stop()
    })
    return stop
  }, [address])
  return fetched.address === address ? fetched : {}
}
