// Writes the two bundles, client.js and lib/vendor.js. With --check, it fails if either is out of date.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { ROOT } from './shell.js'

/** @param {string} source */
const createNotice = source => `// Generated from ${source} by "npm run generate".\n`

/** @param {import('esbuild').BuildOptions} options */
async function bundle(options) {
  const { outputFiles = [] } = await build({
    absWorkingDir: ROOT,
    bundle: true,
    write: false,
    charset: 'utf8',
    ...options,
  })
  return outputFiles.map(({ text }) => text).join('')
}

function bundlePage() {
  const loader = "window.__ModuleLoader__.load({ id: 'dsh-fakeip-guard', factory(require) {\nconst module = {}"
  return bundle({
    entryPoints: ['client/page.js'],
    format: 'cjs',
    external: ['react'],
    banner: { js: createNotice('client/') + loader },
    footer: { js: 'return module.exports\n} })' },
  })
}

/** @type {import('esbuild').Plugin} On import, undici would install its own dispatcher for the whole process. */
const withoutGlobalDispatcher = {
  name: 'without-global-dispatcher',
  setup({ onLoad }) {
    const contents = "exports.getGlobalDispatcher = () => { throw new Error('a request has no dispatcher') }"
    onLoad({ filter: /undici[\\/]lib[\\/]global\.js$/ }, () => ({ contents }))
  },
}

function bundleLibraries() {
  const defineRequire = "import { createRequire } from 'node:module'\nconst require = createRequire(import.meta.url)"
  return bundle({
    stdin: { contents: readFileSync(join(ROOT, 'lib/vendor.d.ts'), 'utf8'), resolveDir: ROOT },
    format: 'esm',
    platform: 'node',
    plugins: [withoutGlobalDispatcher],
    banner: { js: createNotice('lib/vendor.d.ts') + defineRequire },
  })
}

for (const [file, text] of Object.entries({
  'client.js': await bundlePage(),
  'lib/vendor.js': await bundleLibraries(),
})) {
  if (process.argv.includes('--check')) {
    assert.ok(readFileSync(join(ROOT, file), 'utf8') === text, `${file} is out of date: run "npm run generate"`)
  } else {
    writeFileSync(join(ROOT, file), text)
  }
}
