import { useEffect, useRef } from 'preact/hooks'
import { Command } from '../parts/command.js'
import { Icon } from '../parts/icon.js'
import { Notice } from '../parts/notice.js'

export function SignIn({ refusal, onToken }: { refusal: string | undefined; onToken(token: string): void }) {
  const input = useRef<HTMLInputElement>(null)
  useEffect(() => input.current!.focus(), [])
  return (
    <main class="sign-in">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault()
          onToken(input.current!.value)
        }}
      >
        <h1 class="brand">
          <Icon name="logo" />
          Watershed
        </h1>
        {refusal && <Notice tone="bad">{refusal}</Notice>}
        <label>
          Token
          <input ref={input} type="password" autocomplete="off" required />
        </label>
        <button type="submit" class="primary">
          Sign in
        </button>
        <hr />
        <p class="muted">Make one where the store is. To see and operate everything:</p>
        <Command args="token create --admin" />
        <p class="muted">Or only to look:</p>
        <Command args={'token create --read "*"'} />
      </form>
    </main>
  )
}
