import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { eventually, ROOT, Sandbox } from './sandbox.js'

test('the starter runs with no install, and once installed passes its test and the type checker', async () => {
  const sandbox = new Sandbox()
  const { stderr } = await sandbox.ok('init', 'My Shop')
  expect(stderr).toContain("cd 'My Shop'\n  npm install\n  npm run dev\n")
  const project = sandbox.path('My Shop')
  expect(readFileSync(join(project, '.gitignore'), 'utf8')).toContain('.watershed')

  const dev = sandbox.start('dev', 'My Shop', '--port', '0')
  await eventually(() => expect(dev.outcome.stderr).toMatch(/shop [1-9]\d*\/s/))
  const store = ['--store', 'My Shop/.watershed']
  expect(await sandbox.records('read', 'milestones', '--follow', '--limit', '1', ...store)).toMatchObject([
    { sold: 10 },
  ])
  dev.child.kill('SIGINT')
  expect(await dev.ended).toMatchObject({ status: 0, stderr: expect.not.stringMatching(/error|warning|dead/) })

  // What npm install would do, without the network: the engine is unpacked, and all else is this repository's.
  const { name, dependencies } = JSON.parse(readFileSync(join(project, 'package.json'), 'utf8'))
  expect(name).toBe('my-shop')
  const installed = join(project, 'node_modules/watershed-streams')
  mkdirSync(installed, { recursive: true })
  const tarball = join(project, dependencies['watershed-streams'].replace('file:', ''))
  execFileSync('tar', ['-xzf', tarball, '-C', installed, '--strip-components=1'])
  symlinkSync(join(ROOT, 'node_modules'), sandbox.path('node_modules'))
  const npm = (script: string): string => execFileSync('npm', ['run', script], { cwd: project, encoding: 'utf8' })
  expect(npm('test')).toMatch(/pass 2\n.*fail 0/)
  npm('typecheck')

  // An engine that was installed so can start another project.
  execFileSync(process.execPath, [join(installed, 'dist/cli/main.js'), 'init', sandbox.path('next')], { stdio: 'pipe' })
  expect(readFileSync(sandbox.path('next/src/shop.ts'))).toEqual(readFileSync(join(ROOT, 'template/src/shop.ts')))
})

test('init overwrites nothing, and says what a project of your own still lacks', async () => {
  const own = {
    'package.json': '{"devDependencies":{"typescript":"*"}}',
    'README.md': 'Mine',
    'src/sales.ts': '// Mine',
  }
  const sandbox = new Sandbox(own)
  const { stderr } = await sandbox.ok('init')
  for (const [name, text] of Object.entries(own)) expect(readFileSync(sandbox.path(name), 'utf8')).toBe(text)
  expect(stderr).toContain('Left as they were: package.json, README.md, src/sales.ts.')
  expect(stderr).toMatch(/npm install \.\/vendor\/\S+\.tgz\n {2}npm install --save-dev @types\/node tsx\n/)

  writeFileSync(sandbox.path('file'), '')
  expect(await sandbox.call('init', 'file')).toMatchObject({ status: 2, stderr: expect.stringContaining('"file"') })
})
