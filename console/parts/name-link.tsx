import { hrefOf, type Query } from '../route.js'
import { Icon } from './icon.js'

export const ICONS = { modules: 'module', streams: 'stream', workflows: 'workflow', hosts: 'host' } as const

interface Props {
  section: keyof typeof ICONS
  name: string
  query?: Query
}

export function NameLink({ section, name, query }: Props) {
  return (
    <a class="name-link" href={hrefOf(section, name, query)} title={name}>
      <Icon name={ICONS[section]} />
      <span>{name}</span>
    </a>
  )
}

export function NameLinks({ section, names }: { section: Props['section']; names: readonly string[] }) {
  return (
    <span class="name-links">
      {names.length === 0 && <span class="muted">none</span>}
      {[...new Set(names)].map((name) => (
        <NameLink key={name} section={section} name={name} />
      ))}
    </span>
  )
}
