import assert from 'node:assert/strict'
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { createPrivateCopy, getAddon } from '../../lib/addon.js'
import { computeSourceHash } from '../../scripts/addons.js'

test("this machine's addon was built from this source", () => {
  assert.equal(getAddon().SOURCE_HASH, computeSourceHash(), 'run "npm run addon"')
})

test('an unsupported platform is told how to build from source', async t => {
  const { getAddon: loadAgain } = await import('../../lib/addon.js?unloaded')
  const arch = Object.getOwnPropertyDescriptor(process, 'arch')
  t.after(() => Object.defineProperty(process, 'arch', arch))
  Object.defineProperty(process, 'arch', { value: 'riscv64' })
  assert.throws(loadAgain, /there is no addon for \w+-riscv64.*"npm run addon"/)
})

test('the private copy for Windows lives under DSH_HOME, is replaced if damaged, and replaces older ones', t => {
  const home = mkdtempSync(join(tmpdir(), 'fakeip-家 '))
  t.after(() => rmSync(home, { recursive: true }))
  const { env } = process
  t.after(() => {
    process.env = env
  })
  process.env = { ...env, DSH_HOME: home }
  const createCopy = name => {
    writeFileSync(join(home, name), name)
    return createPrivateCopy(join(home, name))
  }
  createCopy('old.node')
  writeFileSync(createCopy('new.node'), 'damaged')
  const copy = createCopy('new.node')
  assert.deepEqual(
    [dirname(copy), readdirSync(dirname(copy)), readFileSync(copy, 'utf8')],
    [join(home, 'cache', 'dsh-fakeip-guard'), ['new.node'], 'new.node'],
  )
})
