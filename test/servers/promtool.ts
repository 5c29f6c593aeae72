import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const CACHE = join(import.meta.dirname, '../../node_modules/.cache/promtool')

/** Prometheus's checker. conda-forge's build lacks it, so it is unpacked from Debian's package, which needs no root. */
export function promtool(): string | undefined {
  const found = (): string | undefined =>
    [process.env.WATERSHED_SERVERS, ...(process.env.PATH ?? '').split(delimiter), join(CACHE, 'usr/bin')]
      .flatMap((folder) => (folder ? join(folder, 'promtool') : []))
      .find(existsSync)
  if (!found()) unpack()
  return found()
}

function unpack(): void {
  const lists = join(CACHE, 'lists')
  mkdirSync(join(lists, 'partial'), { recursive: true })
  const succeeds = (program: string, ...args: string[]): boolean =>
    spawnSync(program, args, { cwd: CACHE }).status === 0
  // From Debian 13 on it is a package of its own.
  const download = (...options: string[]): boolean =>
    ['promtool', 'prometheus'].some((name) => succeeds('apt-get', ...options, 'download', name))
  const ownLists = ['-o', `Dir::State::Lists=${lists}`, '-o', `Dir::Cache=${CACHE}`]
  if (!download() && succeeds('apt-get', ...ownLists, 'update')) download(...ownLists)
  for (const file of readdirSync(CACHE).filter((name) => name.endsWith('.deb'))) {
    succeeds('dpkg-deb', '--extract', file, CACHE)
    rmSync(join(CACHE, file))
  }
}
