import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { validateConfig } from 'dsh-fakeip-guard/native'
import { ROW } from '../testbed/dsh.js'
import { SECRET } from '../testbed/testbed.js'
import { describePage } from '../testbed/page.js'
import { assertPage, assertRefused, waitUntil, testbed } from '../testbed/suite.js'
import { createWebHome, openBundle, openPlugins, startWeb } from '../testbed/web.js'

describePage('the settings form', web => {
  test('saves only what changed, the next fetch obeys, and a restart keeps it', async t => {
    assertRefused(await web.dsh.fetch('http://localhost:3000/'))
    const { page, expectText, getField, saveForm, listHosts } = await web.open(t)
    await getField('Allowed hosts').fill('http://localhost:3000/app')
    await expectText('Weakens the protection')
    await saveForm()
    assert.equal((await web.dsh.fetch('http://localhost:3000/')).text, SECRET)
    await web.expectStored({ allowHosts: ['localhost:3000'] })
    await page.waitForResponse('**/settings')
    await expectText('Saved.', 'status')

    await web.dsh.stop()
    web.dsh = await startWeb(web.install)
    assert.equal((await web.dsh.fetch('http://localhost:3000/')).text, SECRET)
    await openPlugins(page, web.dsh.url)
    await openBundle(page)
    await waitUntil(async () => assert.deepEqual(await listHosts(), ['localhost:3000']))
  })

  test('a host revoked in another tab stays revoked, through a reload, a suggested action and a double click', async t => {
    await web.writeConfig({ allowHosts: ['old.lan', 'localhost:3000'] })
    await web.dsh.fetch('http://router.lan/')
    const [a, b] = [await web.open(t), await web.open(t)]
    await a.addHost('mine.lan')
    await b.root.locator('form').getByRole('button', { name: 'Remove localhost:3000' }).click()
    await b.saveForm()
    await a.loadPage()
    await a.clickButton('Allow router.lan:80')
    await a.answerDialog('Allow router.lan:80')
    await web.expectStored({ allowHosts: ['old.lan', 'router.lan:80'] })
    await a.getButton('Save').dblclick()
    await web.expectStored({ allowHosts: ['old.lan', 'router.lan:80', 'mine.lan'] })
    assertRefused(await web.dsh.fetch('http://localhost:3000/'))
    await b.expectNoText('Saved.', 'status')
  })

  test('a conflict shows both values and lets the user choose, and other changes merge', async t => {
    const { root, clickButton, answerDialog, expectText, getField, openAdvanced, getButton } = await web.open(t)
    await openAdvanced()
    for (const [choice, expected] of [
      ['Keep the saved value', 5000],
      ['Save mine', 7000],
    ]) {
      await getField('Timeout, in milliseconds').fill('7000')
      await root.getByRole('radio', { name: expected === 5000 ? /^real-ip/ : /^auto/ }).check()
      const theirs =
        expected === 5000 ? { timeoutMs: 5000, log: true } : { timeoutMs: 6000, log: true, mode: 'real-ip' }
      await web.writeConfig(theirs)
      await getButton('Save').dblclick()
      await expectText(new RegExp(`changed elsewhere[^]*Saved now: ${theirs.timeoutMs}[^]*Yours: 7000`), 'dialog')
      await answerDialog('Cancel')
      await web.expectStored(theirs)
      await clickButton('Save')
      await answerDialog(choice)
      await web.expectStored({ timeoutMs: expected, log: true, ...(expected === 5000 && { mode: 'real-ip' }) })
      await expectText('Saved.', 'status')
    }
  })

  test('shows what the file holds, bad entries marked, and a save keeps them and the comments', async t => {
    const { root, expectText, listHosts, addHost, saveForm, clickButton, getField } = await web.open(t)
    const text = `- id: ${ROW}\n  config:\n    # Mine\n    mode: real-ip\n    allowHosts:\n      - nas.lan # photos\n      - bad!entry\n      - 192.168.7.0/2\n    resolvers: [dns.mine, 1.1.1.1]\n    colour: red\n`
    await web.writeConfig(
      {
        mode: 'real-ip',
        allowHosts: ['nas.lan', 'bad!entry', '192.168.7.0/2'],
        resolvers: ['dns.mine', '1.1.1.1'],
        colour: 'red',
      },
      text,
    )
    for (const cause of [
      '"bad!entry" is not a name',
      'reads as all of 192.0.0.0/2',
      '"dns.mine" is not a DNS server',
      'is not a setting',
    ])
      await expectText(cause, 'alert')
    await expectText('Error in Allowed hosts: "bad!entry"')
    assert.deepEqual(
      [await listHosts(), await getField('DNS servers').inputValue()],
      [['nas.lan', 'bad!entry', '192.168.7.0/2'], 'dns.mine\nudp://1.1.1.1'],
    )
    assert.ok(await root.getByRole('radio', { name: /^real-ip/ }).isChecked())
    await addHost('new.lan')
    await saveForm()
    const saved = text.replace('0/2\n', '0/2\n      - "new.lan"\n')
    assert.equal(web.readFile(), saved)
    for (const name of ['Remove colour', 'Remove bad!entry']) await clickButton(name)
    await saveForm()
    assert.equal(web.readFile(), saved.replace('    colour: red\n', '').replace('      - bad!entry\n', ''))
  })

  test('Reset is a draft like any other, and its save keeps the comments', async t => {
    const text = `- id: ${ROW}\n  config:\n    allowHosts: [localhost:3000] # dev\n    log: !!js 1 > 2\n    colour: red\n`
    writeFileSync(web.install.patchFile, text)
    const { root, clickButton, expectText, getField, saveForm, loadPage } = await web.open(t)
    await getField('Allowed hosts').fill('unsaved.lan')
    await clickButton('Reset to default')
    await expectText('removed when you save')
    await clickButton('Discard')
    assert.deepEqual([web.readFile(), await root.getByText('removed when you save').count()], [text, 0])
    await clickButton('Reset to default')
    await loadPage()
    assert.equal((await web.dsh.fetch('http://localhost:3000/')).text, SECRET)
    await saveForm()
    assert.equal(web.readFile(), `- id: ${ROW}\n  config: {}\n    # dev\n`)
    testbed.reset()
    assertRefused(await web.dsh.fetch('http://localhost:3000/'))
  })

  test('removing a host removes no other, and says what keeps it open', async t => {
    await web.writeConfig({ allowHosts: ['localhost:3000', '127.0.0.1:3000'] })
    const { root, expectText, saveForm } = await web.open(t)
    await root.locator('form').getByRole('button', { name: 'Remove 127.0.0.1:3000' }).click()
    await expectText('It stays open through localhost:3000.')
    await saveForm()
    await expectText('It stays open through localhost:3000.', 'status')
    await web.expectStored({ allowHosts: ['localhost:3000'] })
  })

  test('a row that was deleted by hand is not written back, and a merge key shows as DSH reads it', async t => {
    await web.writeConfig({ allowHosts: ['old.lan'] })
    const { addHost, saveForm, expectText, listHosts } = await web.open(t)
    await addHost('new.lan')
    writeFileSync(web.install.patchFile, '[]\n')
    await saveForm()
    await web.expectStored({ allowHosts: ['new.lan'] })
    await web.writeConfig(
      { '<<': { allowHosts: ['router.lan'] } },
      `- id: ${ROW}\n  config:\n    <<: {allowHosts: [router.lan]}\n`,
    )
    await expectText('is not a setting', 'alert')
    assert.deepEqual(await listHosts(), [])
  })

  test('errors stay at the fields that are still wrong, go with Discard, and a slow save shows', async t => {
    const { page, root, clickButton, expectText, expectNoText, getField, openAdvanced } = await web.open(t)
    await openAdvanced()
    await getField('Timeout, in milliseconds').fill('soon')
    await getField('Most redirects').fill('many')
    await clickButton('Save')
    await expectText('"soon" is not', 'alert')
    await getField('Timeout, in milliseconds').fill('5000')
    await expectNoText('"soon" is not', 'alert')
    await expectText('"many" is not', 'alert')
    await getField('Allowed hosts').fill('bad!')
    await clickButton('Add')
    await expectText('"bad!" is not', 'alert')
    await clickButton('Discard')
    assert.equal(await root.getByRole('alert').count(), 0)

    const { promise: released, resolve: release } = Promise.withResolvers()
    await page.route('**/save', route => released.then(() => route.continue()))
    await getField('Fallback DNS servers').fill('9.9.9.9')
    await getField('DNS servers').fill('1.1.1.1')
    await clickButton('Save')
    await expectText('Saving…', 'status')
    release()
    await web.expectStored({ resolvers: ['udp://1.1.1.1'], fallbackResolvers: ['udp://9.9.9.9'] })
  })

  test('a value whose anchor is used elsewhere names the file, the key and the anchor', async t => {
    const text = `- id: ${ROW}\n  config:\n    allowHosts: &mine [a.lan]\n    privateHosts: *mine\n`
    await web.writeConfig({ allowHosts: ['a.lan'], privateHosts: ['a.lan'] }, text)
    const { clickButton, expectText, getField } = await web.open(t)
    await getField('Allowed hosts').fill('b.lan')
    await clickButton('Save')
    await expectText(`${web.install.patchFile}: allowHosts holds the anchor &mine`, 'alert')
    assert.equal(web.readFile(), text)
  })

  test('a new host is in view at the end of a long list', async t => {
    await web.writeConfig({ allowHosts: Array.from({ length: 40 }, (_, index) => `h${index}.lan`) })
    const { root, addHost } = await web.open(t)
    await addHost('new.lan')
    const list = await root.locator('form ul').boundingBox()
    const row = await root.locator('form li').last().boundingBox()
    assert.ok(row.y + row.height <= list.y + list.height)
  })

  test("changed fields are marked and can't be collapsed, also after a reload, and Discard undoes them", async t => {
    const { root, clickButton, expectText, getField, openAdvanced, loadPage } = await web.open(t)
    const unverified = getField('Fetch unverified when no DNS server responds')
    await openAdvanced()
    await unverified.check()
    await getField('fake-IP IPv6 ranges').fill('fd00:1::/32')
    await loadPage()
    await expectText('names go unverified')
    await openAdvanced()
    assert.deepEqual(
      [
        await unverified.isVisible(),
        await unverified.isChecked(),
        await root.getByText('changed', { exact: true }).count(),
      ],
      [true, true, 2],
    )
    await clickButton('Discard')
    assert.deepEqual(
      [await unverified.isChecked(), await root.getByText('changed', { exact: true }).count()],
      [false, 0],
    )
    assert.match(await getField('fake-IP IPv6 ranges').inputValue(), /^2001:2::\/48/)
  })

  test('names every bad or ambiguous entry at its field, and saves nothing', async t => {
    const { page, clickButton, expectText, getField, openAdvanced } = await web.open(t)
    await openAdvanced()
    for (const [label, typed, ...reasons] of [
      [
        'fake-IP IPv4 ranges',
        '198.18.0.0/33\n0.0.0.0/0',
        'needs a prefix length from 0 to 32',
        'overlaps 127.0.0.0/8 (loopback)',
      ],
      ['fake-IP IPv4 ranges', '198.18.0.0 - 198.19.255.255', 'write it with a prefix length: 198.18.0.0/15'],
      ['fake-IP IPv6 ranges', ':::::', 'is not an IP address or a range'],
      ['Allowed hosts', 'localhost port:3000\n192.168.7.0/2', 'would each become a host', 'has host bits set'],
      [
        'Allowed hosts',
        '- DOMAIN,nas.corp.com,REJECT',
        '"DOMAIN,nas.corp.com,REJECT"',
        'Type only the host: nas.corp.com',
      ],
      ['Allowed hosts', 'nas.lan，家里的NAS', 'Type only the host: nas.lan'],
      ['Private hosts', '- DOMAIN-SUFFIX,corp.com,DIRECT', 'Type only the host: +.corp.com'],
      ['Allowed hosts', 'localhost:3000/api?fields=id,router.lan', '"localhost:3000/api?fields=id,router.lan" may be'],
      ['Allowed hosts', '<img/src=x/onerror=alert(1)>', '<img/src=x/onerror=alert(1)>'],
    ]) {
      await getField(label).fill(typed)
      await clickButton('Save')
      await expectText(reasons[0], 'alert')
      const notes = await page.locator(`#${await getField(label).getAttribute('aria-describedby')}`).innerText()
      assert.ok(
        reasons.every(reason => notes.includes(reason)),
        notes,
      )
      assert.deepEqual([web.readFile(), await page.locator('.fig img').count()], ['[]\n', 0])
    }
  })

  test('accepts pasted and full-width forms, and stores them normalized', async t => {
    const { page, getField, openAdvanced, saveForm } = await web.open(t, { permissions: ['clipboard-write'] })
    await openAdvanced()
    await getField('fake-IP IPv4 ranges').fill(
      '  - "198.18.0.1/16" # mihomo\n\n１９８。１９。０。０／１６，28.0.0.1/8。',
    )
    await getField('Allowed hosts').fill('localhost')
    await getField('Allowed hosts').selectText()
    await page.evaluate(() => navigator.clipboard.writeText('- nas.lan # photos\r\n- localhost：3000-3999'))
    await page.keyboard.press('Control+V')
    await saveForm()
    await web.expectStored({
      ipv4Ranges: ['28.0.0.0/8', '198.18.0.0/16', '198.19.0.0/16'],
      allowHosts: ['nas.lan', 'localhost:3000-3999'],
    })
  })

  test('two tabs that replace the same ranges get a question, and lose nothing', async t => {
    const tabs = [await web.open(t), await web.open(t)]
    for (const [index, tab] of tabs.entries()) {
      await tab.openAdvanced()
      await tab.getField('fake-IP IPv4 ranges').fill(`4${index}.0.0.0/8`)
    }
    await tabs[0].saveForm()
    await tabs[1].clickButton('Save')
    await tabs[1].expectText(/Saved now: 40\.0\.0\.0\/8[^]*Yours: 41\.0\.0\.0\/8/, 'dialog')
    await tabs[1].answerDialog('Save mine')
    await web.expectStored({ ipv4Ranges: ['41.0.0.0/8'] })
  })

  test('a private host that stays open, or that covers the fake IPs, gets a warning before it is saved', async t => {
    await web.writeConfig({ allowHosts: ['wiki.corp.com:443'] })
    const { clickButton, answerDialog, expectText, getField } = await web.open(t)
    await expectText('Your proxy uses fake IPs')
    for (const [entry, warning] of [
      ['corp.com', 'stays open through the allowed host wiki.corp.com:443'],
      ['198.18.0.0/15', "covers your proxy's fake IPs"],
    ]) {
      await getField('Private hosts').fill(entry)
      await clickButton('Save')
      await expectText(warning, 'dialog')
      await answerDialog('Cancel')
    }
    await web.expectStored({ allowHosts: ['wiki.corp.com:443'] })
  })

  test('a working !!js value is no error, and a misspelt row id is reported with its line', async t => {
    await web.writeConfig(
      { timeoutMs: { __jsExpr: '9000 + 1' } },
      `- id: ${ROW}\n  config:\n    timeoutMs: !!js 9000 + 1\n`,
    )
    const { root, expectText, openAdvanced } = await web.open(t)
    await expectText('Protected.')
    await openAdvanced()
    await expectText('DSH computes this value')
    assert.doesNotMatch(await root.innerText(), /Error in|only DSH can/)
    await web.writeConfig({}, '- id: dsh-fakeip-gaurd\n  config: { log: true }\n')
    await expectText('line 1: DSH ignores the row whose id is dsh-fakeip-gaurd. Write id: dsh-fakeip-guard')
  })

  test('a very wide entry needs a confirmation', async t => {
    const { clickButton, answerDialog, expectText, addHost } = await web.open(t)
    await addHost('*.com')
    await clickButton('Save')
    await expectText('*.com opens very many hosts', 'dialog')
    await answerDialog('Cancel')
    assert.equal(web.readFile(), '[]\n')
    await clickButton('Save')
    await answerDialog('Save anyway')
    await web.expectStored({ allowHosts: ['*.com'] })
    await expectText('Only partly protected')
  })

  test("a row in the home's file is the one that is shown and saved", async t => {
    const home = join(web.install.home, 'cordis.patch.yml')
    t.after(() => writeFileSync(home, '[]\n'))
    await web.writeConfig({ allowHosts: ['localhost:3000'] })
    writeFileSync(home, `- id: ${ROW}\n  config: { allowHosts: [nas.lan] }\n`)
    const { expectText, clickButton, saveForm, listHosts } = await web.open(t)
    await expectText(`Stored in ${home}`)
    assert.deepEqual(await listHosts(), ['nas.lan'])
    await clickButton('Reset to default')
    await saveForm()
    await web.expectStored({})
    assertRefused(await web.dsh.fetch('http://localhost:3000/'))
  })

  test('is read-only where DSH says so', async t => {
    await web.dsh.run(
      ({ ctx }) => void Object.defineProperty(ctx.get('settings'), 'writable', { value: false, configurable: true }),
    )
    t.after(() => web.dsh.run(({ ctx }) => delete ctx.get('settings').writable))
    const { page, expectText, getField } = await web.open(t)
    await expectText('The settings are read-only here.')
    assert.ok(await getField('Allowed hosts').isDisabled())
    const direct = await page.request.post(new URL(`/api/${ROW}/save`, web.dsh.url).href, {
      data: { edits: [{ key: 'allowHosts', from: [], to: ['a.lan'] }] },
    })
    assert.deepEqual([direct.status(), web.readFile()], [400, '[]\n'])
  })

  test('works by keyboard, and has a labelled field for every key', async t => {
    const { page, root, expectText, getField } = await web.open(t)
    await getField('Allowed hosts').fill('nas.lan')
    await page.keyboard.press('Enter')
    await expectText('added when you save')
    for (const key of ['Tab', 'Tab', 'Space', 'Tab', 'ArrowUp', 'Tab', 'Tab', 'Tab', 'Enter', 'Enter', 'Tab', 'Enter'])
      await page.keyboard.press(key)
    await expectText('Saved.', 'status')
    await expectText('Weakens the protection: a public name that points to your network is fetched.')
    await web.expectStored({ allowHosts: ['nas.lan'], askUser: false, mode: 'trust-proxy' })
    const unlabelled = await root
      .locator('input, textarea')
      .evaluateAll(
        all =>
          all.filter(one => one.labels.length === 0 && !one.ariaLabel && !one.ariaLabelledByElements?.length).length,
      )
    assert.equal(unlabelled, 0)
    for (const key of Object.keys(validateConfig({}).config))
      assert.equal(await root.locator(`#fig-${key}`).count(), 1, key)
  })

  for (const [version, keys] of [
    ['0.1.0', 14],
    ['0.2.0', 15],
    ['0.4.0', 16],
  ]) {
    test(`opens whole what the form of ${version} saved, and another save loses none of it`, async t => {
      const saved = readFileSync(new URL(`../fixtures/saved-by-${version}.yml`, import.meta.url), 'utf8')
      const install = createWebHome()
      writeFileSync(install.patchFile, saved)
      const { host, root, getField, listHosts, expectText, saveForm } = await web.openOther(t, install)
      await expectText('Stored in')
      const stored = await host.run(({ row }, id) => row(id).options.config, ROW)
      assert.deepEqual(
        [Object.keys(stored).length, host.messages.filter(line => line.includes('error in the setting'))],
        [keys, []],
      )
      const { allowHosts, privateHosts = [], mode, ...rest } = stored
      assert.deepEqual(
        [await listHosts(), await root.getByRole('radio', { name: new RegExp(`^${mode}`) }).isChecked()],
        [[...allowHosts, ...privateHosts], true],
      )
      for (const [key, value] of Object.entries(rest)) {
        const control = root.locator(`#fig-${key}`)
        assert.equal(
          await (typeof value === 'boolean' ? control.isChecked() : control.inputValue()),
          typeof value === 'boolean' ? value : [value].flat().join('\n'),
          key,
        )
      }
      if (version === '0.1.0') await expectText('"192.168.1.1-20" does not read as a range', 'alert')
      testbed.reset()
      assertPage(await host.fetch('https://a.pages.com/'))
      assert.deepEqual([(await host.fetch('http://localhost:3000/')).text, testbed.canaryHits.length], [SECRET, 1])
      await getField('Private hosts').fill('wiki.split.com')
      await saveForm()
      const withoutEdit = readFileSync(install.patchFile, 'utf8').replace(
        /( {4}privateHosts:\n)? {6}- "wiki.split.com"\n/,
        '',
      )
      assert.equal(withoutEdit, saved)
      testbed.reset()
      assertRefused(await host.fetch('https://wiki.split.com/'), /it is listed in privateHosts/)
    })
  }
})
