// The approval on the current Cordis, which throws when a listener calls `next` twice. DSH 0.2.1's does not.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Context } from '@deepseek-ai/cordis'
import { describeTestbed, testbed } from '../testbed/suite.js'
import { SECRET } from '../testbed/testbed.js'

/** Has the two methods of DSH's provider that the plugin hooks. */
class Provider {
  id = 'http'
  limits = { userAgent: 'testbed' }

  async fetch({ url }, signal) {
    return (await this.requestOnce(new URL(url), signal)).text()
  }

  requestOnce(url, signal) {
    return fetch(url, { signal })
  }
}

function createHost(answers) {
  const ctx = new Context()
  const web = { fetchProviders: new Map([['http', new Provider()]]) }
  ctx.provide('web', web)
  ctx.provide('userQuestions', { ask: async () => ({ answers: [{ selected: [answers.shift()] }] }) })
  const agent = { session: {} }

  function callTool(url) {
    const call = { name: 'web_fetch', callId: url, arguments: { url }, agent, signal: new AbortController().signal }
    const runBody = () => web.fetchProviders.get('http').fetch({ url }, call.signal)
    return ctx.waterfall('tools/execute', call, runBody).catch(error => error.message)
  }
  return { ctx, callTool }
}

describeTestbed('on the current Cordis', () => {
  test('a second call of next is an error', async () => {
    const { ctx, callTool } = createHost([])
    ctx.on('tools/execute', async (_call, next) => [await next(), await next()])
    assert.match(await callTool('http://localhost:3000/'), /next\(\) called multiple times/)
    assert.equal(testbed.canaryHits.length, 1)
  })

  test('yes, a second page, no and a public page each call next once', async t => {
    const answers = ['This turn', 'No']
    const { ctx, callTool } = createHost(answers)
    const fiber = await ctx.plugin(await import('../../index.js'), { mode: 'real-ip' })
    t.after(() => fiber.dispose())
    for (const path of ['1', '2']) assert.equal(await callTool(`http://localhost:3000/${path}`), SECRET)
    assert.match(await callTool('http://192.168.1.1/'), /The user declined/)
    assert.equal(await callTool('https://a.pages.com/'), 'public page of a.pages.com')
    assert.deepEqual([answers, testbed.canaryHits.length], [[], 2])
  })
})
