import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { MAIN } from './contenders.js'

/** Does some work beside `watershed start`, once for each list of flags. */
export async function withHosts<T>(
  store: string,
  flags: string[][],
  work: (hosts: ChildProcess[]) => Promise<T>,
): Promise<T> {
  const env = { ...process.env, WATERSHED_STORE: store }
  const children = flags.map((own) =>
    spawn(process.execPath, [MAIN, 'start', ...own], { env, stdio: ['ignore', 'ignore', 'pipe'] }),
  )
  const closed = children.map((child) => once(child, 'close'))
  const ready = children.map((child, index) => {
    let messages = ''
    return new Promise<void>((resolve, reject) => {
      child.stderr.on('data', (text) => {
        messages += text
        if (messages.includes('is ready')) resolve()
      })
      void closed[index]!.then(() => reject(new Error(`A host ended by itself:\n${messages}`)))
    })
  })
  try {
    await Promise.all(ready)
    return await work(children)
  } finally {
    for (const child of children) child.kill('SIGTERM')
    await Promise.all(closed)
  }
}
