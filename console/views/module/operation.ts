import { useState } from 'preact/hooks'
import { messageOf, pathOf } from '../../live/api.js'
import { useSystem } from '../../live/system.js'

export interface Operation {
  /** Gives undefined if the host refuses, or if one is under way already. */
  run<T extends object>(
    verb: 'pause' | 'resume' | 'scale' | 'redrive' | 'remove',
    body?: object,
  ): Promise<T | undefined>
  busy: boolean
  error: string | undefined
}

/** With `onError`, a refusal goes there too. */
export function useOperation(module: string, onError?: (message: string) => void): Operation {
  const { api } = useSystem()
  const [busy, setBusy] = useState(false)
  const [error, setError] = useState<string>()
  return {
    busy,
    error,
    async run(verb, body) {
      if (busy) return undefined
      setBusy(true)
      setError(undefined)
      try {
        const path = pathOf('modules', module)
        return await (verb === 'remove'
          ? api.send<never>('DELETE', path)
          : api.send<never>('POST', `${path}/${verb}`, body))
      } catch (failure) {
        setError(messageOf(failure))
        onError?.(messageOf(failure))
        return undefined
      } finally {
        setBusy(false)
      }
    },
  }
}
