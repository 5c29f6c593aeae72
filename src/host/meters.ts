import type { ModuleReport } from '../model/host.js'
import type { Step } from '../model/step.js'
import { Rate } from './rates.js'

/** Measures the modules of one host. */
export class Meters {
  private readonly modules = new Map<string, { read: Rate; written: Rate }>()

  note({ fence, appends }: Step, recordsRead: number): void {
    const { read, written } = this.of(fence.module)
    read.add(recordsRead)
    written.add(appends.reduce((sum, { count }) => sum + count, 0))
  }

  reportOn(module: string): Pick<ModuleReport, 'inputRate' | 'outputRate'> {
    const { read, written } = this.of(module)
    return { inputRate: read.perSecond(), outputRate: written.perSecond() }
  }

  keepOnly(modules: ReadonlySet<string>): void {
    for (const module of this.modules.keys()) if (!modules.has(module)) this.modules.delete(module)
  }

  private of(module: string): { read: Rate; written: Rate } {
    if (!this.modules.has(module)) this.modules.set(module, { read: new Rate(), written: new Rate() })
    return this.modules.get(module)!
  }
}
