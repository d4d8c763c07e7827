// DSH's web profile, in a real browser.
import { writeFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { chromium } from 'playwright-core'
import { findOnPath } from '../../scripts/shell.js'
import { Dsh } from './dsh.js'
import { createHome, createTempDirectory, HAS_OWN_CHECK } from './install.js'
import { waitUntil } from './wait.js'
import { ignore, listen } from './wire.js'

/** The wheel's workspace controller can't load, and the other rows wait for it. */
const WORKSPACE_ROWS = [
  'workspace-controller',
  'office-to-pdf',
  'directory-picker',
  'ui-sidebar',
  'ui-conversation',
  'ui-chat',
  'ui-workspace',
  'ui-workflow-run',
  'ui-skill',
  'ui-subagent',
  'ui-reference',
  'ui-secret-mask',
  'ui-schedule',
  'ui-goal',
  'ui-plan',
  'ui-user-questions',
  'ui-trajectory',
  'ui-deliverables',
]
/** In later versions, the first row opens dialogs, and the others make connections that the tests would count. */
const INTERFERING_ROWS = ['ui-settings-models', 'desktop-product-telemetry', 'product-analytics']

export const WEB_PATCH = (HAS_OWN_CHECK ? WORKSPACE_ROWS : INTERFERING_ROWS).map(id => ({ id, disabled: true }))

/** With no sidebar there is no link to the Plugins page, so a small plugin exposes the page's context. */
function createPageOpener() {
  const directory = createTempDirectory('opener')
  const files = {
    'package.json': JSON.stringify({
      name: 'testbed-opener',
      version: '1.0.0',
      type: 'module',
      exports: { '.': './index.js', './client': './client.js', './package.json': './package.json' },
      dsh: { bundle: { patch: './cordis.patch.yml' }, client: { platform: 'web' } },
    }),
    'cordis.patch.yml': '- insert: [{ id: testbed-opener, name: testbed-opener }]',
    'index.js': 'export function apply() {}',
    'client.js': `window.__ModuleLoader__.load({ id: 'testbed-opener', factory: () => ({
      inject: ['layout', 'locale'], apply(ctx) { window.testbedContext = ctx } }) })`,
  }
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text)
  return directory
}

let opener

export function createWebHome(options) {
  opener ??= createPageOpener()
  return createHome({ profile: 'web', alongside: [opener], ...options })
}

let nextPort = 4100

export async function startWeb(install, { patch = [], ...options } = {}) {
  const dsh = await Dsh.start({
    install,
    patch: [...WEB_PATCH, ...patch],
    args: ['--no-open', '--port', String(nextPort++)],
    ...options,
  })
  dsh.url = await waitUntil(() => /http:\S+\?token=\S+/.exec(dsh.stdout + dsh.stderr)[0])
  return dsh
}

/** A reverse proxy that serves DSH under `prefix`, and nothing beside it. Returns the URL to open. */
export async function serveUnderPath(t, url, prefix) {
  const { hostname, port, search } = new URL(url)
  const forward = ({ url: path, method, headers }) => {
    return request({ hostname, port, method, headers, path: path.slice(prefix.length - 1) }).on('error', ignore)
  }
  const server = createServer((incoming, response) => {
    if (!incoming.url.startsWith(prefix)) return response.writeHead(404).end()
    incoming
      .pipe(forward(incoming))
      .on('response', reply => reply.pipe(response.writeHead(reply.statusCode, reply.headers)))
  })
  server.on('upgrade', (incoming, socket) => {
    forward(incoming)
      .end()
      .on('upgrade', (reply, upstream, head) => {
        const fields = Object.entries(reply.headers).map(([name, value]) => `${name}: ${value}\r\n`)
        socket.write(`HTTP/1.1 101 Switching Protocols\r\n${fields.join('')}\r\n`)
        socket.write(head)
        pipeline(socket, upstream, socket, ignore)
      })
  })
  t.after(() => {
    server.close()
    server.closeAllConnections()
  })
  return `http://127.0.0.1:${await listen(server)}${prefix}${search}`
}

export const launchBrowser = () =>
  chromium.launch({
    executablePath: findOnPath('chromium'),
    args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  })

export async function openDsh(page, url) {
  // With busy cores, DSH alone takes 15 s to render its list of plugins.
  page.setDefaultTimeout(60_000)
  // With only a loopback interface Chromium reports itself offline, and DSH then opens no WebSocket.
  await page.addInitScript(() => Reflect.defineProperty(navigator, 'onLine', { value: true }))
  await page.goto(url)
}

async function clickPluginsInSidebar(page) {
  const [plugins, opener] = [/^(Plugins|插件)$/, 'Open sidebar'].map(name => page.getByRole('button', { name }))
  await plugins.or(opener).first().waitFor()
  if (!(await plugins.isVisible())) await opener.click()
  await plugins.click()
}

export async function openPlugins(page, url) {
  await openDsh(page, url)
  if (!HAS_OWN_CHECK) return clickPluginsInSidebar(page)
  await page.waitForFunction(() => globalThis.testbedContext)
  await waitUntil(() => page.evaluate(() => globalThis.testbedContext.layout.selectPanel('plugins')))
}

export async function openBundle(page) {
  await page.getByRole('button', { name: /^(View |查看 ?)?Fake-IP/ }).click()
  await page.locator('.fig').waitFor()
}
