// Bundles console/ into dist/console/, with the licences of the libraries that it takes in.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const root = new URL('..', import.meta.url)
const noticeOf = (name) => {
  const licence = readFileSync(new URL(`node_modules/${name}/LICENSE`, root), 'utf8')
  return `/*! ${name}\n\n${licence.trim()}\n*/`
}

await build({
  absWorkingDir: fileURLToPath(root),
  entryPoints: { console: 'console/main.tsx', index: 'console/index.html' },
  loader: { '.html': 'copy' },
  outdir: 'dist/console',
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome123', 'firefox124', 'safari17.5'],
  footer: {
    js: ['preact', 'uplot', '@dagrejs/dagre', '@dagrejs/graphlib'].map(noticeOf).join('\n'),
    css: noticeOf('uplot'),
  },
  legalComments: 'none',
  logLevel: 'warning',
}).catch(() => {
  process.exitCode = 1
})
