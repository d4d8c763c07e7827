// DSH's own chat in Chromium. The wheel's chat can't start, so these tests need DSH_EXECUTABLE.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createTempDirectory, HAS_OWN_CHECK } from '../testbed/install.js'
import { classifyResults, startModel, WITHOUT_SANDBOX } from '../testbed/model.js'
import { describeTestbed, testbed, waitUntil } from '../testbed/suite.js'
import { LAN, SITE } from '../testbed/testbed.js'
import { createWebHome, launchBrowser, openDsh, startWeb } from '../testbed/web.js'

const OPTIONS = { skip: HAS_OWN_CHECK && 'needs DSH_EXECUTABLE' }

async function openChat(t, steps, config) {
  const model = await startModel(steps)
  const dsh = await startWeb(createWebHome(), { env: model.env, config, patch: WITHOUT_SANDBOX })
  const browser = await launchBrowser()
  t.after(() => Promise.all([browser.close(), dsh.stop()]))
  await dsh.run(
    async ({ ctx }, path) => void (await ctx.get('workspaceRegistry').create(path)),
    createTempDirectory('work'),
  )
  const page = await browser.newPage()
  await openDsh(page, dsh.url)
  return {
    dsh,
    page,
    async send(text) {
      await page.locator('[data-composer-input][contenteditable=true]').fill(text)
      await page.getByRole('button', { name: 'Send message' }).click()
    },
    async answer(question, label) {
      await page.getByText(question).waitFor()
      await page.getByRole('radio', { name: label, exact: true }).click()
      await page.getByRole('button', { name: 'Submit' }).click()
    },
    expectResults: expected => waitUntil(() => assert.deepEqual(classifyResults(model.results), expected)),
  }
}

describeTestbed("DSH's chat in the browser", () => {
  test('offers "This turn", "Always" and "No", and shows the verdict of /fakeip check', OPTIONS, async t => {
    const steps = ['http://localhost:3000/a', 'http://localhost:3000/b', `http://${LAN}/`, 'http://localhost:3001/']
    const { dsh, page, send, answer, expectResults } = await openChat(t, steps, { mode: 'real-ip' })
    await send('Fetch the pages.')
    await answer('Let web_fetch read localhost:3000?', 'This turn')
    await answer(`Let web_fetch read ${LAN}:80?`, 'No')
    await answer('Let web_fetch read localhost:3001?', 'Always')
    await expectResults(['read', 'read', 'refused', 'read'])
    assert.equal(testbed.canaryHits.length, 3)
    assert.match((await dsh.runSlashCommand('list')).text, /:\n {2}localhost:3001$/)
    await send('/fakeip check http://router.lan/')
    await page.getByText('Refused router.lan:80').first().waitFor()
  })

  test('the mode question delays no fetch, and can be answered after the turn', OPTIONS, async t => {
    const { dsh, send, answer, expectResults } = await openChat(t, ['https://a.pages.com/', 'https://b.pages.com/'])
    await send('Fetch the pages.')
    await expectResults(['page', 'page'])
    await answer('Do you use a domain name of your own', 'No')
    await waitUntil(async () => assert.match((await dsh.runSlashCommand('mode')).text, /^The mode is hostname/))
  })

  test('a page that only its routing rule reaches loads after one answer', OPTIONS, async t => {
    testbed.connectionFaults.set(SITE, 'reset')
    const { send, answer, expectResults } = await openChat(t, [testbed.addSplitHorizon(undefined, '151.101.1.1')])
    await send('Fetch the pages.')
    await answer('Do you use a domain name of your own', 'No')
    await expectResults(['page'])
  })
})
