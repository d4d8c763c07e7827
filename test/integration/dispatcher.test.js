// `createDispatcher`, with each undici that a project may hold.
import assert from 'node:assert/strict'
import { before, test } from 'node:test'
import { getOtherRuntimes } from '../../scripts/tools.js'
import { createProject } from '../testbed/project.js'
import { describeTestbed, testbed } from '../testbed/suite.js'
import { LAN } from '../testbed/testbed.js'

for (const undici of [6, 7, 8]) {
  describeTestbed(`with undici ${undici}`, () => {
    let project
    before(async () => {
      project = await createProject({ undici })
    })
    // Only the oldest Node uses undici 6's global dispatcher.
    const run = use => project.run(use, undici === 6 ? { runtime: [getOtherRuntimes().oldestNode] } : {})

    test("the dispatcher guards undici's request and Node's own fetch", async () => {
      testbed.publicZone.set('lan.inside.com', [LAN])
      const results = await run(async ({ createDispatcher }) => {
        const { request, setGlobalDispatcher } = await import('undici')
        const dispatcher = createDispatcher()
        const getReason = error => error.cause?.code ?? error.code ?? error.message
        const clients = [
          url => request(url, { dispatcher, method: 'POST', body: 'sent' }).then(({ body }) => body.text()),
          url => fetch(url, { dispatcher, method: 'POST', body: 'sent' }).then(response => response.text()),
          url => {
            setGlobalDispatcher(dispatcher)
            return fetch(url, { method: 'POST', body: 'sent' }).then(response => response.text())
          },
        ]
        const outcomes = []
        for (const send of clients) {
          for (const host of ['a.pages.com', 'lan.inside.com'])
            outcomes.push(await send(`https://${host}/echo`).catch(getReason))
        }
        outcomes.push(await dispatcher.upgrade({ origin: 'http://127.0.0.1', path: '/' }).catch(getReason))
        await dispatcher.close()
        return [...outcomes, await clients[0]('https://a.pages.com/').catch(getReason)]
      })
      const guarded = Array(3).fill(['sent', 'WEB_BLOCKED_URL']).flat()
      assert.deepEqual(results, [...guarded, 'WEB_BLOCKED_URL', 'UND_ERR_CLOSED'])
      assert.deepEqual(testbed.canaryHits, [])
    })

    test("a Host header of the caller's own arrives, on one pooled connection", async () => {
      testbed.http2 = true
      const pages = await run(async ({ createDispatcher }) => {
        const dispatcher = createDispatcher()
        const texts = []
        for (const headers of [{ host: 'b.pages.com' }, {}, { host: 'a.pages.com' }]) {
          const { body } = await dispatcher.request({
            origin: 'https://a.pages.com',
            path: '/',
            method: 'GET',
            headers,
          })
          texts.push(await body.text())
        }
        return texts
      })
      assert.deepEqual(
        pages,
        ['b', 'a', 'a'].map(name => `public page of ${name}.pages.com`),
      )
      assert.equal(testbed.dials.filter(dial => dial.endsWith(':443')).length, 1)
    })

    test('onInfo receives an informational response', async () => {
      const statuses = await run(async ({ createDispatcher }) => {
        const seen = []
        const options = { dispatcher: createDispatcher(), onInfo: ({ statusCode }) => seen.push(statusCode) }
        const { statusCode, body } = await (await import('undici')).request('https://a.pages.com/hints', options)
        await body.dump()
        return [...seen, statusCode]
      })
      assert.deepEqual(statuses, [103, 200])
    })
  })
}
