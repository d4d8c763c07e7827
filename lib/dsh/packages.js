// The plugin's imports from DSH's packages. Each is optional, because DSH drops a plugin whose static import fails.
import { parseProxy } from '../transport/proxy.js'

/** @import { Context, Provider, Web } from '../../types/dsh.js' */

export const HTTP = 'http'
export const HTTP_FAKEIP = 'http-fakeip'

const ignore = () => undefined
const [schemastery, web, stock, proxies] = await Promise.all([
  import('@deepseek-ai/schemastery').catch(ignore),
  import('@deepseek-ai/dsh-web').catch(ignore),
  import('@deepseek-ai/dsh-web-fetch-http').catch(ignore),
  import('@deepseek-ai/dsh-http-proxy').catch(ignore),
])

/** DSH drops a plugin whose schema rejects a value, so this one accepts everything and the addon validates. */
export const Config = schemastery?.default.any().default({}).volatile()

export const WebError =
  web?.WebError ??
  class WebError extends Error {
    /**
     * @param {string} message
     * @param {string} code
     * @param {ErrorOptions} [options]
     */
    constructor(message, code, options) {
      super(message, options)
      this.code = code
    }
  }

/** @type {import('../../types/addon.js').ProxyFinder} */
export function findProxy(url) {
  const route = proxies?.proxyRouteFor(new URL(url))
  if (route?.proxied && !route.proxy) throw new Error('this DSH does not name its proxy; upgrade dsh-fakeip-guard')
  return parseProxy(route?.proxy)
}

/** @param {Web} web */
export const getSelectedProviderId = web => web.config?.fetchProvider?.get?.() ?? web.fetchProviderEnv

/**
 * DSH's own provider class under a second id.
 * @param {Web} web
 * @returns {Provider | undefined}
 */
export function createFakeIpProvider(web) {
  return (
    stock?.HttpFetchProvider &&
    Object.assign(new stock.HttpFetchProvider(stock.Config({})), {
      id: HTTP_FAKEIP,
      title: 'HTTP (Fake-IP Guard)',
      // With none selected, DSH refuses to choose between two usable providers.
      available: () => getSelectedProviderId(web) !== undefined || !web.fetchProviders.has(HTTP),
    })
  )
}

/**
 * Returns the options of the rows that DSH has loaded.
 * @param {Context} ctx
 */
export function listEnabledRows(ctx) {
  return [...(ctx.get('loader')?.entries() ?? [])].map(({ options }) => options).filter(({ disabled }) => !disabled)
}
