// What the testbed's test files share.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { availableParallelism } from 'node:os'
import { after, before, beforeEach, describe, test } from 'node:test'
import { Dsh } from './dsh.js'
import { unavailable } from './enter.js'
import { Testbed } from './testbed.js'

export { waitUntil } from './wait.js'

export const testbed = unavailable ? undefined : await Testbed.start()

/** A `describe` that needs the testbed. Without one it is skipped with the reason, or fails under CI. */
export function describeTestbed(name, body) {
  if (unavailable) return test(name, { skip: process.env.CI !== 'true' && unavailable }, () => assert.fail(unavailable))
  describe(name, { timeout: 1_800_000 }, () => {
    beforeEach(() => testbed.reset())
    body()
  })
}

/** A suite whose tests share one DSH. Each starts with a new guard on default settings, or on `options.defaults`. */
export function describeDsh(name, options, body) {
  describeTestbed(name, () => {
    const host = {}
    before(async () => {
      const config = { mode: 'trust-proxy' }
      host.dsh = await Dsh.start({
        ...(options.spec !== null && { config }),
        ...(typeof options === 'function' ? options() : options),
      })
    })
    beforeEach(() => options.spec === null || host.dsh.reset(options.defaults))
    after(() => host.dsh?.stop())
    body(host)
  })
}

/** A DSH for one test. */
export async function startDsh(t, options) {
  const dsh = await Dsh.start(options)
  t.after(() => dsh.stop())
  return dsh
}

/** Until the test ends, one process spins on each core. */
export function keepCoresBusy(t) {
  for (let core = 0; core < availableParallelism(); core++) {
    const spinner = spawn('sh', ['-c', 'while :; do :; done'], { stdio: 'ignore' })
    t.after(() => spinner.kill('SIGKILL'))
  }
}

export function assertPage(result) {
  assert.match(result.text ?? `no page: ${result.error}`, /^public page of /)
}

export function assertRefused(result, message = /^URL hostname ".+" resolves to a non-public IP address/) {
  assert.deepEqual(
    { text: result.text, code: result.code, type: result.type },
    { text: undefined, code: 'WEB_BLOCKED_URL', type: 'WebError' },
    result.error,
  )
  assert.match(result.error, message)
  assert.deepEqual(testbed.canaryHits, [])
}
