// A PostgreSQL server to throw away. It listens only on a socket in a private folder, so it needs no password.
import { execFile, execFileSync } from 'node:child_process'
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'

const DEBIAN = '/usr/lib/postgresql'
const VERSION_MIN = 15
/** On a socket it is only part of a file's name. */
const PORT = 5432

export interface Database {
  url: string
  /** Also deletes the data. */
  stop(): Promise<void>
}

function findPrograms(): string {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []
  const versionIn = (folder: string): number =>
    Number(/\d+/.exec(execFileSync(join(folder, 'pg_ctl'), ['--version'], { encoding: 'utf8' }))?.[0])
  const found = [...(process.env.PATH ?? '').split(delimiter), ...debian]
    .filter((folder) => folder && ['initdb', 'pg_ctl'].every((program) => existsSync(join(folder, program))))
    .find((folder) => versionIn(folder) >= VERSION_MIN)
  if (found) return found
  throw new Error(
    `No PostgreSQL ${VERSION_MIN} or later was found: initdb and pg_ctl must be on the PATH. Install it with ` +
      '"apt install postgresql", "brew install postgresql" or "conda install -c conda-forge postgresql".',
  )
}

/** PostgreSQL refuses to run as root. */
function serverUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined
  const idOf = (flag: string): number => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }))
  return { uid: idOf('-u'), gid: idOf('-g') }
}

export async function startDatabase(): Promise<Database> {
  const [programs, user] = [findPrograms(), serverUser()]
  const home = mkdtempSync(join(tmpdir(), 'watershed-cluster-'))
  const [data, log] = [join(home, 'data'), join(home, 'log')]
  const options = { ...user, cwd: home, env: { PATH: process.env.PATH, LC_ALL: 'C' } }
  const run = (program: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(join(programs, program), ['--pgdata', data, ...args], options)
  async function stop(): Promise<void> {
    // It fails if the server never started.
    await run('pg_ctl', 'stop', '--mode', 'immediate').catch(() => {})
    rmSync(home, { recursive: true, force: true, maxRetries: 3 })
  }

  try {
    if (user) chownSync(home, user.uid, user.gid)
    await run('initdb', '--username=watershed', '--auth=trust', '--encoding=UTF8', '--no-sync')
    const settings = `listen_addresses = ''\nport = ${PORT}\nunix_socket_directories = '${home.replaceAll("'", "''")}'\n`
    appendFileSync(join(data, 'postgresql.conf'), settings)
    await run('pg_ctl', 'start', '--log', log)
  } catch (error) {
    const logged = existsSync(log) ? readFileSync(log, 'utf8') : ''
    await stop()
    throw new Error(`PostgreSQL did not start. ${(error as Error).message}${logged}`)
  }
  const socket = home.split('/').map(encodeURIComponent).join('/')
  return { url: `postgres://watershed@/postgres?host=${socket}&port=${PORT}`, stop }
}
