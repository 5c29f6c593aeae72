import type { ComponentChildren } from 'preact'
import { Icon, type IconName } from './icon.js'

export function Notice({ tone, children }: { tone: 'bad' | 'warn'; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon name="alert" />
      <p>{children}</p>
    </div>
  )
}

/** Stands where there is nothing to show, and says what would bring something. */
export function Empty({ icon, title, children }: { icon?: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      {icon && <Icon name={icon} />}
      <h3>{title}</h3>
      {children}
    </div>
  )
}
