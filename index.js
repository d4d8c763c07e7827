import { Admin } from './lib/dsh/admin.js'
import { Fetcher } from './lib/dsh/fetcher.js'
import { Mount } from './lib/dsh/mount.js'
import { Config, WebError } from './lib/dsh/packages.js'
import { hookToolCalls } from './lib/dsh/tool-hook.js'
import { getMessage, log } from './lib/log.js'

/** @import { Context } from './types/dsh.js' */

export const name = 'dsh-fakeip-guard'
export const inject = ['web']
export { Config }

const PRELOAD_DELAY_MS = 50

/** @type {any} The plugin must load without its addon too, in order to refuse fetches. */
const native = await import('./native.js').catch(error => error)

/**
 * @param {Context} ctx
 * @param {any} config a live reference, if DSH provides the schema library
 */
export function apply(ctx, config) {
  const readConfig = () => (Config ? config.get() : config)
  const sender = native instanceof Error ? undefined : new Fetcher(ctx, new native.Guard(), readConfig())
  const mount = new Mount(ctx.web, sender ? it => native.wrapProvider(it, sender.guard, { WebError, sender }) : native)
  ctx.effect(() => () => mount.close())
  if (sender) startFetcher(ctx, sender, mount, readConfig)

  const admin = new Admin(ctx, mount, sender)
  ctx.inject(['commands'], child => {
    child.commands.register({
      name: 'fakeip',
      description: 'Fake-IP Guard: show the status, check a URL, set the mode, or list, allow or revoke private hosts',
      input: { hint: 'status | check URL | mode [MODE] | list | allow HOST | revoke HOST' },
      handler: ({ rawInput }) => admin.handleCommand(rawInput),
    })
  })
  ctx.inject(['connection'], child => {
    for (const route of admin.listRoutes(`/api/${name}`)) child.connection.fetch.register(route)
  })
}

/**
 * @param {Context} ctx
 * @param {Fetcher} fetcher
 * @param {Mount} mount
 * @param {() => unknown} readConfig
 */
function startFetcher(ctx, fetcher, mount, readConfig) {
  hookToolCalls(ctx, fetcher, mount)
  ctx.on('loader/volatile-update', () => fetcher.settings.updateFromDsh(readConfig()))
  fetcher.warmUp()
  // The remaining code loads before an upgrade can replace its files.
  const preload = () => fetcher.loadTransport().catch(error => log(getMessage(error)))
  const timer = setTimeout(preload, PRELOAD_DELAY_MS).unref()
  ctx.effect(() => () => {
    clearTimeout(timer)
    void fetcher.close()
  })
}
