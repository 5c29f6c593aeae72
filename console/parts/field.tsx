import { Icon } from './icon.js'

interface Props {
  label: string
  placeholder?: string
  value: string
  /** For JSON. */
  isCode?: boolean
  onInput(value: string): void
  onEnter?(): void
}

export function SearchField({ label, placeholder = label, value, isCode, onInput, onEnter }: Props) {
  return (
    <label class={isCode ? 'field code' : 'field'}>
      <Icon name={isCode ? 'filter' : 'search'} />
      <input
        type="text"
        aria-label={label}
        placeholder={placeholder}
        autocomplete="off"
        spellcheck={false}
        value={value}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || !onEnter) return
          event.preventDefault()
          onEnter()
        }}
      />
    </label>
  )
}

/** Those whose names hold the text, the closest first. */
export function matching<T extends { name: string }>(items: readonly T[], text: string): T[] {
  const wanted = text.trim().toLowerCase()
  if (wanted === '') return [...items]
  const placeIn = ({ name }: T): number => name.toLowerCase().indexOf(wanted)
  return items
    .filter((item) => placeIn(item) >= 0)
    .sort((a, b) => placeIn(a) - placeIn(b) || a.name.length - b.name.length)
}
