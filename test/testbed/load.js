// Load on real DSH. `npm run load` runs it at full size, and the tests at a tenth.
import assert from 'node:assert/strict'
import { Dsh } from './dsh.js'
import { createHome } from './install.js'
import { LAN } from './testbed.js'

const MAX_RSS_MIB = 1024
const MAX_SECONDS = 300
const TENTHS = 10

/** Runs inside DSH. Every tenth name is private. Returns the last wrong results. */
async function runWorkload({ ctx, fetch }, { kind, from, to, names, concurrency }) {
  const provider = ctx.web.fetchProviders.get('http')
  let [next, wrong] = [from, []]
  await Promise.all(
    Array.from({ length: concurrency }, async () => {
      while (next < to) {
        const index = (next++ * 7919) % names
        const isPrivate = index % 10 === 0
        const name = `${kind}-${index}.${isPrivate ? 'inside' : 'pages'}.com`
        const outcome =
          kind === 'fetch'
            ? await fetch(`${index % 3 ? 'https' : 'http'}://${name}/`).then(({ text, error }) => text ?? error)
            : await provider.resolveAddresses(name, new AbortController().signal).then(
                ([{ address }]) => address,
                error => error.message,
              )
        const expected = isPrivate
          ? 'non-public IP address'
          : kind === 'fetch'
            ? `public page of ${name}`
            : '93.184.216.34'
        if (!outcome.includes(expected)) wrong = [...wrong.slice(-4), outcome]
      }
    }),
  )
  // Measured after a collection, so that garbage is not counted as growth.
  process.getBuiltinModule('v8').setFlagsFromString('--expose-gc')
  process.getBuiltinModule('vm').runInNewContext('gc')()
  await new Promise(resolve => setImmediate(resolve))
  return { wrong, heapMiB: process.memoryUsage().heapUsed / 2 ** 20 }
}

/**
 * Returns the usage after each tenth of the work, and fails on a wrong result or an exceeded limit. `withBaseline`
 * repeats each tenth in a fresh DSH, so that a change in the machine's speed is not counted as growth.
 */
export async function runLoad(testbed, { kind, count, names, concurrency, withBaseline }) {
  async function runTenth(host, tenth) {
    const started = performance.now()
    const { wrong, heapMiB } = await host.run(runWorkload, {
      kind,
      from: (tenth * count) / TENTHS,
      to: ((tenth + 1) * count) / TENTHS,
      names,
      concurrency,
    })
    const seconds = (performance.now() - started) / 1000
    assert.deepEqual([wrong, testbed.canaryHits, testbed.getQueriedNames(testbed.fallbacks)], [[], [], []])
    return { seconds, heapMiB, ...host.getUsage() }
  }
  const spareHome = withBaseline && createHome()
  async function timeFreshTenth(tenth) {
    const fresh = await Dsh.start({ install: spareHome })
    return (await runTenth(fresh, tenth).finally(() => fresh.stop())).seconds
  }

  testbed.reset()
  for (let index = 0; index < names; index += 10) testbed.publicZone.set(`${kind}-${index}.inside.com`, [LAN])
  const dsh = await Dsh.start()
  const started = performance.now()
  const limitTimer = setInterval(() => {
    if (dsh.getUsage().rssMiB > MAX_RSS_MIB || performance.now() - started > MAX_SECONDS * 1000)
      dsh.process.kill('SIGKILL')
  }, 500)
  const samples = []
  try {
    for (let tenth = 0; tenth < TENTHS; tenth++) {
      const sample = await runTenth(dsh, tenth)
      samples.push({
        ...sample,
        done: ((tenth + 1) * count) / TENTHS,
        freshSeconds: withBaseline && (await timeFreshTenth(tenth)),
      })
    }
  } finally {
    clearInterval(limitTimer)
    await dsh.stop()
  }
  const [middle, last] = [samples[4], samples[9]]
  assert.ok(
    last.heapMiB < middle.heapMiB + 15 && last.rssMiB < middle.rssMiB + 100,
    `memory grows: ${JSON.stringify(samples)}`,
  )
  assert.ok(last.descriptors < 200 && last.guardThreads <= 130, `sockets or threads leak: ${JSON.stringify(last)}`)
  return samples
}
