// These run on every platform, outside the testbed. So they ask only a resolver on loopback, and dial nothing.
import assert from 'node:assert/strict'
import { AsyncLocalStorage } from 'node:async_hooks'
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { networkInterfaces } from 'node:os'
import { after, test } from 'node:test'
import { Worker } from 'node:worker_threads'
import { classify, Guard, recover, validateConfig, wrapProvider } from 'dsh-fakeip-guard/native'
import { parseQuestion, encodeResponse } from '../testbed/dns.js'

const zone = { 'four.pages.com': ['93.184.216.34'], 'lan.pages.com': ['192.168.1.1'], 'silent.pages.com': 'SILENT' }
const server = createSocket('udp4').on('message', (bytes, from) => {
  const { query, name } = parseQuestion(bytes)
  const reply = encodeResponse(query, zone[name] ?? 'NXDOMAIN')
  if (reply) server.send(reply, from.port, from.address)
})
await once(server.bind(0, '127.0.0.1'), 'listening')
after(() => server.close())
const config = { resolvers: [`127.0.0.1:${server.address().port}`], fallbackResolvers: [] }
const SITE = [{ address: '93.184.216.34', family: 4 }]

test("the exports are the addon's own", () => {
  for (const exported of [classify, recover, wrapProvider]) assert.match(String(exported), /\[native code\]/)
})

test('recover returns real public addresses, and rejects with the reason', async () => {
  assert.deepEqual(await recover('FOUR.pages.com.', config), SITE)
  assert.deepEqual(await recover('93.184.216.34', config), SITE)
  for (const [name, message] of [
    ['lan.pages.com', /non-public/],
    ['router.lan', /on the local network/],
    ['0x7f.1', /non-public/],
    ['no.pages.com', /does not exist/],
    ['a b', /not a valid DNS name/],
  ]) {
    await assert.rejects(recover(name, config), { code: 'WEB_BLOCKED_URL', message })
  }
  await assert.rejects(recover('four.pages.com', { ...config, mode: 7 }), /mode: 7 is not auto/)
})

test("recover rejects with the signal's reason", async () => {
  await assert.rejects(recover('silent.pages.com', config, AbortSignal.timeout(50)), { name: 'TimeoutError' })
  await assert.rejects(recover('four.pages.com', config, AbortSignal.abort('enough')), reason => reason === 'enough')
})

test("wrapProvider with no host guards resolveAddresses alone, keeps the caller's context, and restores", async () => {
  const context = new AsyncLocalStorage()
  const seen = []
  class Provider {
    async resolveAddresses(hostname, signal, lookup) {
      seen.push(context.getStore())
      return lookup ? lookup(hostname) : 'stock'
    }

    requestOnce() {}
  }
  const provider = new Provider()
  const wrapped = wrapProvider(provider, { ...config, allowHosts: ['localhost'] })
  assert.deepEqual(Object.keys(provider), ['resolveAddresses'])
  assert.deepEqual(await context.run('mine', () => provider.resolveAddresses('93.184.216.34')), SITE)
  assert.deepEqual(seen, ['mine'])
  assert.ok(
    (await provider.resolveAddresses('localhost')).some(({ address }) => ['127.0.0.1', '::1'].includes(address)),
  )
  for (const name of ['router.lan', '[fd12::1]', '28.0.0.9'])
    await assert.rejects(provider.resolveAddresses(name), { code: 'WEB_BLOCKED_URL' })
  wrapped.restore()
  wrapped.restore()
  assert.deepEqual([Object.keys(provider), await provider.resolveAddresses('router.lan')], [[], 'stock'])
})

test("wrapProvider refuses what it can't guard", () => {
  assert.throws(() => wrapProvider({ fetch() {} }), /has no resolveAddresses/)
  assert.throws(() => wrapProvider(Object.freeze({ resolveAddresses() {} })), /can't be replaced/)
})

test('an address of this machine is never returned as a real one', async t => {
  const own = Object.values(networkInterfaces())
    .flat()
    .find(({ family, internal, address }) => family === 'IPv4' && !internal && !address.startsWith('169.254'))
  if (!own) return t.skip('this machine has only loopback')
  const guard = new Guard({ ...config, allowCidrs: [own.address] })
  assert.match((await guard.explain(`http://${own.address}/`)).decision.text.en, /\(this machine\)/)
})

test('input past a limit is refused', () => {
  for (const allowHosts of [
    Object.assign([], { length: 2 ** 32 - 1 }),
    'a'.repeat(1 << 24),
    Array.from({ length: 300 }, () => `a.lan${' '.repeat(1 << 12)}`),
    Array.from({ length: 4097 }, () => 'a.lan'),
  ]) {
    assert.match(validateConfig({ allowHosts }).errors[0].text.en, /the limit is 4,096 entries/)
  }
  assert.equal(
    validateConfig({ allowHosts: Array.from({ length: 4096 }, (_, index) => `h${index}.lan`) }).config.allowHosts
      .length,
    4096,
  )
})

test('no value passed to an export can end the process, or make the addon panic', async () => {
  const cycle = { allowHosts: [] }
  cycle.allowHosts.push(cycle.allowHosts, cycle)
  const throwSymbol = () => {
    throw Symbol('thrown')
  }
  const revoked = Proxy.revocable({}, {})
  revoked.revoke()
  const values = [
    undefined,
    null,
    true,
    Number.NaN,
    -1,
    1n,
    '',
    '\0',
    '\uD800',
    'x'.repeat(1 << 16),
    Symbol('s'),
    () => {},
    throwSymbol,
    [],
    [[]],
    {},
    Object.create(null),
    cycle,
    new Map([['mode', 'auto']]),
    new Date(),
    Buffer.alloc(3),
    Promise.resolve(),
    revoked.proxy,
    new Proxy({}, { get: throwSymbol, ownKeys: throwSymbol, set: throwSymbol }),
    {
      get mode() {
        return throwSymbol()
      },
    },
    { 'a\0b': 1 },
    Object.create(Guard.prototype),
    new AbortController().signal,
    server,
    {
      resolveAddresses: throwSymbol,
      fetch: throwSymbol,
      requestOnce: throwSymbol,
      available: throwSymbol,
      limits: { userAgent: '' },
      dialer: {},
      WebError: {},
      proxyRouteFor: throwSymbol,
    },
  ]
  const failures = []
  const recordFailure = call =>
    Promise.resolve()
      .then(call)
      .catch(error => failures.push(error))
  const guard = new Guard(config)
  for (const a of values) {
    for (const b of values) {
      await recordFailure(() => classify(a, b))
      await recordFailure(() => classify('8.8.8.8', b))
      // Only a local name, because some of these values are valid configs with the public resolvers.
      await recordFailure(() => recover('router.lan', a, b))
      await recordFailure(() => recover(a, config, b))
      await recordFailure(() => guard.beginRecovery(a, b))
      await recordFailure(() => wrapProvider(a, b).restore())
      await recordFailure(async () => {
        const provider = { ...values.at(-1) }
        const { restore } = wrapProvider(provider, guard, values.at(-1))
        for (const method of ['resolveAddresses', 'requestOnce', 'fetch'])
          await recordFailure(() => provider[method](a, b))
        restore()
        wrapProvider(provider, a, b).restore()
      })
    }
    for (const call of [
      () => validateConfig(a),
      () => new Guard(a).close(),
      () => new Guard(config).configure(a),
      () => guard.explain(a),
      () => Guard.prototype.recent.call(a),
    ])
      await recordFailure(call)
  }
  // A panic that is caught comes as an error too, so each error has to be an expected one.
  const expected = [
    /^invalid config: /,
    /is not an (IP address|http or https URL)$/,
    /^the URL is longer/,
    /^URL hostname /,
    /^signal must be an AbortSignal$/,
    /has no resolveAddresses/,
    /^Failed to (convert|get|unwrap|recover) /,
    /^invalid type: .*, expected a string$/,
    /^typeof \w+ value could not be deserialized$/,
    /^(TypeError: )?Converting circular structure/,
    /^Cannot convert a Symbol value to a string$/,
    /throwIfAborted is not a function$/,
    /^Right-hand side of 'instanceof' is not callable$/,
    /^Given napi value is not an array$/,
    /^Illegal invocation$/,
    /^Symbol\(thrown\)$/,
    /proxy that has been revoked$/,
  ]
  const unexpected = failures
    .map(error => String(error?.message ?? error))
    .filter(text => !expected.some(pattern => pattern.test(text)))
  assert.deepEqual([...new Set(unexpected)], [])
  assert.ok(failures.length > 5000)
  assert.match(validateConfig(new Map()).errors[0].text.en, /must be a plain object/)
  assert.deepEqual(await recover('four.pages.com', guard), SITE)
  guard.close()
  assert.throws(() => guard.recent(), /closed/)
})

test('the addon works in worker threads, and survives their end in mid-query', async () => {
  const source = `
    const { parentPort, workerData: { url, config } } = require('node:worker_threads')
    import(url).then(async ({ recover }) => {
      const found = await recover('four.pages.com', config)
      for (let i = 0; i < 20; i++) recover('silent.pages.com', config, new AbortController().signal)
      parentPort.postMessage(found)
    })`
  await Promise.all(
    Array.from({ length: 6 }, async () => {
      const worker = new Worker(source, {
        eval: true,
        workerData: { url: import.meta.resolve('dsh-fakeip-guard/native'), config },
      })
      assert.deepEqual(await once(worker, 'message'), [SITE])
      await worker.terminate()
    }),
  )
  assert.deepEqual(await recover('four.pages.com', { ...config, log: false }), SITE)
})
