import type { ComponentChildren } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'

interface Props {
  label: string
  class?: string
  onClose(): void
  children: ComponentChildren
}

/** Modal for as long as it is rendered. The browser keeps the focus inside, and gives it back afterwards. */
export function Dialog({ label, class: kind = 'question', onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const element = dialog.current!
    element.setAttribute('closedby', 'any')
    element.showModal()
    return () => element.close()
  }, [])
  return (
    <dialog ref={dialog} class={kind} aria-label={label} onClose={onClose}>
      {children}
    </dialog>
  )
}
