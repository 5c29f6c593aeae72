import { useState } from 'preact/hooks'
import type { KeyState, ModuleStatus } from '../../../src/client/types.js'
import { counted } from '../../format.js'
import { pathOf } from '../../live/api.js'
import { useFetched } from '../../live/fetched.js'
import { SearchField } from '../../parts/field.js'
import { Empty } from '../../parts/notice.js'
import { Scroller } from '../../parts/scroller.js'
import { JsonBlock, JsonLine, lineOf } from '../../records/json.js'

const STATE_MS = 3000
const KEYS_MAX = 100

export function States({ module }: { module: ModuleStatus }) {
  const [draft, setDraft] = useState('')
  const [key, setKey] = useState('')
  const query = key === '' ? { limit: KEYS_MAX } : { key }
  const { value: states, error } = useFetched<KeyState[]>(pathOf('modules', module.name, 'state'), query, STATE_MS)
  if (error && key === '') return <Empty title={error} />
  const rows = (states ?? [])
    .map(({ key, state }) => ({ name: key === null ? 'no key' : lineOf(key), state }))
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))

  function type(text: string): void {
    setDraft(text)
    if (text === '') setKey('')
  }

  return (
    <>
      <header>
        <SearchField
          label="Key"
          placeholder="A key, as text or JSON, then Enter"
          value={draft}
          onInput={type}
          onEnter={() => setKey(draft)}
        />
        <span class="muted hint">
          {rows.length < KEYS_MAX
            ? `${counted(rows.length, 'key')}, as committed`
            : `${KEYS_MAX} of its keys. Look up any other`}
        </span>
      </header>
      {(error || states?.length === 0) && (
        <Empty title={error ?? (key === '' ? 'No key has state yet' : 'That key has no state')} />
      )}
      <Scroller label="State by key">
        {rows.map(({ name, state }) => (
          <details key={name} class="entry" open={rows.length === 1 || undefined}>
            <summary>
              <code class="key">{name}</code>
              <JsonLine text={lineOf(state)} />
            </summary>
            <JsonBlock value={state} />
          </details>
        ))}
      </Scroller>
    </>
  )
}
