/** What a host says of a module that it runs. */
export interface ModuleReport {
  /** `failing` is paused, and trying again now and then, because all its calls fail. */
  state: 'starting' | 'running' | 'failing' | 'failed'
  /** Why it last failed, until it commits work again. */
  error?: string
  /** Records read and written each second, lately. */
  inputRate: number
  outputRate: number
  /** A source that spends its time waiting for its outside world. */
  waiting: boolean
}

/** Plain JSON, written whole with each heartbeat. */
export interface HostReport {
  /** New each time a host starts. */
  id: string
  name: string
  /** Where `pid` has its meaning. */
  machine: string
  pid: number
  startedAt: number
  modules: Record<string, ModuleReport>
}
