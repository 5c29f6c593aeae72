import { useEffect, useState } from 'preact/hooks'

const KEY = `watershed-token:${location.pathname}`
/** Anything else cannot be sent in a header. */
const TOKEN = /^[!-~]+$/

interface Standing {
  token: string | null
  /** Why the last token was dropped. */
  refusal?: string
}

export interface Session extends Standing {
  signIn(token: string): void
  signOut(refusal?: string): void
}

function standingWith(token: string | null, refusal?: string): Standing {
  if (token !== null && !TOKEN.test(token)) return standingWith(null, 'That is not a token. Paste it whole, and alone.')
  if (token === null) sessionStorage.removeItem(KEY)
  else sessionStorage.setItem(KEY, token)
  return { token, refusal }
}

/** Takes it out of the address, from where it could be copied or bookmarked. */
function tokenOfLink(): string | null {
  if (!location.hash.startsWith('#token=')) return null
  const token = new URLSearchParams(location.hash.slice(1)).get('token')
  history.replaceState(null, '', '#/')
  return token
}

export function useSession(): Session {
  const [standing, setStanding] = useState(() => standingWith(tokenOfLink() ?? sessionStorage.getItem(KEY)))
  useEffect(() => {
    const heed = (): void => {
      const token = tokenOfLink()
      if (token) setStanding(standingWith(token))
    }
    addEventListener('hashchange', heed)
    return () => removeEventListener('hashchange', heed)
  }, [])
  return {
    ...standing,
    signIn: (token) => setStanding(standingWith(token.trim())),
    signOut: (refusal) => setStanding(standingWith(null, refusal)),
  }
}
