// The parent reads the keys, so that the terminal is put back however the host ends.
import { readFileSync } from 'node:fs'

const CTRL_C = '\x03'
const CTRL_D = '\x04'
const CTRL_Z = '\x1a'

export function hasKeyboard(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true && isInForeground()
}

/** A job in the background is stopped if it touches the terminal. Only Linux tells cheaply which this is. */
function isInForeground(): boolean {
  try {
    const stat = readFileSync('/proc/self/stat', 'latin1')
    const [, , group, , , terminalGroup] = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    return terminalGroup === group || terminalGroup === '-1'
  } catch {
    return true
  }
}

/** Returns what ends it. In raw mode the terminal sends no signals, so they are raised here. */
export function listenForKeys(onKey: (key: string) => void): () => void {
  const { stdin } = process
  const take = (): void => void (isInForeground() && stdin.setRawMode(true).resume())
  const release = (): void => void (stdin.isRaw && stdin.setRawMode(false).pause())
  const onData = (key: string): void => {
    if (key.includes(CTRL_C) || key === CTRL_D || key === 'q') process.emit('SIGINT', 'SIGINT')
    else if (key === CTRL_Z && process.platform !== 'win32') {
      release()
      process.kill(0, 'SIGTSTP')
    }
    // Longer text was pasted, or is an arrow key.
    else if (key.length === 1) onKey(key)
  }
  // A terminal that has been closed fails every call, and SIGHUP is on its way.
  stdin.on('error', () => {})
  stdin.setEncoding('utf8').on('data', onData)
  process.on('SIGCONT', take)
  take()
  return () => {
    process.off('SIGCONT', take)
    stdin.off('data', onData)
    release()
  }
}
