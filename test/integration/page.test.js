import assert from 'node:assert/strict'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ROW } from '../testbed/dsh.js'
import { createGitSpec, HAS_OWN_CHECK } from '../testbed/install.js'
import { LAN, SECRET } from '../testbed/testbed.js'
import { describePage } from '../testbed/page.js'
import { PROBES } from '../testbed/proxy.js'
import { assertPage, assertRefused, waitUntil, testbed } from '../testbed/suite.js'
import { createWebHome, openBundle, openPlugins, serveUnderPath, startWeb } from '../testbed/web.js'

const LONGER_THAN_ANY_POLL_MS = 6000

describePage('the Plugins page', web => {
  test('shows a short status, and probes only while the page is open', async t => {
    testbed.proxy.range = '172.29'
    const { page, root, expectText } = await web.open(t)
    await expectText('Protected.')
    await expectText('Your proxy uses fake IPs from 172.29.0.0/16 (detected).')
    const cloudflare = root.locator('li').filter({ hasText: 'cloudflare' })
    assert.deepEqual([await cloudflare.isVisible(), await page.getByText('Needs attention').count()], [false, 0])
    await root.locator('summary', { hasText: 'DNS servers' }).click()
    assert.match(await cloudflare.innerText(), /answers in \d+ ms/)

    // The tab stays open, so only the page's own code can stop the probes.
    const isPoll = request => request.url().includes(`/api/${ROW}/`)
    await page.waitForRequest(isPoll)
    await page
      .getByRole('button', { name: HAS_OWN_CHECK ? /^(Back|Plugins)/ : 'testbed-opener' })
      .first()
      .click()
    await root.waitFor({ state: 'detached' })
    await page.evaluate(() => fetch('.'))
    await assert.rejects(page.waitForRequest(isPoll, { timeout: LONGER_THAN_ANY_POLL_MS }), { name: 'TimeoutError' })
  })

  test('opens at the status, and works where DSH is served under a path', async t => {
    const url = await serveUnderPath(t, web.dsh.url, '/dsh/')
    const { page, root, expectText } = await web.open(t, { host: { url }, viewport: { width: 375, height: 667 } })
    await expectText('Protected.')
    assert.match(page.url(), /\/dsh\//)
    const { y } = await root.getByRole('heading', { name: 'Status' }).boundingBox()
    assert.ok(y > 0 && y < 667, `the status is at ${y}`)
  })

  test("follows the system's DNS and the last fetches, and so does a check", async t => {
    const { expectText, expectNoText, checkUrl, clickButton } = await web.open(t)
    await checkUrl('a.pages.com')
    await expectText('Allowed a.pages.com:443')
    for (const name of ['a.pages.com', 'example.com', PROBES]) testbed.proxy.assign(name, 'SERVFAIL')
    await expectText("Protected, but pages can't load.")
    await expectText('If your proxy has quit, start it')
    await expectText("System DNS: the system's DNS does not answer")
    await expectNoText('uses fake IPs')
    testbed.reset()
    for (const name of ['one', 'two']) await web.dsh.fetch(`http://${name}.pages.com:4444/`)
    await expectText('The last fetches failed: the connection was refused')
    await clickButton('Check again')
    await expectNoText('The last fetches failed')
    await expectText('Protected.')
  })

  test('offers to allow a name under a search domain while only the primary resolvers are down', async t => {
    testbed.setResolvConf({ search: 'split.com' })
    testbed.setFault('reset', testbed.primaries)
    const { expectText, checkUrl, getButton } = await web.open(t)
    await checkUrl('https://wiki.split.com/')
    await expectText('intranet names are never sent to the fallback ones')
    await getButton('Allow wiki.split.com:443').waitFor()
  })

  test('Remove undoes all of Allow, and a second Enter removes nothing', async t => {
    const { page, clickButton, answerDialog, expectText, checkUrl, getButton } = await web.open(t)
    await checkUrl('router.lan')
    await clickButton('Allow router.lan:80, router.lan:443')
    await page.keyboard.press('Tab')
    await page.keyboard.press('Enter')
    await getButton('Remove router.lan:80, router.lan:443').waitFor()
    await page.keyboard.press('Enter')
    await answerDialog('Cancel')
    await web.expectStored({ allowHosts: ['router.lan:80', 'router.lan:443'] })
    await clickButton('Remove router.lan:80, router.lan:443')
    await answerDialog('Remove router.lan:80, router.lan:443')
    await expectText('Removed router.lan:80, router.lan:443.', 'status')
    await web.expectStored({})
  })

  test('Remove beside a decision says what stays open, and keeps the focus', async t => {
    await web.writeConfig({ allowHosts: ['nas.lan:80', '*.lan', 'localhost:3000'] })
    testbed.lanZone.set('nas.lan', [LAN])
    for (const url of ['http://nas.lan/', 'http://localhost:3000/']) await web.dsh.fetch(url)
    const { page, root, answerDialog, expectText } = await web.open(t)
    await expectText('goes through your proxy, as one of your allowed hosts')
    for (const [entry, notice] of [
      ['nas.lan:80', 'It stays open through *.lan.'],
      ['localhost:3000', 'Removed localhost:3000.'],
    ]) {
      await root
        .getByRole('region', { name: 'Recent fetches' })
        .getByRole('button', { name: `Remove ${entry}` })
        .click()
      await answerDialog(`Remove ${entry}`)
      await expectText(notice, 'status')
    }
    await waitUntil(async () => assert.match(await page.locator(':focus').innerText(), /^Removed localhost:3000/))
  })

  test('follows an outage of the resolvers and its end, with a badge and a suggested action', async t => {
    const { page, expectText, clickButton, getField } = await web.open(t)
    await expectText('Protected.')
    testbed.setFault('reset')
    await expectText("Protected, but pages can't load.")
    await expectText('No DNS server answers, so fetches are refused. Let them through')
    await expectText('connection failed')
    await page.getByText('Needs attention').waitFor()
    await clickButton('Edit: DNS servers')
    await waitUntil(async () => assert.ok(await getField('DNS servers').evaluate(element => element.matches(':focus'))))
    await web.writeConfig({ fallbackToFakeIp: true })
    await expectText('names go unverified: a public name that points to your network is fetched')
    await expectText('Only partly protected')
    await clickButton('Refuse unverified names')
    await web.expectStored({})
    testbed.setFault(undefined)
    await expectText('Protected.')
  })

  test('says what trust-proxy leaves open, and fixes it with one click', async t => {
    await web.writeConfig({ mode: 'trust-proxy' })
    const { expectText, clickButton } = await web.open(t)
    await expectText('Only partly protected')
    await clickButton('Switch to auto')
    await expectText('Protected.')
    await web.expectStored({})
  })

  test('when its requests fail, it says what was not done, keeps the form, and recovers', async t => {
    const { page, root, expectText, expectNoText, clickButton, getField, saveForm, checkUrl } = await web.open(t)
    await getField('Allowed hosts').fill('nas.lan')
    await page.route('**/api/dsh-fakeip-guard/*', route => route.abort())
    await clickButton('Save')
    await expectText('It is not known whether this was saved. DSH did not answer', 'alert')
    await checkUrl('a.pages.com')
    await expectText('Not checked: DSH did not answer', 'alert')
    await expectNoText('Protected')
    assert.doesNotMatch(await root.innerText(), /Nothing has been fetched|Failed to fetch/)
    await page.unrouteAll()
    await expectText('Protected.')
    await saveForm()
    await web.expectStored({ allowHosts: ['nas.lan'] })
  })

  test('checks a URL step by step, sends the site nothing, and checks again when the settings change', async t => {
    testbed.publicZone.set('nas.inside.com', [LAN])
    const { clickButton, answerDialog, expectText, expectNoText, checkUrl } = await web.open(t)
    await checkUrl('https：//checked.pages.com/a?b')
    await expectText(`System DNS: ${testbed.proxy.getFakeAddress('checked.pages.com')} (fake-IP)`)
    await expectText('DNS server https://cloudflare-dns.com@1.1.1.1/dns-query: 93.184.216.34')
    await expectText('Allowed checked.pages.com:443')
    await checkUrl('http://nas.inside.com/')
    await expectText(`the real address ${LAN} is not public (private network)`)
    await checkUrl('https://me@checked.pages.com/')
    await expectText('DSH fetches no URL with a user name')
    await checkUrl('http://accelerated.pages.com/')
    await expectText('hosts file points it at 127.0.0.1')
    await checkUrl('https//www.pages.com/')
    await expectText('it should begin with https://', 'alert')
    await checkUrl('printer.lan')
    await expectText('Refused printer.lan:80')
    await clickButton('Allow printer.lan:80, printer.lan:443')
    await answerDialog('Allow printer.lan:80, printer.lan:443')
    await expectText('Allowed printer.lan:443')
    // Undone by hand before DSH has read the save.
    await web.writeConfig({}, '[]\n')
    await expectNoText('Allowed printer.lan:443')
    assert.deepEqual(testbed.dials, [])
  })

  test('asks for the mode until it is answered, and never without a proxy', async t => {
    const { expectText, expectNoText, clickButton } = await web.open(t)
    await expectText('Do you use a domain name of your own')
    await clickButton('No')
    await web.expectStored({ mode: 'hostname' })
    await expectText('https follows your routing rules. If a domain')
    await expectNoText('Do you use a domain name of your own')
    testbed.proxy.range = undefined
    await web.writeConfig({}, '[]\n')
    await expectText('No fake IP has been seen')
    await expectNoText('Do you use a domain name of your own')
  })

  test('Recent shows what the model finally received, and merges only equal results', async t => {
    testbed.connectionFaults.set('93.184.216.34', 'reset')
    for (let round = 0; round < 2; round++) await web.dsh.fetch('https://flaky.pages.com/')
    testbed.connectionFaults.clear()
    const urls = [
      'https://flaky.pages.com/',
      'https://away.pages.com/redirect?to=https://b.pages.com/',
      'http://cut.pages.com/cut',
      'https://zip.pages.com/zip',
      'https://typo.inside.com/',
      'https://路由.lan/',
    ]
    for (const url of urls) await web.dsh.fetch(url)
    const { root, expectText } = await web.open(t)
    await expectText('Refused 路由.lan:443')
    const rows = await root.getByRole('region', { name: 'Recent fetches' }).getByRole('listitem').allInnerTexts()
    const expected = [
      /^Refused 路由\.lan:443/,
      /^Refused typo[^]*check its spelling/,
      /^Allowed zip[^]*did not load: DSH does not read this content type/,
      /^Allowed cut[^]*did not load: the connection was reset/,
      /^Allowed away[^]*did not load: DSH did not follow the redirect/,
      /^Allowed flaky(?![^]*times)[^]*· loaded \(HTTP 200\)/,
      /^Allowed flaky[^]*2 times[^]*did not load/,
    ]
    assert.equal(rows.length, expected.length)
    for (const [index, pattern] of expected.entries()) assert.match(rows[index], pattern)
  })

  test('a focused row stays in view while decisions arrive, and Remove names the ports that stay open', async t => {
    await web.writeConfig({ allowHosts: ['nas.lan:80', 'nas.lan:443'] })
    await web.dsh.fetch('http://nas.lan/')
    const { page, root, answerDialog, expectText } = await web.open(t)
    const recent = root.getByRole('region', { name: 'Recent fetches' })
    const remove = recent.getByRole('button', { name: 'Remove nas.lan:80' })
    await remove.focus()
    const position = await remove.boundingBox()
    await web.dsh.fetchAll(Array.from({ length: 20 }, (_, index) => `http://h${index}.lan/`))
    await expectText('Newest: Refused h')
    assert.equal((await remove.boundingBox()).y, position.y)
    await page.keyboard.press('Enter')
    await answerDialog('Remove nas.lan:80')
    await expectText('Other ports of this host stay open: nas.lan:443.', 'status')
  })

  test('a lost reply to Save does not hide that the host is open', async t => {
    const { page, getField, saveForm } = await web.open(t)
    await page.route('**/save', route => route.fetch().then(() => route.abort()))
    await getField('Allowed hosts').fill('localhost:3000')
    await saveForm()
    assert.equal((await web.dsh.fetch('http://localhost:3000/')).text, SECRET)
  })

  test('a second check replaces a slow one', async t => {
    testbed.publicZone.set('slow.pages.com', 'SILENT')
    const { page, root, expectText, checkUrl } = await web.open(t)
    const slowAnswer = page.waitForResponse(response => response.request().postData()?.includes('slow.pages'))
    await checkUrl('slow.pages.com')
    await checkUrl('quick.pages.com')
    await expectText('Allowed quick.pages.com:443')
    await (await slowAnswer).finished()
    await page.evaluate(() => new Promise(globalThis.requestAnimationFrame))
    assert.doesNotMatch(await root.innerText(), /slow\.pages/)
  })

  test('recent decisions keep refusals in view, count repeats, filter, and keep their position under the pointer', async t => {
    testbed.publicZone.set('fail.inside.com', 'SERVFAIL')
    for (const url of [
      'http://nas.lan:3000/secret-path?token=1',
      'http://nas.lan:3000/',
      'https://fail.inside.com/',
      'http://dead.pages.com:4444/',
    ])
      await web.dsh.fetch(url)
    const { page, root, expectText, getField, getButton } = await web.open(t)
    await page.mouse.move(0, 0)
    await expectText('did not load: the connection was refused')
    await web.dsh.run(({ fetch }) =>
      Promise.all(Array.from({ length: 110 }, (_, index) => fetch(`https://n${index}.pages.com/`))),
    )
    await expectText('connects to the real address 93.184.216.34 · loaded (HTTP 200)')
    await web.dsh.fetchAll(Array.from({ length: 110 }, (_, index) => `https://typo${index}.inside.com/`))
    await expectText(/^Refused typo/)
    const rows = root.getByRole('region', { name: 'Recent fetches' }).getByRole('listitem')
    const texts = await rows.allInnerTexts()
    assert.match(texts[0], new RegExp(`^Refused typo.*${new Date().getFullYear()}`))
    assert.match(texts.at(-1), /^Refused nas\.lan:3000 .* 2 times/)
    assert.doesNotMatch(await root.innerText(), /secret-path|token/)

    await getButton('Allow nas.lan:3000').hover()
    const position = await getButton('Allow nas.lan:3000').boundingBox()
    await web.dsh.fetch('http://newer.lan/')
    testbed.setFault('reset')
    for (const text of ['Refused newer.lan:80', 'Newest: Refused newer.lan:80', 'No DNS server answers'])
      await expectText(text)
    assert.deepEqual(await getButton('Allow nas.lan:3000').boundingBox(), position)
    await page.mouse.move(0, 0)
    await waitUntil(async () => assert.match(await rows.first().innerText(), /^Refused newer\.lan:80/))
    for (const typed of ['NAS.l', 'http://nas.lan:3000/a/b?c']) {
      await getField('Filter by host').fill(typed)
      assert.equal(await rows.count(), 1)
      assert.match(await rows.innerText(), /^Refused nas\.lan/)
    }
    await getField('Filter by host').fill('pages')
    await getField('Refused only').check()
    await expectText('No fetch matches.')
  })

  test('at 375 px, allowing a host asks in view, restores the focus, and can be undone', async t => {
    testbed.lanZone.set('router.lan', [LAN])
    await web.dsh.fetch('http://router.lan:3000/')
    const { page, root, answerDialog, getButton } = await web.open(t, { viewport: { width: 375, height: 667 } })
    const getFocusedText = () => page.locator(':focus').innerText()
    await getButton('Allow router.lan:3000').press('Enter')
    const { x, y, width, height } = await root.getByRole('dialog').boundingBox()
    assert.ok(x >= 0 && y >= 0 && x + width <= 375 && y + height <= 667)
    await page.keyboard.press('Escape')
    assert.deepEqual([await getFocusedText(), web.readFile()], ['Allow router.lan:3000', '[]\n'])
    await page.keyboard.press('Enter')
    await answerDialog('Allow router.lan:3000')
    await waitUntil(async () => assert.equal(await getFocusedText(), 'Remove router.lan:3000'))
    assertRefused(await web.dsh.fetch('http://router.lan/'))
    assert.equal((await web.dsh.fetch('http://router.lan:3000/')).text, SECRET)
    await page.keyboard.press('Enter')
    await answerDialog('Remove router.lan:3000')
    await web.expectStored({})
    assert.equal(await root.evaluate(element => element.scrollWidth > element.clientWidth), false)
  })

  test('shows markup as text, and offers to allow no host that would read as a pattern', async t => {
    const hosts = ['*.com', 'localhost,x.lan', 'a&lt;b&gt;"x.lan']
    for (const host of hosts) await web.dsh.fetch(`http://${host}/`)
    const { root, expectText, checkUrl } = await web.open(t)
    for (const host of hosts) {
      await expectText(`Refused ${host}:80`)
      assert.equal(await root.getByRole('listitem').filter({ hasText: host }).getByRole('button').count(), 0)
    }
    await checkUrl('http://<b>bold</b>/')
    await expectText('<b>bold</b>', 'alert')
    assert.equal(await root.locator('img, b').count(), 0)
  })

  test('speaks Chinese, errors included', async t => {
    const { clickButton, expectText, getField, checkUrl } = await web.open(t, { locale: 'zh-CN' })
    await expectText('已受保护。')
    await checkUrl('ftp://a.com')
    await expectText('不是 http 或 https 网址', 'alert')
    await getField('允许的主机').fill('10.0.0.0/33')
    await clickButton('保存')
    await expectText('前缀长度必须在 0 到 32 之间', 'alert')
  })

  test('our routes refuse a caller with no cookie, and an oversized body', async t => {
    const { page } = await web.open(t)
    for (const route of ['status', 'recent', 'check', 'check-again', 'settings', 'preview', 'save']) {
      const url = new URL(`/api/${ROW}/${route}`, web.dsh.url).href
      assert.equal((await fetch(url, { method: 'POST', body: '{}' })).status, 401)
      assert.equal((await page.request.post(url, { data: { url: 'a.pages.com' } })).status(), 200)
      assert.equal((await page.request.post(url, { data: { url: 'x'.repeat(1 << 20) } })).status(), 413)
      assert.equal((await page.request.post(url, { data: Buffer.from('{') })).status(), 400)
    }
  })

  test('appears after an install into the running DSH', async t => {
    const host = await startWeb(createWebHome({ spec: null }))
    t.after(() => host.stop())
    const page = await web.browser.newPage()
    t.after(() => page.close())
    await openPlugins(page, host.url)
    await host.run(({ ctx }, spec) => ctx.get('pluginManager').installBundle(spec), createGitSpec())
    await page.getByRole('button', { name: 'Refresh' }).click()
    await openBundle(page)
    await page.getByLabel('Allowed hosts').waitFor()
    assertPage(await host.fetch('https://hot.pages.com/'))
  })

  test('names a missing addon, with a badge', async t => {
    const broken = createWebHome()
    const prebuilds = join(broken.packageDirectory, 'prebuilds')
    for (const file of readdirSync(prebuilds)) rmSync(join(prebuilds, file))
    const { page, expectText } = await web.openOther(t, broken)
    await expectText('its addon did not load')
    await expectText(/^there is no addon for linux/)
    await page.getByText('Needs attention').waitFor()
  })

  for (const [cause, env, text] of [
    [
      'an ignored SOCKS variable',
      () => ({ all_proxy: 'socks5://127.0.0.1:1080' }),
      'names a SOCKS proxy, which DSH ignores',
    ],
    ["a proxy's 407", () => ({ HTTPS_PROXY: testbed.httpProxy }), 'requires a user name and password (407)'],
  ]) {
    test(`names ${cause}, with a badge`, async t => {
      testbed.proxy.range = undefined
      testbed.proxy.getRefusalStatus = () => 407
      const { page, expectText, expectNoText } = await web.openOther(t, createWebHome(), { env: env() })
      await expectText(text)
      await expectNoText('Protected.')
      await page.getByText('Needs attention').waitFor()
    })
  }

  test('names the HTTP proxy, reports no error for a remote provider, and offers to replace any other', async t => {
    const { host, page, clickButton, expectText } = await web.openOther(t, createWebHome(), {
      env: { HTTPS_PROXY: testbed.httpProxy.replace('//', '//me:secret@') },
    })
    await expectText(`Fetches go through the HTTP proxy at ${new URL(testbed.httpProxy).host}.`)
    const selectProvider = fetchProvider =>
      host.run(({ ctx }, patch) => ctx.get('settings').update('web', patch), { fetchProvider })
    await selectProvider('deepseek-fetch-api')
    await expectText('Nothing to guard')
    assert.equal(await page.getByText('Needs attention').count(), 0)
    await selectProvider('somebody-elses')
    await expectText('web_fetch goes through the provider "somebody-elses"')
    await clickButton('Use the http provider')
    await expectText('Protected.')
  })
})
