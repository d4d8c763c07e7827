// What the tests of the Plugins page share: one DSH, one browser, and a tab for each test.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { after, before, beforeEach } from 'node:test'
import { ROW, writePatchFile } from './dsh.js'
import { waitUntil, describeTestbed } from './suite.js'
import { createWebHome, launchBrowser, openBundle, openPlugins, startWeb } from './web.js'

export function describePage(title, body) {
  describeTestbed(title, () => {
    const web = {
      readFile: () => readFileSync(web.install.patchFile, 'utf8'),

      /** Waits until DSH has read this config from the file. */
      expectStored: config =>
        waitUntil(async () =>
          assert.deepEqual(await web.dsh.run(({ row }, id) => row(id).options.config ?? {}, ROW), config),
        ),

      /** Writes our row's config by hand. */
      async writeConfig(config, text = `- id: ${ROW}\n  config: ${JSON.stringify(config)}\n`) {
        writePatchFile(web.install, text)
        await web.expectStored(config)
      },

      async open(t, { host = web.dsh, ...options } = {}) {
        const page = await web.browser.newPage({ viewport: { width: 1000, height: 2000 }, ...options })
        const crashes = []
        page.on('pageerror', error => crashes.push(error.message))
        t.after(() => page.close().then(() => assert.deepEqual(crashes, [])))
        const root = page.locator('.fig')
        const findText = (text, role) =>
          (role ? root.getByRole(role).filter({ hasText: text }) : root.getByText(text)).first()
        const tab = {
          page,
          root,
          getButton: name => root.getByRole('button', { name, exact: true }),
          clickButton: name => tab.getButton(name).first().click(),
          answerDialog: name => root.getByRole('dialog').getByRole('button', { name, exact: true }).click(),
          expectText: (text, role) => findText(text, role).waitFor(),
          expectNoText: (text, role) => findText(text, role).waitFor({ state: 'hidden' }),
          getField: label => root.getByLabel(label, { exact: true }),
          listHosts: () => root.locator('form li code').allInnerTexts(),
          openAdvanced: () => root.locator('form summary').click(),
          checkUrl: url =>
            root
              .getByRole('textbox', { name: /Check a URL|检查网址/ })
              .fill(url)
              .then(() => page.keyboard.press('Enter')),
          saveForm: () => tab.clickButton('Save').then(() => tab.expectText('Saved.', 'status')),
          addHost: text =>
            tab
              .getField('Allowed hosts')
              .fill(text)
              .then(() => tab.clickButton('Add'))
              .then(() => tab.expectText('added when you save')),
          loadPage: () => openPlugins(page, host.url).then(() => openBundle(page)),
        }
        await tab.loadPage()
        return tab
      },

      async openOther(t, install, options) {
        const host = await startWeb(install, options)
        t.after(() => host.stop())
        return { host, ...(await web.open(t, { host })) }
      },
    }
    before(async () => {
      web.browser = await launchBrowser()
      web.install = createWebHome()
      web.dsh = await startWeb(web.install)
    })
    beforeEach(async () => {
      await web.dsh.reset()
      await web.writeConfig({}, '[]\n')
    })
    after(() => Promise.all([web.browser?.close(), web.dsh?.stop()]))
    body(web)
  })
}
