// Installs the locked packages unless they are there already, so that any npm script works in a fresh clone.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const root = new URL('..', import.meta.url)
const readJson = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8'))

function isInstalled([folder, { version, optional }]) {
  // Optional packages are mostly binaries for other platforms.
  if (folder === '' || optional) return true
  const manifest = `${folder}/package.json`
  return existsSync(new URL(manifest, root)) && readJson(manifest).version === version
}

// The install runs "prepare", which comes back here.
const isNested = process.env.WATERSHED_INSTALLING !== undefined

if (!isNested && !Object.entries(readJson('package-lock.json').packages).every(isInstalled)) {
  console.error('Installing packages…')
  // The flags overrule what the calling npm hands down, such as --global or --omit=dev.
  const { status } = spawnSync('npm install --no-save --include=dev --no-global --no-dry-run --no-audit --no-fund', {
    cwd: root,
    shell: true,
    stdio: ['ignore', process.stderr, process.stderr],
    env: { ...process.env, WATERSHED_INSTALLING: '1' },
  })
  process.exitCode = status ?? 1
}
