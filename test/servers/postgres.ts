import { execFile, execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { appendFileSync, chownSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import type { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { freePort, howToGet, programsOf } from './programs.js'

export interface PostgresServer {
  /** Of a superuser, with the password. */
  url: string
  port: number
  /** The data folder. */
  folder: string
  /** A store that does not exist yet, in a schema of its own. */
  freshUrl(): string
  /** `immediate` is a crash, which the server recovers from. */
  restart(mode?: 'fast' | 'immediate'): Promise<void>
  /** Also deletes the data. */
  stop(): Promise<void>
}

// Its input ends when this process does, however that happens.
const WATCHDOG = 'read _; "$1" stop --pgdata "$2/data" --mode immediate; rm -rf "$2"'

/** A new server on the loopback address, as durable as any. `settings` go in its postgresql.conf. */
export async function startPostgres(settings: Record<string, string> = {}): Promise<PostgresServer> {
  const programs = programsOf('postgresql')
  if (!programs) throw new Error(howToGet('postgresql'))
  const home = mkdtempSync(join(tmpdir(), 'watershed-postgres-'))
  const [folder, log, passwordFile] = [join(home, 'data'), join(home, 'log'), join(home, 'password')]
  const password = randomBytes(12).toString('hex')
  writeFileSync(passwordFile, password)
  const user = unprivilegedUser()
  if (user) for (const path of [home, passwordFile]) chownSync(path, user.uid, user.gid)

  const options = { ...user, cwd: tmpdir(), env: { PATH: process.env.PATH, LC_ALL: 'C' } }
  const watchdog = spawn('sh', ['-c', WATCHDOG, 'sh', join(programs, 'pg_ctl'), home], {
    ...options,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  const gone = once(watchdog, 'exit')
  watchdog.unref()
  ;(watchdog.stdin as Socket).unref()

  async function stop(): Promise<void> {
    watchdog.ref()
    watchdog.stdin.destroy()
    await gone
  }
  async function run(program: string, ...args: string[]): Promise<void> {
    await promisify(execFile)(join(programs!, program), ['--pgdata', folder, ...args], options).catch((error) => {
      throw new Error(`${error.message}\n${existsSync(log) ? readFileSync(log, 'utf8').slice(-2000) : ''}`)
    })
  }

  const port = await freePort()
  try {
    const login = ['--username=watershed', `--pwfile=${passwordFile}`, '--auth=scram-sha-256']
    await run('initdb', ...login, '--encoding=UTF8', '--no-sync')
    const all = { listen_addresses: '127.0.0.1', port, unix_socket_directories: '', ...settings }
    const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`)
    appendFileSync(join(folder, 'postgresql.conf'), lines.join(''))
    await run('pg_ctl', 'start', '--log', log)
  } catch (error) {
    await stop()
    throw error
  }

  const url = `postgres://watershed:${password}@127.0.0.1:${port}/postgres`
  let stores = 0
  return {
    url,
    port,
    folder,
    freshUrl: () => `${url}?schema=store_${++stores}`,
    restart: (mode = 'fast') => run('pg_ctl', 'restart', '--mode', mode, '--log', log),
    stop,
  }
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }))
  return { uid: idOf('-u'), gid: idOf('-g') }
}
