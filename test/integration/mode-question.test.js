// The question that chooses between `hostname` and `real-ip`, in the chat.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startChat } from '../testbed/chat.js'
import { classifyResults } from '../testbed/model.js'
import { describeTestbed, testbed, waitUntil } from '../testbed/suite.js'
import { SITE } from '../testbed/testbed.js'

const DEFAULTS = { config: {} }
const NEAR_EDGE = '151.101.1.1'

const assertMode = (dsh, mode) =>
  waitUntil(async () => assert.ok((await dsh.runSlashCommand('mode')).text.startsWith(`The mode is ${mode}.`)))

describeTestbed('the mode question', () => {
  test('is asked once, delays no fetch, and its answer is saved', async t => {
    const steps = [['https://a.pages.com/', 'https://b.pages.com/'], 'http://c.pages.com/']
    const { dsh, answer, listQuestions, runTurn } = await startChat(t, steps, [], DEFAULTS)
    assert.deepEqual(classifyResults(await runTurn()), ['page', 'page', 'page'])
    const [{ question, options }, ...others] = await listQuestions()
    assert.match(question, /^Do you use a domain name of your own/)
    assert.deepEqual([options.map(({ label }) => label), others], [['No', 'Yes, or not sure'], []])
    await answer('Yes, or not sure')
    await assertMode(dsh, 'real-ip')
  })

  test('is not repeated after a skip, also if the plugin restarts', async t => {
    const steps = ['https://a.pages.com/', null, 'https://b.pages.com/']
    const { dsh, listQuestions, runTurn } = await startChat(t, steps, ['Skip'], DEFAULTS)
    await runTurn()
    await dsh.reset()
    await runTurn()
    assert.equal((await listQuestions()).length, 1)
    await assertMode(dsh, 'auto')
  })

  test('is never asked without a proxy', async t => {
    testbed.proxy.range = undefined
    const { listQuestions, runTurn } = await startChat(t, ['https://a.pages.com/'], [], DEFAULTS)
    assert.deepEqual([classifyResults(await runTurn()), await listQuestions()], [['page'], []])
  })

  for (const [failure, arrange] of Object.entries({
    stalls: () => testbed.connectionFaults.set(SITE, 'silence'),
    'has only a disputed address'() {
      testbed.setFault('reset', testbed.primaries)
      testbed.resolvers.alidns.zone.set('walled.split.com', ['157.240.8.41'])
    },
  })) {
    test(`a pinned fetch that ${failure} loads after one click`, async t => {
      arrange()
      const url = testbed.addSplitHorizon('walled.split.com', NEAR_EDGE)
      const { dsh, runTurn } = await startChat(t, [url], ['No'], DEFAULTS)
      assert.deepEqual([classifyResults(await runTurn()), testbed.siteHits[0].edge], [['page'], NEAR_EDGE])
      await assertMode(dsh, 'hostname')
    })
  }

  test('where nobody can be asked, the error gives the command', async t => {
    testbed.connectionFaults.set(SITE, 'reset')
    const options = { ...DEFAULTS, env: { DSH_PERMISSION_MODE: 'danger-full-access' } }
    const { listQuestions, runTurn } = await startChat(t, ['https://a.pages.com/'], [], options)
    assert.match((await runTurn())[0], /they can run: \/fakeip mode hostname$/)
    assert.deepEqual(await listQuestions(), [])
  })
})
