// Checks that the committed addons are those of this source, and that each can load where it is meant to.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { PREBUILDS } from '../lib/addon.js'
import { computeSourceHash, TRIPLES } from './addons.js'
import { NOTICES, renderNotices } from './notices.js'
import { readOutput, installSystemPackages } from './shell.js'

/** The libraries that each system provides. An addon may import no others. */
const SYSTEM_LIBRARIES = {
  gnu: /^(lib(c|m|dl|pthread|rt|util|resolv)\.so\.\d|ld-linux-[\w-]+\.so\.\d)$/,
  musl: /^libc\.so$/,
  darwin: /^(\/usr\/lib\/libSystem\.B\.dylib|@rpath\/dsh-fakeip-guard\.node)$/,
  win32: /^(api-ms-win-[\w-]+|kernel32|ntdll|advapi32|ws2_32|iphlpapi|bcrypt|bcryptprimitives|userenv|oleaut32)\.dll$/i,
}

/**
 * Apple silicon runs no code whose pages don't match its signature. The format is that of xnu's `cs_blobs.h`.
 * @param {Buffer} file
 * @param {string} headers
 */
function assertSigned(file, headers) {
  const blob = file.subarray(
    Number(/LC_CODE_SIGNATURE\s+cmdsize \d+\s+dataoff (\d+)/.exec(headers)?.[1] ?? assert.fail('it is not signed')),
  )
  const directory = blob.subarray(blob.readUInt32BE(16))
  assert.equal(directory.readUInt32BE(0), 0xfade0c02, 'it has no code directory')
  const [hashes, signed, page] = [directory.readUInt32BE(16), directory.readUInt32BE(32), 1 << directory.readUInt8(39)]
  assert.equal(signed, file.length - blob.length, 'the signature leaves some of it out')
  for (let index = 0; index * page < signed; index++) {
    const digest = createHash('sha256')
      .update(file.subarray(index * page, Math.min(signed, (index + 1) * page)))
      .digest()
    assert.ok(
      digest.equals(directory.subarray(hashes + 32 * index, hashes + 32 * (index + 1))),
      `page ${index} fails its signature`,
    )
  }
}

/**
 * @param {string} target
 * @param {string} hash
 */
function checkAddon(target, hash) {
  const path = join(PREBUILDS, `${target}.${hash}.node`)
  const file = readFileSync(path)
  const [system, architecture, libc] = target.split('-')
  assert.ok(file.includes(hash), 'it was built from other source')
  for (const directory of ['registry/src', '.tools/', 'toolchains/'])
    assert.ok(!file.includes(directory), `it holds a path of the build machine, with ${directory}`)

  const summary = readOutput('llvm-readobj', ['--needed-libs', path])
  assert.match(summary, architecture === 'x64' ? /^Arch: x86_64$/m : /^Arch: aarch64$/m)
  const libraries =
    /NeededLibraries \[([^\]]+)/.exec(summary)?.[1]?.trim().split(/\s+/) ?? assert.fail('it lists no imports')
  for (const library of libraries)
    assert.match(library, SYSTEM_LIBRARIES[/** @type {keyof typeof SYSTEM_LIBRARIES} */ (libc ?? system)])

  const exported =
    system === 'win32'
      ? readOutput('llvm-readobj', ['--coff-exports', path])
      : readOutput('llvm-nm', ['--defined-only', '--extern-only', ...(system === 'linux' ? ['--dynamic'] : []), path])
  assert.match(exported, /[ _]napi_register_module_v1$/m)

  if (libc === 'gnu') {
    for (const [version, minor] of readOutput('llvm-readobj', ['--version-info', path]).matchAll(/GLIBC_2\.(\d+)/g))
      assert.ok(Number(minor) <= 17, `it needs ${version}`)
  }
  if (system === 'darwin') {
    const headers = readOutput('llvm-objdump', ['--macho', '--private-headers', path])
    assert.match(headers, /minos 11\.0/)
    if (architecture === 'arm64') assertSigned(file, headers)
  }
  console.log(`ok: imports ${libraries.join(' ')}`)
}

installSystemPackages({ 'llvm-readobj': 'llvm' })
const hash = computeSourceHash()
const expected = Object.keys(TRIPLES).map(target => `${target}.${hash}.node`)
assert.deepEqual(
  readdirSync(PREBUILDS).sort(),
  expected.sort(),
  'the addons were built from other source: run "npm run addons"',
)
for (const target of Object.keys(TRIPLES)) {
  process.stdout.write(`${target} `)
  checkAddon(target, hash)
}
assert.ok(
  readFileSync(NOTICES, 'utf8') === renderNotices(),
  'THIRD_PARTY_NOTICES.md is out of date: run "npm run addons"',
)
