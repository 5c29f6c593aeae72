import { createRequire } from 'node:module'
import { Command } from 'commander'
import { registerAdd } from './commands/add.js'
import { registerBackup } from './commands/backup.js'
import { registerDev } from './commands/dev.js'
import { registerInit } from './commands/init.js'
import { registerModules } from './commands/modules.js'
import { registerPause } from './commands/pause.js'
import { registerRead } from './commands/read.js'
import { registerRedrive } from './commands/redrive.js'
import { registerRemove } from './commands/remove.js'
import { registerReset } from './commands/reset.js'
import { registerRestore } from './commands/restore.js'
import { registerResume } from './commands/resume.js'
import { registerRun } from './commands/run.js'
import { registerScale } from './commands/scale.js'
import { registerSimulate } from './commands/simulate.js'
import { registerStart } from './commands/start.js'
import { registerState } from './commands/state.js'
import { registerStatus } from './commands/status.js'
import { registerStop } from './commands/stop.js'
import { registerStreams } from './commands/streams.js'
import { registerToken } from './commands/token.js'
import { registerTrace } from './commands/trace.js'
import { registerWait } from './commands/wait.js'
import { registerWorkflow } from './commands/workflow.js'
import { registerWrite } from './commands/write.js'
import { type GlobalOptions, parseStore } from './options.js'
import { adviseStore } from './output.js'
import { withoutTypedSecrets } from './secrets.js'

const GROUPS: Record<string, ((program: Command) => void)[]> = {
  'Develop:': [registerInit, registerDev],
  'Run:': [registerRun, registerStart, registerStop, registerWait],
  'Change modules:': [
    registerAdd,
    registerRemove,
    registerPause,
    registerResume,
    registerScale,
    registerReset,
    registerRedrive,
  ],
  'Look:': [registerStatus, registerModules, registerStreams, registerState, registerTrace],
  'Records:': [registerWrite, registerRead],
  'Batch work:': [registerWorkflow],
  'Try:': [registerSimulate],
  'Access:': [registerToken],
  'Copies:': [registerBackup, registerRestore],
}

/** Every call loads every command, so a command imports anything large only when it runs. */
export function createProgram(): Command {
  const { version, description } = createRequire(import.meta.url)('../../package.json')
  const program = new Command('watershed')
    .description(description)
    .version(version)
    .option(
      '--store <location>',
      'a folder, or a postgres:// or mongodb:// URL (default: WATERSHED_STORE, else .watershed)',
      parseStore,
    )
    .option('--json', 'print listings as JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(withoutTypedSecrets(text)) })
    .showHelpAfterError('Add --help to see how it is used.')
    .hook('preAction', (self) => adviseStore(self.opts<GlobalOptions>().store))
    .exitOverride()
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading)
    for (const register of commands) register(program)
  }
  return program.commandsGroup('Help:').helpCommand(true)
}
