import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Watershed } from '../../client/api.js'
import type { ModuleSpec } from '../../model/catalog.js'
import { makeStateFolder, stateFolderOf } from '../parent/state-folder.js'
import type { ModuleFile } from './add-files.js'
import { mayHoldModules } from './module-files.js'
import { devName } from './token.js'

/**
 * Modules that no file defines any more. They are paused and not removed, since the edit may be a slip.
 * A note beside the store tells them from those that the user has paused, which must stay so.
 */
export class Shelf {
  names: string[]
  private readonly note: string

  constructor(
    private readonly watershed: Watershed,
    private readonly store: string,
  ) {
    this.note = join(stateFolderOf(store), `${devName()}-paused.json`)
    try {
      this.names = [...JSON.parse(readFileSync(this.note, 'utf8'))]
    } catch {
      this.names = []
    }
  }

  async update(modules: ModuleSpec[], files: ModuleFile[]): Promise<{ paused: string[]; resumed: string[] }> {
    const isDefined = ({ name }: ModuleSpec): boolean => files.some(({ names }) => names.includes(name))
    const isInDoubt = ({ file }: ModuleSpec): boolean => files.some(({ path, trouble }) => path === file && trouble)
    const shelved = modules.filter(({ name }) => this.names.includes(name))
    const gone = modules.filter(
      (spec) =>
        mayHoldModules(spec.file) && !isDefined(spec) && !isInDoubt(spec) && !spec.paused && !shelved.includes(spec),
    )
    const [paused, resumed] = [namesOf(gone), namesOf(shelved.filter(isDefined))]
    for (const name of resumed) await this.watershed.resume(name)
    this.keep([...namesOf(shelved).filter((name) => !resumed.includes(name)), ...paused])
    await Promise.all(paused.map((name) => this.watershed.pause(name)))
    return { paused, resumed }
  }

  private keep(names: string[]): void {
    if (String(names) === String(this.names)) return
    this.names = names
    makeStateFolder(this.store)
    writeFileSync(this.note, JSON.stringify(names), { mode: 0o600 })
  }
}

function namesOf(modules: ModuleSpec[]): string[] {
  return modules.map(({ name }) => name)
}
