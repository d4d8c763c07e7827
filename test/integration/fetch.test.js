import assert from 'node:assert/strict'
import { before, test } from 'node:test'
import { LAN, SECRET, SITE } from '../testbed/testbed.js'
import { createProject } from '../testbed/project.js'
import { describeTestbed, testbed } from '../testbed/suite.js'

describeTestbed('createFetch', () => {
  let run
  before(async () => {
    ;({ run } = await createProject())
  })

  test('public pages load, and private ones reject, literals and redirects included', async () => {
    testbed.publicZone.set('loop.inside.com', ['127.0.0.1'])
    const results = await run(({ createFetch, getOutcome }) => {
      const fetch = createFetch()
      const urls = [
        'http://127.0.0.1/',
        'https://loop.inside.com/',
        'https://a.pages.com/redirect?to=http://127.0.0.1/',
        'http://a.pages.com/redirect?to=https://loop.inside.com/',
        'file:///etc/passwd',
        'https://a.pages.com/redirect?to=file:///etc/passwd',
        'https://a.pages.com/',
      ]
      return Promise.all(urls.map(url => getOutcome(fetch(url))))
    })
    const expected = [
      ...Array(5).fill('WEB_BLOCKED_URL'),
      'URL scheme must be a HTTP(S) scheme',
      'public page of a.pages.com',
    ]
    assert.deepEqual([results, testbed.canaryHits], [expected, []])
    const unguarded = await run(({ getOutcome }) => {
      const urls = ['http://127.0.0.1/', 'http://a.pages.com/redirect?to=https://loop.inside.com/']
      return Promise.all(urls.map(url => getOutcome(fetch(url))))
    })
    assert.deepEqual(unguarded, [SECRET, SECRET])
  })

  test('it is a fetch: Request, Response, HEAD, headers, redirect modes and signals', async () => {
    const results = await run(async ({ createFetch, getOutcome }) => {
      const fetch = createFetch({ allowHosts: 'localhost:3000' })
      const away = 'https://a.pages.com/redirect?to=https://b.pages.com/end'
      const followed = await fetch(new Request(away, { headers: { authorization: 'secret', 'x-mine': 'kept' } }))
      const foreign = new (await import('undici')).Request('https://a.pages.com/echo', {
        method: 'PUT',
        body: 'theirs',
      })
      return [
        [followed instanceof Response, followed.clone().url, followed.redirected, await followed.text()],
        (await fetch(new URL(away), { redirect: 'manual' })).status,
        await getOutcome(fetch(away, { redirect: 'error' })),
        await getOutcome(fetch('https://a.pages.com/redirect?to=%23again')),
        await getOutcome(fetch('https://a.pages.com/', { method: 'head' })),
        await getOutcome(fetch(foreign)),
        [
          (await fetch('https://a.pages.com/status?is=999')).status,
          (await fetch('https://a.pages.com/status?is=204')).body,
        ],
        await fetch('https://a.pages.com/hang', { signal: AbortSignal.timeout(200) }).catch(error => error.name),
        await fetch('http://a.pages.com:4444/').catch(error => `${error.name} ${error.cause.code}`),
        await getOutcome(fetch('http://localhost:3000/')),
      ]
    })
    assert.deepEqual(results, [
      [true, 'https://b.pages.com/end', true, 'public page of b.pages.com'],
      302,
      'unexpected redirect',
      'redirect count exceeded',
      '',
      'theirs',
      [999, null],
      'TimeoutError',
      'TypeError ECONNREFUSED',
      SECRET,
    ])
    const sent = testbed.siteHits.slice(0, 2).map(({ headers }) => [headers.authorization, headers['x-mine']])
    assert.deepEqual(sent, [
      ['secret', 'kept'],
      [undefined, 'kept'],
    ])
  })

  for (const protocol of ['plain http', 'HTTP/1.1', 'HTTP/2']) {
    test(`it takes every method and body, over ${protocol}`, async () => {
      testbed.http2 = protocol === 'HTTP/2'
      const env = { SITE: `${protocol === 'plain http' ? 'http' : 'https'}://a.pages.com` }
      const echoes = await run(
        async ({ createFetch }) => {
          const fetch = createFetch()
          const form = new FormData()
          form.set('file', new Blob(['in a form']), 'a.txt')
          const requests = [
            ['POST', 'text', '/redirect?as=307&to=/echo'],
            ['PUT', new Uint8Array(3_000_000).fill(120)],
            ['PATCH', new URLSearchParams({ a: 'é' })],
            ['DELETE', new Blob(['a stream']).stream()],
            ['POST', form],
          ]
          const results = []
          for (const [method, body, path = '/echo'] of requests) {
            const response = await fetch(process.env.SITE + path, { method, body, duplex: 'half' })
            const text = await response.text()
            results.push(
              `${response.headers.get('x-method')} ${text.length > 999 ? text.length : (/in a form/.exec(text) ?? text)}`,
            )
          }
          return results
        },
        { env },
      )
      assert.deepEqual(echoes, ['POST text', 'PUT 3000000', 'PATCH a=%C3%A9', 'DELETE a stream', 'POST in a form'])
    })
  }

  test('a POST is sent once, also to a strict server and where its connection is cut', async () => {
    testbed.crlfRejection = 400
    const results = await run(async ({ createFetch, getOutcome }) => {
      const fetch = createFetch()
      const sendPost = path => getOutcome(fetch(`http://a.pages.com${path}`, { method: 'POST', body: 'order' }))
      return [await sendPost('/echo'), await sendPost('/status?is=400'), await sendPost('/drop')]
    })
    assert.deepEqual([results, testbed.siteHits.length], [['order', 'as asked', 'other side closed'], 3])
  })

  test('the four limits hold', async () => {
    const results = await run(async ({ createFetch }) => {
      const fetchWithLimits = (limits, path) => {
        const reading = createFetch(limits)(`https://a.pages.com${path}`).then(response => response.text())
        return reading.then(
          text => text.length,
          error => (error.cause ?? error).message,
        )
      }
      return Promise.all([
        fetchWithLimits(
          { maxResponseBytes: 1000, maxBodyChars: 1000, maxRedirects: 1, timeoutMs: 20_000 },
          '/redirect?to=/big?bytes=1000',
        ),
        fetchWithLimits({ maxResponseBytes: 1000 }, '/big?bytes=1001'),
        fetchWithLimits({ maxResponseBytes: 1000 }, '/gzip'),
        fetchWithLimits({ maxBodyChars: 10 }, '/big?bytes=11'),
        fetchWithLimits({ maxRedirects: 0 }, '/redirect?to=/'),
        fetchWithLimits({ timeoutMs: 500 }, '/hang'),
        fetchWithLimits({ timeoutMs: 500 }, '/half'),
      ])
    })
    assert.deepEqual(results, [
      1000,
      ...Array(2).fill('the response is over maxResponseBytes (1000)'),
      'the response is over maxBodyChars (10)',
      'there are more than maxRedirects (0) redirects',
      ...Array(2).fill('the request took over timeoutMs (500)'),
    ])
  })

  test('a Request keeps its body through a 307, and a stalled one obeys the signal and timeoutMs', async () => {
    const results = await run(async ({ createFetch, getOutcome }) => {
      const url = 'https://a.pages.com/echo'
      const createStalled = init =>
        new Request(url, { method: 'POST', body: new ReadableStream(), duplex: 'half', ...init })
      const send = (config, request) =>
        createFetch(config)(request)
          .then(response => response.text())
          .catch(error => error.name)
      const small = new Request('https://a.pages.com/redirect?as=307&to=/echo', { method: 'POST', body: 'small' })
      const large = new Request(url, { method: 'POST', body: new Blob([new Uint8Array(3_000_000)]) })
      return Promise.all([
        getOutcome(createFetch()(small)),
        getOutcome(createFetch()(large)).then(text => text.length),
        send({}, createStalled({ signal: AbortSignal.timeout(500) })),
        send({ timeoutMs: 500 }, createStalled()),
      ])
    })
    assert.deepEqual(results, ['small', 3_000_000, 'TimeoutError', 'TimeoutError'])
  })

  test('200 parallel requests to one HTTP/2 site share a few connections', async () => {
    testbed.http2 = true
    const pageCount = await run(async ({ createFetch, getOutcome }) => {
      const fetch = createFetch()
      const texts = await Promise.all(Array.from({ length: 200 }, () => getOutcome(fetch('https://a.pages.com/'))))
      return texts.filter(text => text.startsWith('public page')).length
    })
    assert.ok(
      pageCount === 200 && testbed.dials.length <= 2,
      `${pageCount} pages on ${testbed.dials.length} connections`,
    )
  })

  test('a refusal has a reason, the hostname and the entry, and onDecision reports each decision', async () => {
    testbed.publicZone.set('lan.inside.com', [LAN])
    const [errors, decisions] = await run(async ({ createFetch }) => {
      const seen = []
      const fetch = createFetch(
        {},
        { onDecision: ({ outcome, target, reason }) => seen.push([outcome, target, reason]) },
      )
      const offline = createFetch({ resolvers: ['tcp://127.0.0.1:9'] })
      const getError = request =>
        request.catch(({ code, reason, hostname, allowEntry, message }) => [
          code,
          reason,
          hostname,
          allowEntry,
          /settings|the user/.test(message),
        ])
      await fetch('https://a.pages.com/redirect?to=https://b.pages.com/')
      const found = []
      for (const url of ['http://lan.inside.com/', 'http://typo.inside.com/', 'ftp://a.pages.com/'])
        found.push(await getError(fetch(url)))
      return [[...found, await getError(offline('https://a.pages.com/'))], seen]
    })
    assert.deepEqual(errors, [
      ['WEB_BLOCKED_URL', 'private-address', 'lan.inside.com', 'lan.inside.com:80', false],
      ['WEB_BLOCKED_URL', 'name-not-found', 'typo.inside.com', 'typo.inside.com:80', false],
      ['WEB_BLOCKED_URL', 'invalid-url', 'a.pages.com', null, false],
      ['WEB_BLOCKED_URL', 'dns-unreachable', 'a.pages.com', null, false],
    ])
    assert.deepEqual(decisions, [
      ['allowed', 'a.pages.com:443', null],
      ['allowed', 'b.pages.com:443', null],
      ['refused', 'lan.inside.com:80', 'private-address'],
      ['refused', 'typo.inside.com:80', 'name-not-found'],
    ])
  })

  test('tls.setDefaultCACertificates() applies after the first request, to sites and to resolvers', async () => {
    const env = { NODE_EXTRA_CA_CERTS: '', CA_FILE: process.env.NODE_EXTRA_CA_CERTS }
    const results = await run(
      async ({ createFetch, getOutcome }) => {
        const fetch = createFetch()
        const getAll = () =>
          Promise.all(['93.184.216.34', 'a.pages.com'].map(host => getOutcome(fetch(`https://${host}/`))))
        const untrusted = await getAll()
        const pem = process.getBuiltinModule('fs').readFileSync(process.env.CA_FILE, 'utf8')
        process.getBuiltinModule('tls').setDefaultCACertificates([pem])
        return [...untrusted, ...(await getAll())].map(text => text.startsWith('public page'))
      },
      { env },
    )
    assert.deepEqual(results, [false, false, true, true])
  })

  test('recover and wrapProvider reach the resolvers through HTTPS_PROXY', async () => {
    testbed.proxy.getRefusalStatus = () => 403
    const getReasons = async () => {
      const { recover, wrapProvider } = await import('dsh-fakeip-guard/native')
      const provider = { resolveAddresses() {} }
      wrapProvider(provider)
      const lookups = [recover('a.pages.com'), provider.resolveAddresses('a.pages.com')]
      return Promise.all(
        lookups.map(lookup =>
          lookup.then(
            ([{ address }]) => address,
            error => error.reason,
          ),
        ),
      )
    }
    assert.deepEqual(await run(getReasons), [SITE, SITE])
    assert.deepEqual(
      await run(getReasons, { env: { HTTPS_PROXY: testbed.httpProxy } }),
      Array(2).fill('dns-unreachable'),
    )
  })

  test('it honours the proxy variables', async () => {
    testbed.publicZone.set('lan.inside.com', [LAN])
    const env = { ALL_PROXY: testbed.httpProxy, no_proxy: 'other.com, .direct.pages.com' }
    const results = await run(
      async ({ createFetch, getOutcome }) => {
        const fetch = createFetch({ mode: 'hostname', allowHosts: 'mine.pages.com' })
        const urls = [
          'https://via.pages',
          'http://via.pages',
          'http://mine.pages',
          'https://direct.pages',
          'http://lan.inside',
        ]
        const outcomes = []
        for (const url of urls) outcomes.push(await getOutcome(fetch(`${url}.com/`)))
        return outcomes
      },
      { env },
    )
    const pages = ['via', 'via', 'mine', 'direct'].map(name => `public page of ${name}.pages.com`)
    assert.deepEqual(results, [...pages, 'WEB_BLOCKED_URL'])
    assert.deepEqual(testbed.proxy.httpRequests, ['via.pages.com:443', `${SITE}:80`, 'mine.pages.com'])
    assert.deepEqual(testbed.proxy.lookups, ['direct.pages.com'])
  })
})
