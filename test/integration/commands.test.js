// `allow`, `revoke` and `doctor` inside a profile: in the terminal, and as /fakeip.
import assert from 'node:assert/strict'
import { lstatSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { getDshExecutable } from '../../scripts/tools.js'
import { runCommand } from '../testbed/command.js'
import { createHome, createDshEnv, createTerminal } from '../testbed/install.js'
import { LAN, SECRET } from '../testbed/testbed.js'
import { assertRefused, testbed, describeTestbed, startDsh } from '../testbed/suite.js'

const HAND_WRITTEN = `# My patches
- id: web # keep
  config: { searchProvider: deepseek-official, fetchProvider: http }
- id: dsh-fakeip-guard
  config:
    # Why these
    allowHosts:
      - nas.lan # photos
      - bad!entry
    log: !!js "1 > 2"
`

const readText = path => readFileSync(path, 'utf8')

describeTestbed('commands', () => {
  test('allow and revoke take what the form takes, and DSH boots on the result', async t => {
    const install = createHome()
    const runCli = createTerminal(install)
    for (const typed of ['http://localhost:3000/app', '*.inside.com', '[::1]:3001'])
      assert.equal((await runCli(['allow', typed])).code, 0)
    assert.match(
      readText(install.patchFile),
      /^# Your patch layer[^]*\n- id: dsh-fakeip-guard\n {2}config:\n {4}allowHosts:\n {6}- "localhost:3000"\n {6}- "\*\.inside\.com"\n {6}- "\[::1\]:3001"\n$/,
    )
    assert.match((await runCli(['revoke', '127.0.0.1:3001'])).stdout, /^Revoked \[::1\]:3001 in /)

    testbed.lanZone.set('wiki.inside.com', [LAN])
    const dsh = await startDsh(t, { install })
    assertRefused(await dsh.fetch('http://localhost:3001/'))
    for (const url of ['http://localhost:3000/', 'http://wiki.inside.com/'])
      assert.equal((await dsh.fetch(url)).text, SECRET)
  })

  test('they keep comments, other rows, line ends and links, and change nothing for a bad entry', async () => {
    const install = createHome()
    const runCli = createTerminal(install)
    const real = join(install.home, 'dotfiles.yml')
    renameSync(install.patchFile, real)
    symlinkSync(real, install.patchFile)
    const original = HAND_WRITTEN.replaceAll('\n', '\r\n')
    writeFileSync(real, original)
    for (const [args, code, message] of [
      [['allow', 'localhost', '3000'], 2, /would each become a host/],
      [['allow', '192.168.7.0/2'], 2, /host bits/],
      [['allow', '*.com'], 2, /opens very many hosts.*--yes/],
      [['allow', 'NAS.lan'], 0, /nas\.lan is already allowed/],
      [['revoke', 'nas.lan:80'], 1, /No such entry[^]*stays open through nas\.lan/],
    ]) {
      const result = await runCli(args)
      assert.deepEqual([result.code, readText(real)], [code, original], String(args))
      assert.match(result.stdout + result.stderr, message)
    }
    const hosts = ['a.lan', 'b.lan', 'c.lan', 'd.lan']
    await Promise.all([...hosts.map(host => runCli(['allow', host])), runCli(['allow', '*.com', '--yes'])])
    assert.equal(readText(real).split('\r\n').length, original.split('\r\n').length + 5)
    for (const host of [...hosts, '*.com']) assert.equal((await runCli(['revoke', host])).code, 0)
    assert.deepEqual([readText(real), lstatSync(install.patchFile).isSymbolicLink()], [original, true])
    assert.deepEqual(
      readdirSync(install.home).filter(name => name.startsWith('dotfiles')),
      ['dotfiles.yml'],
    )
  })

  test('revoke says what keeps a range or a suffix open, and list shows what is left', async () => {
    const runCli = createTerminal(createHome())
    assert.equal((await runCli(['list'])).stdout, 'No host is allowed.\n')
    await runCli(['allow', '10.0.0.0/8, 10.1.0.0/16, *.corp.com, *.dev.corp.com'])
    for (const [entry, wider] of [
      ['10.1.0.0/16', '10.0.0.0/8'],
      ['*.dev.corp.com', '*.corp.com'],
    ]) {
      const { code, stdout } = await runCli(['revoke', entry])
      assert.deepEqual([code, stdout.split('\n')[1]], [1, `It stays open through ${wider}. Revoke that too.`])
    }
    assert.match((await runCli(['list'])).stdout, /^Allowed hosts, in .*\n {2}10\.0\.0\.0\/8\n {2}\*\.corp\.com\n$/)
  })

  test('they and /fakeip speak Chinese where the system or DSH does', async t => {
    const install = createHome()
    const runCli = createTerminal(install)
    const chinese = { LANG: 'zh_CN.UTF-8' }
    assert.match((await runCli(['allow', 'nas.lan'], chinese)).stdout, /^已允许 nas\.lan/)
    assert.match((await runCli(['--help'], chinese)).stdout, /^用法/)
    const { stdout } = await runCli(['doctor', 'http://nas.lan/'], chinese)
    assert.match(stdout, /^已放行 nas\.lan:80: 经由你的代理（已列入“允许的主机”）[^]*\n已受保护/)
    writeFileSync(install.patchFile, `${readText(install.patchFile)}- id: locale\n  config: { preference: zh }\n`)
    assert.match((await runCli(['allow', 'bad!\u3000'])).stderr, /不是域名/)
    const dsh = await startDsh(t, { install })
    assert.match((await dsh.runSlashCommand('list')).text, /^允许的主机.*\n {2}nas\.lan$/)
  })

  test('they and doctor use the file that applies, as DSH does', async t => {
    const install = createHome()
    const runCli = createTerminal(install)
    const home = join(install.home, 'cordis.patch.yml')
    const createRow = (host, more = '') => `- id: dsh-fakeip-guard\n${more}  config:\n    allowHosts: [${host}]\n`
    writeFileSync(install.patchFile, createRow('localhost:3000'))
    writeFileSync(home, createRow('localhost:3001') + createRow('localhost:80', '  name: another-package\n'))
    assert.match((await runCli(['allow', 'localhost:8443'])).stdout, new RegExp(`in ${home}`))
    assert.equal(readText(install.patchFile), createRow('localhost:3000'))

    const dsh = await startDsh(t, { install })
    for (const [url, isAllowed] of [
      ['http://localhost:3000/', false],
      ['http://localhost:3001/', true],
      ['http://localhost/', false],
      ['https://localhost:8443/', true],
      ['https://me@a.pages.com/', false],
    ]) {
      assert.deepEqual(
        [(await runCli(['doctor', url])).code === 0, (await dsh.fetch(url)).code !== 'WEB_BLOCKED_URL'],
        [isAllowed, isAllowed],
        url,
      )
    }
  })

  test('doctor honours the proxy variables, and its suggested command works as printed', async () => {
    const install = createHome()
    const runCli = createTerminal(install)
    assert.match(
      (await runCli(['doctor', 'https://a.pages.com'], { https_proxy: testbed.httpProxy })).stdout,
      /Fetches go through the HTTP proxy at 127\.0\.0\.1/,
    )
    writeFileSync(join(install.home, '.env'), `HTTPS_PROXY=${testbed.httpProxy}\n`)
    assert.match((await runCli(['doctor', 'https://a.pages.com'])).stdout, /Fetches go through the HTTP proxy/)
    assert.ok(!testbed.proxy.lookups.includes('a.pages.com'))

    const [, advice] = /To let the model read it: dsh (.*)/.exec(
      (await runCli(['doctor', 'http://[::1]:3000/'])).stdout,
    )
    const followed = await runCommand('sh', ['-c', `"${getDshExecutable()}" ${advice}`], {
      cwd: '/',
      env: createDshEnv(install.home),
    })
    assert.equal(followed.code, 0, followed.stderr)
    assert.deepEqual(
      [(await runCli(['doctor', 'http://[::1]:3000/'])).code, (await runCli(['doctor', 'http://[::1]:3001/'])).code],
      [0, 1],
    )
  })

  test('mode shows and saves the mode, in the terminal and in the chat, and list prints JSON', async t => {
    const install = createHome()
    const runCli = createTerminal(install)
    const dsh = await startDsh(t, { install })
    assert.match(
      (await runCli(['doctor'])).stdout,
      /nas\.example\.com\?\n +No: .* mode hostname\n +Yes, or not sure: .* mode real-ip/,
    )
    assert.match((await runCli(['mode', 'Hostname'])).stdout, /^The mode is now hostname/)
    assert.match((await dsh.runSlashCommand('mode')).text, /^The mode is hostname\./)
    assert.doesNotMatch((await dsh.runSlashCommand('status')).text, /nas\.example\.com\?/)
    assert.match((await dsh.runSlashCommand('mode trust-proxy')).text, /now trust-proxy.*\nWeakens the protection/)
    assert.deepEqual(
      [(await runCli(['mode', 'fast'])).code, readText(install.patchFile).includes('trust-proxy')],
      [2, true],
    )
    await runCli(['allow', '路由.lan:80'])
    const listed = JSON.parse((await runCli(['list', '--json'])).stdout)
    assert.deepEqual(listed, { path: install.patchFile, allowHosts: ['路由.lan:80'] })
  })

  test('/fakeip shows the status, checks a URL, and allows or revokes at once and permanently', async t => {
    const install = createHome()
    writeFileSync(install.patchFile, HAND_WRITTEN)
    const dsh = await startDsh(t, { install })
    assert.match((await dsh.runSlashCommand('')).text, /^Protected\.[^]*Error in Allowed hosts: "bad!entry"/)
    assert.match(
      (await dsh.runSlashCommand('check http://localhost:3000')).text,
      /^Refused localhost:3000: a device on your own network.*\n.*\/fakeip allow "localhost:3000"/,
    )
    assert.equal((await dsh.runSlashCommand('allow "localhost:3000"')).kind, 'success')
    assert.equal((await dsh.fetch('http://localhost:3000/')).text, SECRET)
    assert.equal(
      readText(install.patchFile),
      HAND_WRITTEN.replace('bad!entry\n', 'bad!entry\n      - "localhost:3000"\n'),
    )
    await dsh.runSlashCommand('revoke localhost:3000')
    testbed.reset()
    assertRefused(await dsh.fetch('http://localhost:3000/'))
    for (const line of ['allow', 'constructor', 'allow 0.0.0.0/0', 'check ftp://a.com'])
      assert.equal((await dsh.runSlashCommand(line)).kind, 'error', line)
    assert.equal(readText(install.patchFile), HAND_WRITTEN)
    assert.ok(
      dsh.messages.every(line => line.includes('bad!entry')),
      dsh.messages.join('\n'),
    )
  })
})
