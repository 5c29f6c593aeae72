import { useLayoutEffect, useState } from 'preact/hooks'

const KEY = 'watershed-theme'
const NAMES = ['system', 'light', 'dark'] as const

export interface Theme {
  name: (typeof NAMES)[number]
  next(): void
}

export function useTheme(): Theme {
  const [name, setName] = useState(() => NAMES.find((each) => each === localStorage.getItem(KEY)) ?? 'system')
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = name
    localStorage.setItem(KEY, name)
  }, [name])
  function next(): void {
    // The first press always changes the look.
    const order = matchMedia('(prefers-color-scheme: dark)').matches ? NAMES : NAMES.toReversed()
    setName(order[(order.indexOf(name) + 1) % order.length]!)
  }
  return { name, next }
}
