#!/usr/bin/env node
import { exitAfter } from './exit.js'
import { createProgram } from './program.js'
import { hideTypedSecrets } from './secrets.js'

hideTypedSecrets()
await exitAfter(() => createProgram().parseAsync())
