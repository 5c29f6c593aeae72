import { useRef, useState } from 'preact/hooks'
import { Icon } from './icon.js'

const COPIED_MS = 1500

/** A call of `watershed`, to copy. */
export function Command({ args }: { args: string }) {
  const [copied, setCopied] = useState(false)
  const code = useRef<HTMLElement>(null)
  const line = `npx watershed ${args}`

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(line)
      setCopied(true)
      setTimeout(() => setCopied(false), COPIED_MS)
    } catch {
      // Only a page on loopback or TLS has a clipboard.
      getSelection()?.selectAllChildren(code.current!)
    }
  }

  return (
    <div class="command">
      <code ref={code}>{line}</code>
      <button type="button" class="quiet" aria-label={copied ? 'Copied' : 'Copy the command'} onClick={copy}>
        <Icon name={copied ? 'done' : 'copy'} />
      </button>
    </div>
  )
}
